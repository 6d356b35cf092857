"""Confusion matrices, and the correlation between two observers' confusions."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from seealike.analysis.choices.coding import Answers
from seealike.analysis.choices.correlation import pearson
from seealike.analysis.statistics.results import HUMANS, Floats
from seealike.analysis.statistics.sampling import Codes, Statistic, derived, totals

PERMUTATIONS = 1999


def matrix(rows: pd.DataFrame, classes: Sequence[str] | None = None) -> pd.DataFrame:
    """The share of each response (columns) to each true class (rows), without timeouts."""
    answered = rows[rows["response"] != ""]
    counts = answered.groupby(["truth", "response"])["weight"].sum().unstack(fill_value=0)
    truths = sorted(rows["truth"].unique()) if classes is None else list(classes)
    responses = [*truths, *sorted(set(counts.columns) - set(truths))]
    counts = counts.reindex(index=truths, columns=responses, fill_value=0.0)
    return counts.div(counts.sum(axis=1), axis=0)


def long_table(table: pd.DataFrame) -> pd.DataFrame:
    """The occupied cells of every observer's matrix, overall and in each condition."""
    answered = table[table["response"] != ""]
    answered = answered.assign(
        observer=answered["observer"].where(table["kind"] == "model", HUMANS)
    )
    keys = ["observer", "condition", "truth", "response"]
    cells = answered.groupby(keys, as_index=False).agg(count=("weight", "sum"))
    overall = cells.assign(condition="").groupby(keys, as_index=False).agg(count=("count", "sum"))
    cells = pd.concat([overall, cells[cells["condition"] != ""]], ignore_index=True)
    return cells.assign(share=cells["count"] / cells.groupby(keys[:3])["count"].transform("sum"))


def confusion_r(
    first: Answers, second: Answers, options: Codes, seed: int | None = None
) -> Statistic:
    """Pearson's r between the off-diagonal cells of two row-normalised confusion matrices.

    `options` are the responses that have a column. With a seed, p is the share of relabellings of
    one matrix's classes that correlate at least as well.
    """
    first, second = first.in_time, second.in_time
    classes = np.flatnonzero(
        totals(first.truth, None, first.classes) * totals(second.truth, None, second.classes)
    )
    columns = np.r_[classes, np.setdiff1d(options, classes)]
    errors = ~np.eye(len(classes), len(columns), dtype=bool)
    if errors.sum() < 3:
        return Statistic.undefined("too few classes were answered by both")
    left, right = (_Matrix(answers, classes, columns) for answers in (first, second))
    fit = pearson(left.shares[errors], right.shares[errors])
    if fit is None:
        return Statistic.undefined("an observer made no errors, or all kinds equally often")
    sides = left.statistic(fit.x_slopes, errors), right.statistic(fit.y_slopes, errors)
    statistic = derived(fit.r, int(errors.sum()), (1, sides[0]), (1, sides[1]))
    if seed is None:
        return statistic
    return replace(statistic, p=_permutation_p(left.shares * errors, right.shares * errors, seed))


class _Matrix:
    """Row-normalised counts. Responses without a column share a last one, which stays hidden."""

    def __init__(self, answers: Answers, classes: Codes, columns: Codes) -> None:
        place = np.full(answers.classes, len(columns))
        place[columns] = np.arange(len(columns))
        self.answers = answers = answers.take(place[answers.truth] < len(classes))
        self._rows, width = place[answers.truth], len(columns) + 1
        self._cells = self._rows * width + place[answers.response]
        counts = totals(self._cells, answers.weight, len(classes) * width).reshape(-1, width)
        self._sizes = counts.sum(axis=1, keepdims=True)
        self.shares: Floats = (counts / self._sizes)[:, :-1]

    def statistic(self, slopes: Floats, errors: np.ndarray) -> Statistic:
        """The influence of the answers on a function with these slopes in the error cells."""
        full = np.zeros((len(errors), errors.shape[1] + 1))
        full[:, :-1][errors] = slopes
        full -= (full[:, :-1] * self.shares).sum(axis=1, keepdims=True)
        influence = (full / self._sizes).ravel()[self._cells] * self.answers.weight
        return self.answers.statistic(0.0, 0, influence)


def _permutation_p(first: Floats, second: Floats, seed: int) -> float:
    # Relabelling keeps each matrix's mean and spread, so the sum of products orders the r's, and
    # only the occupied cells of the sparser matrix enter it.
    sparse, other = sorted((first, second), key=np.count_nonzero)
    rows, columns = np.nonzero(sparse)
    orders = _relabellings(*sparse.shape, seed)
    values, flat = sparse[rows, columns], other.ravel()
    products = np.concatenate(
        [
            flat[block[:, rows] * sparse.shape[1] + block[:, columns]] @ values
            for block in np.array_split(orders, 1 + len(orders) * len(rows) // 100_000)
        ]
    )
    return float(np.mean(products >= products[0] - 1e-12))


@cache
def _relabellings(classes: int, columns: int, seed: int) -> Codes:
    """Orders of the columns, the true one first: all of them, or else a random sample."""
    orders = np.tile(np.arange(columns), (min(math.factorial(classes), PERMUTATIONS + 1), 1))
    if len(orders) <= PERMUTATIONS:
        orders[:, :classes] = list(itertools.permutations(range(classes)))
    else:
        orders[1:, :classes] = np.random.default_rng(seed).permuted(orders[1:, :classes], axis=1)
    return orders
