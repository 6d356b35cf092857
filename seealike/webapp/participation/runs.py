"""A run after joining: its progress, its end, and what the page is told of it."""

import dataclasses
import secrets
import time
from typing import Literal

from sqlalchemy import delete, func, select

from seealike.webapp.participation import balance, quality
from seealike.webapp.participation.joining import Refusal
from seealike.webapp.participation.records import record_of
from seealike.webapp.recruiters import Departure
from seealike.webapp.storage.database import insert_new
from seealike.webapp.storage.tables import STAGES, Answer, Event, Identity, Run, db
from seealike.webapp.study.site import Site
from seealike.webapp.tasks.base import Json, Record

_CODE_LETTERS = "ACDEFHJKMNPRTWXY3479"  # None can be mistaken for another.
_EVENTS_PER_STEP, _EVENTS_BESIDES = 10, 1000


def state(site: Site, run: Run) -> Json:
    if run.outcome:
        return {"outcome": run.outcome, "departure": dataclasses.asdict(_departure(site, run))}
    return underway(site, record_of(run), run.stage)


def underway(site: Site, record: Record, stage: str) -> Json:
    return {
        "outcome": "",
        "stage": stage,
        "steps": len(record.plan["steps"]),
        "answered": list(record.answers),
        "task": site.task.present(site.layout, record, site.address),
    }


def reach(site: Site, run: Run, stage: str) -> None:
    """Note how far the participant is. Reaching the trials takes one of the study's places."""
    with site.locked():
        if run.outcome:
            return
        starting = stage in balance.STARTED and run.stage not in balance.STARTED
        if starting and run.kind == "human" and balance.is_full(site):
            raise Refusal("full")
        run.stage = max(run.stage, stage, key=STAGES.index)
        run.seen_at = time.time()
        quality.settle(site, run)


def note(site: Site, run: Run, event: Json) -> None:
    with site.locked():
        if run.outcome == "withdrawn":
            return
        stored = db.session.scalars(select(func.count()).where(Event.run_id == run.id)).one()
        if stored >= _EVENTS_BESIDES + _EVENTS_PER_STEP * len(run.plan["steps"]):
            raise Refusal("refused", 422)
        db.session.execute(insert_new(Event).values(run_id=run.id, saved_at=time.time(), **event))
        if run.outcome == "completed":
            quality.store_measures(site, run, record_of(run))
            quality.settle(site, run)


def finish(site: Site, run: Run) -> None:
    """Give the run its code, provided that every answer is committed."""
    with site.locked():
        if run.outcome:
            return
        record = record_of(run)
        if missing := [s for s in range(len(record.plan["steps"])) if s not in record.answers]:
            raise Refusal("incomplete", missing=missing)
        run.stage, run.code = "debrief", "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))
        quality.store_measures(site, run, record)
        _end(site, run, "completed")
        balance.release_overtaken(site, run)


def turn_away(site: Site, run: Run) -> None:
    """End a run whose device cannot show the study."""
    with site.locked():
        if not run.outcome:
            _end(site, run, "incompatible")


def withdraw(site: Site, run: Run) -> None:
    """Erase what the participant gave. Their identity stays, so that they can still be paid."""
    with site.locked():
        run.measures, run.device = {}, {}
        _end(site, run, "withdrawn")
        db.session.flush()
        for table in (Answer, Event):
            db.session.execute(delete(table).where(table.run_id == run.id))
    if db.engine.name == "sqlite":
        # The write-ahead log would otherwise keep the old pages.
        with site.writing, db.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def _end(site: Site, run: Run, outcome: Literal["completed", "incompatible", "withdrawn"]) -> None:
    run.outcome, run.ended_at = outcome, run.ended_at or time.time()
    quality.settle(site, run)


def _departure(site: Site, run: Run) -> Departure:
    if run.kind == "simulated" or not run.outcome:
        return Departure(code=run.code and f"SIMULATED-{run.code}")
    identity = db.session.get(Identity, run.id)
    return site.recruiter.leave(identity.ids if identity else {}, run.outcome, run.code)
