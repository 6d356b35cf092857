"""A study's stored answers as tables. No platform id or address is ever read here."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from sqlalchemy import select

from seealike import tables
from seealike.errors import InputError
from seealike.files import StrPath, write_text
from seealike.tables.sheets import write_csv
from seealike.webapp.participation import quality
from seealike.webapp.participation.records import observer, records_of
from seealike.webapp.storage.tables import Wording, db
from seealike.webapp.study.file import Study, load_study
from seealike.webapp.study.site import Site, has_database, open_site
from seealike.webapp.tasks.base import Json

_SIGNATURE = {
    "observer": quality.COLUMNS["observer"],
    "kind": quality.COLUMNS["kind"],
}
EVENT_COLUMNS = _SIGNATURE | {
    "what": "What happened. `resumed` is a reload or a return to the study.",
    "order": "The place in the run of the trial that it concerns, from 1.",
    "details": "What else was recorded, as JSON.",
}


@dataclass(frozen=True)
class Collected:
    """All that a study has stored from one kind of participant."""

    answers: pd.DataFrame
    """The rankings or choices table, for analysis."""
    excluded: pd.DataFrame
    """The same columns, for excluded participants."""
    checks: pd.DataFrame
    """The same columns, for catch trials and repeats."""
    participants: pd.DataFrame
    events: pd.DataFrame
    texts: dict[str, Json]
    """What participants read, by `consent_version`."""

    @property
    def notes(self) -> list[str]:
        """Sentences on who was left out, and why."""
        people = self.participants
        excluded = people[people["excluded"].astype(bool) & (people["answers"] > 0)]
        kept = people[~people["excluded"].astype(bool) & (people["answers"] > 0)]
        counts = {
            "joined": len(people),
            "are included": len(kept),
            "of those did not finish": (kept["status"] != "completed").sum(),
            "withdrew": (withdrew := (people["status"] == "withdrawn").sum()),
            "gave no answer": (people["answers"] == 0).sum() - withdrew,
            "were excluded": len(excluded),
        }
        told = [f"{n:,} {what}" for what, n in counts.items() if n or what == "were excluded"]
        notes = [f"Participants: {', '.join(told)}."]
        if reasons := Counter(excluded["reason"]):
            listed = "; ".join(f"{reason} ({count:,})" for reason, count in reasons.most_common())
            notes.append(f"Reasons for exclusion: {listed}.")
        if len(self.checks):
            notes.append("Catch trials and repeated trials are left out of the analysis.")
        return notes


def collect(site: Site, simulated: bool = False) -> Collected:
    kind = "simulated" if simulated else "human"
    people = quality.participants(site, kind)
    runs = [run for run in quality.runs_of(site, kind) if run.id in people.index]
    columns = [*_SIGNATURE, *site.task.columns]
    frames, rows, events = [], [], []
    for run, record in zip(runs, records_of(runs), strict=True):
        signature = {"observer": observer(run, site.study.name), "kind": kind}
        rows += [signature | row for row in site.task.rows(site.layout, record)]
        for event in [{"what": "joined", "step": None, "data": run.device}, *record.events]:
            order = None if event["step"] is None else event["step"] + 1
            events.append((*signature.values(), event["what"], order, json.dumps(event["data"])))
        if len(rows) > 50_000:  # A table takes a fraction of the memory of its rows.
            frames.append(pd.DataFrame(rows, columns=columns))
            rows = []
    if rows or not frames:
        frames.append(pd.DataFrame(rows, columns=columns))
    table = pd.concat(frames, ignore_index=True)
    checks = table["flags"].astype(str).str.contains(r"\b(?:catch|repeat)\b")
    excluded = table["observer"].isin(people["observer"][people["excluded"].astype(bool)])
    versions = select(Wording).where(Wording.version.in_(set(people["consent_version"])))
    return Collected(
        answers=table[~checks & ~excluded].reset_index(drop=True),
        excluded=table[~checks & excluded].reset_index(drop=True),
        checks=table[checks].reset_index(drop=True),
        participants=people.reset_index(drop=True),
        events=pd.DataFrame(events, columns=list(EVENT_COLUMNS)).astype({"order": "Int64"}),
        texts={wording.version: wording.texts for wording in db.session.scalars(versions)},
    )


def read_answers(path: StrPath, simulated: bool = False) -> Collected:
    """The tables of the study at `path`."""
    with open_site(_served(path)) as site:
        return _answered(site, simulated)


def export(
    path: StrPath,
    out: StrPath,
    simulated: bool = False,
    threshold: float = 0.6,
    psych_ds: bool = False,
) -> Collected:
    """Write the study's tables and its agreement report, or else a Psych-DS data set."""
    from seealike.analysis.agreement import agreement
    from seealike.webapp.export.psychds import write_data_set

    study, folder = _served(path), Path(out)
    with open_site(study) as site:
        collected = _answered(site, simulated)
        images = _image_folder(site)
    name, answer_columns = study.task.table, _SIGNATURE | dict(study.task.columns)
    sheets = {
        name: (collected.answers, answer_columns),
        f"excluded-{name}": (collected.excluded, answer_columns),
        "checks": (collected.checks, answer_columns),
        "participants": (collected.participants, quality.COLUMNS),
        "events": (collected.events, EVENT_COLUMNS),
    }
    _refuse_to_mix(folder, name, simulated)
    wording = json.dumps(collected.texts, indent=2, ensure_ascii=False)
    if psych_ds:
        write_data_set(folder, study, sheets, collected.notes, simulated)
        write_text(folder / "materials" / "texts.json", wording)
        return collected
    # The answers go first: nothing that can go wrong in an analysis should keep them back.
    for sheet, (frame, _) in sheets.items():
        write_csv(frame, folder / f"{sheet}.csv")
    write_text(folder / "texts.json", wording)
    if collected.answers.empty:
        raise InputError(f"Wrote the tables to {folder}, but every participant is excluded.")
    settings = study.settings
    agreement(
        tables.check(collected.answers),
        threshold=threshold,
        images=images,
        seed=settings.seed,
        title=settings.title,
        notes=collected.notes,
    ).write(folder)
    return collected


