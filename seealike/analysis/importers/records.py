"""JSON as rows, however an experiment's server has wrapped the trials."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from seealike.errors import InputError
from seealike.files import StrPath
from seealike.tables import sheets

RUN = "our run"
"""A column that numbers a file's runs. No column of a file has a space in its name."""

_TRIAL_KEYS = frozenset(["trial_type", "sender"])
_ANSWER_KEYS = frozenset(["response", "answer", "choice"])
_WRAPPERS = ("data", "trials", "results", "trialdata", "trial_data")
_GAP = re.compile(r"[\s,]*")

Record = dict[str, Any]


def is_json(text: str) -> bool:
    return bool(re.match(r'\s*("?\[[\s\[\],]*)?\{\s*\\?"', text))


def from_json(text: str, path: StrPath) -> pd.DataFrame:
    """One JSON value, or several in a row: JATOS writes one for each participant."""
    decoder = json.JSONDecoder()
    values, at = [], 0
    try:
        while (at := _GAP.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = decoder.raw_decode(text, at)
            values.append(value)
        runs = list(_runs(values, {}))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    trials = [{**trial, RUN: number} for number, run in enumerate(runs, 1) for trial in run]
    return to_rows(trials, range(1, len(trials) + 1))


def to_rows(records: Sequence[Mapping[str, Any]], rows: Sequence[int]) -> pd.DataFrame:
    """Objects as a sheet: text in every cell, and `a.b` for a nested key."""
    flat = [_cells(record) for record in records]
    if len(flat) * len({name for cells in flat for name in cells}) > sheets.MAX_CELLS:
        raise InputError(f"These trials would give more than {sheets.MAX_CELLS:,} cells.")
    return pd.DataFrame(flat, list(rows), dtype="str").fillna("")


def _cells(record: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in record.items():
        name = key if key == RUN else prefix + sheets.column_name(key)
        if isinstance(value, dict) and not prefix:
            flat |= _cells(value, f"{name}.")
        elif isinstance(value, bool | list | dict):
            flat[name] = json.dumps(value)
        else:
            flat[name] = "space" if value == " " else sheets.cell_text(value)
    return flat


def _runs(value: Any, shared: Record) -> Iterator[list[Record]]:
    """Each list of trials, with the fields of the objects around it, such as the participant."""
    if isinstance(value, str) and is_json(value):
        yield from _runs(json.loads(value), shared)
    elif isinstance(value, dict):
        inner = _wrapped(value)
        around = shared | {key: field for key, field in value.items() if key not in inner}
        for key in inner:
            yield from _runs(value[key], around)
    elif isinstance(value, list):
        trials = []
        for item in value:
            if isinstance(item, dict) and not _wrapped(item):
                trials.append(shared | item)
            else:
                yield from _runs(item, shared)
        if trials:
            yield trials


def _wrapped(record: Record) -> list[str]:
    """The keys under which an object holds trials; none if it is a trial itself."""
    if _TRIAL_KEYS & set(record):
        return []
    only_containers = all(isinstance(value, list | dict) for value in record.values())

    def holds_trials(key: str, value: Any) -> bool:
        if isinstance(value, str):
            return key in _WRAPPERS and is_json(value)
        if isinstance(value, dict):
            return only_containers and bool(_wrapped(value))
        if not (isinstance(value, list) and value and isinstance(value[0], dict)):
            return False
        has_answers = bool(_ANSWER_KEYS & set(value[0])) and not _ANSWER_KEYS & set(record)
        return (
            key in _WRAPPERS or only_containers or has_answers or bool(_TRIAL_KEYS & set(value[0]))
        )

    return [key for key, value in record.items() if holds_trials(key, value)]
