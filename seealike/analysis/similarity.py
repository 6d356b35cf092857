"""Train the boosted model on a class, measure it on held-out pictures, and rank other objects."""

from pathlib import Path

import numpy as np
import pandas as pd

from seealike.analysis.report import boosting as views
from seealike.analysis.report.document import Report
from seealike.analysis.statistics import detection
from seealike.errors import InputError, first_few
from seealike.files import StrPath
from seealike.models.boosting import (
    VARIANTS,
    HeterogeneousBoost,
    Training,
    describe,
    duplicate_groups,
)
from seealike.models.boosting.classifier import FOLDS
from seealike.models.boosting.pool import ROUNDS
from seealike.stimuli.sets import find_images

MODEL_FILE = "model.npz"


def similarity(
    targets: StrPath,
    negatives: StrPath,
    score: StrPath | None = None,
    *,
    folds: int = FOLDS,
    rounds: int = ROUNDS,
    seed: int = 0,
) -> Report:
    """Learn the folder `targets` against `negatives`, and rank the folder `score` by likeness.

    `report.tables` holds "held_out", "roc", "chosen_features" and "scores". `report.write(out)`
    also saves the model.
    """
    name = Path(targets).resolve().name
    report = Report(f"Likeness to {name}")
    folders = {"targets": targets, "negatives": negatives, "score": score}
    pictures = _usable(_pictures(folders), report)
    trained = pictures[pictures["role"] != "score"]
    sides = (trained.loc[trained["role"] == role, "features"] for role in ("targets", "negatives"))
    training = Training(list(next(sides)), list(next(sides)), seed)
    held_out = trained[["stimulus"]].assign(target=training.truth, fold=training.folds(folds) + 1)
    model, curves = training.fit("boost", rounds), []
    for variant in VARIANTS:
        held_out[variant] = training.held_out_scores(variant, folds, rounds)
        sample = training.truth, held_out[variant].to_numpy(), training.groups, seed
        report.results.extend(detection.summary(*sample).assign(observer=variant, target=name))
        curves.append(detection.roc(*sample).assign(observer=variant))
    accuracy = report.results.get("boost", "eer_accuracy", target=name)
    report.summary(
        f"On held-out pictures, the model tells {training.truth.sum():,} targets from "
        f"{(~training.truth).sum():,} other objects with an equal-error accuracy of {accuracy:.1%} "
        f"({held_out['fold'].max()}-fold cross-validation; 95% interval)."
    )
    views.add_accuracy(report, name, pd.concat(curves), held_out, trained["path"])
    views.add_chosen_features(report, model.chosen_features(), trained)

    if score is not None:
        scored = pictures[pictures["role"] == "score"]
        scores = pd.Series(model.decision_function(scored["features"]), scored.index)
        unseen_scores = scored["group"].map(held_out["boost"].groupby(trained["group"]).mean())
        if seen := unseen_scores.notna().sum():
            report.note(
                f"{seen:,} of the ranked pictures are training pictures or copies of them. They "
                "have their cross-validated score, since a model flatters what it has seen."
            )
        _add_ranking(report, scored.assign(score=unseen_scores.fillna(scores)))
    report.attach(MODEL_FILE, model.save)
    report.record(seed=seed, settings={"folds": folds, "rounds": rounds}, inputs=folders)
    return report


def rank_with(model: StrPath, score: StrPath) -> Report:
    """Rank the folder `score` with a saved model. The ranking is `report.tables["scores"]`."""
    loaded = HeterogeneousBoost.load(model)
    report = Report(f"Likeness of {Path(score).resolve().name} to a saved model's class")
    scored = _usable(_pictures({"score": score}), report)
    _add_ranking(report, scored.assign(score=loaded.decision_function(scored["features"])))
    views.add_chosen_features(report, loaded.chosen_features())
    report.record(settings=loaded.get_params(), inputs={"model": model, "score": score})
    return report


def _pictures(folders: dict[str, StrPath | None]) -> pd.DataFrame:
    """A row for each picture: `role, stimulus, path, features`."""
    rows = [
        (role, stimulus, path)
        for role, folder in folders.items()
        if folder is not None
        for stimulus, path in find_images(folder).items()
    ]
    pictures = pd.DataFrame(rows, columns=["role", "stimulus", "path"])
    return pictures.assign(features=pd.Series(describe(pictures["path"]), dtype=object))


def _usable(pictures: pd.DataFrame, report: Report) -> pd.DataFrame:
    """The pictures without those that would mislead training, each with its duplicate `group`."""
    training = pictures["role"] != "score"
    blank = np.array([each.blank for each in pictures["features"]])
    if blank.any():
        report.summary(
            f"No object was found in {first_few(pictures['stimulus'][blank])}. "
            "Such pictures are left out of training, and their scores mean nothing."
        )
    if not training.any():
        return pictures
    groups = pd.Series(duplicate_groups(list(pictures["features"])))
    negative = (pictures["role"] == "negatives") & ~blank
    also_target = negative & groups.isin(groups[pictures["role"] == "targets"])
    if also_target.any() and also_target.equals(negative):
        raise InputError("Every negative is also a target. Negatives must show other objects.")
    if also_target.any():
        report.summary(
            "Left out of the negatives, because they are also targets: "
            f"{first_few(pictures['stimulus'][also_target])}."
        )
    return pictures.assign(group=groups)[~(also_target | (training & blank))]


def _add_ranking(report: Report, scored: pd.DataFrame) -> None:
    ranked = scored.sort_values("score", ascending=False, kind="stable", ignore_index=True)
    report.summary(
        f"{len(ranked):,} pictures are ranked in scores.csv. "
        f"Most like the class: {', '.join(ranked['stimulus'][:3])}."
    )
    views.add_ranking(report, ranked)
