"""Discrete AdaBoost over rules of the form "this candidate's distance is below a threshold".

Each candidate's distances are sorted once. A round then walks along every sorted row, keeping a
running sum of weight x label, and leaves a row as soon as the negatives that it has passed
outweigh the best error so far (after Opelt et al. 2004).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.compiled import compiled

_UNIT = 2.0**60  # Weights are summed as integers: exactly, and faster than floats.


@dataclass(frozen=True)
class Stumps:
    """What boosting chose, a value for each round."""

    candidate: NDArray[np.intp]
    threshold: NDArray[np.float64]
    vote: NDArray[np.float64]
    error: NDArray[np.float64]


class SortedDistances:
    """Distances from candidates (rows) to images (columns), ready for any number of boostings."""

    def __init__(self, distances: NDArray[np.float32]) -> None:
        self.values = np.ascontiguousarray(distances, np.float32)
        images = self.values.shape[1]
        self.order = np.empty(self.values.shape, np.uint16 if images < 2**16 else np.uint32)
        step = 1 + 2**16 // images
        for start in range(0, len(self.values), step):
            self.order[start : start + step] = np.argsort(self.values[start : start + step])

    def boost(
        self,
        truth: NDArray[np.bool_],
        offers: Iterable[NDArray[np.intp]],
        used: NDArray[np.bool_] | None = None,
        learning_rate: float = 1.0,
    ) -> Stumps:
        """Run a round for each of the `offers`, which lists the candidates that compete in it.

        Only the `used` images have any influence. A round in which no rule beats chance adds none.
        """
        used = np.ones_like(truth) if used is None else used
        weights = used / np.where(truth, 2 * np.sum(used & truth), 2 * np.sum(used & ~truth))
        signs = np.where(truth, _UNIT, -_UNIT)
        # No sample shows an error to be smaller, and a flawless rule must not drown the others.
        least_error = 0.5 / used.sum()
        chosen = []
        for rows in offers:
            signed = (weights * signs).astype(np.int64)
            row, image = _best_cut(self.values, self.order, rows, signed)
            distances = self.values[row]
            fires = distances <= distances[image]
            right = fires == truth
            error = max(weights[~right].sum(), least_error)
            if row < 0 or error > 0.5 - 1e-9:
                continue
            inside, outside = distances[fires & used].max(), distances[~fires & used].min()
            vote = learning_rate * np.log((1 - error) / error)
            chosen.append((row, (float(inside) + float(outside)) / 2, vote, error))
            weights[right] *= np.exp(-vote)
            weights /= weights.sum()
        candidate, *rest = np.array(chosen).reshape(-1, 4).T
        return Stumps(candidate.astype(np.intp), *rest)


@compiled
def _best_cut(
    values: NDArray[np.float32], order: NDArray[Any], rows: NDArray[np.intp], signed: NDArray[Any]
) -> tuple[int, int]:
    """The row, and the last image inside the cut, with the largest sum of signed weights."""
    positive = whole = 0
    for weight in signed:
        positive += max(weight, 0)
        whole += abs(weight)
    best, best_row, best_image = 0, -1, -1
    for row in rows:
        ranked = order[row]
        total = lost = 0
        for place in range(len(ranked) - 1):
            weight = signed[ranked[place]]
            total += weight
            lost += min(weight, 0)
            # A cut leaves some weight outside, and never falls between equal distances.
            if (
                total > best
                and total - 2 * lost < whole
                and values[row, ranked[place]] < values[row, ranked[place + 1]]
            ):
                best, best_row, best_image = total, row, ranked[place]
            if positive + lost <= best:
                break
    return best_row, best_image
