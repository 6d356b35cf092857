"""Measuring runs, flagging them, and excluding them by rule or by decision."""

import statistics
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from seealike.errors import InputError
from seealike.webapp.participation import balance
from seealike.webapp.participation.records import observer, records_of
from seealike.webapp.storage.tables import Run, db
from seealike.webapp.study.site import Site
from seealike.webapp.tasks.base import Record

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = {
    "observer": "The participant's name in the tables.",
    "kind": "human or simulated.",
    "arm": "The between-participant condition assigned.",
    "status": "completed, in_progress, dropped_out, incompatible or withdrawn.",
    "stage": "The furthest part of the study reached.",
    "flags": "Signs of poor data, with spaces between.",
    "excluded": "Whether the answers are left out of the main table.",
    "reason": "Why they are left out.",
    "consent_version": "The version of the texts that the participant agreed to.",
    "minutes": "Time from consent to the end.",
    "answers": "Answers stored.",
    "median_rt_ms": "Median response time.",
    "interruptions": "Times that the page was reloaded or opened again.",
    "catch_accuracy": "Share of catch trials answered rightly.",
    "repeat_agreement": "Agreement with their own answers on repeated trials, from 0 to 1.",
    "accuracy": "Share of trials answered rightly.",
    "fast_share": "Share of answers given too fast.",
    "same_answer_share": "Share of answers in screen order, or with the commonest response.",
    "unfocused_share": "Share of trials during which the page lost focus.",
    "mistimed_share": "Share of trials not shown for the planned frames.",
    "automation": "1 if the browser was remotely controlled or its input scripted.",
}


def measure(site: Site, run: Run, record: Record) -> dict[str, float]:
    answers = list(record.answers.values())
    scripted = run.device.get("webdriver") or any(answer.get("untrusted") for answer in answers)
    measures: dict[str, float] = {
        "answers": len(answers),
        "interruptions": sum(event["what"] == "resumed" for event in record.events),
        "automation": int(bool(scripted)),
    }
    if times := [answer["rt_ms"] for answer in answers if answer.get("rt_ms") is not None]:
        measures["median_rt_ms"] = statistics.median(times)
        measures["fast_share"] = statistics.fmean(time < _too_fast_ms(site) for time in times)
    if answers:
        measures["unfocused_share"] = statistics.fmean(bool(a.get("unfocused")) for a in answers)
        measures |= site.task.measures(site.layout, record)
    return measures


def exclusion(site: Site, run: Run, measures: dict[str, float]) -> str:
    """Why the run is left out, or nothing if it counts."""
    if run.excluded is not None:
        return run.reason if run.excluded else ""
    rules = site.settings.quality
    flags = rules.flags(measures, run.outcome == "completed")
    return " ".join(flag for flag in flags if flag in rules.exclude)


def settle(site: Site, run: Run) -> None:
    """Have an active or ended run hold its place if, and only if, its data can be used."""
    if run.outcome == "completed":
        balance.hold(site, run, not exclusion(site, run, run.measures))
    else:
        balance.hold(site, run, not run.outcome and not run.excluded)


def decide(site: Site, run_id: int, excluded: bool | None, reason: str = "") -> None:
    """Exclude a run, keep it whatever the rules say, or (None) leave it to the rules."""
    if excluded and not reason.strip():
        raise InputError("Give a reason for the exclusion.")
    with site.locked():
        run = db.session.get(Run, run_id)
        if run is None or run.design_id != site.design.id:
            raise InputError("This study has no such participant.")
        run.excluded, run.reason = excluded, reason.strip()
        settle(site, run)


def apply_rules(site: Site) -> None:
    """Bring finished runs into line with the rules, which may have been edited."""
    with site.locked():
        finished = select(Run).filter_by(design_id=site.design.id, outcome="completed")
        runs = db.session.scalars(finished).all()
        stale = [run for run in runs if run.measures.get("too_fast_ms") != _too_fast_ms(site)]
        for run, record in zip(stale, records_of(stale), strict=True):
            store_measures(site, run, record)
        for run in runs:
            settle(site, run)


def store_measures(site: Site, run: Run, record: Record) -> None:
    run.measures = measure(site, run, record) | {"too_fast_ms": _too_fast_ms(site)}


def runs_of(site: Site, kind: str) -> list[Run]:
    query = select(Run).filter_by(design_id=site.design.id, kind=kind).order_by(Run.number)
    return list(db.session.scalars(query))


def participants(site: Site, kind: str = "human") -> "pd.DataFrame":
    """One row a run, with COLUMNS, indexed by the run's id."""
    import pandas as pd

    with site.locked():
        balance.release_idle(site)
    runs = runs_of(site, kind)
    measures = {run.id: run.measures for run in runs}
    unmeasured = [run for run in runs if run.measures.get("too_fast_ms") != _too_fast_ms(site)]
    for run, record in zip(unmeasured, records_of(unmeasured), strict=True):
        measures[run.id] = measure(site, run, record)
    rows = [row(site, run, measures[run.id]) for run in runs]
    return pd.DataFrame(rows, columns=list(COLUMNS), index=pd.Index(list(measures), name="run"))


def row(site: Site, run: Run, measures: dict[str, float]) -> dict[str, Any]:
    reason = exclusion(site, run, measures)
    return measures | {
        "observer": observer(run, site.study.name),
        "kind": run.kind,
        "arm": run.arm,
        "status": run.outcome or ("in_progress" if run.holding else "dropped_out"),
        "stage": run.stage,
        "flags": " ".join(site.settings.quality.flags(measures, run.outcome == "completed")),
        "excluded": bool(reason),
        "reason": reason,
        "consent_version": run.wording,
        "minutes": run.ended_at and round((run.ended_at - run.joined_at) / 60, 2),
    }


def _too_fast_ms(site: Site) -> float:
    limit = site.settings.quality.too_fast_ms
    return site.task.too_fast_ms if limit is None else limit
