"""A trained model as plain arrays: scoring with it, and its file."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from seealike.errors import InputError
from seealike.files import StrPath, atomic
from seealike.models.boosting.features import KINDS, VERSION, WIDTHS, ObjectFeatures, distances
from seealike.models.boosting.texture import Floats

Scores = NDArray[np.float64]
COLUMNS = ["round", "feature", "example", "vote", "threshold", "spread", "error", "x", "y", "size"]
_LARGEST_FILE = 200_000_000  # Unpacked. A model of 400 rounds takes 250 kB.


@dataclass(frozen=True, eq=False)
class Rules:
    """Weak classifiers, each voting "target" for objects near its feature."""

    table: pd.DataFrame
    """A row of `COLUMNS` for each rule."""
    vectors: dict[str, Floats]
    """For each kind, the features of its rules, in the table's order."""

    def score(self, objects: Sequence[ObjectFeatures]) -> Scores:
        distinct, rows, count = {}, np.zeros(len(self.table), np.intp), 0
        for kind, vectors in self.vectors.items():
            distinct[kind], which = np.unique(vectors, axis=0, return_inverse=True)
            rows[self.table["feature"] == kind] = count + which
            count += len(distinct[kind])
        return self.tally(distances(distinct, objects)[rows])

    def tally(self, rule_distances: Floats) -> Scores:
        """The weighted mean vote, from -1 to 1, given rules x objects distances.

        A rule's vote passes smoothly from yes to no around its threshold. That keeps the order
        of objects which hard votes would tie, such as all those far from the class.
        """
        vote, threshold, spread = (
            self.table[["vote", "threshold", "spread"]].to_numpy().T[..., None]
        )
        opinions = np.tanh((threshold - rule_distances) / spread)
        return np.asarray((vote / vote.sum() * opinions).sum(axis=0))

    def save(self, path: StrPath, **extras: NDArray[Any]) -> None:
        columns = {name: np.array(self.table[name].tolist()) for name in COLUMNS}
        arrays: dict[str, Any] = {"version": VERSION, **columns, **self.vectors, **extras}
        with atomic(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: StrPath, *extras: str) -> tuple["Rules", list[NDArray[Any]]]:
        try:
            with zipfile.ZipFile(path) as archive:
                _require(sum(entry.file_size for entry in archive.filelist) < _LARGEST_FILE)
            with np.load(path, allow_pickle=False) as file:
                if file["version"] != VERSION:
                    raise InputError(
                        f"{path} was trained on features of another release. Train it again."
                    )
                table = pd.DataFrame({name: file[name] for name in COLUMNS})
                rules = cls(table, {kind: file[kind].astype(np.float32) for kind in KINDS})
                rules._check()
                return rules, [file[name] for name in extras]
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
            raise InputError(f"{path} is not a model saved by seealike, or is damaged.") from None

    def _check(self) -> None:
        numbers = self.table[["vote", "spread", "threshold"]].to_numpy(float)
        _require(np.isfinite(numbers).all() and (numbers[:, :2] > 0).all())
        _require(self.table["feature"].isin(KINDS).all())
        for kind, vectors in self.vectors.items():
            _require(vectors.shape == ((self.table["feature"] == kind).sum(), WIDTHS[kind]))
            _require(np.isfinite(vectors).all())


def _require(condition: object) -> None:
    if not condition:
        raise ValueError
