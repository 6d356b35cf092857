"""Paired tests between statistics of one sample, and their correction."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from seealike.analysis.statistics.results import HUMANS, holm
from seealike.analysis.statistics.sampling import Sample, Scale, Statistic

TEST_COLUMNS = ["first", "second", "difference", "low", "high", "n", "p_value"]


def paired_tests(
    sample: Sample, statistics: Mapping[str, Statistic], scale: Scale, *, every_pair: bool = True
) -> list[tuple[object, ...]]:
    """`TEST_COLUMNS` for each two statistics that have values, or for the first with each other.

    A difference has no interval and no test where either side has none.
    """
    names = [name for name, statistic in statistics.items() if statistic.defined]
    if len(names) < 2:
        return []
    first, second = np.triu_indices(len(names), 1)
    if not every_pair:
        first, second = first[: len(names) - 1], second[: len(names) - 1]
    chosen = [statistics[name] for name in names]
    gap, low, high, p = sample.differences(chosen, first, second, scale)
    n = [np.fmin(chosen[one].n, chosen[other].n) for one, other in zip(first, second, strict=True)]
    labels = np.array(names, dtype=object)
    return list(zip(labels[first], labels[second], gap, low, high, n, p, strict=True))


def with_holm(tests: pd.DataFrame, family: Sequence[str]) -> pd.DataFrame:
    """Add `p_holm`. Within each `family`, tests against people are corrected apart."""
    tests = tests.reset_index(drop=True).astype(dict.fromkeys(TEST_COLUMNS[2:], float))
    corrected = tests["p_value"].to_numpy(copy=True)
    for rows in tests.groupby([*family, tests["first"].eq(HUMANS)]).indices.values():
        corrected[rows] = holm(corrected[rows])
    return tests.assign(p_holm=corrected)


def tests_of(tests: pd.DataFrame, observer: str) -> pd.DataFrame:
    """The tests that involve one observer, each turned to be it minus the `second`."""
    ahead, behind = (tests[tests[side].eq(observer)] for side in ("first", "second"))
    turned = behind.assign(
        first=observer,
        second=behind["first"],
        difference=-behind["difference"],
        low=-behind["high"],
        high=-behind["low"],
    )
    return pd.concat([ahead, turned]).sort_values("difference", ignore_index=True)
