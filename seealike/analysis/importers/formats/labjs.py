"""lab.js's data, as CSV or JSON: a row for each screen, and one for each loop and sequence."""

import pandas as pd

from seealike.analysis.importers import cells, practice, trials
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
        loops = rows[containers]
        rows = source.drop(rows, containers, "a loop or sequence")
        if RUN in rows and not source.options.keep_practice:
            rows = _without_practice_loops(source, rows, loops)
    rows = source.drop(rows, rows["ended_on"] == "skipped", "a screen that was skipped")
    return trials.to_table(source, rows, _LAYOUT)


def _without_practice_loops(
    source: Source, rows: pd.DataFrame, loops: pd.DataFrame
) -> pd.DataFrame:
    """Only a loop's own row has its name. The ids of its screens start with its id."""
    loops = loops[cells.holds(loops["sender"], practice.says_practice) & loops["sender_id"].ne("")]
    unwanted = set(zip(loops[RUN], loops["sender_id"], strict=True))
    depths = {place.count("_") + 1 for _, place in unwanted}
    inside = [
        any((run, "_".join(place.split("_")[:depth])) in unwanted for depth in depths)
        for run, place in zip(rows[RUN], rows["sender_id"], strict=True)
    ]
    return source.drop(rows, inside, "practice, by its loop")
