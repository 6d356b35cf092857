"""The pictures that a model was trained on, whose scores it would flatter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from seealike.models.boosting.features import ObjectFeatures
from seealike.models.boosting.rules import Scores
from seealike.models.features import cache
from seealike.stimuli.duplicates import Fingerprint

_PARTS = {"seen_digests": (32,), "seen_thumbnails": (32, 32, 3), "seen_objects": (32, 32, 3)}


@dataclass(frozen=True, eq=False)
class Seen:
    fingerprints: Sequence[Fingerprint]
    held_out: Scores
    """Each picture's cross-validated score, or NaN if none was computed."""

    @classmethod
    def of(cls, objects: Sequence[ObjectFeatures], held_out: Scores | None = None) -> Self:
        scores = np.full(len(objects), np.nan) if held_out is None else held_out
        return cls([each.fingerprint for each in objects], scores)

    def find(self, objects: Sequence[ObjectFeatures]) -> tuple[NDArray[np.bool_], Scores]:
        """Which objects are these pictures or copies of them, and their held-out scores."""
        groups = cache.groups_of([*self.fingerprints, *(each.fingerprint for each in objects)])
        own, asked = np.split(groups, [len(self.fingerprints)])
        means = pd.Series(self.held_out).groupby(own).mean()
        return np.isin(asked, own), np.asarray(means.reindex(asked), np.float64)

    def arrays(self) -> dict[str, NDArray[Any]]:
        parts = map(np.array, zip(*self.fingerprints, strict=True))
        return {"seen_scores": self.held_out, **dict(zip(_PARTS, parts, strict=True))}

    @classmethod
    def read(cls, file: Mapping[str, NDArray[Any]]) -> Self | None:
        if "seen_scores" not in file:  # Saved by 0.1.0.
            return None
        scores = file["seen_scores"].astype(float).ravel()
        parts = (file[name].astype(np.uint8).reshape(len(scores), *_PARTS[name]) for name in _PARTS)
        return cls(list(zip(*parts, strict=True)), scores)
