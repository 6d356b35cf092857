"""Any sheet or JSON with a row for each answer, or for each pair with a winner and a loser."""

import dataclasses

import pandas as pd

from seealike.analysis.importers import trials
from seealike.analysis.importers.source import Source


def recognises(source: Source) -> bool:
    return True


def read(source: Source) -> pd.DataFrame:
    options = source.options
    rows = source.sheet([name for name in options.columns.values() if source.has_columns(name)])
    if {"winner", "loser"} <= set(rows) and not any(map(options.gives, ("stimulus", "rank"))):
        source.options = dataclasses.replace(
            options,
            columns={**options.columns, "stimulus": "loser,winner"},
            values={**options.values, "rank": "1,2"},
            best="highest",
        )
    return trials.to_table(source, rows, trials.Layout())
