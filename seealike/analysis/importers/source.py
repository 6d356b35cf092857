"""What every importer is given: a file, and what the user has said about it."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from seealike.errors import InputError
from seealike.files import StrPath, read_text
from seealike.stimuli.sets import SUFFIXES, find_images, read_image_set
from seealike.tables import sheets

IMAGE_NAME = re.compile(rf"(?i).*({'|'.join(map(re.escape, sorted(SUFFIXES)))})(\?.*)?")


@dataclass(frozen=True)
class Options:
    """What the files cannot tell. Each is an option of `seealike import`."""

    format: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """The file's column for each of ours. Several, with commas, where a row has many answers."""
    values: Mapping[str, str] = field(default_factory=dict)
    """Text for each of our columns, in which {name} stands for the file's column."""
    where: Mapping[str, str] = field(default_factory=dict)
    """Keep only rows whose column has one of these values, which commas separate."""
    rename: Mapping[str, str] = field(default_factory=dict)
    """New names for classes, conditions and groups. "response:f" is "f" as a response only."""
    images: StrPath | None = None
    """Where the stimuli are: gives their full names, and their classes and groups."""
    best: Literal["lowest", "highest"] | None = None
    """Which rank stands for the object that is most like the target."""
    models: Sequence[str] | None = None
    """The observers that are models."""
    observers: Sequence[str] | None = None
    """Names for the columns of shares in a file without a header."""
    share_of: str | None = None
    """The class whose share is given, or "correct"."""
    truth_in: Literal["rows", "columns"] | None = None
    rt_unit: Literal["ms", "s"] | None = None

    @cached_property
    def pictures(self) -> pd.DataFrame:
        """`stimulus`, `truth` and `group` of the images. A flat folder has empty classes."""
        if self.images is None:
            return pd.DataFrame(columns=["stimulus", "truth", "group"])
        names = list(find_images(self.images)) if Path(self.images).is_dir() else []
        if any("/" not in name for name in names):
            return pd.DataFrame({"stimulus": names, "truth": "", "group": ""})
        return read_image_set(self.images)


class Question(InputError):
    """Something that only the user knows. The answer goes in `option`, under `key` if any."""

    def __init__(
        self, question: str, how: str, option: str, *, key: str = "", choices: Sequence[str] = ()
    ) -> None:
        super().__init__(f"{question} {how}")
        self.question, self.option, self.key, self.choices = question, option, key, choices


@dataclass
class Source:
    path: Path
    label: str
    options: Options
    alone: bool
    """Whether it is the only file."""
    notes: list[str] = field(default_factory=list)
    left_out: list[tuple[str, int, str]] = field(default_factory=list)

    @cached_property
    def text(self) -> str:
        """The file's text; none if it is a workbook."""
        sheets.check_size(self.path)
        return "" if sheets.is_workbook(self.path) else re.sub("\r+\n?", "\n", read_text(self.path))

    @cached_property
    def grid(self) -> pd.DataFrame:
        grid = sheets.read_grid(self.path)
        if grid.empty:
            raise InputError(f"{self.path} is empty.")
        return grid

    @cached_property
    def body(self) -> pd.DataFrame:
        """The grid from its first row that is about as full as the fullest: below any title."""
        filled = self.grid.head(sheets.TITLE_ROWS).fillna("").ne("").sum(axis=1).to_numpy()
        first = int((filled >= min(max(0.6 * filled.max(), 2), filled.max())).argmax())
        body = self.grid.iloc[first:].fillna("")
        return body.loc[:, body.ne("").any()]

    @cached_property
    def header(self) -> list[str]:
        return [sheets.column_name(cell) for cell in self.body.iloc[0]]

    def sheet(self, required: Collection[str] = ()) -> pd.DataFrame:
        """The rows below the header, by column name."""
        grid = self.grid if required else self.grid.loc[self.body.index[0] :]
        return sheets.below_header(grid, required, self.path)

    def has_columns(self, *names: str) -> bool:
        top = self.grid.head(sheets.TITLE_ROWS).fillna("").to_numpy()
        return any({*names} <= {sheets.column_name(cell) for cell in row} for row in top)

    def numbers(self, cells: "pd.Series[Any]", name: object = None) -> "pd.Series[float]":
        try:
            return sheets.numbers(cells.rename(str(name or cells.name)))
        except InputError as error:
            raise InputError(f"{self.path}, {error}") from None

    def drop(self, rows: pd.DataFrame, unwanted: Any, reason: str) -> pd.DataFrame:
        """The rows without the unwanted ones, which are recorded as left out."""
        mask = pd.array(unwanted, dtype=bool).to_numpy()
        self.left_out += [(self.label, row, reason) for row in rows.index[mask].unique()]
        return rows[~mask]

    def refuse_columns(self) -> None:
        """For a format with no named columns, where such options would silently do nothing."""
        options = self.options
        if options.columns or options.where or any("{" in v for v in options.values.values()):
            raise InputError(f"{self.path} has no columns for --column, --where or --set to use.")

    def own_name(self, name: str = "") -> str:
        """A name for an observer whom the file leaves nameless, unlike any in another file."""
        stem = self.label.removesuffix(self.path.suffix)
        return f"{stem}-{name}" if name and not self.alone else name or stem


def mostly_numbers(cells: "pd.Series[str]") -> bool:
    """Whether a column is meant to hold numbers, a few slips aside."""
    filled = cells.head(1000)
    filled = filled[~filled.str.lower().isin(sheets.NO_NUMBER)]
    return bool(
        len(filled) and filled.str.fullmatch(r"[-+−]?[\d.,]*\d([eE][-+]?\d+)? ?%?").mean() >= 0.8
    )


def mostly_images(cells: "pd.Series[str]") -> bool:
    filled = cells[cells != ""].head(1000)
    return bool(len(filled) and filled.str.fullmatch(IMAGE_NAME).mean() > 0.5)


def from_records(records: Sequence[Mapping[str, Any]], rows: Sequence[int]) -> pd.DataFrame:
    """JSON objects as a sheet: text in every cell, and `a.b` for a nested key."""

    def cells(record: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
        flat: dict[str, str] = {}
        for key, value in record.items():
            name = prefix + sheets.column_name(key)
            if isinstance(value, dict) and not prefix:
                flat |= cells(value, f"{name}.")
            else:
                flat[name] = (
                    json.dumps(value)
                    if isinstance(value, bool | list | dict)
                    else sheets.cell_text(value)
                )
        return flat

    return pd.DataFrame([cells(record) for record in records], list(rows), dtype="str").fillna("")
