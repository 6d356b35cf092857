"""The batch results of Amazon Mechanical Turk's requester site."""

import pandas as pd

from seealike.analysis.importers import mapped
from seealike.analysis.importers.source import Source, mostly_images

_COLUMNS = ("hitid", "workerid", "assignmentstatus")


def recognises(source: Source) -> bool:
    return source.has_columns(*_COLUMNS)


def read(source: Source) -> pd.DataFrame:
    rows = source.sheet(_COLUMNS)
    rejected = rows["assignmentstatus"].str.lower() == "rejected"
    rows = source.drop(rows, rejected, "a rejected assignment")
    if "assignmentid" in rows:
        rows = source.drop(rows, rows["assignmentid"].duplicated(), "an assignment listed before")
    inputs = [name for name in rows.columns if name.startswith("input.")]
    known = {
        "stimulus": [name for name in inputs if mostly_images(rows[name])] or inputs,
        "truth": [
            name for name in inputs if mapped.our_column(name.removeprefix("input.")) == "truth"
        ],
        "response": [name for name in rows.columns if name.startswith("answer.")],
    }
    table = mapped.to_table(source, rows, known)
    table.attrs["columns"] = inputs
    return table
