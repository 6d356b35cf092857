"""The third step: estimates, paired tests and the verdict, for any kind of table."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from seealike.analysis.cohorts import Cohort, cohorts_of
from seealike.analysis.kind import Kind, Measure, Scope
from seealike.analysis.statistics import verdict as judging
from seealike.analysis.statistics.paired import TEST_COLUMNS, paired_tests, with_holm
from seealike.analysis.statistics.results import COLUMNS, HUMANS, Estimate
from seealike.analysis.statistics.sampling import Mask
from seealike.analysis.statistics.verdict import Verdict

_SCOPE = list(Scope._fields)


@dataclass(frozen=True)
class Scores:
    results: pd.DataFrame
    """The columns of results.csv, `reason`, and `p` where a metric has a test of its own. Each
    observer is scored on all that it answered."""
    tests: pd.DataFrame
    """A paired test for each two observers of a cohort, on the trials that the cohort shares."""
    shared: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The overall estimates behind those tests, with the number of their `cohort`."""
    cohorts: list[Cohort] = field(default_factory=list)
    standings: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A row for each model, from the most like people: the evidence behind the verdict."""
    verdict: Verdict | None = None


def score(kind: Kind[Any], table: pd.DataFrame) -> Scores:
    """Score every observer in a prepared table. A verdict needs both people and models."""
    own = _scored(kind.measures(table), kind.metric.name)
    comparable, trial = kind.trials(table)
    cohorts = list(cohorts_of(comparable, trial))

    def on_shared_trials(rows: Mask) -> _Pass:
        return _scored(kind.measures(comparable[rows]) if rows.any() else (), kind.metric.name)

    passes = [own if cohort.rows.all() else on_shared_trials(cohort.rows) for cohort in cohorts]
    tests = with_holm(
        pd.concat([each.tests for each in passes] or [own.tests]), ["metric", *_SCOPE]
    )
    shared = pd.concat(
        [each.compared.assign(cohort=number) for number, each in enumerate(passes, 1)]
        or [own.compared.assign(cohort=1)],
        ignore_index=True,
    )
    if not cohorts or table["kind"].eq("model").all():
        return Scores(own.results, tests, shared, cohorts)

    name = kind.metric.name
    models = pd.DataFrame(
        [(model, n, c.training) for n, c in enumerate(cohorts, 1) for model in c.models],
        columns=["observer", "cohort", "training"],
    )
    estimates = shared.loc[shared["metric"].eq(name), ["observer", *COLUMNS[5:], "reason"]]
    standings = models.merge(estimates, how="left", on="observer")
    scored = list(standings["observer"][standings["value"].notna()])
    standings = standings.assign(
        p_interval=standings["observer"].map(own.against_zero),
        p_randomised=standings["observer"].map(kind.chance(table, scored) if scored else {}),
    ).astype({"p_interval": float, "p_randomised": float})
    standings = judging.judged(standings, overall(tests[tests["metric"].eq(name)]))
    return Scores(own.results, tests, shared, cohorts, standings, Verdict.of(name, standings))


def results_of(measures: Iterable[Measure]) -> pd.DataFrame:
    """As `Scores.results`, where no tests are wanted."""
    return _scored((replace(measure, paired={}) for measure in measures), "").results


def overall(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows that are about a whole table."""
    return frame[frame[_SCOPE].eq("").all(axis=1)]


def estimates_of(rows: pd.DataFrame, by: str = "observer") -> dict[Any, Estimate]:
    columns = rows[[by, "value", "low", "high", "n"]]
    return {key: Estimate(*numbers) for key, *numbers in columns.itertuples(index=False)}


@dataclass(frozen=True)
class _Pass:
    results: pd.DataFrame
    tests: pd.DataFrame
    compared: pd.DataFrame
    against_zero: dict[str, float]


def _scored(measures: Iterable[Measure], deciding: str) -> _Pass:
    results, tests, compared, against_zero = [], [], [], {}
    for measure in measures:
        sample, metric = measure.sample, measure.metric
        rows = _rows(measure, measure.statistics)
        results += [row | scope._asdict() for scope in measure.scopes for row in rows]
        paired = measure.statistics if measure.paired is None else measure.paired
        pairs = paired_tests(sample, paired, measure.scale)
        tests += [(metric, *scope, *pair) for scope in measure.scopes for pair in pairs]
        if Scope() in measure.scopes:
            matched = {row["observer"]: row for row in _rows(measure, measure.paired or {})}
            compared += [matched.get(row["observer"], row) for row in rows]
            if metric == deciding:
                against_zero = {
                    name: sample.p_above_zero(statistic)
                    for name, statistic in measure.statistics.items()
                    if name != HUMANS
                }
    return _Pass(
        pd.DataFrame(results, columns=[*COLUMNS, "p", "reason"]).astype({"p": np.float64}),
        pd.DataFrame(tests, columns=["metric", *_SCOPE, *TEST_COLUMNS]),
        pd.DataFrame(compared, columns=["observer", "metric", *COLUMNS[5:], "reason"]),
        against_zero,
    )


def _rows(measure: Measure, statistics: Any) -> list[dict[str, Any]]:
    return [
        {"observer": name, "metric": measure.metric, "p": statistic.p}
        | asdict(measure.sample.estimate(statistic, measure.scale))
        for name, statistic in statistics.items()
    ]
