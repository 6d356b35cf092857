"""Which rows an analysis uses. Whatever is left out or fails to match is counted and named."""

import re
from typing import NamedTuple

import pandas as pd

from seealike.analysis.report.document import Report
from seealike.analysis.statistics.choices import prepared
from seealike.analysis.statistics.items import ITEM
from seealike.analysis.statistics.results import HUMANS
from seealike.errors import InputError, first_few

SPOILED = {
    "mistimed": "not shown for exactly the planned frames",
    "seen_twice": "flashed a second time",
    "unfocused": "shown while the page was hidden or in the background",
}
"""The flags that leave a trial out by default. Other flags are only counted."""


class Selection(NamedTuple):
    """The rows to use, with sentences and tables on the others."""

    rows: pd.DataFrame
    notes: list[str]
    tables: dict[str, pd.DataFrame]

    def noted_in(self, report: Report) -> pd.DataFrame:
        for note in self.notes:
            report.note(note)
        for name, table in self.tables.items():
            report.table(name, table)
        return self.rows


def has_flag(table: pd.DataFrame, flag: str) -> "pd.Series[bool]":
    return table["flags"].isin([text for text in table["flags"].unique() if flag in _words(text)])


def usable_trials(table: pd.DataFrame, keep_flagged: bool = False) -> Selection:
    """The table without spoiled trials."""
    table = prepared(table)
    human = table["kind"].ne("model")
    flags = sorted({word for text in table["flags"][human].unique() for word in _words(text)})
    marked = {flag: human & has_flag(table, flag) for flag in flags}
    spoiled = pd.Series(False, table.index)
    for flag in [] if keep_flagged else SPOILED.keys() & marked.keys():
        spoiled |= marked[flag]
    people = table[human & ~spoiled]
    if people.empty:
        raise InputError(
            f"All {spoiled.sum():,} trials are flagged ({first_few(flags)}). "
            "Pass --keep-flagged to analyse them anyway."
            if spoiled.any()
            else "The table has no answers from people."
        )

    counts = pd.DataFrame(
        [(flag, rows.sum(), flag in SPOILED and not keep_flagged) for flag, rows in marked.items()],
        columns=["flag", "trials", "left_out"],
    )
    reasons = (f"{marked[f].sum():,} {f}: {why}" for f, why in SPOILED.items() if f in marked)
    sentences = ["No trial was left out."]
    if spoiled.any():
        lost = table["observer"][human].nunique() - people["observer"].nunique()
        sentences = [
            f"Left out: {spoiled.sum():,} of {human.sum():,} trials ({'; '.join(reasons)})"
            + (f", and with them {plural(lost, 'participant')}." if lost else ".")
        ]
    if kept := [f"{n:,} {flag}" for flag, n, out in counts.itertuples(index=False) if not out]:
        sentences.append(f"Flagged but kept: {first_few(kept, 10)}.")
    if timeouts := people["weight"][people["response"].eq("")].sum():
        sentences.append(
            f"{plural(timeouts, 'timeout')}: wrong in accuracy and error consistency; left out of "
            "confusion matrices, d′ and response times."
        )
    return Selection(table[~spoiled], [" ".join(sentences)], {"flags": counts} if flags else {})


def matched(table: pd.DataFrame) -> Selection:
    """Each model's rows on what people saw, in people's groups. mismatches.csv names the rest."""
    people, models = table[table["kind"].ne("model")], table[table["kind"].eq("model")]
    classes = set(people["truth"])
    items = people[people["stimulus"].ne("")].drop_duplicates(ITEM).set_index(ITEM)["group"]
    found = _stray_responses(HUMANS, people, classes)
    conditions, kept = set(people["condition"]), [people]
    for name, rows in models.groupby("observer"):
        model = str(name)
        found += _differing(model, "classes", classes, set(rows["truth"]))
        found += _differing(model, "conditions", conditions, set(rows["condition"]))
        found += _stray_responses(model, rows, classes | set(rows["truth"]))
        if len(items) and rows["stimulus"].ne("").any():
            place = items.index.get_indexer(pd.MultiIndex.from_frame(rows[ITEM]))
            shared = place >= 0
            unanswered = items.index.delete(place[shared]).to_frame(index=False)
            found += _unmatched_stimuli(model, unanswered, rows[~shared], bool(shared.any()))
            if shared.any():
                rows = rows[shared].assign(group=items.to_numpy()[place[shared]])
        kept.append(rows)

    mismatches = pd.DataFrame(found, columns=["observer", "problem", "name"]).drop_duplicates()
    lists = mismatches.groupby(["problem", "observer"], sort=False)["name"].agg(tuple)
    alike: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for problem, observer, names in lists.reset_index().itertuples(index=False):
        alike.setdefault((problem, names), []).append(observer)
    notes = [
        f"{first_few(observers)}: {problem} ({len(names):,}): {first_few(names)}. See "
        "mismatches.csv."
        for (problem, names), observers in alike.items()
    ]
    rows = pd.concat(kept, ignore_index=True)
    return Selection(rows, notes, {"mismatches": mismatches} if notes else {})


def plural(count: float, noun: str) -> str:
    return f"{count:,.10g} {noun}{'' if count == 1 else 's'}"


Mismatch = tuple[str, str, str]


def _differing(model: str, what: str, people: set[str], own: set[str]) -> list[Mismatch]:
    sides = {
        f"{what} that only people have": people - own,
        f"{what} that people lack": own - people,
    }
    return [(model, side, name or "(none)") for side in sides for name in sorted(sides[side])]


def _stray_responses(observer: str, rows: pd.DataFrame, classes: set[str]) -> list[Mismatch]:
    problem = "responses that are no image's class, and so count as wrong"
    return [
        (observer, problem, name)
        for name in sorted(set(rows["response"].unique()) - classes - {""})
    ]


def _unmatched_stimuli(
    model: str, unanswered: pd.DataFrame, unseen: pd.DataFrame, any_shared: bool
) -> list[Mismatch]:
    theirs, own = (pd.MultiIndex.from_frame(side[ITEM[:2]]) for side in (unanswered, unseen))
    fate = "left out" if any_shared else "kept, as it shares none with them"
    sides = {
        f"stimuli whose class differs from people's, {fate}": own[own.isin(theirs)],
        f"stimuli that people did not see, {fate}": own[~own.isin(theirs)],
        "stimuli that people saw but it did not answer": theirs[~theirs.isin(own)],
    }
    return [
        (model, problem, f"{stimulus} ({condition})" if condition else stimulus)
        for problem, pairs in sides.items()
        for stimulus, condition in pairs
    ]


def _words(flags: str) -> list[str]:
    return re.findall(r"[^\s;,|]+", flags.lower())
