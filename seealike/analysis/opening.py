"""What `agreement` and `compare` do first: read the table, choose whose rows, open the report."""

from collections.abc import Iterable

import pandas as pd

from seealike import tables
from seealike.analysis.report.document import Report
from seealike.errors import InputError
from seealike.files import StrPath


def open_report(
    source: pd.DataFrame | StrPath,
    title: str,
    *,
    threshold: float,
    seed: int,
    notes: Iterable[str],
    simulated: bool | None,
) -> tuple[Report, pd.DataFrame]:
    """A new report, and the checked rows of the models and of one kind of participant."""
    if not 0 < threshold <= 1:
        raise InputError(
            f"The threshold is a share above 0 and up to 1, such as 0.6, not {threshold:g}."
        )
    whole = tables.check(source) if isinstance(source, pd.DataFrame) else tables.read(source)
    table = tables.without_pooling(whole, simulated)
    if table["kind"].eq("model").all():
        who = "simulated participants" if simulated else "people"
        raise InputError(f"The table holds no answers from {who}.")
    report = Report(title, simulated=bool(table["kind"].eq("simulated").any()))
    report.record(seed=seed, settings={"threshold": threshold}, inputs={"table": source})
    for note in notes:
        report.note(note)
    if len(table) < len(whole):
        others = whole.drop(table.index)
        report.note(
            f"Left out: {len(others):,} rows from {others['observer'].nunique():,} "
            f"{others['kind'].iloc[0]} participants. Simulated and human answers are never pooled."
        )
    return report, table.reset_index(drop=True)
