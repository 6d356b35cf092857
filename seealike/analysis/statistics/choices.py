"""Scores of a choices table, without a report."""

import pandas as pd

from seealike import tables
from seealike.analysis.findings import Findings
from seealike.analysis.kind import kind_of
from seealike.analysis.scoring import Scores
from seealike.analysis.scoring import score as score_any


def score(table: pd.DataFrame, seed: int = 0) -> Scores:
    """Score every row of a choices table, flagged or not.

    Parameters
    ----------
    table
        The answers. Likeness to people needs rows whose kind is not `model`.
    seed
        For split halves and randomisation tests.

    Examples
    --------
    >>> scores = choices.score(table)
    >>> scores.results, scores.tests, scores.verdict
    """
    if not {"kind", "condition", "group", "weight"} <= set(table):
        table = tables.check(table)
    kind = kind_of(tables.schema_of(table), seed=seed)
    return score_any(kind, kind.prepared(table, Findings()))
