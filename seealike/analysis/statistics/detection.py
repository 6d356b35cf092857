"""How well scores tell targets from other objects: ROC curves, their area and equal-error point.

`truth` is true for a target, and a higher score means more like one. Tied scores share a straight
stretch of the curve, which is what breaking the ties at random gives on average.

Intervals resample pictures within each class, and whole `groups` of duplicates if given. When few
pictures are misjudged, resampling alone is too sure (it gives [1, 1] for a clean split of ten
pictures), so each interval is widened to take in the score interval for its sample size.
"""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from seealike.analysis.statistics.results import (
    ALPHA,
    Estimate,
    Floats,
    percentile_estimate,
    resampling_weights,
    share_estimate,
)
from seealike.errors import InputError

DRAWS = 1000
Curve = tuple[Floats, Floats]
"""False-positive rates and hit rates, from (0, 0) to (1, 1)."""


def eer_accuracy(truth: ArrayLike, scores: ArrayLike) -> float:
    """The accuracy at the threshold where misses and false positives are equally likely."""
    return _equal_error_accuracy(curve(truth, scores))


def auc(truth: ArrayLike, scores: ArrayLike) -> float:
    """The chance that a target outscores another object, counting a tie as a half."""
    return _area(curve(truth, scores))


def curve(truth: ArrayLike, scores: ArrayLike) -> Curve:
    return _Pictures(truth, scores).curve()


def summary(
    truth: ArrayLike, scores: ArrayLike, groups: ArrayLike | None = None, seed: int = 0
) -> pd.DataFrame:
    """`eer_accuracy` and `auc` as rows of `metric, value, low, high, n, reason`."""
    sample = _Pictures(truth, scores, groups)
    curve, n = sample.curve(), len(sample.truth)
    drawn = np.array([(_equal_error_accuracy(c), _area(c)) for c in sample.resampled(seed)])
    accuracy = percentile_estimate(_equal_error_accuracy(curve), drawn[:, 0], n)
    area = percentile_estimate(_area(curve), drawn[:, 1], n)
    targets, others = sample.units
    estimates = {
        "eer_accuracy": _widened(
            accuracy, share_estimate(accuracy.value, 4 / (1 / targets + 1 / others))
        ),
        "auc": _widened(area, _area_interval(area.value, targets, others)),
    }
    return pd.DataFrame([{"metric": name} | asdict(each) for name, each in estimates.items()])


def roc(
    truth: ArrayLike, scores: ArrayLike, groups: ArrayLike | None = None, seed: int = 0
) -> pd.DataFrame:
    """Points of the curve (`false_positive_rate, hit_rate`), with a 95% band (`low, high`)."""
    sample = _Pictures(truth, scores, groups)
    false_positives, hits = sample.curve()
    steps = np.diff([false_positives, hits])
    corner = np.r_[True, steps[0, 1:] * steps[1, :-1] != steps[1, 1:] * steps[0, :-1], True]
    corner[np.unique(np.floor(100 * false_positives), return_index=True)[1]] = True  # For the band.
    false_positives, hits = false_positives[corner], hits[corner]
    drawn = np.array([np.interp(false_positives, *curve) for curve in sample.resampled(seed)])
    band = [
        _widened(percentile_estimate(rate, column, 0), share_estimate(rate, sample.units[0]))
        for rate, column in zip(hits, drawn.T, strict=True)
    ]
    return pd.DataFrame({"false_positive_rate": false_positives, "hit_rate": hits}).assign(
        low=[each.low for each in band], high=[each.high for each in band]
    )


def threshold_at(negative_scores: ArrayLike, rate: float = 0.2) -> float:
    """The lowest threshold that at most this share of the scores exceeds."""
    descending = np.sort(np.asarray(negative_scores, dtype=float))[::-1]
    accepted = int(rate * len(descending) + 1e-9)
    return float(descending[accepted]) if accepted < len(descending) else -np.inf


class _Pictures:
    def __init__(self, truth: ArrayLike, scores: ArrayLike, groups: ArrayLike | None = None):
        self.truth = np.asarray(truth, dtype=bool)
        values = np.asarray(scores, dtype=float)
        if values.shape != self.truth.shape or np.isnan(values).any():
            raise InputError("Detection needs one score for each picture.")
        if self.truth.all() or not self.truth.any():
            raise InputError("Detection needs both targets and other objects.")
        labels = np.arange(len(values)) if groups is None else np.asarray(groups)
        levels = np.unique(-values, return_inverse=True)[1]
        self.places = int(levels.max()) + 2
        sides = (self.truth, ~self.truth)
        self.levels = [levels[side] + 1 for side in sides]
        self.unit_of = [np.unique(labels[side], return_inverse=True)[1] for side in sides]
        self.units = [int(unit.max()) + 1 for unit in self.unit_of]

    def curve(self, weights: list[Floats] | None = None) -> Curve:
        hits, false_positives = (
            np.bincount(levels, weights[side] if weights else None, self.places).cumsum()
            for side, levels in enumerate(self.levels)
        )
        return false_positives / false_positives[-1], hits / hits[-1]

    def resampled(self, seed: int) -> Iterator[Curve]:
        rng = np.random.default_rng(seed)
        sides = list(zip(self.units, self.unit_of, strict=True))
        for _ in range(DRAWS):
            yield self.curve([resampling_weights(count, 1, rng)[0, unit] for count, unit in sides])


def _equal_error_accuracy(curve: Curve) -> float:
    false_positives, hits = curve
    return float(np.interp(1, false_positives + hits, hits))


def _area(curve: Curve) -> float:
    return float(np.clip(np.trapezoid(curve[1], curve[0]), 0, 1))


def _area_interval(area: float, targets: int, others: int) -> Estimate:
    """Every true area within 1.96 of its own standard errors of `area` (Newcombe 2006)."""
    true: NDArray[np.float64] = np.linspace(0, 1, 100_001)
    spread = 1 + ((targets + others) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
    variance = true * (1 - true) * spread / (targets * others)
    inside = np.r_[area, true[(true - area) ** 2 <= special.ndtri(ALPHA / 2) ** 2 * variance]]
    return Estimate(area, float(inside.min()), float(inside.max()))


def _widened(estimate: Estimate, other: Estimate) -> Estimate:
    return replace(estimate, low=min(estimate.low, other.low), high=max(estimate.high, other.high))
