"""What is done to the rows of every format, to make one sound table of them."""

from collections import defaultdict
from typing import Any
from urllib.parse import unquote, urlsplit

import pandas as pd
from numpy.typing import NDArray

from seealike import tables
from seealike.analysis.importers.mapped import SYNONYMS, ask_for_column
from seealike.analysis.importers.source import Options, Question, Source
from seealike.errors import InputError, first_few
from seealike.stimuli.sets import endings

_RENAMED = ("target", "truth", "response", "condition", "group")


def finish(source: Source, rows: pd.DataFrame) -> pd.DataFrame:
    """One file's rows, with full names, and each ranking turned so that its best is highest."""
    if rows.empty:
        return rows
    best, columns = rows.attrs.get("best"), rows.attrs.get("columns", [])
    rows = rows.assign(**{k: v for k, v in source.options.values.items() if "{" not in v})
    rows = located(source, rows)
    if "rank" in rows:
        rows = _whole_rankings(source, rows, source.options.best or best)
    elif "truth" not in rows:
        more = (
            ", or give the pictures in a folder for each class with --images DIR, or one class "
            "with --set truth=CLASS"
        )
        raise ask_for_column(source, "truth", "the right answer", columns, more)
    else:
        rows = source.drop(rows, rows["truth"] == "", "no right answer")
    rows = source.drop(rows, rows["observer"] == "", "no observer")
    rows.attrs = {}
    return rows


def located(source: Source, rows: pd.DataFrame) -> pd.DataFrame:
    """Stimuli as paths below the folder of images, with the classes and groups that it gives."""
    paths = {
        name: unquote(urlsplit(name).path).lstrip("/")
        if name.startswith(("http://", "https://"))
        else name.replace("\\", "/")
        for name in rows["stimulus"].unique()
    }
    pictures = source.options.pictures
    if pictures.empty:
        return rows.assign(stimulus=rows["stimulus"].map(paths))
    by_ending = defaultdict(list)
    for name in pictures["stimulus"]:
        for ending in {*endings(name), *endings(name.rpartition(".")[0])}:
            by_ending[ending].append(name)
    matches = {
        name: next((by_ending[ending] for ending in endings(path) if ending in by_ending), [])
        for name, path in paths.items()
        if name
    }
    faults = {
        "has no picture called": [name for name, found in matches.items() if not found],
        "has several pictures called": [name for name, found in matches.items() if len(found) > 1],
    }
    if problems := [
        f"{source.options.images} {fault} {first_few(names)}, of {source.label}."
        for fault, names in faults.items()
        if names
    ]:
        raise InputError(*problems)
    rows = rows.assign(
        stimulus=rows["stimulus"]
        .map({name: found[0] for name, found in matches.items()})
        .fillna("")
    )
    for column in () if "rank" in rows else ("truth", "group"):
        if column not in rows and pictures[column].ne("").any():
            rows[column] = rows["stimulus"].map(pictures.set_index("stimulus")[column])
    return rows


def join(table: pd.DataFrame, options: Options, notes: list[str]) -> pd.DataFrame:
    """The rows of all files, with the user's names, in our order of columns."""
    for column in _RENAMED:
        if column in table and options.rename:
            own = {old.removeprefix(f"{column}:"): new for old, new in options.rename.items()}
            table[column] = table[column].map(lambda name, own=own: own.get(name, name))
    if unknown := set(options.models or ()) - set(table["observer"].unique()):
        raise InputError(
            f"No observer is called {first_few(sorted(unknown))}. There are "
            f"{first_few(table['observer'].unique())}."
        )
    kind = table["kind"].fillna("human") if "kind" in table else pd.Series("human", table.index)
    table["kind"] = kind.mask(table["observer"].isin(options.models or ()), "model")
    if tables.task_of(table) == "rankings":
        table["trial"] = _trial_names(table, notes)
    else:
        if table["response"].eq("").all():
            raise InputError(
                "None of these rows has a response. If answers are in rows of their own, name the "
                "column that tells their stimulus with --column stimulus=NAME, and pick them with "
                "--where."
            )
        classes = {name.casefold() for name in table["truth"].unique()} | {""}
        if odd := [name for name in table["response"].unique() if name.casefold() not in classes]:
            notes.append(
                "These responses are no stimulus's class, so they always count as wrong: "
                f"{first_few(odd)}. "
                "If they are keys or buttons, give their classes with --rename KEY=CLASS."
            )
    return table[[column for column in SYNONYMS if column in table]]


def _whole_rankings(source: Source, rows: pd.DataFrame, best: str | None) -> pd.DataFrame:
    if best is None:
        raise Question(
            f"Which end of the rankings in {source.label} is best, or most like the target: the "
            "lowest rank (1 is first) or the highest?",
            "Say so with --best lowest or --best highest.",
            "best",
            choices=["lowest", "highest"],
        )
    if "target" not in rows:
        rows = rows.assign(target=source.path.stem if source.alone else "target")
        source.notes.append(
            f"The target is called '{rows['target'].iloc[0]}'; see --set target=NAME."
        )
    rows = source.drop(rows, rows["rank"].isna(), "no rank")
    rows = rows.assign(trial=rows.get("trial", "1"), rank=rows["rank"] + (rows["rank"].min() == 0))
    rows = rows.assign(ranking=rows.groupby(["observer", "target", "trial"]).ngroup().to_numpy())
    size = rows.groupby("ranking")["rank"].transform("size").to_numpy()
    rows = rows.assign(size=size)
    faults = {
        "an object comes twice in its ranking": rows.duplicated(["ranking", "stimulus"]),
        "its ranking has a tie": rows.duplicated(["ranking", "rank"]),
        "its ranking has one object": size == 1,
        "its ranks do not run from 1 to the number of objects": ~rows["rank"].between(1, size)
        | rows["rank"].mod(1).ne(0),
    }
    spoiled = {reason: rows["ranking"][wrong] for reason, wrong in faults.items()}
    for reason, rankings in spoiled.items():
        rows = source.drop(rows, rows["ranking"].isin(rankings), reason)
    rows = rows.assign(objects=_object_sets(rows))
    first = rows.groupby(["observer", "target", "objects"])["ranking"].transform("first")
    rows = source.drop(
        rows,
        rows["ranking"].to_numpy() != first.to_numpy(),
        "the observer had ranked these objects already",
    )
    if best == "lowest":
        source.notes.append(
            "Ranks are turned round: in our table the highest is most like the target."
        )
        return rows.assign(rank=rows["size"].to_numpy() + 1 - rows["rank"].to_numpy())
    return rows


def _object_sets(rows: pd.DataFrame) -> NDArray[Any]:
    """A number for each ranking's set of objects, the same in any order and any file."""
    hashes = pd.Series(pd.util.hash_array(rows["stimulus"].to_numpy(dtype=object)))
    return hashes.groupby(rows["ranking"].to_numpy()).transform("sum").to_numpy()


def _trial_names(table: pd.DataFrame, notes: list[str]) -> NDArray[Any]:
    """The files' own names if each stands for one set of objects, and new ones if not."""
    if table.groupby(["target", "trial"])["objects"].nunique().max() == 1:
        return table["trial"].to_numpy()
    numbers, sets = pd.factorize(table["objects"])
    notes.append(f"Trials are numbered by their set of objects: {len(sets):,} sets.")
    return (numbers + 1).astype(str)