def comparison_inputs(path: StrPath, simulated: bool = False) -> Json:
    """The keyword arguments with which `compare` analyses a study."""
    study = _served(path)
    with open_site(study) as site:
        collected = _answered(site, simulated)
        # Models must be tested on the very pictures that people saw.
        if problems := site.changed_images():
            raise InputError(*problems)
        return study.task.comparison_inputs(site.layout) | {
            "table": collected.answers,
            "seed": study.settings.seed,
            "title": study.settings.title,
            "notes": collected.notes,
        }


def _served(path: StrPath) -> Study:
    study = load_study(path)
    if not has_database(study):
        raise InputError(f"{path} has no answers: nothing is stored in {study.data_folder}.")
    return study


def _answered(site: Site, simulated: bool) -> Collected:
    collected = collect(site, simulated)
    if not collected.participants["answers"].any():
        if simulated:
            raise InputError("No simulated participant has answered this design of the study.")
        hint = " For simulated participants, add --simulated." * bool(
            quality.runs_of(site, "simulated")
        )
        raise InputError(f"No person has answered this study yet.{hint}")
    return collected


def _image_folder(site: Site) -> Any:
    """Pictures adorn an agreement report, but an export must not depend on them."""
    try:
        return None if site.changed_images() else site.task.comparison_inputs(site.layout)["images"]
    except InputError:
        return None


def _refuse_to_mix(folder: Path, name: str, simulated: bool) -> None:
    earlier = folder / f"{name}.csv"
    if simulated and earlier.exists() and (tables.read(earlier)["kind"] == "human").any():
        raise InputError(f"{earlier} holds people's answers. Export simulated ones elsewhere.")
