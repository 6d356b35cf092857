"""From image tables and a protocol to the fits that answer every image without having met it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from seealike.analysis.protocols import Design, Protocol, Split, Whole, vocabulary_samples
from seealike.errors import InputError, first_few
from seealike.files import StrPath
from seealike.models._numeric.arrays import Indices
from seealike.models.classify.readout import Fit
from seealike.models.descriptors.base import LEARNING_IMAGES
from seealike.models.features import cache
from seealike.models.features.extraction import View, fingerprints
from seealike.stimuli import conditions, duplicates
from seealike.stimuli.sets import find_images

Pictures = StrPath | Sequence[StrPath]
"""A folder, or paths."""

_LOOKALIKES = 6
"""So many different images that match each other and fill most of a class are its design (gratings
or shapes, say), not copies."""


@dataclass(frozen=True)
class Plan:
    names: list[str]
    """The classes, in the order of their numbers."""
    views: list[View]
    samples: list[list[View]]
    fits: list[Fit]
    tested: list[Indices]
    """For each fit, the rows of the test table that it answers."""
    splits: list[int]
    """For each fit, the number of its split, from 1."""
    duplicates: list[list[str]]
    notes: list[str]


def plan(
    images: pd.DataFrame,
    tests: pd.DataFrame,
    protocol: Protocol,
    seed: int = 0,
    vocabulary: Pictures | None = None,
    framed: bool = False,
    sample_from: str | None = None,
) -> Plan:
    """Check every image, and lay out the fits. With `sample_from`, vocabularies come from that
    class alone."""
    classes, names = pd.factorize(images["truth"].astype(str), sort=True)
    if len(names) < 2:
        raise InputError(
            f"Training needs at least two classes, and has {first_few(names) or 'none'}."
        )
    if tests.empty:
        raise InputError("There are no images to test on.")
    sources = tests["source"].fillna(tests["path"]) if "source" in tests else tests["path"]
    tables = [
        images,
        tests,
        listed(list(sources)),
        listed([] if vocabulary is None else vocabulary),
    ]
    views = views_of(tables, framed)
    first_test, first_source, first_extra, _ = np.cumsum([len(table) for table in tables])
    variants = np.arange(first_test, first_source), np.arange(first_source, first_extra)
    groups, notes = _groups(views, classes, list(names), variants)
    own, test_groups = groups[:first_test], groups[first_test:first_source]

    membership = np.full(first_test, -1)
    rng = np.random.default_rng([seed, 1])
    if vocabulary is None:
        pool = np.flatnonzero((names[classes] == sample_from) | (sample_from is None))
        samples = [pool[s] for s in vocabulary_samples(classes[pool], own[pool], test_groups, rng)]
        for number, sample in enumerate(samples):
            membership[np.isin(own, own[sample])] = number
    else:
        unseen = first_extra + np.flatnonzero(~np.isin(groups[first_extra:], test_groups))
        if not len(unseen):
            raise InputError("Vocabularies need images of their own, but these are all tested.")
        samples = [rng.permutation(unseen)[:LEARNING_IMAGES]]

    design = Design(list(names), classes, own, membership, test_groups)
    fits, tested, numbers = [], [], []
    splits = protocol.splits(design, np.random.default_rng([seed, 2]))
    _check(design, splits, protocol)
    for number, (train, test) in enumerate(splits, 1):
        met = [np.isin(test_groups[test], groups[sample]) for sample in samples]
        # One vocabulary answers all that it can, and the other answers the first one's sample.
        main = int(len(met) > 1 and met[0].any() and not met[1].any())
        for choice, rows in ((main, test[~met[main]]), (1 - main, test[met[main]])):
            if len(rows):
                fits.append(Fit(train, classes[train], own[train], first_test + rows, choice))
                tested.append(rows)
                numbers.append(number)

    # A test image that is also a training image needs only one row in the kernels.
    row_of: dict[View, int] = {}
    rows = np.array([row_of.setdefault(view, row) for row, view in enumerate(views)])
    return Plan(
        list(names),
        views,
        [[views[row] for row in sample] for sample in samples],
        [fit._replace(test=rows[fit.test]) for fit in fits],
        tested,
        numbers,
        duplicates.sets(images["stimulus"], own),
        notes,
    )


def listed(pictures: Pictures) -> pd.DataFrame:
    """A table of `stimulus` and `path`."""
    if isinstance(pictures, str | os.PathLike):
        return pd.DataFrame(find_images(pictures).items(), columns=["stimulus", "path"])
    paths = [Path(path) for path in pictures]
    return pd.DataFrame({"stimulus": [path.as_posix() for path in paths], "path": paths})


def views_of(tables: Sequence[pd.DataFrame], framed: bool = False) -> list[View]:
    """A view for each row. `transform`, or else `condition`, says what is done to the image."""
    rows: list[tuple[StrPath, str]] = []
    for table in tables:
        done = table.reindex(columns=["transform", "condition"]).astype(object)
        steps = done["transform"].fillna(done["condition"]).fillna("")
        steps = steps.replace(conditions.ORIGINAL, "")
        rows += zip(table["path"], steps, strict=True)
    for condition in {condition for _, condition in rows}:
        conditions.steps(condition)
    paths = {path: Path(path).absolute() for path in dict.fromkeys(path for path, _ in rows)}
    hashes = dict(zip(paths, cache.content_hashes(list(paths)), strict=True))
    return [View(paths[path], hashes[path], done, framed) for path, done in rows]


def _groups(
    views: Sequence[View], classes: Indices, names: Sequence[str], variants: tuple[Indices, Indices]
) -> tuple[Indices, list[str]]:
    """Each view's group: duplicates are joined, and so is each variant with its source."""
    prints = fingerprints(views)
    same, alike = duplicates.identical(prints), duplicates.near_identical(prints)
    notes = []
    counts = pd.DataFrame({"class": classes, "alike": alike[: len(classes)]})
    counts = counts[same[: len(classes)] == np.arange(len(classes))]
    sizes = counts["class"].value_counts()
    for (label, group), count in counts.value_counts().items():
        if count >= _LOOKALIKES and 2 * count > sizes[label]:
            alike = np.where(alike == group, same, alike)
            notes.append(
                f"{count} of the images of {names[label]} are nearly identical. They could not all "
                "stay on one side of a split, so only exact copies among them were kept together."
            )
    starts, ends = np.r_[np.arange(len(views)), variants[0]], np.r_[alike, variants[1]]
    links = coo_array((np.ones(len(starts)), (starts, ends)), shape=(len(views),) * 2)
    return connected_components(links, directed=False)[1].astype(np.intp), notes


def _check(design: Design, splits: Sequence[Split], protocol: Protocol) -> None:
    untrained = {
        design.names[label]
        for train, test in splits
        if len(test)
        for label in np.setdiff1d(design.classes, design.classes[train])
    }
    if untrained:
        reason = "none is left" if isinstance(protocol, Whole) else "a class needs two or more"
        raise InputError(
            f"Too few different pictures of {first_few(sorted(untrained))}: no image is both "
            "trained "
            f"and tested on, duplicates count as one, and {reason}."
        )
    if not any(len(test) for _, test in splits):
        raise InputError("No image is left to test on, since duplicates count as one picture.")
