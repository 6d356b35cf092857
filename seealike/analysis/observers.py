"""Models as observers: their choices among classes, their ranking scores, and their features."""

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seealike import models as registry
from seealike import work
from seealike.analysis import plans
from seealike.analysis.protocols import Folds, Protocol, Whole
from seealike.errors import InputError
from seealike.files import StrPath
from seealike.models.classify.readout import Answers, Readout
from seealike.models.descriptors.base import LEARNING_IMAGES, Descriptor
from seealike.models.features import extraction
from seealike.models.features.own import Function
from seealike.models.geometry.base import Source as Maps
from seealike.models.geometry.supplied import SuppliedMaps
from seealike.stimuli.decoding import Pixels
from seealike.stimuli.sets import read_image_set

Model = str | Descriptor | Callable[[Pixels], Any]
Models = Model | Iterable[Model]
"""Names (several may be joined by commas), descriptors, or functions from pixels to features."""
ImageSet = pd.DataFrame | StrPath

COMBINED = tuple(name for name in registry.NAMES if f"{name}_pyr" not in registry.NAMES)
"""The members of `combined`: every built-in descriptor, as its pyramid where it has one."""

_TEN_FOLDS = Folds()


def resolve(
    models: Models, seed: int = 0, geo_maps: Maps = "estimate"
) -> dict[str, list[Descriptor]]:
    """Each observer's name, and the models whose kernels it adds. `gist+hog_pyr` has two."""
    made: dict[str, Descriptor] = {}

    def named(name: str) -> Descriptor:
        if name not in made:
            made[name] = registry.get(name)
            shared = {"seed": seed, "maps": geo_maps}
            made[name].set_params(
                **{key: shared[key] for key in made[name].get_params() if key in shared}
            )
        return made[name]

    observers: dict[str, list[Descriptor]] = {}
    for model in (
        models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
    ):
        if isinstance(model, str):
            for name in registry.expand(model):
                parts = registry.expand(name.split("+"))
                parts = [each for p in parts for each in (COMBINED if p == "combined" else [p])]
                observers[name] = [named(part) for part in dict.fromkeys(parts or [name])]
        else:
            own = model if isinstance(model, Descriptor) else Function(model)
            if own.name in observers:
                raise InputError(f"Two models are called '{own.name}'.")
            observers[own.name] = [own]
    if not observers:
        raise InputError("Name at least one model. `seealike models` lists them.")
    return observers


def names(models: Models) -> list[str]:
    """The observers' names, with `all` spelled out. An unknown name raises an InputError."""
    return list(resolve(models))


class Experiment:
    """Models, trained on `images` by a protocol, that answer for `tests` (default: `images`).

    Both are image sets, and may have a `condition` column that names what is done to each picture;
    a `transform` column overrides it where the condition is only a label. A test image is answered
    only where its duplicates are held out, and those of any path in its `source` column, such as
    the photograph behind a drawing. Making an experiment checks its images, and `choices` does the
    long work.
    """

    def __init__(
        self,
        models: Models,
        images: ImageSet,
        protocol: Protocol = _TEN_FOLDS,
        *,
        tests: ImageSet | None = None,
        seed: int = 0,
        C: float | None = None,
        vocabulary: plans.Pictures | None = None,
        geo_maps: Maps = "estimate",
    ) -> None:
        observers = resolve(models, seed, geo_maps)
        self.images = image_table(images)
        self.tests = self.images if tests is None else image_table(tests)
        self.plan = plans.plan(self.images, self.tests, protocol, seed, vocabulary)
        self.readout = _readout(observers, self.plan, C, seed)
        self._answers: dict[str, list[Answers]] = {}

    def choices(self) -> pd.DataFrame:
        """The choices table: a row for each model, split and image tested in it."""
        plan = self.plan
        asked = self.tests.drop(columns=["path", "transform", "source"], errors="ignore")
        for column in ("condition", "group"):
            asked[column] = asked[column].astype("str").fillna("") if column in asked else ""
        asked = asked.take(np.concatenate(plan.tested))
        asked["split"] = np.repeat(plan.splits, [len(rows) for rows in plan.tested])
        classes = pd.array(plan.names, dtype="str")
        table = pd.concat(
            [
                asked.assign(
                    observer=name, response=classes[np.concatenate([a.classes for a in answers])]
                )
                for name, answers in self._run().items()
            ],
            ignore_index=True,
        ).assign(kind="model", weight=1.0)
        first = ["observer", "kind", "stimulus", "truth", "response", "condition", "group"]
        return table[first + [column for column in table if column not in first]]

    def classifiers(self) -> pd.DataFrame:
        """For each model and fit: its size, the C used, and the accuracy that chose it."""
        rows = [
            (name, split, len(fit.train), len(fit.test), answers.cost, answers.inner_accuracy)
            for name, each in self._run().items()
            for split, fit, answers in zip(self.plan.splits, self.plan.fits, each, strict=True)
        ]
        columns = ["observer", "split", "trained_on", "tested_on", "C", "inner_accuracy"]
        return pd.DataFrame(rows, columns=columns)

    def _run(self) -> dict[str, list[Answers]]:
        self._answers = self._answers or self.readout.run()
        return self._answers


