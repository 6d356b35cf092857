"""jsPsych's data, as CSV or JSON, from version 6 on."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from seealike.analysis.importers import mapped
from seealike.analysis.importers.source import IMAGE_NAME, Source, from_records
from seealike.errors import InputError

_NO_ANSWER = (
    "preload|instructions|fullscreen|call-function|browser-check|external-html|virtual-chinrest"
    "|resize|pipe|pavlovia|initialize-.*|webgazer-.*"
)
_LABELS = ("task", "phase", "block", "test_part", "trial_part")


def recognises(source: Source) -> bool:
    return _is_json(source) or source.has_columns("trial_type", "trial_index")


def read(source: Source) -> pd.DataFrame:
    rows = _json_rows(source) if _is_json(source) else source.sheet(["trial_type"])
    named = any(mapped.our_column(name) == "observer" for name in rows.columns)
    if not named and "trial_index" in rows and (starts := rows["trial_index"].eq("0")).sum() > 1:
        rows["observer"] = [source.own_name(f"run{run}") for run in starts.cumsum()]
        source.notes.append("Without a field for the observer, each run counts as one.")
    return to_table(source, rows)


def to_table(source: Source, rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.replace(["null", "undefined"], "")
    if "trial_type" in rows:
        for kind in rows["trial_type"].unique():
            if re.fullmatch(_NO_ANSWER, kind):
                rows = source.drop(rows, rows["trial_type"] == kind, f"a {kind} step")
    for label in _LABELS:
        if label in rows and label not in source.options.where:
            rows = source.drop(rows, rows[label].str.match("(?i)practice"), "practice")
    if "stimulus" in rows and "stimulus" not in {*source.options.columns, *source.options.values}:
        shown = rows["stimulus"].str.extract(r"""(?i)<img[^>]*?\ssrc\s*=\s*["']?([^"'>]+)""")[0]
        rows = rows.assign(stimulus=shown.fillna(rows["stimulus"]))
        is_image = rows["stimulus"].str.fullmatch(IMAGE_NAME)
        if is_image.any():
            rows = source.drop(rows, ~is_image, "shows no image")
    answers = [
        name
        for name in ("response", "key_press", "button_pressed")
        if name in rows and rows[name].ne("").any()
    ]
    return mapped.to_table(source, rows, {"response": answers} if answers else {}, rt_unit="ms")


def _is_json(source: Source) -> bool:
    return bool(re.match(r'\s*(\[\s*)*\{\s*"', source.text))


def _json_rows(source: Source) -> pd.DataFrame:
    """One JSON value, or several in a row: JATOS writes one for each participant."""
    decoder, gap = json.JSONDecoder(), re.compile(r"\s*")
    records: list[dict[str, Any]] = []
    at = 0
    try:
        while (at := gap.match(source.text, at).end()) < len(source.text):  # type: ignore[union-attr]
            value, at = decoder.raw_decode(source.text, at)
            records += _trials(value)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source.path} is not valid JSON: {error}.") from None
    return from_records(records, range(1, len(records) + 1))


def _trials(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _trials(item)
    elif isinstance(value, dict):
        inner = [value[key] for key in ("trials", "data") if isinstance(value.get(key), list)]
        yield from _trials(inner) if inner and "trial_type" not in value else [value]
