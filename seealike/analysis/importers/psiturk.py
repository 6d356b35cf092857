"""psiTurk's trialdata.csv, which has no header: worker:assignment, trial, time and JSON."""

import json

import pandas as pd

from seealike.analysis.importers import jspsych
from seealike.analysis.importers.source import Source, from_records
from seealike.errors import InputError


def recognises(source: Source) -> bool:
    top = source.body.head(20)
    return top.shape[1] == 4 and top.iloc[:, 3].str.startswith("{").mean() > 0.5


def read(source: Source) -> pd.DataFrame:
    lines = source.body
    if lines.shape[1] != 4:
        raise InputError(
            f"{source.path} has {lines.shape[1]} columns, but psiTurk's trial data has 4."
        )
    lines = source.drop(lines, lines.iloc[:, 0].str.startswith("debug"), "a debug run")
    records = [_record(text) for text in lines.iloc[:, 3]]
    lines = source.drop(lines, [record is None for record in records], "no trial data")
    rows = from_records([record for record in records if record is not None], list(lines.index))
    rows["observer"] = lines.iloc[:, 0].str.replace(":.*", "", regex=True)
    if "phase" in rows:
        for phase in ("instructions", "postquestionnaire"):
            rows = source.drop(rows, rows["phase"].str.lower() == phase, phase)
    return jspsych.to_table(source, rows.loc[:, rows.ne("").any()] if len(rows) else rows)


def _record(text: str) -> dict[str, object] | None:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None
