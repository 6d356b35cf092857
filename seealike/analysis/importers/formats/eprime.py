"""E-Prime's text log, and the tables that E-DataAid and E-Merge export."""

import re

import numpy as np
import pandas as pd

from seealike.analysis.importers import cells, questions, records, trials
from seealike.analysis.importers.source import Source
from seealike.tables import sheets

_COLUMNS = ("experimentname", "subject")
_FRAME = re.compile(
    r"(?:Level: (\d+)\s*)?\*\*\* (LogFrame|Header) Start \*\*\*(.*?)\*\*\* \2 End \*\*\*", re.DOTALL
)


def recognises(source: Source) -> bool:
    return _is_log(source) or source.has_columns(*_COLUMNS)


def _is_log(source: Source) -> bool:
    return "*** Header Start ***" in source.text[:200]


def read(source: Source) -> pd.DataFrame:
    rows = _from_log(source) if _is_log(source) else _from_table(source)
    if when := [name for name in ("sessiondate", "sessiontime") if name in rows]:
        rows[records.RUN] = rows[when].sum(axis=1)
    slides = [
        questions.Component(
            name, f"{slide}rt", f"{slide}acc", f"{slide}cresp", _ran(rows, name, f"{slide}rt")
        )
        for name in rows.columns
        if name.endswith(".resp") and (slide := name.removesuffix("resp"))
    ]
    # An experiment may log its answers as an attribute of its own, beside slides that took none.
    if "response" in rows and not source.options.gives("response"):
        slides = [each for each in slides if rows[each.response].ne("").any()]
    rows, known = questions.from_columns(source, rows, slides)
    # Group is a number that E-Prime asks for at the start, not a group of pictures.
    known |= {"observer": ["subject"], "experiment": ["experimentname", "experiment"], "group": []}
    return trials.to_table(source, rows, trials.Layout(known, "ms", times_misses=True))


def _ran(rows: pd.DataFrame, response: str, time: str) -> cells.Mask:
    """A slide that took no answer logs a time of 0, and one that did not run logs nothing."""
    if time not in rows:
        return np.ones(len(rows), bool)
    return (rows[response].ne("") | rows[time].ne("")).to_numpy()


def _from_table(source: Source) -> pd.DataFrame:
    rows = source.sheet(_COLUMNS)
    last = rows.columns[-1]
    if rows[last].str.endswith("@").all():  # One of the ends of line that E-DataAid offers.
        rows[last] = rows[last].str.removesuffix("@")
    return rows.replace(["NULL", "."], "")


def _from_log(source: Source) -> pd.DataFrame:
    """A row for each innermost frame. A block's frame, with what its trials share, follows them."""
    header: dict[str, str] = {}
    frames: list[tuple[int, int, dict[str, str]]] = []
    line, at = 1, 0
    for found in _FRAME.finditer(source.text):
        line, at = line + source.text.count("\n", at, found.start()), found.start()
        pairs = (text.partition(":") for text in found[3].splitlines() if ":" in text)
        fields = {sheets.column_name(name): value.strip() for name, _, value in pairs}
        if found[2] == "Header":
            header = fields
            continue
        level = int(found[1] or 1)
        inner = 0
        while inner < len(frames) and frames[-1 - inner][1] > level:
            inner += 1
        for place in range(len(frames) - inner, len(frames)):
            first, _, own = frames[place]
            outer = {f"{name}[{level}]" if name in own else name: v for name, v in fields.items()}
            kept = {k: v for k, v in outer.items() if k in fields or k.startswith(("proc", "runn"))}
            frames[place] = first, level, kept | own
        if not inner:
            frames.append((line, level, header | fields))
    return records.to_rows([fields for *_, fields in frames], [line for line, *_ in frames])
