"""Agreement among people, in either table."""

from collections.abc import Iterable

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
