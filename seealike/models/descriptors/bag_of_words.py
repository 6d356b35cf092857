"""Descriptors that count visual words on a grid: HOG, dense SIFT, self-similarity and textons."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models.descriptors.base import LearnedDescriptor, State
from seealike.models.descriptors.picture import Picture
from seealike.models.descriptors.pyramid import SKIP, count_tiles, pyramid
from seealike.models.descriptors.vocabulary import Vocabulary, Words, learn_words

SAMPLES_PER_WORD = 100

OWN_VOCABULARY = "The vocabulary is learned from the training images, by seeded k-means."
TRUE_TILES = "The pyramid tiles the whole image; SUN's code swaps its width and height."


class Grid(NamedTuple):
    """Local descriptors on a regular grid."""

    descriptors: NDArray[Any]
    """... x rows x columns x dimensions, as uint8 or float32."""
    rows: NDArray[Any]
    """How far down the image each row lies, from 0 to below 1."""
    columns: NDArray[Any]
    usable: NDArray[np.bool_] | None = None
    """Which descriptors count, if not all."""


class BagOfWords(LearnedDescriptor):
    """Subclasses supply `grid` and `vocabulary_size`. The pyramid variant has 21 times the
    `dimension`; the plain one is the pyramid's first level."""

    vocabulary_size: int

    @staticmethod
    def grid(picture: Picture) -> Grid:
        raise NotImplementedError

    def sample(self, picture: Picture, share: float, rng: np.random.Generator) -> NDArray[Any]:
        grid = picture.shared(self.grid)
        shape = grid.descriptors.shape[:-1]
        places = np.flatnonzero(np.ones(shape, bool) if grid.usable is None else grid.usable)
        chosen = sample_rows(places, share, self.vocabulary_size, rng)
        return grid.descriptors[np.unravel_index(chosen, shape)]

    def learn(self, samples: Sequence[NDArray[Any]], rng: np.random.Generator) -> State:
        return {"words": learn_words(np.concatenate(samples), self.vocabulary_size, rng)}

    def load(self, state: Mapping[str, NDArray[Any]]) -> Self:
        self.vocabulary_ = Vocabulary(state["words"])
        return super().load(state)

    def word_map(self, picture: Picture) -> Words:
        """The word at each place of the grid."""
        return picture.shared(_assigned, self.grid, self.vocabulary_)[0]

    def describe(self, picture: Picture) -> NDArray[Any]:
        return picture.shared(_assigned, self.grid, self.vocabulary_)[1].ravel()[: self.dimension]


def sample_rows(
    rows: NDArray[Any], share: float, vocabulary_size: int, rng: np.random.Generator
) -> NDArray[Any]:
    """One image's share of the descriptors that a vocabulary is learned from."""
    wanted = min(len(rows), int(np.ceil(share * SAMPLES_PER_WORD * vocabulary_size)))
    return rows[rng.choice(len(rows), wanted, replace=False)]


def _assigned(
    picture: Picture, make_grid: Callable[[Picture], Grid], vocabulary: Vocabulary
) -> tuple[Words, Floats]:
    grid = picture.shared(make_grid)
    words = vocabulary.nearest(grid.descriptors)
    if grid.usable is not None:
        words[~grid.usable] = SKIP
    return words, pyramid(count_tiles(words, len(vocabulary), grid.rows, grid.columns))
