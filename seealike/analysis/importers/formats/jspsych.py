"""jsPsych's data, as CSV or JSON: a row for each screen."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from seealike.analysis.importers import cells, columns, trials
from seealike.analysis.importers.records import RUN
from seealike.analysis.importers.screens import Screens
from seealike.analysis.importers.source import Source

_NO_ANSWER = re.compile(
    "preload|instructions|fullscreen|call-function|browser-check|external-html|virtual-chinrest"
    "|resize|pipe|pavlovia|initialize-.*|webgazer-.*"
)
_RESPONSES = ("response", "key_press", "button_pressed")
_KEY_CODES = (
    {"13": "enter", "32": "space", "37": "leftarrow", "38": "uparrow"}
    | {"39": "rightarrow", "40": "downarrow", "188": ",", "190": ".", "191": "/"}
    | {str(code): chr(code).lower() for code in (*range(48, 58), *range(65, 91))}
    | {str(96 + digit): str(digit) for digit in range(10)}
)
_BRIEF = "our brief"


def recognises(source: Source) -> bool:
    always = ("trial_index", "time_elapsed", "internal_node_id")
    return any(source.has_columns("trial_type", name) for name in always)


def read(source: Source) -> pd.DataFrame:
    return to_table(source, source.sheet(["trial_type"] if recognises(source) else []))


def to_table(source: Source, rows: pd.DataFrame, observer: Sequence[str] = ()) -> pd.DataFrame:
    by_r = rows.eq("NA").any().sum() > 2  # More than a class and a response of that name.
    rows = _with_runs(rows.replace(["null", "undefined", *(["NA"] if by_r else [])], ""))
    rows = _with_named_keys(source, rows)
    answers = [name for name in _RESPONSES if name in rows and cells.distinct(rows[name])]
    if len(answers) > 1 and cells.never_together(rows[answers]):
        rows = rows.assign(**{"+".join(answers): cells.first_filled(rows[answers])})
        answers = ["+".join(answers)]
    rows = rows.assign(**{_BRIEF: np.where(_too_brief(rows), "1", "")})
    if "trial_type" in rows:
        for kind in filter(_NO_ANSWER.fullmatch, rows["trial_type"].unique()):
            rows = source.drop(rows, rows["trial_type"] == kind, f"a {kind} step")
    if "stimulus" in rows:
        rows["stimulus"] = pd.array(cells.each(rows["stimulus"], _picture), dtype="str")
    screens = Screens(["trial_type"], shows_text=True, too_brief=_BRIEF)
    known = {"observer": observer} | ({"response": answers} if answers else {})
    return trials.to_table(source, rows, trials.Layout(known, "ms", True, screens))


def _with_runs(rows: pd.DataFrame) -> pd.DataFrame:
    """A run starts where the count of screens, or the clock, starts again."""
    clock = next((name for name in ("trial_index", "time_elapsed") if name in rows), None)
    if clock is None:
        return rows
    steps = pd.to_numeric(rows[clock], errors="coerce").ffill().diff()
    starts = steps.lt(0) if clock == "time_elapsed" else steps.le(0)
    if starts.mean() > 0.34 and len(rows) > 6:  # The rows were sorted, so their order says nothing.
        return rows.drop(columns=RUN, errors="ignore")
    return rows.assign(**{RUN: starts.cumsum().astype(str)})


def _with_named_keys(source: Source, rows: pd.DataFrame) -> pd.DataFrame:
    """Before version 6.3 keys were logged by their codes, and before 6.0 no key was -1."""
    if "key_press" in rows:
        pressed = rows["key_press"].replace("-1", "").str.removesuffix(".0")
        codes = cells.distinct(pressed)
        # Codes stay where the right answers or the user's own names are codes too.
        others = [name for name in columns.of_file(rows) if columns.our_column(name) == "right_key"]
        others += [name for name in rows.columns if name == source.options.columns.get("truth")]
        spoken_of = {*source.options.new_names("response"), *rows[others].to_numpy().ravel()}
        if not codes & spoken_of and all(code.isdigit() and len(code) > 1 for code in codes):
            pressed = pressed.replace(_KEY_CODES)
        rows = rows.assign(key_press=pressed)
    if {"response", "rt", "trial_type"} <= set(rows):
        # The space bar is logged as a space, which is lost when cells are tidied.
        timed = pd.to_numeric(rows["rt"], errors="coerce").gt(0)
        by_key = rows["trial_type"].str.contains("keyboard")
        others = [name for name in _RESPONSES if name in rows]
        unnamed = rows[others].eq("").all(axis=1)
        rows = rows.assign(response=rows["response"].mask(timed & by_key & unnamed, "space"))
    return rows


def _too_brief(rows: pd.DataFrame) -> cells.Mask:
    """A timeout lasts longer than answers do, so a screen that is over sooner is a flash."""
    if "time_elapsed" not in rows or "rt" not in rows:
        return np.zeros(len(rows), bool)
    times = pd.to_numeric(rows["rt"], errors="coerce")
    lasted = pd.to_numeric(rows["time_elapsed"], errors="coerce").diff()
    return (
        lasted.between(0, min(float(times[times > 0].quantile(0.05)), 400.0)) & ~times.gt(0)
    ).to_numpy()


def _picture(html: str) -> str:
    """The picture that a screen shows. With two or more, it is none of them."""
    found = re.findall(r"""(?i)<img[^>]*?\ssrc\s*=\s*(?:"([^"]+)|'([^']+)|([^\s>]+))""", html)
    shown = {"".join(groups): 0 for groups in found}
    pictures = [name for name in shown if not cells.is_filler(name)] or list(shown)
    return " | ".join(pictures) or html
