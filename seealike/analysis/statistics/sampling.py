"""Intervals and paired tests when both participants and images are samples.

A statistic reports how far it moves as each image, each person and each cell (one person on one
image) is resampled: the infinitesimal jackknife. The three variances combine as

    V = V(images) + V(people) - V(cells)

because the first two each hold the trial-to-trial noise (Cameron, Gelbach & Miller 2011). A
bootstrap that redraws both at once counts that noise three times, and its intervals are too wide.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import special

from seealike.analysis.statistics.results import (
    ALPHA,
    Estimate,
    Floats,
    share_estimate,
    t_estimate,
)

Codes = NDArray[np.intp]
Mask = NDArray[np.bool_]
Scale = Literal["share", "correlation", "linear"]

TINY = 1e-12
_NORMAL_REACH = float(special.ndtri(1 - ALPHA / 2))


@dataclass(frozen=True)
class Statistic:
    """A value, and the influence on it of each image, person and cell (0.0 where none has any)."""

    value: float
    n: float = 0
    images: Floats | float = 0.0
    people: Floats | float = 0.0
    cells: Floats | float = 0.0
    unseen_variance: float = 0.0  # What the influences cannot show, as when a rate is 0 or 1.
    p: float = math.nan
    reason: str = ""  # Why there is no value, or else no interval.

    @classmethod
    def undefined(cls, reason: str) -> "Statistic":
        return cls(math.nan, reason=reason)

    @property
    def defined(self) -> bool:
        return not math.isnan(self.value)


def derived(value: float, n: float, *terms: tuple[float, Statistic]) -> Statistic:
    """A function of other statistics, given its value and its slope in each of them."""
    return Statistic(
        value,
        n,
        images=sum(slope * part.images for slope, part in terms),
        people=sum(slope * part.people for slope, part in terms),
        cells=sum(slope * part.cells for slope, part in terms),
        unseen_variance=sum(slope**2 * part.unseen_variance for slope, part in terms),
    )


def mean(parts: Sequence[Statistic]) -> Statistic:
    """The plain mean of those that are defined; their n add up."""
    defined = [part for part in parts if part.defined]
    if len(defined) < 2:
        return (defined or parts)[0]
    value = sum(part.value for part in defined) / len(defined)
    terms = ((1 / len(defined), part) for part in defined)
    return derived(value, sum(part.n for part in defined), *terms)


def totals(codes: Codes, values: Floats | NDArray[np.bool_] | None, size: int) -> Floats:
    """The sum of `values` for each code, or the count."""
    return np.bincount(codes, values, size).astype(float, copy=False)


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Division that gives 0 for an empty denominator."""
    quotient: Floats = top / np.where(bottom == 0, np.inf, bottom)
    return quotient


