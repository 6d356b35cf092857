"""Every statistic of a choices table: overall, by condition, by group and by both."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from seealike import tables
from seealike.analysis.statistics.answers import Answers, CodedTable, Panel
from seealike.analysis.statistics.confusion import confusion_r
from seealike.analysis.statistics.consistency import error_consistency
from seealike.analysis.statistics.correlation import reliability
from seealike.analysis.statistics.items import item_r
from seealike.analysis.statistics.jackknife import Codes, Sample, Scale, Statistic, totals
from seealike.analysis.statistics.performance import accuracy, median, sensitivity
from seealike.analysis.statistics.results import COLUMNS, HUMANS, Estimate, holm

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
UNTESTED = ("criterion", "error_consistency_max")
TEST_COLUMNS = ["first", "second", "difference", "low", "high", "p_value", "p_holm"]
NO_CONDITION = "original"

Metrics = Iterator[tuple[str, dict[str, Statistic]]]


@dataclass(frozen=True)
class Scores:
    """`results` has the columns of results.csv, `reason`, and `p` (confusion_r's permutation test).

    `tests` has a paired test for each two observers, metric, condition and group. For a measure of
    likeness, `humans` is the ceiling.
    """

    results: pd.DataFrame
    tests: pd.DataFrame


def score(table: pd.DataFrame, seed: int = 0, *, likeness: bool = True) -> Scores:
    """Score every observer. Likeness to people needs rows whose kind is not `model`."""
    table = prepared(table)
    coded = CodedTable(table)
    results, tests = [], []
    for scopes, positions in _parts(table):
        panel = coded.panel(positions)
        metrics = _performance(panel, coded, explain=likeness and HUMANS in panel.observers)
        for group in (metrics, _likeness(panel, coded, seed) if likeness else ()):
            for metric, statistics in group:
                rows = [
                    {"observer": name, "metric": metric, "p": statistic.p}
                    | asdict(panel.sample.estimate(statistic, SCALES[metric]))
                    for name, statistic in statistics.items()
                ]
                pairs = [] if metric in UNTESTED else _paired_tests(panel.sample, statistics)
                results += [row | scope for scope in scopes for row in rows]
                tests += [(metric, *scope.values(), *pair) for scope in scopes for pair in pairs]
    return Scores(
        pd.DataFrame(results, columns=[*COLUMNS, "p", "reason"]).assign(target=""),
        pd.DataFrame(tests, columns=["metric", "condition", "group", *TEST_COLUMNS]),
    )


def response_times(people: pd.DataFrame) -> pd.DataFrame:
    """Rows of results.csv: the median time of all answers, of right ones and of wrong ones."""
    rows = []
    times = people.get("rt_ms", pd.Series(np.nan, people.index))
    timed = prepared(people[times.notna() & people["response"].ne("") & people["weight"].eq(1)])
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
    coded = CodedTable(prepared(people).assign(kind="model"))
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


def flawless_item_r(people: pd.DataFrame) -> Estimate:
    """The item_r of an observer who is always right, in a task with two classes."""
    coded = CodedTable(prepared(people))
    panel = coded.panel(np.arange(coded.length))
    answers = panel.observers[HUMANS]
    flawless = replace(answers, response=answers.truth, are_people=False)
    return panel.sample.estimate(item_r(answers, flawless, int(coded.classes[0])), "correlation")


def prepared(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its defaults, no row of zero weight, and no unnamed among named conditions."""
    if not {"kind", "condition", "group", "weight"} <= set(table):
        table = tables.check(table)
    if table["weight"].eq(0).any():
        table = table[table["weight"] > 0]
    unnamed = table["condition"].eq("")
    if unnamed.any() and not unnamed.all():
        table = table.assign(condition=table["condition"].mask(unnamed, NO_CONDITION))
    return table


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


def _paired_tests(sample: Sample, statistics: dict[str, Statistic]) -> list[tuple[object, ...]]:
    """Holm's correction runs over the pairs of models, and apart over models against people."""
    usable = {name: s for name, s in statistics.items() if s.defined and not s.reason}
    if len(usable) < 2:
        return []
    names = np.array(list(usable), dtype=object)
    first, second, numbers = sample.differences(list(usable.values()))
    corrected = numbers[3].copy()
    for family in (names[first] == HUMANS, names[first] != HUMANS):
        corrected[family] = holm(corrected[family])
    return list(zip(names[first], names[second], *numbers, corrected, strict=True))
