"""The two tables that every observer writes: rankings and choices."""

import re
from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd

from seealike.errors import InputError, first_few, suggestion
from seealike.files import StrPath
from seealike.tables import sheets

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
MAX_TRIAL_SIZE = 500

_Faults = Iterator[tuple["pd.Series[bool]", str]]
"""Which rows are wrong, and a message whose {fields} are filled from the first of them."""


def task_of(table: pd.DataFrame) -> Task:
    """The table whose required columns come nearest to being there."""
    return min(REQUIRED, key=lambda task: len(set(REQUIRED[task]) - set(table)))


def read(path: StrPath) -> pd.DataFrame:
    """Read and check either table, from CSV or Excel."""
    table = sheets.read_sheet(path, ["observer", "stimulus"])
    if table.empty:
        raise InputError(f"{path} has no rows below its header.")
    return check(table, str(path))


def check(table: pd.DataFrame, name: str = "The table") -> pd.DataFrame:
    """A copy with defaults filled in, text as text ("" if empty) and numbers parsed.

    One InputError lists all the problems, with the rows named by the table's index.
    """
    table = table.rename(columns=lambda column: sheets.column_name(str(column)))
    task = task_of(table)
    if missing := [column for column in REQUIRED[task] if column not in table]:
        close = "".join(
            suggestion(column, {*table.columns} - {*REQUIRED[task]}) for column in missing
        )
        raise InputError(f"{name} lacks {first_few(missing)}, which a {task} table needs.{close}")
    if table.columns.has_duplicates:
        raise InputError(
            f"{name} has two columns called {table.columns[table.columns.duplicated()][0]}."
        )
    rows, weighted = table.index, "weight" in table
    table, problems = _typed(table, task)
    table = table.reset_index(drop=True)

    def describe(faults: _Faults) -> list[str]:
        return [
            f"{sheets.rows_text(rows[wrong])}: {message.format_map(table[wrong].iloc[0])}"
            for wrong, message in faults
            if wrong.any()
        ]

    if task == "rankings":
        problems += describe(_cell_faults(table, REQUIRED[task][:4]))
        problems = problems or describe(_rank_faults(table)) or describe(_trial_faults(table))
    else:
        table["response"] = _spelled_as_classes(table["response"], table["truth"])
        problems += describe(_cell_faults(table, ("observer", "truth")))
        problems += describe(_choice_faults(table, weighted))
        table["weight"] = table["weight"].fillna(1.0)
    if problems:
        raise InputError(*(f"{name}, {problem}" for problem in problems))
    table.attrs.clear()
    whole = [c for c in ("rank", "position") if c in table and table[c].mod(1).eq(0).all()]
    return table.astype(dict.fromkeys(whole, int))


def write(table: pd.DataFrame, path: StrPath) -> None:
    """Check and write either table: as Excel if the name ends in .xlsx, else as CSV."""
    checked = check(table)
    if str(path).lower().endswith(".xlsx"):
        sheets.write_workbook({task_of(checked): checked}, path)
    else:
        sheets.write_csv(checked, path)


def without_pooling(table: pd.DataFrame, simulated: bool | None = None) -> pd.DataFrame:
    """The models' rows, with either people's or simulated ones. By default people's, if any."""
    if "kind" not in table:
        table = table.assign(kind="human")
    if simulated is None:
        simulated = not table["kind"].eq("human").any()
    return table[table["kind"].ne("human" if simulated else "simulated")]


def _typed(table: pd.DataFrame, task: Task) -> tuple[pd.DataFrame, list[str]]:
    table = table.assign(**{k: v for k, v in _DEFAULTS[task].items() if k not in table})
    tidy: dict[str, Callable[[str], str]] = {
        "kind": lambda text: text.lower() or "human",
        "stimulus": lambda text: re.sub(r"^(\./)+", "", re.sub(r"\\+", "/", text)),
    }
    problems = []
    for column in table.columns:
        if column in ("rank", "position", "weight", "dropped_frames") or column.endswith(
            ("_ms", "_hz")
        ):
            try:
                table[column] = sheets.numbers(table[column]).to_numpy()
            except InputError as error:
                problems.append(str(error))
                table[column] = np.nan
        elif column in (*REQUIRED[task], *_DEFAULTS[task]):
            table[column] = _each_distinct(table[column], tidy.get(column, str))
    return table, problems


def _each_distinct(cells: "pd.Series[Any]", change: Callable[[str], str]) -> Any:
    codes, found = pd.factorize(cells, use_na_sentinel=False)
    return pd.array([change(sheets.cell_text(cell)) for cell in found], dtype="str").take(codes)


