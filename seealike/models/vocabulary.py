"""Visual words: learning them, and assigning descriptors to them."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seealike.models.resizing import Floats

Words = NDArray[np.uint16]


class Vocabulary:
    """Words x dimensions. Vocabularies with the same words are equal, so models share results."""

    def __init__(self, words: NDArray[Any]) -> None:
        self.words: Floats = np.ascontiguousarray(words, np.float32)
        self._digest = hashlib.blake2b(self.words.tobytes()).digest()

    def __len__(self) -> int:
        return len(self.words)

    def __hash__(self) -> int:
        return hash(self._digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and self._digest == other._digest

    def nearest(self, descriptors: NDArray[Any]) -> Words:
        """The nearest word to each descriptor; descriptors lie along the last axis."""
        rows = descriptors.reshape(-1, descriptors.shape[-1])
        words = self.words[:, : rows.shape[1]]
        half = (self.words**2).sum(axis=1) / 2
        found = np.empty(len(rows), np.uint16)
        for start in range(0, len(rows), 256):
            block = rows[start : start + 256].astype(np.float32)
            found[start : start + 256] = (half - block @ words.T).argmin(axis=1)
        return found.reshape(descriptors.shape[:-1])


def learn_words(samples: NDArray[Any], size: int, rng: np.random.Generator) -> Floats:
    """Seeded k-means. With too few samples, some words repeat and are never assigned."""
    if not len(samples):
        return np.zeros((size, samples.shape[1]), np.float32)
    words = samples[np.resize(rng.permutation(len(samples)), size)].astype(np.float32)
    for _ in range(10):
        found = Vocabulary(words).nearest(samples)
        sums = np.zeros_like(words)
        np.add.at(sums, found, samples)
        counts = np.bincount(found, minlength=size)
        words[counts > 0] = sums[counts > 0] / counts[counts > 0, None]
    return words
