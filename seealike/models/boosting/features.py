"""An object's three kinds of feature, and the distance from a feature to an object."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from seealike.models._numeric.arrays import Floats
from seealike.models.boosting import color, matching, shape, texture
from seealike.models.features import cache
from seealike.stimuli import duplicates
from seealike.stimuli.decoding import ImageLike, Pixels
from seealike.stimuli.framing import frame_object
from seealike.work import in_threads, progress

VERSION = 2
"""Raise this when features or framing change: it keys the cache and guards saved models."""
SIDE = 128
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
    """The features of each picture, from the cache or computed on all cores."""
    items = list(images)
    pictures = [item for item in items if not isinstance(item, ObjectFeatures)]
    settings = ("boost", VERSION, duplicates.VERSION)
    found = iter(
        cache.cached_map(_extract, pictures, settings, "Describing objects") if pictures else []
    )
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
        *duplicates.fingerprint(pixels),
        duplicates.fingerprint(framed.pixels)[1],
    )


def duplicate_groups(objects: Sequence[ObjectFeatures]) -> duplicates.Groups:
    """For each object, the first that shows the same picture, even mirrored or framed anew."""
    prints = [
        (np.append(each.digest, form), np.ascontiguousarray(thumbnail))
        for each in objects
        for form, thumbnail in enumerate(
            [each.thumbnail, each.framed_thumbnail, each.framed_thumbnail[:, ::-1]]
        )
    ]
    links = np.arange(len(prints)) // 3, duplicates.near_identical(prints) // 3
    graph = coo_array((np.ones(len(prints)), links), shape=(len(objects),) * 2)
    component = connected_components(graph, directed=False)[1]
    return np.asarray(np.unique(component, return_index=True)[1][component])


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
