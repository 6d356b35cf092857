"""Every statistic of a choices table: overall, by condition, by group and by both."""

import itertools
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from seealike.analysis.choices.coding import Answers, CodedTable, Panel
from seealike.analysis.choices.confusion import confusion_r
from seealike.analysis.choices.consistency import error_consistency
from seealike.analysis.choices.correlation import reliability
from seealike.analysis.choices.items import item_r
from seealike.analysis.choices.performance import accuracy, median, sensitivity
from seealike.analysis.kind import Measure, Scope
from seealike.analysis.statistics.results import COLUMNS, HUMANS
from seealike.analysis.statistics.sampling import Codes, Scale, Statistic, totals

SCALES: dict[str, Scale] = {
    "accuracy": "share",
    "d_prime": "linear",
    "criterion": "linear",
    "error_consistency": "correlation",
    "error_consistency_max": "correlation",
    "confusion_r": "correlation",
    "item_r": "correlation",
    "item_r_within": "correlation",
}
LIKENESS_METHOD = "Likeness was error consistency (Geirhos, Meding & Wichmann, 2020)."
UNTESTED = ("criterion", "error_consistency_max")

Metrics = Iterator[tuple[str, dict[str, Statistic]]]


def measures(table: pd.DataFrame, seed: int) -> Iterator[Measure]:
    coded = CodedTable(table)
    for scopes, positions in _parts(table):
        panel = coded.panel(positions)
        found = _performance(panel, coded, HUMANS in panel.observers), _likeness(panel, coded, seed)
        for metric, statistics in itertools.chain(*found):
            paired = {} if metric in UNTESTED else None
            where = [Scope(**scope) for scope in scopes]
            yield Measure(metric, panel.sample, statistics, SCALES[metric], where, paired)


def methods(table: pd.DataFrame, comparing: bool) -> list[tuple[str, str]]:
    return []


def response_times(people: pd.DataFrame) -> pd.DataFrame:
    """Rows of results.csv: the median time of all answers, of right ones and of wrong ones."""
    rows = []
    times = people.get("rt_ms", pd.Series(np.nan, people.index))
    timed = people[times.notna() & people["response"].ne("") & people["weight"].eq(1)]
    if len(timed):
        coded, values = CodedTable(timed), timed["rt_ms"].to_numpy(float)
        for scopes, positions in _parts(timed):
            answers = coded.panel(positions).observers[HUMANS]
            right = answers.correct == 1
            kinds = {"rt_ms": right | ~right, "rt_correct_ms": right, "rt_error_ms": ~right}
            for metric, chosen in kinds.items():
                if chosen.any():
                    estimate = asdict(median(answers.take(chosen), values[positions][chosen]))
                    rows += [{"metric": metric} | estimate | scope for scope in scopes]
    return pd.DataFrame(rows, columns=[*COLUMNS, "reason"]).assign(observer=HUMANS, target="")


def individuals(people: pd.DataFrame) -> pd.DataFrame:
    """Each person's own accuracy, and d′ for two classes, with intervals over images."""
    coded = CodedTable(people.assign(kind="model"))
    panel = coded.panel(np.arange(coded.length))
    rows = []
    for name, answers in panel.observers.items():
        found = {"accuracy": accuracy(answers)}
        if len(coded.classes) == 2:
            found["d_prime"] = sensitivity(answers)[0]
        row: dict[str, object] = {"observer": name}
        for metric, statistic in found.items():
            estimate = panel.sample.estimate(statistic, SCALES[metric])
            row |= {metric: estimate.value}
            row |= {f"{metric}_low": estimate.low, f"{metric}_high": estimate.high}
        rows.append(row)
    return pd.DataFrame(rows)


def _parts(table: pd.DataFrame) -> list[tuple[list[dict[str, str]], Codes]]:
    """Each distinct set of rows to score, with the scopes that select it."""
    cells: dict[Any, Any] = table.groupby(["condition", "group"]).indices
    scopes: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for condition, group in cells:
        for scope in {("", ""), (condition, ""), ("", group), (condition, group)}:
            scopes.setdefault(scope, []).append((condition, group))
    parts: dict[tuple[tuple[str, str], ...], list[dict[str, str]]] = {}
    for (condition, group), members in sorted(scopes.items()):
        parts.setdefault(tuple(members), []).append({"condition": condition, "group": group})
    return [
        (names, np.concatenate([cells[member] for member in members]))
        for members, names in parts.items()
    ]


def _performance(panel: Panel, coded: CodedTable, explain: bool) -> Metrics:
    yield "accuracy", {name: accuracy(answers) for name, answers in panel.observers.items()}
    if len(coded.classes) == 2:
        both = {name: sensitivity(answers) for name, answers in panel.observers.items()}
        yield "d_prime", {name: pair[0] for name, pair in both.items()}
        yield "criterion", {name: pair[1] for name, pair in both.items()}
    elif explain:
        reason = Statistic.undefined("needs a task with exactly two classes")
        yield "d_prime", dict.fromkeys(panel.observers, reason)


def _likeness(panel: Panel, coded: CodedTable, seed: int) -> Metrics:
    models = dict(panel.observers)
    if (people := models.pop(HUMANS, None)) is None:
        return
    both = {HUMANS: error_consistency(people)}
    both |= {name: error_consistency(people, model) for name, model in models.items()}
    yield "error_consistency", {name: pair[0] for name, pair in both.items()}
    yield "error_consistency_max", {name: pair[1] for name, pair in both.items()}
    del both

    two_classes = len(coded.classes) == 2
    if two_classes:
        reason = Statistic.undefined("two classes have only two kinds of error")
        yield "confusion_r", dict.fromkeys(panel.observers, reason)
    else:
        confusions = partial(confusion_r, options=coded.options)
        found = {
            name: confusions(_on_items_of(people, model), model, seed=seed)
            for name, model in models.items()
        }
        yield "confusion_r", {HUMANS: reliability(people, confusions, seed)} | found

    for metric, within_classes in {"item_r": False, "item_r_within": True}.items():
        signal = int(coded.classes[0]) if two_classes else None
        images = partial(item_r, signal=signal, within_classes=within_classes)
        found = {name: images(people, model) for name, model in models.items()}
        yield metric, {HUMANS: reliability(people, images, seed)} | found


def _on_items_of(people: Answers, model: Answers) -> Answers:
    """People's answers to what the model saw; all of them if the two share no image."""
    seen = np.r_[totals(model.with_images.item, None, model.items) > 0, False]
    shared = seen[people.item]
    return people.take(shared) if shared.any() else people
