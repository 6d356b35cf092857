"""What every descriptor has in common: a scikit-learn transformer from images to features."""

import os
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from seealike.errors import InputError
from seealike.models._numeric.arrays import Floats
from seealike.models.descriptors.picture import Picture
from seealike.stimuli.decoding import ImageLike
from seealike.work import parallel_map

Kernel = Literal["intersection", "additive_chi2", "exp_chi2", "rbf", "linear"]
State = dict[str, NDArray[Any]]
Result = TypeVar("Result")

LEARNING_IMAGES = 200
"""Vocabularies and prototypes come from at most this many of the training images."""


class Descriptor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Subclasses state the facts below and implement `describe`."""

    name: str
    dimension: int
    kernel: Kernel
    citation: str
    departures: tuple[str, ...] = ()
    """Each way in which this differs from the original, as a sentence."""
    standardise = False
    """Whether a classifier should give each feature zero mean and unit variance first."""
    approximate = False
    version = 1
    """Raise this when the features change, so that cached ones are not used."""

    def describe(self, picture: Picture) -> NDArray[Any]:
        """One image's `dimension` features. Called from several threads at once."""
        raise NotImplementedError

    def fit(self, X: Iterable[ImageLike], y: object = None) -> Self:
        """Learn whatever the model needs from paths or uint8 arrays. Labels are not used."""
        fit_together([self], X)
        return self

    def transform(self, X: Iterable[ImageLike]) -> Floats:
        """Images x `dimension` features."""
        return transform_together([self], X)[0]

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array([f"{self.name}{index}" for index in range(self.dimension)], object)

    def __sklearn_is_fitted__(self) -> bool:
        return True


class LearnedDescriptor(Descriptor):
    """A descriptor that first learns from unlabelled images, through `sample` and `learn`."""

    family: str
    """Models of one family and seed learn the same state, so it is learned once."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def sample(self, picture: Picture, share: float, rng: np.random.Generator) -> Any:
        """This image's part of the material to learn from: about `share` (0 to 1) of it all."""
        raise NotImplementedError

    def learn(self, samples: Sequence[Any], rng: np.random.Generator) -> State:
        """The state, from what `sample` gave for each image."""
        raise NotImplementedError

    def load(self, state: Mapping[str, NDArray[Any]]) -> Self:
        """Become fitted, with what `learn` returned or an earlier model's `state_`."""
        self.state_ = dict(state)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "state_")


def fit_together(models: Iterable[Descriptor], images: Iterable[ImageLike]) -> None:
    """Fit the models in one pass. Each learns what it would have learned alone."""
    learners = [model for model in models if isinstance(model, LearnedDescriptor)]
    leaders = {(model.family, model.seed): model for model in learners}
    if not leaders:
        return
    listed = _listed(images)
    if not listed:
        raise InputError(f"{learners[0].name} needs at least one image to learn from.")
    chosen = np.random.default_rng(0).permutation(len(listed))[:LEARNING_IMAGES].tolist()

    def generator(model: LearnedDescriptor, step: int) -> np.random.Generator:
        return np.random.default_rng([model.seed, zlib.crc32(model.family.encode()), step])

    def sample(index: int) -> dict[tuple[str, int], Any]:
        picture = Picture(listed[index])
        return {
            key: model.sample(picture, 1 / len(chosen), generator(model, index + 1))
            for key, model in leaders.items()
        }

    def learn(key: tuple[str, int]) -> State:
        return leaders[key].learn([each[key] for each in samples], generator(leaders[key], 0))

    samples = list(_each(sample, chosen, "Sampling images"))
    states = dict(zip(leaders, _each(learn, list(leaders), "Learning vocabularies"), strict=True))
    for model in learners:
        model.load(states[model.family, model.seed])


def transform_together(models: Sequence[Descriptor], images: Iterable[ImageLike]) -> list[Floats]:
    """Each model's features, decoding each image once and sharing work between the models."""
    for model in models:
        if not model.__sklearn_is_fitted__():
            raise NotFittedError(f"{model.name} learns from images: call fit before transform.")
    listed = _listed(images)
    features = [np.empty((len(listed), model.dimension), np.float32) for model in models]

    def describe(batch: range) -> None:
        for index in batch:
            picture = Picture(listed[index])
            for model, table in zip(models, features, strict=True):
                table[index] = model.describe(picture)

    # Handing one image to a thread would cost as much as the quickest models do.
    size = min(1 + len(listed) // 16, 1 + 16 // max(len(models), 1))
    batches = [range(len(listed))[start : start + size] for start in range(0, len(listed), size)]
    list(_each(describe, batches, "Describing images"))
    return features


def _listed(images: Iterable[ImageLike]) -> list[ImageLike]:
    shape = images.shape if isinstance(images, np.ndarray) and images.dtype == np.uint8 else None
    if isinstance(images, str | os.PathLike) or (shape and shape[2:] in [(), (3,), (4,)]):
        raise InputError("Models take a list of images. For one image, pass [image].")
    return list(images)


def _each(work: Callable[[Any], Result], items: Sequence[Any], label: str) -> Iterable[Result]:
    return parallel_map(work, items, label) if len(items) > 1 else map(work, items)
