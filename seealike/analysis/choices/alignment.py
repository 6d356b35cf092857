"""Lining the models' choices up with people's. Whatever fails to match is counted and named."""

import pandas as pd

from seealike.analysis.choices.items import ITEM
from seealike.analysis.findings import Findings
from seealike.analysis.statistics.results import HUMANS
from seealike.errors import InputError, first_few, plural
from seealike.stimuli.conditions import ORIGINAL
from seealike.tables.sheets import cell_text


def prepared(table: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """The table without rows of no weight. Notes say how timeouts and aggregates are treated."""
    table = with_named_conditions(table[table["weight"] > 0])
    people = table[table["kind"].ne("model")]
    if table.empty:
        raise InputError("Every weight is 0, so the table holds no answers.")
    if timeouts := people["weight"][people["response"].eq("")].sum():
        findings.notes.append(
            f"{plural(timeouts, 'timeout')}: wrong in accuracy and error consistency; left out of "
            "confusion matrices, d′ and response times."
        )
    if people["weight"].ne(1).any() or people["stimulus"].eq("").any():
        findings.notes.append(
            "People's answers are aggregates, so the intervals cannot allow for differences "
            "between people, and statistics that need individuals are undefined."
        )
    if people["stimulus"].eq("").any() and people["weight"].mod(1).eq(0).all():
        findings.notes.append(
            "A confusion matrix's whole numbers are taken as numbers of answers, unless its rows "
            "add up to about, but not exactly, 100."
        )
    return table


def with_named_conditions(table: pd.DataFrame) -> pd.DataFrame:
    """Beside named conditions, the unnamed one is the original picture."""
    unnamed = table["condition"].eq("")
    if unnamed.all() or not unnamed.any():
        return table
    return table.assign(condition=table["condition"].mask(unnamed, ORIGINAL))


def saved_rows(people: pd.DataFrame, saved: pd.DataFrame, name: str) -> pd.DataFrame:
    """A model's saved responses, with the true classes that people's rows give."""
    items = people.drop_duplicates(ITEM)[ITEM]
    saved = saved.filter(["stimulus", "response", "condition", "weight", "training", "split"])
    if "condition" in saved:
        conditions = saved["condition"].map(cell_text)
        unnamed = "" if items["condition"].eq("").all() else ORIGINAL
        saved = saved.assign(condition=conditions.replace(["", ORIGINAL], unnamed))
    elif items["stimulus"].duplicated().any():
        raise InputError(
            f"{name} needs a condition column, since people saw a picture in several: "
            f"{first_few(items['condition'].unique())}."
        )
    rows = saved.merge(items).assign(observer=name)
    classes = {
        label.casefold() for label in (*people["truth"].unique(), *people["response"].unique())
    }
    if not rows["response"].map(cell_text).str.casefold().isin(classes - {""}).any():
        raise InputError(
            f"{name} gives none of the experiment's classes in its conditions. It has "
            f"{first_few(saved['response'].unique(), 3)}, and the classes are "
            f"{first_few(items['truth'].unique(), 3)}."
        )
    return rows


def matched(table: pd.DataFrame, findings: Findings) -> pd.DataFrame:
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
    findings.notes += [
        f"{first_few(observers)}: {problem} ({len(names):,}): {first_few(names)}. See "
        "mismatches.csv."
        for (problem, names), observers in alike.items()
    ]
    if alike:
        findings.tables["mismatches"] = mismatches
    return pd.concat(kept, ignore_index=True)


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
