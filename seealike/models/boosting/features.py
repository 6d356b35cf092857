"""An object's three kinds of feature, and the distance from a feature to an object."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from seealike.models import cache
from seealike.models.boosting import color, shape, texture
from seealike.models.boosting.texture import Floats
from seealike.stimuli import duplicates
from seealike.stimuli.decoding import ImageLike, Pixels
from seealike.stimuli.framing import frame_object
from seealike.work import in_threads, progress

VERSION = 1
"""Raise this when features or framing change: it keys the cache and guards saved models."""
SIDE = 128
"""Objects are described at this size, low enough for every source to look equally sharp."""
WIDTHS = {"color": color.BINS, "texture": texture.WIDTH, "shape": shape.RINGS * shape.SECTORS}
KINDS = tuple(WIDTHS)
_BATCH = 32


@dataclass(frozen=True, eq=False, repr=False)
class ObjectFeatures:
    """All that the model needs of one picture."""

    hues: Floats
    shapes: Floats
    descriptors: NDArray[np.uint8]
    places: Floats
    digest: NDArray[np.uint8]
    thumbnail: Pixels
    framed_thumbnail: Pixels

    def views(self, kind: str) -> Floats:
        """The rows that a candidate of this kind may match."""
        if kind == "texture":
            return texture.embed(self.descriptors, self.places)
        return self.hues if kind == "color" else self.shapes

    def candidates(self, kind: str) -> Floats:
        """The rows that this object offers, as a target."""
        return self.views(kind)[: 1 if kind == "shape" else None]


Describable = ImageLike | ObjectFeatures


def describe(images: Iterable[Describable]) -> list[ObjectFeatures]:
    """The features of each picture, from the cache or computed on all cores."""
    items = list(images)
    pictures = [item for item in items if not isinstance(item, ObjectFeatures)]
    settings = (
        "boost",
        VERSION,
        duplicates.VERSION,
        [each.name for each in fields(ObjectFeatures)],
    )
    found = iter(
        cache.cached_map(_extract, pictures, settings, "Describing objects") if pictures else []
    )
    return [
        item if isinstance(item, ObjectFeatures) else ObjectFeatures(*next(found)) for item in items
    ]


def _extract(pixels: Pixels) -> tuple[NDArray[Any], ...]:
    framed = frame_object(pixels, SIDE)
    return (
        color.hue_histogram(framed),
        shape.shape_contexts(framed),
        *texture.keypoints(framed),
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
    """Candidates (the kinds one after another) x objects: the distance to the nearest view."""
    measures: dict[str, Callable[[Floats], Floats]] = {
        kind: texture.NearestKeypoint(rows) if kind == "texture" else partial(_chi_square, rows)
        for kind, rows in candidates.items()
        if len(rows)
    }
    table = np.empty((sum(map(len, candidates.values())), len(objects)), np.float32)

    def fill(start: int) -> None:
        columns = [
            np.concatenate([measure(each.views(kind)) for kind, measure in measures.items()])
            for each in objects[start : start + _BATCH]
        ]
        table[:, start : start + _BATCH] = np.transpose(columns)

    starts = range(0, len(objects) if measures else 0, _BATCH)
    for _ in progress(in_threads(fill, starts), "Matching features", len(starts)):
        pass
    return table


def _chi_square(candidates: Floats, views: Floats) -> Floats:
    terms = np.square(candidates - views[:, None])
    terms /= candidates + (views[:, None] + np.float32(1e-12))
    return np.asarray(terms.sum(axis=2).min(axis=0))
