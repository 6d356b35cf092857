"""Ways to split an image set into training and test images.

Images carry a class and a group; a group is a picture with all its duplicates, and is never on both
sides. Vocabularies are learned from two small samples, so that whichever of them holds an image,
the other can be tested on it. Protocols try to keep one sample out of each split's test side.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seealike.errors import InputError, first_few
from seealike.models._numeric.arrays import Indices
from seealike.models.classify.folds import deal

SAMPLE_SIZE = 100
"""The most images that one vocabulary is learned from."""


class Design(NamedTuple):
    """What a protocol needs to know."""

    names: list[str]
    """The classes' names."""
    classes: Indices
    """For each image that may be trained on."""
    groups: Indices
    samples: Indices
    """0 or 1 for the images of the groups in a vocabulary's sample, and -1 for the others."""
    test_groups: Indices
    """For each image that is to be answered. It may be in a group of its own."""

    def sizes(self) -> Indices:
        return np.bincount(self.classes, minlength=len(self.names))


class Split(NamedTuple):
    train: Indices
    """Positions among the training images."""
    test: Indices
    """Positions among the images to be answered."""


@dataclass(frozen=True)
class Folds:
    """Stratified cross-validation. Every image is answered once.

    Parameters
    ----------
    count : the number of folds.

    Examples
    --------
    >>> seealike.evaluate("scenes/", "gist", Folds(5))
    """

    count: int = 10

    def __post_init__(self) -> None:
        _at_least(2, folds=self.count)

    def __str__(self) -> str:
        return f"stratified {self.count}-fold cross-validation"

    def splits(self, design: Design, rng: np.random.Generator) -> list[Split]:
        parity = np.where(design.samples < 0, -1, 1 - design.samples)
        folds = deal(design.classes, design.groups, self.count, rng, parity)
        # A picture from outside the set may be answered in any fold.
        outside = np.setdiff1d(design.test_groups, design.groups)
        fold_of = np.zeros(max(design.groups.max(), design.test_groups.max()) + 1, np.intp)
        fold_of[rng.permutation(outside)] = np.arange(len(outside)) % self.count
        fold_of[design.groups] = folds
        test_folds = fold_of[design.test_groups]
        return [
            Split(np.flatnonzero(folds != fold), np.flatnonzero(test_folds == fold))
            for fold in range(self.count)
        ]


@dataclass(frozen=True)
class PerClass:
    """Repeatedly train on `train` random images a class, and test on `test` others or on all.

    Parameters
    ----------
    train, test : numbers of images in each class. By default, all the rest are tested.
    repeats : the number of random splits.

    Examples
    --------
    >>> seealike.evaluate("scenes/", "gist", PerClass(100, repeats=10))
    """

    train: int
    repeats: int = 10
    test: int | None = None

    def __post_init__(self) -> None:
        _at_least(1, training_images=self.train, repeats=self.repeats, test_images=self.test)

    def __str__(self) -> str:
        tested = f"{self.test} others" if self.test else "the rest"
        return f"training on {self.train} a class and testing on {tested}, {_times(self.repeats)}"

    def splits(self, design: Design, rng: np.random.Generator) -> list[Split]:
        needed = self.train + np.isin(design.test_groups, design.groups).any()
        sizes = zip(design.names, design.sizes(), strict=True)
        if small := [f"{name} has {size}" for name, size in sizes if size < needed]:
            raise InputError(
                f"Training on {self.train} a class needs {needed} images in each: "
                f"{first_few(small)}."
            )
        quotas = np.full(len(design.names), self.train)
        return [_drawn(design, quotas, self.test, turn % 2, rng) for turn in range(self.repeats)]


@dataclass(frozen=True)
class Halves:
    """Repeatedly train on a random half of each class, and test on the other.

    Parameters
    ----------
    repeats : the number of random splits.

    Examples
    --------
    >>> seealike.evaluate("animals/", "gist", Halves(20))
    """

    repeats: int = 20

    def __post_init__(self) -> None:
        _at_least(1, repeats=self.repeats)

    def __str__(self) -> str:
        return f"training on half of each class and testing on the rest, {_times(self.repeats)}"

    def splits(self, design: Design, rng: np.random.Generator) -> list[Split]:
        quotas = design.sizes() // 2
        return [_drawn(design, quotas, None, turn % 2, rng) for turn in range(self.repeats)]


@dataclass(frozen=True)
class Whole:
    """Train once, on every image that is not a test image or a duplicate of one.

    Examples
    --------
    >>> seealike.evaluate("photos/", "gist", Whole(), tests="drawings/")
    """

    def __str__(self) -> str:
        return "training once and testing on other images"

    def splits(self, design: Design, rng: np.random.Generator) -> list[Split]:
        train = np.flatnonzero(~np.isin(design.groups, design.test_groups))
        return [Split(train, np.arange(len(design.test_groups)))]


Protocol = Folds | PerClass | Halves | Whole


def vocabulary_samples(
    classes: Indices, groups: Indices, test_groups: Indices, rng: np.random.Generator
) -> list[Indices]:
    """Two samples, even across classes and with no picture in common. Untested images go first."""
    firsts = rng.permutation(np.unique(groups, return_index=True)[1])
    tested = np.isin(groups[firsts], test_groups)
    size = min(SAMPLE_SIZE, max(len(firsts) // 4, 1))
    ordered = firsts[np.lexsort([_place_in_class(classes[firsts]), tested])]
    return [ordered[:size], ordered[size : 2 * size]]


def _drawn(
    design: Design, quotas: Indices, most: int | None, sample: int, rng: np.random.Generator
) -> Split:
    """Whole groups in random order, until each class has its quota."""
    classes, groups = design.classes, design.groups
    _, firsts, group_of = np.unique(groups, return_index=True, return_inverse=True)
    in_sample = design.samples == sample
    # The sample trains in any case, unless it would leave little of a training set to chance.
    small = 2 * np.bincount(classes[in_sample], minlength=len(quotas)) <= quotas
    favoured = in_sample & small[classes]
    order = np.lexsort([rng.random(len(firsts))[group_of], ~favoured])
    train = order[_place_in_class(classes[order]) < quotas[classes[order]]]
    rest: NDArray[np.intp] = order[~np.isin(groups[order], groups[train])]
    if most is not None:
        rest = rest[_place_in_class(classes[rest]) < most]
    answered = np.isin(design.test_groups, groups[rest]) | ~np.isin(design.test_groups, groups)
    return Split(np.sort(train), np.flatnonzero(answered))


def _place_in_class(classes: Indices) -> Indices:
    """How many earlier entries have the same class."""
    order = np.argsort(classes, kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return places


def _at_least(least: int, **counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < least:
            raise InputError(f"The number of {name.replace('_', ' ')} must be at least {least}.")


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"
