"""People against models, on a choices table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from seealike import tables
from seealike.analysis.choices import figures, pictures, sections, verdict
from seealike.analysis.choices.agreement import describe_people
from seealike.analysis.choices.selection import matched, usable_trials
from seealike.analysis.report import style
from seealike.analysis.report.document import Report, p_text
from seealike.analysis.statistics import choices, items
from seealike.analysis.statistics.results import HUMANS, holm
from seealike.errors import InputError, first_few
from seealike.files import StrPath

IN_SUMMARY = 2
GALLERIES = 4
EACH_WAY = 6


def add_comparison(
    report: Report,
    table: pd.DataFrame,
    *,
    images: StrPath | None = None,
    models: Sequence[Any] = (),
    seed: int = 0,
    keep_flagged: bool = False,
    condition: str = "",
    meanings: Mapping[str, str] | None = None,
    folders: Mapping[str, Path] | None = None,
    **training: Any,
) -> None:
    """Compare people with the models in the table, and with `models` run on what people saw.

    `condition`, `meanings` and `folders` say what people saw (see `pictures.Viewing`). `training`
    may hold `train`, `folds` and `repeats` (see `running.answers`), `C` and `vocabulary`.
    """
    if models and images is None:
        raise InputError("To run models, give the folder of images with --images.")
    table = usable_trials(table, keep_flagged).noted_in(report)
    people = table[table["kind"].ne("model")]
    viewing = pictures.Viewing(condition, meanings or {}, folders or {})
    files = None if images is None else pictures.catalogue(images)
    used = {"keep_flagged": keep_flagged, "condition": condition, "meanings": viewing.meanings}
    paths = None if files is None else list(files["path"])
    report.record(settings=used | training, inputs={"images": paths, **viewing.folders})
    if models and files is not None:
        table = _with_models(report, table, models, files, viewing, seed=seed, **training)
    if table["kind"].ne("model").all():
        raise InputError("The table has no models. Name some with --models, and give --images.")
    table = matched(table).noted_in(report)
    scores = choices.score(table, seed)
    report.results.extend(scores.results)

    of_models = sections.overall(scores.results).query("observer != @HUMANS")
    metrics = sections.defined(of_models, list(verdict.LIKENESS))
    order = sections.ranked(scores.results, (metrics or ["accuracy"])[0])
    verdicts = [verdict.on_likeness(scores, m) + _on_being_right(people, m) for m in metrics]
    report.summary(f"{describe_people(report, people)} {verdict.on_accuracy(scores)}")
    for text in verdicts[:IN_SUMMARY] or ["No measure of likeness is defined for these data."]:
        report.summary(text)
    if "mismatches" in report.tables:
        report.summary("Not everyone's classes, conditions or images match. The notes name them.")
    if metrics:
        _add_likeness(report, scores, metrics, order, verdicts[IN_SUMMARY:])
    sections.add_performance(report, scores)
    sections.add_confusions(report, table, order)
    report.table("tests", scores.tests)
    if len(sections.overall(scores.tests)):
        report.section("Paired tests")
        for metric in (*metrics, "accuracy"):
            sections.add_tests(report, scores, metric)
    _add_differences(
        report, table, order[1:], None if files is None else viewing.items(people, files)
    )


def _with_models(
    report: Report,
    table: pd.DataFrame,
    models: Sequence[Any],
    files: pd.DataFrame,
    viewing: pictures.Viewing,
    **training: Any,
) -> pd.DataFrame:
    from seealike.analysis import observers  # Only running models needs Numba.
    from seealike.analysis.choices import running

    taken = set(table["observer"].unique()) | {HUMANS}
    if doubled := sorted(taken.intersection(observers.names(models))):
        raise InputError(
            f"The table already has observers called {first_few(doubled)}. "
            "Leave them out of --models, or rename them in the table."
        )
    people = table[table["kind"].ne("model")]
    rows = running.answers(report, people, models, files, viewing, **training)
    report.attach("model_choices.csv", lambda path: tables.write(rows, path))
    return pd.concat([table, rows], ignore_index=True)


def _on_being_right(people: pd.DataFrame, metric: str) -> str:
    """With two classes, item_r mostly rewards accuracy. Say how much."""
    if metric != "item_r" or people["truth"].nunique() != 2:
        return ""
    r = choices.flawless_item_r(people)
    return f" Being right counts here: an observer who never errs would score {r}."


def _add_likeness(
    report: Report,
    scores: choices.Scores,
    metrics: list[str],
    order: list[str],
    verdicts: list[str],
) -> None:
    report.section("Likeness to people")
    for text in verdicts:
        report.text(text)
    if any(report.results.get(HUMANS, metric).defined for metric in metrics):
        report.text(
            "The values for humans are ceilings: error consistency between people, and "
            "correlations between random halves of them, stepped up to the whole group. Intervals "
            "allow for the sampling of both participants and images."
        )
    listed = [m for metric in metrics for m in (metric, f"{metric}_max")]
    sections.add_overview(report, scores, "likeness", listed, order)
    rows = sections.overall(scores.results)
    size = (style.WIDTH, 4.6) if len(order) > 8 else (5.0, 3.2)
    for metric in metrics:
        caption = f"Accuracy against {verdict.LIKENESS[metric]}, with 95% intervals."
        with report.figure(f"accuracy_against_{metric}", caption, size) as figure:
            figures.accuracy_against(figure.subplots(), rows, metric)
    permuted = scores.results.dropna(subset="p").rename(columns={"p": "p_value"})
    if len(permuted):
        permuted = permuted.drop(columns=["target", "reason"])
        permuted["p_holm"] = permuted.groupby(["condition", "group"])["p_value"].transform(holm)
        top = sections.overall(permuted).sort_values("value", ascending=False)
        shown = sections.wide_table(top, ["observer"])
        for title, column in {"p": "p_value", "p, corrected": "p_holm"}.items():
            shown[title] = top[column].map(p_text).to_numpy()
        caption = "Do a model's confusions match people's better than with its classes shuffled?"
        report.table("confusion_tests", permuted, caption, shown=shown, rows=100)


def _add_differences(
    report: Report, table: pd.DataFrame, models: list[str], files: pd.DataFrame | None
) -> None:
    """Galleries of the images on which people and a model differ most, each way."""
    differences = items.differences(table)
    if differences.empty:
        return
    report.section("Where people and models differ")
    report.table("differences", differences)
    if files is None:
        report.text("Give the folder of images (--images) to see the pictures here.")
    compared = [name for name in models if name in set(differences["observer"])]
    for name in compared[:GALLERIES]:
        own = differences[differences["observer"].eq(name)]
        for sign, caption in {
            1: f"People do better than {name}: their share right, and its answer.",
            -1: f"{name} does better than people.",
        }.items():
            # Among equal gaps, those that more people vouch for come first.
            gaps = own.assign(gap=sign * own["difference"]).query("gap > 0")
            top = gaps.nlargest(EACH_WAY, ["gap", "people_weight"])
            labels = [
                f"{pictures.caption(row['stimulus'], row['condition'])}\n{row['truth']}\n"
                f"people: {row['people_correct']:.0%}\nmodel: {row['model_response']}"
                for row in top.to_dict("records")
            ]
            if labels:
                report.gallery(caption, zip(pictures.as_seen(files, top), labels, strict=True))
    if len(compared) > GALLERIES:
        report.text("These are the models most like people. differences.csv has all of them.")
