"""Models as observers of choices: each is shown the very pictures that people saw."""

from typing import TYPE_CHECKING

import pandas as pd

from seealike.analysis import observers
from seealike.analysis.appending import note_models, refuse_taken
from seealike.analysis.choices import pictures
from seealike.analysis.findings import Findings
from seealike.analysis.protocols import Folds, Halves, Protocol, Whole
from seealike.errors import InputError, first_few, option, plural
from seealike.models.classify.svm import INNER_FOLDS
from seealike.stimuli.sets import read_image_set

if TYPE_CHECKING:
    from seealike.analysis.choices.kind import Options

COLUMNS = ["observer", "kind", "stimulus", "truth", "response", "condition", "group", "split"]


def answers(
    table: pd.DataFrame, models: observers.Models, options: "Options", findings: Findings
) -> pd.DataFrame:
    """The models' rows of a choices table. No model answers a picture that it learned from."""
    if options.images is None:
        raise InputError(f"To run models, give the folder of images with {option('images')}.")
    models = observers.resolve(models, options.seed, images=options.images)
    refuse_taken(table, models)
    people, viewing = table[table["kind"].ne("model")], options.viewing
    classes = {name.casefold(): name for name in people["truth"].unique()}
    images = _in_classes(pictures.catalogue(options.images), classes)
    if people["stimulus"].eq("").all():  # A confusion matrix: any image of its classes will do.
        findings.notes.append(
            "The table names no images, so the models saw every image of its classes."
        )
        people = images.dropna(subset="truth")[["stimulus", "truth"]].merge(
            people[["condition"]].drop_duplicates().assign(group=""), how="cross"
        )
        _require_classes(people, classes, "the images")
    tests = viewing.items(people, images)
    if tests.empty:
        raise InputError(
            "None of the table's stimuli is among the images. The table has "
            f"{first_few(people['stimulus'].unique(), 2)}; the images are "
            f"{first_few(images['stimulus'], 2)}."
        )
    pictures.require_known_conditions(tests)
    if absent := sorted(set(people["stimulus"].unique()) - set(tests["stimulus"]) - {""}):
        findings.notes.append(
            f"{plural(len(absent), 'image')} that people saw had no file: {first_few(absent)}."
        )

    protocol: Protocol
    if options.train is None:
        seen = tests.drop_duplicates("source").set_index("source")
        training = images.assign(truth=images["path"].map(seen["truth"]).fillna(images["truth"]))
        if "object" in seen:
            training["object"] = images["path"].map(seen["object"]).fillna("")
        protocol = Halves(options.repeats) if options.repeats else Folds(options.folds or 10)
        way = f"on the experiment's pictures, by {protocol}"
    else:
        training, protocol = _in_classes(read_image_set(options.train), classes), Whole()
        way = f"on the other pictures in {options.train.name}"
    training = training.dropna(subset="truth")
    _require_classes(training, classes, "the training images")
    training = training.assign(group="", condition="", transform=viewing.transform())

    note_models(models, findings)
    prepared = f", after the step '{viewing.prepare}'" if viewing.prepare else ""
    trained = (
        f"They were trained {way} ({plural(len(training), 'image')}{prepared}), and tested on the "
        "pictures and in the conditions that participants saw."
    )
    findings.methods.append(("Models", f"{readout(options.C)} {trained}"))
    findings.settings["protocol"] = str(protocol)
    findings.inputs["train"] = options.train
    experiment = observers.Experiment(
        models,
        training,
        protocol,
        tests=tests,
        seed=options.seed,
        C=options.C,
        vocabulary=options.vocabulary,
    )
    findings.notes += experiment.plan.notes
    return experiment.choices()[COLUMNS].assign(weight=1.0, flags="", training=way)


def readout(C: float | None) -> str:
    """For a methods section: how features became answers."""
    chosen = f"was chosen by {INNER_FOLDS}-fold cross-validation within each training set"
    return (
        "The models' features went to one-against-all support vector machines, whose C "
        f"{chosen if C is None else f'was {C:g}'}. No classifier, scaling or vocabulary was fitted "
        "on an image that it answered, or on a copy of one."
    )


def _in_classes(images: pd.DataFrame, classes: dict[str, str]) -> pd.DataFrame:
    """The images with the table's spelling of their class, or none if it has no such class."""
    return images.assign(truth=images["truth"].str.casefold().map(classes).astype(object))


def _require_classes(images: pd.DataFrame, classes: dict[str, str], what: str) -> None:
    if missing := sorted(set(classes.values()) - set(images["truth"])):
        raise InputError(f"These classes of the table are not among {what}: {first_few(missing)}.")
