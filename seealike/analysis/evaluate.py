"""Models as observers of an image set, with a report."""

from typing import Any

import pandas as pd

from seealike.analysis import observers
from seealike.analysis.choices import sections
from seealike.analysis.protocols import Folds, Protocol, Whole
from seealike.analysis.report.document import Report
from seealike.analysis.statistics import choices
from seealike.errors import InputError, first_few
from seealike.models.classify import svm
from seealike.models.descriptors.base import Descriptor
from seealike.models.networks import Network
from seealike.stimuli.conditions import ORIGINAL
from seealike.tables.sheets import write_csv

_MODELS_IN_SUMMARY = 6


def evaluate(
    images: observers.ImageSet,
    models: observers.Models,
    protocol: Protocol | None = None,
    *,
    tests: observers.ImageSet | None = None,
    condition: str = "",
    test_conditions: tuple[str, ...] = (),
    seed: int = 0,
    C: float | None = None,
    **options: Any,
) -> Report:
    """Train and test the models. Writing the report also writes their answers, as choices.csv.

    `condition` is done to every image, and each of `test_conditions` to test images after it. The
    default protocol is ten folds, or with separate `tests`, one training on all the images.
    """
    protocol = protocol or (Folds() if tests is None else Whole())
    training = observers.image_table(images)
    asked = training if tests is None else observers.image_table(tests)
    if unknown := sorted(set(asked["truth"]) - set(training["truth"])):
        raise InputError(f"No training image is in the test classes {first_few(unknown)}.")
    if condition or test_conditions:
        training = training.assign(transform=condition)
        asked = pd.concat(
            asked.assign(condition=name, transform=f"{condition}+{name}".strip("+"))
            for name in (dict.fromkeys([ORIGINAL, *test_conditions]) if test_conditions else [""])
        )
    experiment = observers.Experiment(
        models, training, protocol, tests=asked, seed=seed, C=C, **options
    )
    table = experiment.choices()
    scores = choices.score(table, seed, likeness=False)

    report = Report("Models as observers")
    described = {
        model.name: _facts(model)
        for team in experiment.readout.observers.values()
        for model in team
    }
    settings = {"protocol": str(protocol), "C": C or "chosen", "condition": condition}
    report.record(
        seed=seed,
        settings=settings | {"test_conditions": test_conditions, "models": described},
        inputs={"images": images, "tests": tests, "vocabulary": options.get("vocabulary")},
    )
    report.results.extend(scores.results)
    order = sections.ranked(scores.results, "accuracy")
    classes = len(experiment.plan.names)
    report.summary(
        f"{len(training):,} images in {classes:,} classes, by {protocol}. "
        f"Chance is {1 / classes:.1%}."
    )
    approximate = {name for name, facts in described.items() if facts["approximate"]}
    for label in asked["condition"].unique() if test_conditions else [""]:
        accuracies = {name: report.results.get(name, "accuracy", condition=label) for name in order}
        best = sorted(order, key=lambda name: -accuracies[name].value)[:_MODELS_IN_SUMMARY]
        listed = "; ".join(
            f"{name}{' (approximate)' * (name in approximate)} {accuracies[name]:.1%}"
            for name in best
        )
        which = "Accuracy" if len(best) == len(order) else f"The best of {len(order)} models"
        report.summary(f"{which}{f' ({label})' if label else ''}: {listed}.")
    for note in experiment.plan.notes:
        report.summary(note)
    if approximate:
        report.note(
            f"Approximate: {', '.join(sorted(approximate))}. Their regions come from our own "
            "estimator, not from the original's trained classifier."
        )
    sections.add_performance(report, scores)
    sections.add_tests(report, scores, "accuracy")
    sections.add_confusions(report, table, order)
    _add_method(report, experiment, C)
    report.attach("choices.csv", lambda path: write_csv(table, path))
    return report


def _facts(model: Descriptor) -> dict[str, object]:
    facts = {"kernel": model.kernel, "standardised": model.standardise, "version": model.version}
    weights = {"weights": model.identity()} if isinstance(model, Network) else {}
    return {**facts, "approximate": model.approximate, **weights, **model.get_params()}


def _add_method(report: Report, experiment: observers.Experiment, C: float | None) -> None:
    report.section("Method")
    chosen = f"was chosen by {svm.INNER_FOLDS}-fold cross-validation within each training set"
    report.text(
        "Each model's features went to one-against-all support vector machines, whose C "
        f"{chosen if C is None else f'was {C:g}'}. No classifier, scaling or vocabulary was fitted "
        "on an image that it answered, or on a duplicate of one. choices.csv holds every answer."
    )
    report.table("classifiers", experiment.classifiers())
    if copies := experiment.plan.duplicates:
        rows = [(number, name) for number, names in enumerate(copies, 1) for name in names]
        caption = "Duplicates. The images of each picture stayed on one side of every split."
        report.table("duplicates", pd.DataFrame(rows, columns=["picture", "stimulus"]), caption)