def choices(
    models: Models, images: ImageSet, protocol: Protocol = _TEN_FOLDS, **options: Any
) -> pd.DataFrame:
    """The choices table of an `Experiment` with these arguments."""
    return Experiment(models, images, protocol, **options).choices()


def decision_values(
    models: Models,
    targets: Sequence[StrPath],
    negatives: Sequence[StrPath],
    objects: Sequence[StrPath],
    *,
    framed: bool = True,
    seed: int = 0,
    C: float | None = None,
    vocabulary: plans.Pictures | None = None,
) -> pd.DataFrame:
    """How like the targets each object (a row) is to each model (a column).

    Training leaves out duplicates of the objects. Vocabularies come from the negatives, so targets
    with the same negatives share all features. `framed` cuts objects out of their backgrounds.
    """
    observers = resolve(models, seed)
    sides = {"negatives": negatives, "targets": targets}
    images = pd.concat([plans.listed(paths).assign(truth=side) for side, paths in sides.items()])
    plan = plans.plan(images, plans.listed(objects), Whole(), seed, vocabulary, framed, "negatives")
    order = np.argsort(np.concatenate(plan.tested))
    answers = _readout(observers, plan, C, seed).run()
    scores = {name: np.concatenate([a.scores for a in each]) for name, each in answers.items()}
    return pd.DataFrame({name: each[order] for name, each in scores.items()}, dtype=float)


def features(
    model: Model,
    images: pd.DataFrame | plans.Pictures,
    *,
    condition: str = "",
    seed: int = 0,
    vocabulary: plans.Pictures | None = None,
    geo_maps: Maps = "estimate",
) -> pd.DataFrame:
    """Stimuli x features. A vocabulary is learned from `vocabulary`, or else from the images."""
    members = [member for each in resolve(model, seed, geo_maps).values() for member in each]
    if len(members) != 1:
        raise InputError(f"Features come from one model at a time, and '{model}' is several.")
    if isinstance(images, str | Path) and Path(images).is_file():
        images = read_image_set(images)
    table = images if isinstance(images, pd.DataFrame) else plans.listed(images)
    tables = [table.assign(transform=condition) if condition else table]
    views = plans.views_of([*tables, plans.listed([] if vocabulary is None else vocabulary)])
    extraction.fingerprints(views)
    pool = views[len(table) :] or views
    chosen = np.random.default_rng(seed).permutation(len(pool))[:LEARNING_IMAGES]
    source = extraction.Source(members[0], [pool[row] for row in chosen], np.arange(len(table)))
    job = extraction.Extraction(views, [source])
    job.run()
    return pd.DataFrame(job.features(source), pd.Index(table["stimulus"]), copy=False)


def estimate_seconds(
    models: Models, jobs: Iterable[tuple[ImageSet, Protocol, ImageSet | None]], **options: Any
) -> float:
    """Roughly how long `choices` will take here for all the jobs, given what is cached already.

    This checks every image, learns the vocabularies, and times the models on a few images.
    """
    counted: set[str] = set()
    readouts = (
        Experiment(models, images, protocol, tests=tests, **options).readout
        for images, protocol, tests in jobs
    )
    return (
        sum(each.extraction.seconds(counted) + each.seconds() for each in readouts) / work.cores()
    )


def geo_source(images: StrPath, maps: str | None) -> Maps:
    """The geo models' `maps`, from "estimate", "position" or a folder laid out like `images`."""
    if maps is None or maps in ("estimate", "position"):
        return maps or "estimate"
    return SuppliedMaps(Path(images).parent if Path(images).is_file() else images, maps)


def image_table(images: ImageSet) -> pd.DataFrame:
    table = images if isinstance(images, pd.DataFrame) else read_image_set(images)
    return table.reset_index(drop=True)


def _readout(
    observers: dict[str, list[Descriptor]], plan: plans.Plan, C: float | None, seed: int
) -> Readout:
    if C is not None and not 0 < C < math.inf:
        raise InputError(f"C must be a positive number, not {C}.")
    return Readout(observers, plan.views, plan.samples, plan.fits, C, seed)