@dataclass(frozen=True)
class Sample:
    """The images, people and cells behind a set of statistics.

    A cell of a published confusion matrix stands in for an image: `image_count` is then the number
    of answers in it, or 0 if only shares were published, and `image_class` is -1.
    """

    image_class: Codes
    image_count: Floats
    people: int
    cell_image: Codes
    cell_person: Codes

    def estimate(self, statistic: Statistic, scale: Scale) -> Estimate:
        """The statistic with its 95% interval, which keeps to the range of its scale."""
        value, n = statistic.value, statistic.n
        if not statistic.defined:
            return Estimate.undefined(statistic.reason)
        if statistic.reason:
            return Estimate(value, n=n, reason=statistic.reason)
        errors, freedoms = self._errors(*(c[0] for c in self._covariances([statistic])))
        reach = float((special.stdtrit(freedoms, 1 - ALPHA / 2) * errors).max())
        if scale == "share":
            spread = reach > TINY and 0 < value < 1
            size = value * (1 - value) * (_NORMAL_REACH / reach) ** 2 if spread else None
            return share_estimate(value, n, size or min(n, self.image_count.sum()))
        if reach <= TINY:
            return Estimate(value, n=n, reason="nothing varies, so there is no interval")
        if scale != "correlation" or abs(value) >= 1:
            bound = math.inf if scale == "linear" else 1
            return t_estimate(value, reach / _NORMAL_REACH, math.inf, n, (-bound, bound))
        centre, step = math.atanh(value), reach / (1 - value**2)
        return Estimate(value, math.tanh(centre - step), math.tanh(centre + step), n)

    def p_above_zero(self, statistic: Statistic) -> float:
        gap, _, _, p = self.differences(
            [statistic, Statistic(0.0)], *np.array([[0], [1]]), "linear"
        )
        return float(p[0] / 2 if gap[0] > 0 else 1 - p[0] / 2)

    def differences(
        self, statistics: Sequence[Statistic], first: Codes, second: Codes, scale: Scale
    ) -> Floats:
        """Rows of each first minus its second, the two ends of its interval, and p."""
        variances = (
            c[first, first] + c[second, second] - 2 * c[first, second]
            for c in self._covariances(statistics)
        )
        errors, freedoms = self._errors(*variances)
        values = np.array([statistic.value for statistic in statistics])
        gap = values[first] - values[second]
        reach = (special.stdtrit(freedoms, 1 - ALPHA / 2) * errors).max(axis=0)
        p = (2 * special.stdtr(freedoms, -np.abs(gap) / np.maximum(errors, TINY))).max(axis=0)
        flat = reach < 1e-7
        p[flat] = np.where(np.abs(gap[flat]) < TINY, 1, np.nan)
        reach[np.isnan(p)] = np.nan
        return np.array([gap, gap - reach, gap + reach, p])

    def _errors(self, images: Floats, people: Floats, cells: Floats) -> tuple[Floats, Floats]:
        """Standard errors with their degrees of freedom: over images alone, and over both.

        The wider interval stands, since sampling people can only add to the uncertainty.
        """
        images, people = np.maximum(images, 0), np.maximum(people, 0)
        both = np.maximum(images + people - cells, 0)
        image_freedom = max(self.image_count.sum() - np.count_nonzero(self._class_sizes > 1), 1)
        noise = images**2 / image_freedom + people**2 / max(self.people - 1, 1)
        freedom = np.maximum(ratio(both**2, noise), max(min(self.people - 1, image_freedom), 1))
        return np.sqrt([images, both]), np.array([np.full_like(freedom, image_freedom), freedom])

    @property
    def _class_sizes(self) -> Codes:
        return np.bincount(self.image_class + 1)[1:]

    def _covariances(self, statistics: Sequence[Statistic]) -> tuple[Floats, Floats, Floats]:
        """Between the statistics: over images, over people, and over cells."""
        count, stratum = len(self.image_class), self.image_class + 1
        per_answer = ratio(np.ones(count), np.sqrt(self.image_count))
        # A study fixes its number of images in each class, so they vary only within classes.
        peers = np.r_[0, self._class_sizes][stratum]
        share, regained = (peers > 1) / peers.clip(1), np.sqrt(peers.clip(1) / (peers - 1).clip(1))
        images = _stacked([statistic.images for statistic in statistics], count) * per_answer
        images -= np.array([totals(stratum, row, 1)[stratum] for row in images]) * share
        over_images = _products(images * regained)
        over_images += np.diag([statistic.unseen_variance for statistic in statistics])
        if self.people < 2 or not any(np.ndim(statistic.cells) for statistic in statistics):
            return over_images, 0 * over_images, 0 * over_images
        correction = self.people / (self.people - 1)
        people = _stacked([statistic.people for statistic in statistics], self.people)
        cells = _stacked([statistic.cells for statistic in statistics], len(self.cell_image))
        cells *= per_answer[self.cell_image]
        # What is left of the cells once the effects of their image and their person are removed.
        by_image = np.array([totals(self.cell_image, row, count) for row in cells])
        by_person = np.array([totals(self.cell_person, row, self.people) for row in cells])
        noise = _products(cells) - _products(by_image) / self.people - _products(by_person) / count
        return (
            over_images,
            _products(people) * correction,
            noise * correction * count / max(count - 1, 1),
        )


def _stacked(rows: Sequence[Floats | float], size: int) -> Floats:
    return np.array([np.broadcast_to(row, size) for row in rows], dtype=float)


def _products(rows: Floats) -> Floats:
    return rows @ rows.T
