"""Showing models the very pictures that people saw."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from seealike.analysis import observers
from seealike.analysis.choices import pictures
from seealike.analysis.choices.selection import plural
from seealike.analysis.protocols import Folds, Halves, Whole
from seealike.analysis.report.document import Report
from seealike.errors import InputError, first_few
from seealike.files import StrPath
from seealike.stimuli.sets import read_image_set

COLUMNS = ["observer", "kind", "stimulus", "truth", "response", "condition", "group", "split"]


def answers(
    report: Report,
    people: pd.DataFrame,
    models: Sequence[Any],
    images: pd.DataFrame,
    viewing: pictures.Viewing,
    *,
    train: StrPath | None = None,
    folds: int = 10,
    repeats: int | None = None,
    **model_options: Any,
) -> pd.DataFrame:
    """The models' rows of a choices table. No model answers a picture that it learned from."""
    classes = {name.casefold(): name for name in people["truth"].unique()}
    images = _in_classes(images, classes)
    if people["stimulus"].eq("").all():  # A confusion matrix: any image of its classes will do.
        report.note("The table names no images, so the models saw every image of its classes.")
        people = images.dropna(subset="truth")[["stimulus", "truth"]].merge(
            people[["condition"]].drop_duplicates().assign(group=""), how="cross"
        )
        _require_classes(people, classes, "the images")
    tests = viewing.items(people, images)
    if tests.empty:
        raise InputError(
            f"None of the table's stimuli is among the images. The table has "
            f"{first_few(people['stimulus'].unique(), 2)}; the images are "
            f"{first_few(images['stimulus'], 2)}."
        )
    pictures.require_known_conditions(tests)
    if absent := sorted(set(people["stimulus"].unique()) - set(tests["stimulus"]) - {""}):
        report.note(
            f"{plural(len(absent), 'image')} that people saw had no file: {first_few(absent)}."
        )

    protocol: Folds | Halves | Whole
    if train is None:
        seen = tests.drop_duplicates("source").set_index("source")["truth"]
        training = images.assign(truth=images["path"].map(seen).fillna(images["truth"]))
        protocol = Folds(folds) if repeats is None else Halves(repeats)
    else:
        training, protocol = _in_classes(read_image_set(train), classes), Whole()
    training = training.dropna(subset="truth")
    _require_classes(training, classes, "the training images")
    training = training.assign(group="", condition="", transform=viewing.transform())

    prepared = f", after '{viewing.prepare}'" if viewing.prepare else ""
    report.text(
        f"The models learned from {plural(len(training), 'image')}{prepared} ({protocol}). "
        "They were tested in people's conditions, and never on an image that they learned from."
    )
    report.record(
        settings={"models": observers.names(models), "protocol": str(protocol)},
        inputs={"train": train},
    )
    experiment = observers.Experiment(models, training, protocol, tests=tests, **model_options)
    for note in (*experiment.plan.notes, *approximations(models)):
        report.note(note)
    return experiment.choices()[COLUMNS].assign(weight=1.0, flags="")


def approximations(models: observers.Models) -> list[str]:
    """A sentence naming the models that only approximate their originals, if there are any."""
    teams = observers.resolve(models)
    names = [name for name, team in teams.items() if any(model.approximate for model in team)]
    return [f"Approximate versions of their originals: {first_few(names, 10)}."] if names else []


def _in_classes(images: pd.DataFrame, classes: dict[str, str]) -> pd.DataFrame:
    """The images with the table's spelling of their class, or none if it has no such class."""
    return images.assign(truth=images["truth"].str.casefold().map(classes).astype(object))


def _require_classes(images: pd.DataFrame, classes: dict[str, str], what: str) -> None:
    if missing := sorted(set(classes.values()) - set(images["truth"])):
        raise InputError(f"These classes of the table are not among {what}: {first_few(missing)}.")
