"""lab.js's data, as CSV or JSON: a row for each screen, and one for each loop and sequence."""

import pandas as pd

from seealike.analysis.importers import trials
from seealike.analysis.importers.records import RUN
from seealike.analysis.importers.screens import Screens
from seealike.analysis.importers.source import Source

_COLUMNS = ("sender", "ended_on")
_LAYOUT = trials.Layout(
    {"response": ["response"], "rt_ms": ["duration"]}, "ms", True, Screens(["sender"])
)


def recognises(source: Source) -> bool:
    return source.has_columns(*_COLUMNS)


def read(source: Source) -> pd.DataFrame:
    rows = source.sheet(_COLUMNS).replace("NA", "")
    if "sender_id" in rows and len(ids := rows["sender_id"][rows["sender_id"] != ""]):
        # A screen's id is its place in the study, so the first one comes once in each run.
        rows[RUN] = rows["sender_id"].eq(ids.iloc[0]).cumsum().clip(lower=1).astype(str)
    if "sender_type" in rows:
        containers = rows["sender_type"].str.contains(r"flow\.|Frame|Dummy")
        rows = source.drop(rows, containers, "a loop or sequence")
    rows = source.drop(rows, rows["ended_on"] == "skipped", "a screen that was skipped")
    return trials.to_table(source, rows, _LAYOUT)
