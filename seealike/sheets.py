"""Spreadsheets as people save them (CSV and Excel), and writing ones whose text stays text."""

import csv
import io
import re
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from seealike.errors import InputError, some
from seealike.files import StrPath, atomic, read_text

# A spreadsheet would run these as formulas. A leading apostrophe stops that; reading removes it.
_FORMULA = r"'*[=+\-@\t\r]"


def read_sheet(path: StrPath, required: Collection[str]) -> pd.DataFrame:
    """Every cell as text, below the first row that names all the `required` columns.

    Column names are in lower case, and the index holds the file's row numbers.
    """
    text = read_text(path)
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(text), delimiter=separator)
        for number, row in enumerate(rows, 1):
            header = [cell.strip().lower() for cell in row]
            if set(required) <= set(header):
                frame = pd.DataFrame(list(rows), columns=header, dtype="str").fillna("")
                frame.index += number + 1
                frame = frame.apply(
                    lambda cells: cells.str.strip().str.replace(f"^'(?={_FORMULA})", "", regex=True)
                )
                return frame[frame.ne("").any(axis=1)]
    raise InputError(f"{path} has no header row with the columns {some(required)}.")


def write_csv(frame: pd.DataFrame, path: StrPath) -> None:
    safe = frame.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]):
        changed = {cell: _as_text(cell) for cell in safe[column].unique()}
        if any(cell is not text for cell, text in changed.items()):
            safe[column] = safe[column].map(changed)
    with atomic(path) as scratch:
        safe.to_csv(scratch, index=False, lineterminator="\n")


def write_workbook(sheets: Mapping[str, pd.DataFrame], path: StrPath) -> None:
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with (
        atomic(Path(path)) as scratch,
        pd.ExcelWriter(scratch, engine="xlsxwriter", engine_kwargs={"options": options}) as book,
    ):
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, freeze_panes=(1, 0))


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell
