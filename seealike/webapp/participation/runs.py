"""A run after joining: its progress, its end, and what the page is told of it."""

import dataclasses
import json
import secrets
import time
from typing import Literal

from sqlalchemy import Text, cast, delete, func, select

from seealike.webapp.participation import balance, status
from seealike.webapp.participation.joining import Refusal, no_place
from seealike.webapp.participation.measures import measure
from seealike.webapp.participation.records import record_of
from seealike.webapp.recruiters import Departure
from seealike.webapp.storage.database import insert_new, purge_erased
from seealike.webapp.storage.tables import STAGES, Answer, Event, Identity, Run, db
from seealike.webapp.study.site import Site
from seealike.webapp.tasks.base import Json, Record

_CODE_LETTERS = "ACDEFHJKMNPRTWXY3479"  # None can be mistaken for another.
_EVENTS_PER_STEP, _EVENTS_BESIDES = 10, 1000
_EVENT_BYTES_PER_STEP, _EVENT_BYTES_BESIDES = 500, 200_000


def state(site: Site, run: Run) -> Json:
    if run.outcome == "full":
        raise no_place(site, "full", _ids(run))
    if run.outcome:
        return {"outcome": run.outcome, "departure": dataclasses.asdict(_departure(site, run))}
    return underway(site, record_of(run), run.stage) | {"rehearsal": run.kind == "preview"}


def underway(site: Site, record: Record, stage: str) -> Json:
    return {
        "outcome": "",
        "stage": stage,
        "steps": len(record.plan["steps"]),
        "answered": list(record.answers),
        "task": site.task.present(site.layout, record, site.address),
    }


def reach(site: Site, run: Run, stage: str) -> None:
    """Note how far the participant is. Reaching the trials takes one of the study's places.

    Someone who found none left is turned away, but can carry on if one comes free.
    """
    with site.locked():
        if run.outcome not in ("", "full") or run.stage in status.STARTED:
            return
        needs_place = stage in status.STARTED or run.outcome == "full"
        refused = needs_place and run.kind == "human" and balance.is_full(site)
        if refused:
            _end(site, run, "full")
        else:
            run.outcome, run.ended_at, run.seen_at = "", None, time.time()
            run.stage = max(run.stage, stage, key=STAGES.index)
            balance.recount(site, run)
    if refused:
        raise no_place(site, "full", _ids(run))


def note(site: Site, run: Run, event: Json) -> None:
    with site.locked():
        if run.outcome == "withdrawn":
            return
        size = func.sum(func.length(Event.key) + func.length(cast(Event.data, Text)))
        totals = select(func.count(), func.coalesce(size, 0)).where(Event.run_id == run.id)
        (count, stored), steps = db.session.execute(totals).one(), len(run.plan["steps"])
        room = _EVENT_BYTES_BESIDES + _EVENT_BYTES_PER_STEP * steps - stored
        if count >= _EVENTS_BESIDES + _EVENTS_PER_STEP * steps or len(json.dumps(event)) > room:
            raise Refusal("refused", 422, detail="This run has stored all the events that it may.")
        db.session.execute(insert_new(Event).values(run_id=run.id, saved_at=time.time(), **event))
        if run.outcome == "completed":
            run.measures = measure(site, run.device, record_of(run))
            balance.recount(site, run)


def finish(site: Site, run: Run) -> None:
    """Give the run its code, provided that every answer is committed."""
    with site.locked():
        if run.outcome:
            return
        record = record_of(run)
        if missing := [s for s in range(len(record.plan["steps"])) if s not in record.answers]:
            raise Refusal("incomplete", missing=missing)
        run.stage, run.code = "debrief", "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))
        run.measures = measure(site, run.device, record)
        _end(site, run, "completed")
        balance.release_overtaken(site, run)


def turn_away(site: Site, run: Run) -> None:
    """End a run whose device cannot show the study."""
    with site.locked():
        if not run.outcome:
            _end(site, run, "incompatible")


def withdraw(site: Site, run: Run) -> None:
    """Erase what the participant gave. Their identity and code stay, so that they are paid."""
    with site.locked():
        run.measures, run.device, run.excluded, run.reason = {}, {}, None, ""
        _end(site, run, "withdrawn")
        db.session.flush()
        for table in (Answer, Event):
            db.session.execute(delete(table).where(table.run_id == run.id))
    purge_erased()


def _end(
    site: Site, run: Run, outcome: Literal["completed", "incompatible", "full", "withdrawn"]
) -> None:
    run.outcome, run.ended_at = outcome, run.ended_at or time.time()
    balance.recount(site, run)


def _departure(site: Site, run: Run) -> Departure:
    if run.kind == "simulated":
        return Departure(code=run.code and f"SIMULATED-{run.code}")
    assert run.outcome != "" and run.outcome != "full"
    return site.recruiter.leave(_ids(run), run.outcome, run.code)


def _ids(run: Run) -> Json:
    identity = db.session.get(Identity, run.id)
    return identity.ids if identity else {}
