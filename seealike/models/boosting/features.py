"""An object's three kinds of feature, and the distance from a feature to an object."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models.boosting import color, matching, shape, texture
from seealike.models.features import cache
from seealike.stimuli import duplicates
from seealike.stimuli.decoding import ImageLike, Pixels
from seealike.stimuli.framing import frame_object
from seealike.work import in_threads, progress

VERSION = 2
"""Raise this when features or framing change: saved models hold features of their own."""
SIDE = duplicates.OBJECT_SIDE
"""Objects are described at this size, low enough for every source to look equally sharp."""
KINDS = ("color", "texture", "shape")
_BATCH = 32


class Descriptor(NamedTuple):
    kind: str
    width: int
    mirror: NDArray[np.intp] | None = None
    """Only for those that describe a place on the object, and not the whole of it."""


DESCRIPTORS = {
    "hues": Descriptor("color", color.BINS),
    "sift": Descriptor("texture", len(texture.MIRROR) + 2, texture.MIRROR),
    "outline": Descriptor("shape", shape.RINGS * shape.SECTORS),
    "contour": Descriptor("shape", len(shape.MIRROR) + 2, shape.MIRROR),
}


@dataclass(frozen=True, eq=False, repr=False)
class ObjectFeatures:
    """All that the model needs of one picture: its `DESCRIPTORS`, and what identifies a copy."""

    hues: Floats
    sift: NDArray[np.uint8]
    sift_places: Floats
    outline: Floats
    contour: NDArray[np.uint8]
    contour_places: Floats
    digest: NDArray[np.uint8]
    thumbnail: Pixels
    framed_thumbnail: Pixels

    @property
    def blank(self) -> bool:
        return not len(self.contour)

    @property
    def fingerprint(self) -> duplicates.Fingerprint:
        return self.digest, self.thumbnail, self.framed_thumbnail

    def places(self, name: str) -> Floats:
        """The x, y and width of each of `candidates`, as shares of the frame."""
        return np.asarray(getattr(self, f"{name}_places", [[0.5, 0.5, 1]]), np.float32)

    def views(self, name: str) -> Floats:
        """The rows that a candidate of this descriptor may match."""
        histograms, mirror = getattr(self, name), DESCRIPTORS[name].mirror
        if mirror is None:
            return np.asarray(histograms)
        return matching.local_rows(histograms, mirror, self.places(name))

    def candidates(self, name: str) -> Floats:
        """The rows that this object offers, as a target."""
        return self.views(name)[: len(self.places(name))]


Describable = ImageLike | ObjectFeatures


def describe(images: Iterable[Describable]) -> list[ObjectFeatures]:
    """The colour, texture and shape of each picture's object, cached on disk.

    Parameters
    ----------
    images : paths or uint8 arrays. Features that were made already pass through.

    Examples
    --------
    >>> objects = describe(paths)
    >>> scores = [model.decision_function(objects) for model in (bears, butterflies)]
    """
    items = list(images)
    pictures = [item for item in items if not isinstance(item, ObjectFeatures)]
    found = iter(cache.cached_map(_extract, pictures, "Describing objects") if pictures else [])
    return [
        item if isinstance(item, ObjectFeatures) else ObjectFeatures(*next(found)) for item in items
    ]


def _extract(pixels: Pixels) -> tuple[NDArray[Any], ...]:
    framed = frame_object(pixels, SIDE)
    points, centre = shape.outline(framed)
    return (
        color.hue_histogram(framed),
        *texture.keypoints(framed),
        shape.whole_contexts(points, centre),
        *shape.local_contexts(points),
        *duplicates.fingerprint(pixels, framed.pixels),
    )


def distances(candidates: dict[str, Floats], objects: Sequence[ObjectFeatures]) -> Floats:
    """Candidates (one descriptor's after another's) x objects: the distance to the nearest view."""
    measures = {
        name: matching.NearestHistogram(rows)
        if DESCRIPTORS[name].mirror is None
        else matching.NearestLocal(rows)
        for name, rows in candidates.items()
        if len(rows)
    }
    table = np.empty((sum(map(len, candidates.values())), len(objects)), np.float32)

    def fill(start: int) -> None:
        columns = [
            np.concatenate([measure(each.views(name)) for name, measure in measures.items()])
            for each in objects[start : start + _BATCH]
        ]
        table[:, start : start + _BATCH] = np.transpose(columns)

    starts = range(0, len(objects) if measures else 0, _BATCH)
    for _ in progress(in_threads(fill, starts), "Matching features", len(starts)):
        pass
    return table
