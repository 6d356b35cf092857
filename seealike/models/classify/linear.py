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

_TOGETHER = 12
"""So many machines share each pass, since fetching the features takes longer than using them."""
_PENALTY = 0.1
_CACHE_LINE = 16


def fit(
    features: Floats, classes: Indices, groups: Indices, C: float | None = None, seed: int = 0
) -> svm.Machines:
    """As `svm.fit`, but the weights are features x classes. It centres `features` in place."""
    centre = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    features -= centre
    squares = np.einsum("ij,ij->i", features, features)
    variance = float(squares.mean(dtype=np.float64)) or 1.0
    # The most work for each C tried. Few features are cheap to pass over, and slow to converge.
    passes = int(np.clip(12_800 // len(centre), 20, 200))

    def solve(
        labels: Indices, used: NDArray[np.bool_], costs: NDArray[np.float64], rough: bool
    ) -> list[svm.Solution]:
        positive = classes[:, None] == labels
        positives = positive[used].sum(axis=0)
        bounds = np.where(positive, (used.sum() - positives) / positives.clip(1), 1.0)
        signs = np.where(positive, 1.0, -1.0) * used[:, None] * (positives > 0)
        duals, planes = np.zeros(signs.shape), np.zeros((len(labels), len(centre)), np.float32)
        biases = np.where(positives > 0, 0.0, -1.0)
        decisions = np.empty((len(labels), len(costs), len(features)), np.float32)
        limits = (0.2, passes) if rough else (0.01, 10 * passes)
        for step, cost in enumerate(costs):
            problem = features, squares, signs, cost * bounds, _PENALTY * variance
            _descend(*problem, duals, planes, biases, *limits)
            decisions[:, step] = (features @ planes.T + biases).T
        return list(zip(planes, biases, decisions, strict=True))

    machines = svm.one_against_all(
        solve, _TOGETHER, variance, classes, groups, C, seed, sparing=True
    )
    return machines._replace(biases=machines.biases - centre @ machines.weights)


@compiled
def _descend(
    features: Floats,
    squares: Floats,
    signs: NDArray[np.float64],
    bounds: NDArray[np.float64],
    penalty: float,
    duals: NDArray[np.float64],
    planes: Floats,
    biases: NDArray[np.float64],
    tolerance: float,
    passes: int,
) -> None:
    """Improve the last three arrays in place. Signs, bounds and duals are images x machines, and a
    machine ignores the images whose sign is 0."""
    count, machines = signs.shape
    active, rows = signs != 0, np.empty(count, np.intp)
    everyone = active.sum(axis=0)
    sizes, work = everyone.copy(), passes * everyone
    excess = (signs * duals).sum(axis=0)  # The bias's constraint is that this ends at 0.
    limits, state = np.full(machines, np.inf), 1
    while (work > 0).any():
        size = 0
        for row in range(count):
            wanted = False
            for k in range(machines):
                wanted |= active[row, k]
            if wanted:  # Shuffled as they are listed.
                state = state * 48271 % 2147483647
                other = state % (size + 1)
                rows[size] = rows[other]
                rows[other] = row
                size += 1
        whole, worst = sizes == everyone, np.zeros(machines)
        work -= sizes + count // 50 + 1
        for place in range(size):
            row, coming = rows[place], rows[min(place + 1, size - 1)]
            for column in range(0, features.shape[1], _CACHE_LINE):
                prefetch(features, coming * features.shape[1] + column)
            for k in range(machines):
                if not active[row, k]:
                    continue
                sign, dual, most = signs[row, k], duals[row, k], bounds[row, k]
                product = np.float32(0)
                for column in range(features.shape[1]):
                    product += planes[k, column] * features[row, column]
                slope = sign * (product + biases[k] + penalty * excess[k]) - 1
                if (dual == 0 and slope > 0) or (dual == most and slope < 0):
                    if abs(slope) > limits[k]:  # It will likely stay on its bound.
                        active[row, k] = False
                        sizes[k] -= 1
                    continue
                worst[k] = max(worst[k], abs(slope))
                duals[row, k] = min(max(dual - slope / (squares[row] + penalty), 0.0), most)
                change = sign * (duals[row, k] - dual)
                excess[k] += change
                for column in range(features.shape[1]):
                    planes[k, column] += np.float32(change) * features[row, column]
        for k in range(machines):
            if not everyone[k]:
                continue
            biases[k] += penalty * excess[k]
            limits[k] = worst[k] / 2
            converged = max(worst[k], abs(penalty * excess[k])) < tolerance or not sizes[k]
            if work[k] <= 0 or (converged and whole[k]):
                active[:, k], work[k], everyone[k] = False, 0, 0
            elif converged:
                active[:, k], sizes[k], limits[k] = signs[:, k] != 0, everyone[k], np.inf