def _spelled_as_classes(responses: "pd.Series[str]", truths: "pd.Series[str]") -> Any:
    """The answer "Animal" is the class "animal", unless letter case tells classes apart."""
    classes = truths.unique()
    by_folded = {name.casefold(): name for name in classes}
    if len(by_folded) < len(classes):
        return responses
    return _each_distinct(responses, lambda text: by_folded.get(text.casefold(), text))


def _differs_within(values: "pd.Series[Any]", groups: Any) -> "pd.Series[bool]":
    codes = pd.Series(pd.factorize(values)[0], values.index)
    return codes.ne(codes.groupby(groups, sort=False).transform("first"))


def _cell_faults(table: pd.DataFrame, filled: tuple[str, ...]) -> _Faults:
    for column in REQUIRED[task_of(table)]:
        if column != "rank":
            codes, found = pd.factorize(table[column])
            broken = pd.Series(found.str.contains("[\r\n]")[codes])
            yield broken, f"{column} runs over several lines. Is a quotation mark left open?"
            if column in filled:
                yield pd.Series((found == "")[codes]), f"{column} is empty."
    known = table["kind"].isin(KINDS)
    yield ~known, "kind must be human, model or simulated, not '{kind}'."
    if known.all() and table["kind"].nunique() > 1:
        changes = _differs_within(table["kind"], table["observer"])
        yield changes, "observer '{observer}' is of kind {kind} here, and of another kind above."
        taken = table["kind"].eq("model") & table["observer"].eq("humans")
        yield taken, "no model can be called 'humans', which stands for people together."


def _case_faults(table: pd.DataFrame, *columns: str) -> _Faults:
    for column in columns:
        message = f"the {column} '{{{column}}}' is written in another letter case above."
        yield sheets.respelled(table[column]), message


def _choice_faults(table: pd.DataFrame, weighted: bool) -> _Faults:
    yield from _case_faults(table, "truth", "condition", "group")
    weight = table["weight"]
    yield weight.lt(0), "weight cannot be negative."
    has_shares = table["observer"].isin(table["observer"][weight.notna() & weight.ne(1)].unique())
    yield weight.isna() & has_shares, "weight is empty, but '{observer}' has others. Write 0 or 1."
    named = table["stimulus"].ne("")
    yield ~named & (not weighted), "stimulus is empty, which only a table with weights allows."
    known = table[named & table["truth"].ne("")]
    changes = _differs_within(known["truth"], [known["stimulus"], known["condition"]])
    message = "the truth of '{stimulus}' is '{truth}' here, and another class above."
    yield changes.reindex(table.index, fill_value=False), message


def _rank_faults(table: pd.DataFrame) -> _Faults:
    yield from _case_faults(table, "target")
    rank = table["rank"]
    yield rank.isna(), "rank is empty."
    yield rank.lt(1) | rank.mod(1).gt(0), "rank must be a whole number from 1 up, not {rank:g}."


def _trial_faults(table: pd.DataFrame) -> _Faults:
    trial = table.groupby(["target", "trial"], sort=False).ngroup()
    ranking = table.groupby([trial, table["observer"]], sort=False).ngroup()
    stimulus = pd.factorize(table["stimulus"])[0]
    coded = pd.DataFrame({"ranking": ranking, "stimulus": stimulus, "rank": table["rank"]})
    size = pd.Series(np.bincount(ranking)[ranking])
    where = "in trial '{trial}' of '{target}'"

    twice = coded.duplicated(["ranking", "stimulus"])
    yield twice, f"'{{observer}}' ranks '{{stimulus}}' a second time {where}."
    sound = ~ranking.isin(ranking[twice])
    yield size.eq(1), f"'{{observer}}' ranks only one object {where}."
    yield size.gt(MAX_TRIAL_SIZE), f"there are over {MAX_TRIAL_SIZE} objects {where}."
    tied = coded.duplicated(["ranking", "rank"]) & sound
    yield tied, f"'{{observer}}' gives rank {{rank:g}} twice {where}. Ties are not allowed."
    beyond = table["rank"].gt(size) & size.gt(1)
    yield (
        beyond,
        (
            f"'{{observer}}' gives rank {{rank:g}} {where}, but ranks fewer objects there. "
            "Is a row missing?"
        ),
    )
    sound &= ~ranking.isin(ranking[beyond | size.eq(1)])
    # A sum of hashes stands for a set of objects, in whatever order its rows come.
    objects = pd.Series(pd.util.hash_array(stimulus + 1)).groupby(ranking).transform("sum")
    changes = _differs_within(objects[sound], trial[sound]).reindex(table.index, fill_value=False)
    yield (
        changes,
        (
            f"'{{observer}}' ranks other objects {where} than an observer above. `trial` must name "
            "a set of objects, not a place in the run; `seealike import` can name them for you."
        ),
    )
