"""Other tools' files as one of the two tables.

An importer is a module with `recognises(source)` and `read(source)`, and a line in `FORMATS`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from seealike import tables
from seealike.analysis.importers import (
    confusion,
    finishing,
    jspsych,
    mapped,
    model_vs_human,
    mturk,
    preflib,
    psiturk,
    psychopy,
    shares,
    wide_ranks,
)
from seealike.analysis.importers.source import Options, Question, Source
from seealike.errors import InputError, first_few, suggestion
from seealike.files import StrPath, file_hash
from seealike.tables.sheets import check_size, write_csv

__all__ = ["FORMATS", "Imported", "Options", "Question", "import_files"]

FORMATS = {
    "preflib": preflib,
    "jspsych": jspsych,
    "psiturk": psiturk,
    "model-vs-human": model_vs_human,
    "mturk": mturk,
    "psychopy": psychopy,
    "confusion": confusion,
    "wide-ranks": wide_ranks,
    "shares": shares,
    "csv": mapped,
}
"""The first that recognises a file reads it."""

_SUFFIXES = {".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".soc", ".soi", ".toc", ".toi"}


@dataclass(frozen=True)
class Imported:
    table: pd.DataFrame
    left_out: pd.DataFrame
    """`file`, `row` and `reason` of each row that is not in the table."""
    notes: list[str]
    """What was recognised or assumed, for the user to check."""
    files: list[Path]

    def write(self, out: StrPath) -> None:
        """Write the table, and beside it a list of the rows that were left out, if any."""
        listing = _listing_beside(out)
        if {Path(out).resolve(), listing.resolve()} & {path.resolve() for path in self.files}:
            raise InputError(f"{out} is one of the files to import. Write to another.")
        tables.write(self.table, out)
        if len(self.left_out):
            write_csv(self.left_out, listing)
        else:
            listing.unlink(missing_ok=True)

    def summary(self, out: StrPath) -> str:
        table, task = self.table, tables.task_of(self.table)
        kinds = table.groupby("kind")["observer"].nunique()
        lines = [
            *self.notes,
            f"Wrote {len(table):,} rows of {task} to {out}. "
            f"Observers: {', '.join(f'{count:,} {kind}' for kind, count in kinds.items())}.",
        ]
        if task == "choices" and (timeouts := table["response"].eq("").sum()):
            lines.append(f"Rows with no response, which count as timeouts: {timeouts:,}.")
        if self.left_out.empty:
            return "\n".join([*lines, "No row was left out."])
        lines.append(f"Rows left out, listed in {_listing_beside(out)}:")
        reasons = self.left_out["reason"].value_counts()
        return "\n".join([*lines, *(f"{count:>8,}  {reason}" for reason, count in reasons.items())])


def import_files(paths: Iterable[StrPath], **options: Any) -> Imported:
    """Read files, or folders of them, into one checked table. `options` are those of `Options`.

    Raises a `Question` for what a file does not tell, such as which end of a ranking is best.
    """
    chosen = Options(**options)
    if chosen.format and chosen.format not in FORMATS:
        raise InputError(
            f"The formats are {', '.join(FORMATS)}, not '{chosen.format}'."
            + suggestion(chosen.format, FORMATS)
        )
    for ours in sorted({*chosen.columns, *chosen.values} - set(mapped.SYNONYMS)):
        raise InputError(
            f"The tables have no column '{ours}'; ours comes first, as in response=key."
            + suggestion(ours, mapped.SYNONYMS)
        )
    files = _distinct_files(paths)
    names = [path.name for path in files]
    left_out, notes, parts = [], [], []
    for path in files:
        label = path.name if names.count(path.name) == 1 else path.as_posix()
        source = Source(path, label, chosen, alone=len(files) == 1)
        name = chosen.format or next(name for name in FORMATS if FORMATS[name].recognises(source))
        source.notes.append(f"Read as {name}.")
        rows = finishing.finish(source, FORMATS[name].read(source))
        parts.append(rows if source.alone else rows.add_suffix(f" of {label}", axis=0))
        left_out += source.left_out
        notes += source.notes
    dropped = pd.DataFrame(left_out, columns=["file", "row", "reason"]).drop_duplicates(
        ignore_index=True
    )
    if not (parts := [part for part in parts if len(part)]):
        reasons = f" Left out: {first_few(dropped['reason'].unique())}." if len(dropped) else ""
        raise InputError(f"No answers remain in {first_few(names)}.{reasons}")
    if len({tables.task_of(part) for part in parts}) > 1:
        raise InputError("Some of these files hold rankings and some choices. Import them apart.")
    table = finishing.join(pd.concat(parts), chosen, notes)
    table = tables.check(table, names[0] if len(files) == 1 else "The import")
    return Imported(table, dropped, list(dict.fromkeys(notes)), files)


def _listing_beside(out: StrPath) -> Path:
    return Path(out).with_suffix(".left-out.csv")


def _distinct_files(paths: Iterable[StrPath]) -> list[Path]:
    files: dict[str, Path] = {}
    for given in map(Path, paths):
        inside = sorted(given.rglob("[!.~]*")) if given.is_dir() else None
        found = [given] if inside is None else [p for p in inside if p.suffix.lower() in _SUFFIXES]
        if not found:
            raise InputError(f"{given} holds no files to import.")
        for path in found:
            check_size(path)
            if (first := files.setdefault(file_hash(path), path)) is not path:
                raise InputError(
                    f"{first} and {path} are the same, so their answers would count twice."
                )
    return list(files.values())
