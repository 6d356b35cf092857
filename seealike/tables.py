"""The two tables that every observer writes: rankings and choices."""

from typing import Literal

import pandas as pd

from seealike.errors import InputError, some
from seealike.files import StrPath
from seealike.sheets import read_sheet, write_csv

Task = Literal["rankings", "choices"]

REQUIRED: dict[Task, tuple[str, ...]] = {
    "rankings": ("observer", "target", "trial", "stimulus", "rank"),
    "choices": ("observer", "stimulus", "truth", "response"),
}
_DEFAULTS: dict[Task, dict[str, str | float]] = {
    "rankings": {"kind": "human", "flags": ""},
    "choices": {"kind": "human", "flags": "", "condition": "", "group": "", "weight": 1.0},
}
KINDS = ("human", "model", "simulated")


def task_of(table: pd.DataFrame) -> Task:
    return "rankings" if "rank" in table else "choices"


def read(path: StrPath) -> pd.DataFrame:
    """Read and check either table."""
    return check(read_sheet(path, ["observer", "stimulus"]))


def check(table: pd.DataFrame) -> pd.DataFrame:
    """A copy of the table with defaults filled in, text as text ("" if empty) and numbers parsed."""
    task = task_of(table)
    if missing := [column for column in REQUIRED[task] if column not in table]:
        raise InputError(f"The {task} table lacks the columns {some(missing)}.")
    table = table.assign(**{k: v for k, v in _DEFAULTS[task].items() if k not in table})
    for column in table:
        if column in ("rank", "position", "weight") or str(column).endswith("_ms"):
            table[column] = pd.to_numeric(table[column])
        elif column in (*REQUIRED[task], *_DEFAULTS[task]):
            table[column] = table[column].fillna("").astype("str")
    return table.reset_index(drop=True)


def write(table: pd.DataFrame, path: StrPath) -> None:
    write_csv(check(table), path)
