"""Agreement among people, in either table."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from seealike import tables
from seealike.analysis.opening import open_report
from seealike.analysis.report.document import Report
from seealike.files import StrPath


def agreement(
    table: pd.DataFrame | StrPath,
    *,
    threshold: float = 0.6,
    exact_test: bool = True,
    images: StrPath | None = None,
    keep_flagged: bool = False,
    seed: int = 0,
    title: str | None = None,
    notes: Iterable[str] = (),
    simulated: bool | None = None,
) -> Report:
    """How far people agree. The report holds the DataFrames, and `write(out)` saves it.

    `images` adds galleries. `notes` are printed at the top, to say who was left out and why.
    `simulated` picks those rows or people's; by default people's, if the table has any.
    `exact_test` applies to rankings, and `keep_flagged` to choices.
    """
    report, table = open_report(
        table,
        title or "Agreement among people",
        threshold=threshold,
        seed=seed,
        notes=notes,
        simulated=simulated,
    )
    if tables.task_of(table) == "rankings":
        from seealike.analysis.rankings import agreement as rankings
        from seealike.analysis.rankings.panel import Panel

        rankings.add_agreement(report, Panel.of(report, table, threshold, exact_test, images))
    else:
        from seealike.analysis.choices.agreement import add_agreement

        add_agreement(
            report, table, threshold=threshold, images=images, seed=seed, keep_flagged=keep_flagged
        )
    return report


class Tally(NamedTuple):
    """People's agreement on each picture, in the same shape for every kind of table."""

    by: str
    """What a `part` is, such as "target"."""
    rows: pd.DataFrame
    """`part`, `stimulus`, `raters`, the commonest `answer`, its `share`, its `q` against chance,
    and whether it is `eligible` to pass at any threshold."""
    cells: pd.DataFrame
    """More about each row, as text under headings."""


def tally(table: pd.DataFrame) -> Tally | None:
    """Agreement on the trials that reports use, or None if there are none."""
    from seealike.analysis.choices.selection import SPOILED, has_flag
    from seealike.analysis.statistics import items, rank_agreement

    table = tables.check(table)
    for flag in SPOILED:
        table = table[~has_flag(table, flag)]
    if table.empty:
        return None
    if tables.task_of(table) == "rankings":
        by, table = "target", rank_agreement.agreement_table(table, threshold=0)
        votes = table.filter(regex=r"^rank_\d+$")
        names = {1: "Rank 1, least alike", votes.shape[1]: f"Rank {votes.shape[1]}, most alike"}
        answer = table["modal_rank"].map(lambda rank: names.get(rank, f"Rank {rank}"))
        cells = {"Raters": table["raters"], "Mean rank": table["mean_rank"].map("{:.2f}".format)}
        cells |= {name.replace("rank_", "Rank "): votes[name] for name in votes.columns}
        table = table.assign(answer=answer, eligible=True)
    else:
        by, table = "condition", items.agreement_table(table, threshold=0)
        cells = {
            "Raters": table["raters"],
            "True class": table["truth"],
            "Correct": table["share_correct"].map("{:.0%}".format),
        }
        table = table.assign(answer=table["modal_response"], eligible=table["passes_threshold"])
    table = table.rename(columns={by: "part", "modal_share": "share", "q_value": "q"})
    columns = ["part", "stimulus", "raters", "answer", "share", "q", "eligible"]
    return Tally(by, table[columns], pd.DataFrame(cells).astype(str))


def agreement_table(table: pd.DataFrame, threshold: float = 0.6) -> pd.DataFrame:
    """agreement.csv alone, without the rest of a report."""
    return agreement(table, threshold=threshold).tables["agreement"]
