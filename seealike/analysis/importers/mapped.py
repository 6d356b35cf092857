"""Any sheet with a row for each answer. The other long formats end here too."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from seealike import tables
from seealike.analysis.importers.source import Question, Source, mostly_images
from seealike.errors import InputError, first_few, suggestion
from seealike.tables import sheets

SYNONYMS = {
    "observer": "participant participant_id subject subject_id subj prolific_pid workerid "
    "worker_id rater judge run_id",
    "kind": "",
    "target": "",
    "trial": "trial_id",
    "stimulus": "image imagename image_name img stim picture file filename item object",
    "rank": "ranking",
    "position": "",
    "truth": "true_class true_label ground_truth category correct_response correct_answer corrans",
    "response": "answer choice resp prediction predicted",
    "condition": "",
    "group": "",
    "weight": "",
    "rt_ms": "rt response_time reaction_time",
    "flags": "",
}
"""Other names for our columns. Any more doubtful one is left for the user to give."""
_FIELD = re.compile(r"\{([^{}]+)\}")


def recognises(source: Source) -> bool:
    return True


def read(source: Source) -> pd.DataFrame:
    named = [name for name in source.options.columns.values() if source.has_columns(name)]
    return to_table(source, source.sheet(named))


def our_column(name: str) -> str:
    """Which of our columns a header stands for, or ""."""
    return next((ours for ours, others in SYNONYMS.items() if name in (ours, *others.split())), "")


def to_table(
    source: Source,
    rows: pd.DataFrame,
    known: Mapping[str, Sequence[str]] | None = None,
    rt_unit: str = "",
) -> pd.DataFrame:
    """Our columns from a sheet's. `known` has a format's own candidates for some of them."""
    rows = selected(source, rows)
    found = _find_columns(source, rows, known or {})
    count = max(map(len, found.values()), default=1)
    if any(len(names) not in (1, count) for names in found.values()):
        raise InputError("Each --column must name one column, or as many as the others do.")
    answers = [
        pd.DataFrame(
            {ours: rows[names[place % len(names)]] for ours, names in found.items()}, rows.index
        )
        for place in range(count)
    ]
    table = pd.concat([with_values(source, answer, rows) for answer in answers]).sort_index(
        kind="stable"
    )
    if renamed := [
        f"{ours} from {', '.join(names)}" for ours, names in found.items() if names != [ours]
    ]:
        source.notes.append(f"Columns: {'; '.join(renamed)}.")
    if "observer" not in table:
        table["observer"] = source.own_name()
        source.notes.append("No column names the observer, so each file counts as one.")
    if "rank" in table:
        if count > 1 and "trial" not in table:
            table["trial"] = table.index.astype(str)
        table["rank"] = source.numbers(table["rank"])
        is_ours = set(tables.REQUIRED["rankings"]) <= set(rows) and not source.options.columns
        table.attrs["best"] = "highest" if is_ours else None
    if "weight" not in table:
        table = source.drop(table, table["stimulus"] == "", "no stimulus")
    if "rt_ms" in table:
        table["rt_ms"] = _milliseconds(
            source, table["rt_ms"], found.get("rt_ms", ["rt_ms"])[0], rt_unit
        )
    table.attrs["columns"] = list(rows)
    return table


def selected(source: Source, rows: pd.DataFrame) -> pd.DataFrame:
    for name, values in source.options.where.items():
        wanted = [value.strip().casefold() for value in values.split(",")]
        cells = rows[_existing(source, rows, name)].str.casefold()
        rows = source.drop(rows, ~cells.isin(wanted), f"{name} is not {values}")
    return rows


def with_values(source: Source, table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The table with the user's own values, in which {name} is a cell of the same row."""
    for ours, template in source.options.values.items():
        text = pd.Series("", rows.index, dtype="str")
        for place, piece in enumerate(_FIELD.split(template)):
            text += rows[_existing(source, rows, piece)] if place % 2 else piece
        table[ours] = text
    return table


def ask_for_column(
    source: Source, ours: str, meaning: str, choices: Sequence[str], more: str = ""
) -> Question:
    return Question(
        f"Which column of {source.label} holds {meaning}?",
        f"Say so with --column {ours}=NAME{more}. It could be: {first_few(choices, 40)}.",
        "columns",
        key=ours,
        choices=choices,
    )


def _find_columns(
    source: Source, rows: pd.DataFrame, known: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    options = source.options
    found = {
        ours: [
            _existing(source, rows, name)
            for name in ([typed] if sheets.column_name(typed) in rows else typed.split(","))
        ]
        for ours, typed in options.columns.items()
    }
    free = [name for name in rows.columns if not any(name in names for names in found.values())]
    for ours, others in SYNONYMS.items():
        if ours in found or ours in options.values:
            continue
        candidates = known.get(ours, [ours] if ours in free else others.split())
        candidates = [name for name in candidates if name in free]
        if ours == "stimulus" and not candidates:
            candidates = [name for name in free if mostly_images(rows[name])]
        rivals = any(not rows[name].equals(rows[candidates[0]]) for name in candidates[1:])
        if rivals and ours in ("stimulus", "truth", "response", "observer"):
            raise ask_for_column(source, ours, f"the {ours}", candidates)
        if candidates:
            found[ours] = [candidates[0]]

    given = {*found, *options.values}
    ranked = "rank" in given and "response" not in options.columns
    if "stimulus" not in given:
        raise ask_for_column(source, "stimulus", "the stimulus", free)
    if not ranked and "response" not in given:
        raise ask_for_column(source, "response", "the response", free, " (for rankings, rank=NAME)")
    foreign = (
        ("truth", "response", "condition", "group", "weight")
        if ranked
        else ("target", "trial", "rank", "position")
    )
    return {ours: names for ours, names in found.items() if ours not in foreign}


def _existing(source: Source, rows: pd.DataFrame, typed: str) -> str:
    if (name := sheets.column_name(typed)) not in rows:
        hint = suggestion(name, rows.columns) or f" It has: {first_few(rows.columns, 40)}."
        raise InputError(f"{source.path} has no column '{typed}'.{hint}")
    return name


def _milliseconds(
    source: Source, cells: "pd.Series[str]", name: str, unit: str
) -> "pd.Series[float]":
    times = source.numbers(cells, name)
    unit = source.options.rt_unit or ("ms" if name.endswith("_ms") else unit)
    if not unit and times.median() < 100:  # Nobody answers in so few milliseconds.
        unit = "s"
        source.notes.append(f"Took {name} for seconds, as most are below 100; see --rt-unit.")
    return (times * 1000).round(6) if unit == "s" else times
