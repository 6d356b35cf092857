"""Means over rankings, with intervals that hold for new participants and new trials alike.

Participants and trials are crossed. A bootstrap of both counts the noise of each single ranking
three times, which makes intervals too wide. So this is a two-way jackknife: the variance from
leaving out each participant, plus that from each trial, less that from each ranking, which both
contain (Cameron, Gelbach & Miller 2011). Trials that share a picture are allowed to covary.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from seealike.analysis.rankings.coding import Integers, Rankings
from seealike.analysis.statistics.results import (
    ALPHA,
    Estimate,
    Floats,
    share_estimate,
    t_estimate,
)


@dataclass(frozen=True)
class Mean:
    """A weighted mean of one score a ranking, or the difference of two such means."""

    rankings: Rankings
    value: float
    share: Floats
    """Each ranking's part of the whole weight."""
    pull: Floats
    """How far each ranking draws the mean towards itself."""
    by_people: bool
    echo: Floats | float = 1.0
    """How many times its own pull a ranking has, where it also enters other rankings' scores."""

    @classmethod
    def of(
        cls, rankings: Rankings, scores: NDArray[Any], weights: NDArray[Any], by_people: bool = True
    ) -> "Mean":
        """`scores` and `weights` have one value a ranking, or one a slot.

        Without `by_people`, the scores are a model's own, which vary with the trial alone.
        """
        total = float(weights.sum())
        if not total:
            nothing = np.zeros(len(weights))
            return cls(rankings, math.nan, nothing, nothing, by_people)
        share = (weights / total).reshape(len(weights), -1)
        scores = np.where(share > 0, scores.reshape(share.shape), 0)
        value = float((weights.reshape(share.shape) * scores).sum() / total)
        pull = (share * (scores - value)).sum(axis=1)
        return cls(rankings, value, share.sum(axis=1), pull, by_people)

    def __sub__(self, other: "Mean") -> "Mean":
        value, share = self.value - other.value, (self.share + other.share) / 2
        by_people = self.by_people or other.by_people
        return Mean(self.rankings, value, share, self.pull - other.pull, by_people)

    def estimate(
        self, reason: str, bounds: tuple[float, float] = (-math.inf, math.inf)
    ) -> Estimate:
        """The mean with Student's interval, or undefined for `reason`. n counts rankings."""
        if math.isnan(self.value):
            return Estimate.undefined(reason)
        return t_estimate(self.value, *self._error, int(np.count_nonzero(self.share)), bounds)

    def bounded_estimate(self, reason: str, n: int, least: float = 0, most: float = 1) -> Estimate:
        """For a mean of n objects near a bound: Wilson's interval on their effective number."""
        plain = replace(self.estimate(reason), n=n)
        if math.isnan(plain.low):
            return plain
        span = most - least
        share, error = min(max((self.value - least) / span, 0), 1), self._error[0] / span
        size = float(n)  # Where nothing varies, each object counts as one answer.
        if min(share, 1 - share, error) > 1e-9:
            student = special.stdtrit(min(self._error[1], max(n - 1, 1)), 1 - ALPHA / 2)
            size = share * (1 - share) / (error * student / special.ndtri(1 - ALPHA / 2)) ** 2
        wilson = share_estimate(share, n, size)
        value, low, high = (least + span * x for x in (share, wilson.low, wilson.high))
        return Estimate(value, low, high, n)

    @property
    def p_value(self) -> float:
        """Two-sided, for a true value of zero."""
        error, freedom = self._error
        if math.isnan(self.value) or not freedom:
            return math.nan
        if error < 1e-12:  # All trials agree, so only their signs can be tested.
            return 1.0 if abs(self.value) < 1e-12 else 0.5**freedom
        return float(2 * special.stdtr(freedom, -abs(self.value) / error))

    @cached_property
    def _error(self) -> tuple[float, float]:
        """The standard error and its degrees of freedom."""
        sources = [self._between_trials()]
        if self.by_people:
            sources.append(self._between(self.rankings.observer, self.pull * self.echo))
        sources = [(variance, freedom) for variance, freedom in sources if freedom > 0]
        if len(sources) < 2:
            variance, freedom = sources[0] if sources else (math.nan, 0)
            return math.sqrt(variance), freedom
        single, _ = self._between(np.arange(len(self.pull)), self.pull * self.echo)
        parts = [variance for variance, _ in sources]
        variance = max(sum(parts) - single, parts[0], parts[1] / np.max(self.echo))
        return math.sqrt(variance), _joint_freedom(variance, sources)

    def _between(self, unit: Integers, pull: Floats) -> tuple[float, float]:
        """The variance from leaving out each unit in turn, and its degrees of freedom."""
        share = np.bincount(unit, self.share)
        count = np.count_nonzero(share)
        if count < 2:
            return 0.0, 0.0
        shifts = np.bincount(unit, pull) / (1 - share)
        return float(shifts @ shifts) * (1 - 1 / count), count - 1.0

    def _between_trials(self) -> tuple[float, float]:
        """As `_between`, plus the covariance of trials that have a picture in common."""
        of_ranking, pictures = self.rankings.picture_sets
        variance, freedom = self._between(of_ranking, self.pull)
        if not freedom:
            return 0.0, 0.0
        pull, share = np.bincount(of_ranking, self.pull), np.bincount(of_ranking, self.share)
        present = pictures.T @ share
        sampled = (present > 0) & (present <= 0.5)  # One in most trials is a fixture.

        def products(values: NDArray[Any]) -> float:
            pairs = (pictures.T @ values) ** 2 - pictures.T @ values**2
            return float((pairs[sampled] / (1 - present[sampled]) ** 2).sum())

        # Pulls sum to zero, which biases their products down by the second term.
        shared = max(products(pull) + products(share) * variance, 0)
        sources = [(variance, freedom), (shared, min(max(sampled.sum() - 1, 1), freedom))]
        return variance + shared, min(_joint_freedom(variance + shared, sources), freedom)


def _joint_freedom(variance: float, sources: list[tuple[float, float]]) -> float:
    """Satterthwaite's degrees of freedom, but no fewer than the poorest source has."""
    noise = sum(part**2 / freedom for part, freedom in sources)
    return max(variance**2 / noise if noise else 0, min(freedom for _, freedom in sources))
