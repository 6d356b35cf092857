"""The machines of `svm`, for a linear kernel on many images, with no Gram matrix.

Dual coordinate descent with shrinking (Hsieh et al. 2008) keeps the weights in feature space, so
time and memory grow in step with the images. That method has no free bias. Here an augmented
Lagrangian supplies one, so the optimum is the same C-SVC's.
"""

import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats, Indices
from seealike.models._numeric.compiled import compiled
from seealike.models._numeric.simd import prefetch
from seealike.models.classify import svm

_MOST_PASSES = 100
"""Bounds the work for one C, in passes over all the images."""
_ROUGH_PASSES = 10
_CACHE_LINE = 16


def fit(
    features: Floats, classes: Indices, groups: Indices, C: float | None = None, seed: int = 0
) -> svm.Machines:
    """As `svm.fit`, but the weights are features x classes. It centres `features` in place."""
    centre = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    features -= centre
    squares = np.einsum("ij,ij->i", features, features)
    variance = float(squares.mean(dtype=np.float64)) or 1.0

    def solve(
        positive: NDArray[np.bool_],
        used: NDArray[np.bool_],
        costs: NDArray[np.float64],
        rough: bool,
    ) -> svm.Solution:
        limits = (0.2, _ROUGH_PASSES) if rough else (0.01, _MOST_PASSES)
        weights, biases = _solve(features, squares, variance, positive, used, costs, *limits)
        return weights[-1], float(biases[-1]), weights @ features.T + biases[:, None]

    machines = svm.one_against_all(solve, variance, classes, groups, C, seed)
    return machines._replace(biases=machines.biases - centre @ machines.weights)


@compiled
def _solve(
    features: Floats,
    squares: Floats,
    variance: float,
    positive: NDArray[np.bool_],
    used: NDArray[np.bool_],
    costs: NDArray[np.float64],
    tolerance: float,
    passes: int,
) -> tuple[Floats, Floats]:
    """The weights and bias at each of the rising costs."""
    rows = np.flatnonzero(used)
    positives = np.count_nonzero(positive[rows])
    weights = np.zeros((len(costs), features.shape[1]), np.float32)
    biases = np.full(len(costs), 1 if positives else -1, np.float32)
    if positives in (0, len(rows)):
        return weights, biases
    balance, penalty = (len(rows) - positives) / positives, 0.1 * variance
    duals, plane = np.zeros(len(features)), np.zeros(features.shape[1], np.float32)
    multiplier = excess = 0.0  # The excess is the sum of the signed duals, which must end at 0.
    state = 1
    for step in range(len(costs)):
        active, work, limit = len(rows), passes * len(rows), np.inf
        while work > 0:
            for place in range(active):
                state = state * 48271 % 2147483647
                other = place + state % (active - place)
                rows[place], rows[other] = rows[other], rows[place]
            work -= active
            place, worst, whole = 0, 0.0, active == len(rows)
            while place < active:
                row = rows[place]
                coming = rows[min(place + 2, active - 1)] * len(plane)
                for offset in range(coming, coming + len(plane), _CACHE_LINE):
                    prefetch(features, offset)
                sign = 1.0 if positive[row] else -1.0
                most = costs[step] * (balance if positive[row] else 1.0)
                slope = sign * (_dot(plane, features[row]) + multiplier + penalty * excess) - 1
                if (duals[row] == 0 and slope > 0) or (duals[row] == most and slope < 0):
                    if abs(slope) > limit:  # It will likely stay on its bound.
                        active -= 1
                        rows[place], rows[active] = rows[active], row
                        continue
                else:
                    worst = max(worst, abs(slope))
                    new = min(max(duals[row] - slope / (squares[row] + penalty), 0.0), most)
                    change, duals[row] = sign * (new - duals[row]), new
                    excess += change
                    _add(plane, np.float32(change), features[row])
                place += 1
            multiplier += penalty * excess
            limit = worst / 2
            if max(worst, abs(penalty * excess)) < tolerance or not active:
                if whole:
                    break
                active, limit = len(rows), np.inf
        weights[step], biases[step] = plane, multiplier
    return weights, biases


@compiled
def _dot(one: Floats, other: Floats) -> float:
    total = np.float32(0)
    for k in range(len(one)):
        total += one[k] * other[k]
    return float(total)


@compiled
def _add(total: Floats, factor: np.float32, values: Floats) -> None:
    for k in range(len(total)):
        total[k] += factor * values[k]
