"""The overview, the participants, and what the experimenter can change."""

import math
import re
import time
from collections.abc import Sequence
from typing import Any, get_args

from flask import abort, current_app, g, redirect, render_template, request, url_for
from sqlalchemy import false, func, or_, select
from werkzeug import Response

from seealike.errors import InputError
from seealike.webapp import previews
from seealike.webapp.dashboard import jobs, progress
from seealike.webapp.dashboard.login import guarded
from seealike.webapp.participation import joining, quality, runs
from seealike.webapp.participation.records import records_of
from seealike.webapp.storage.tables import Event, Identity, Run, db
from seealike.webapp.study.rules import Flag

pages = guarded("dashboard", __name__)

PAGE = 50
_DECISIONS = {"exclude": True, "keep": False, "rules": None}


@pages.before_request
def choose_kind() -> None:
    """People and simulated participants are never shown together."""
    anyone = select(Run.id).limit(1)
    g.kinds = [
        kind
        for kind in ("human", "simulated")
        if db.session.scalar(anyone.where(progress.own(g.site, kind)))
    ]
    g.kind = request.args.get("kind") or next(iter(g.kinds), "human")
    if g.kind not in ("human", "simulated"):
        abort(404)


@pages.url_defaults
def keep_kind(_: str, values: dict[str, Any]) -> None:
    if "kind" in g and "simulated" in g.kinds:
        values.setdefault("kind", g.kind)


@pages.app_template_filter()
def moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


@pages.get("/")
def overview() -> str:
    return render_template(
        "dashboard/overview.html",
        **progress.overview(g.site, g.kind, _known()),
        statuses=progress.STATUSES,
        summary=current_app.extensions["jobs"].keep_fresh("summary", g.kind),
        link=g.site.recruiter.link(_entry()),
    )


@pages.post("/state")
def set_state() -> Response:
    if request.form.get("state") not in ("open", "paused", "closed"):
        abort(400)
    g.site.set_state(request.form["state"])
    return redirect(url_for(".overview"), 303)


@pages.get("/preview")
def preview() -> Response:
    token = previews.new_token(g.site, request.args.get("arm"))
    return redirect(url_for("participant.page", _anchor=token))


@pages.get("/participants")
def participants() -> str:
    filters = {key: request.args.get(key, "").strip() for key in ("status", "flag", "search")}
    query = select(Run.id).where(progress.own(g.site, g.kind)).order_by(Run.number.desc())
    if filters["status"]:
        query = query.where(progress.STATUS.in_([filters["status"]]))
    if search := filters["search"].lower():
        number = re.fullmatch(r"(?:.*-)?([0-9]{1,9})", search)
        named = select(Identity.run_id).where(func.lower(Identity.person) == search)
        numbered = Run.number == int(number[1]) if number else false()
        query = query.where(or_(numbered, func.lower(Run.code) == search, Run.id.in_(named)))
    ids = db.session.connection().scalars(query).all()
    if flag := filters["flag"]:
        finished = progress.finished_runs(g.site, g.kind, _known())
        raised = {id for id, run in finished.items() if run.flags and flag in (*run.flags, "any")}
        ids = [id for id in ids if id in raised]
    last = max(1, math.ceil(len(ids) / PAGE))
    page = min(max(1, request.args.get("page", 1, int)), last)
    return render_template(
        "dashboard/participants.html",
        rows=_rows(ids[(page - 1) * PAGE : page * PAGE]),
        total=len(ids),
        page=page,
        last=last,
        filters={key: value for key, value in filters.items() if value},
        statuses=progress.STATUSES,
        flags=[flag for flag in get_args(Flag) if flag != "unfinished"],
    )


@pages.get("/participants/<int(max=2147483647):id>")
def participant(id: int, problem: str = "", link: str = "") -> str:
    g.kind = _run(id).kind
    events = select(Event).filter_by(run_id=id).order_by(Event.saved_at.desc()).limit(100)
    return render_template(
        "dashboard/participant.html",
        row=_rows([id])[0],
        identity=db.session.get(Identity, id),
        events=db.session.scalars(events).all(),
        meanings=quality.COLUMNS,
        statuses=progress.STATUSES,
        problem=problem,
        link=link,
    )


@pages.post("/participants/<int(max=2147483647):id>")
def decide(id: int) -> Response | tuple[str, int]:
    if request.form.get("decision") not in _DECISIONS:
        abort(400)
    excluded = _DECISIONS[request.form["decision"]]
    reason = "" if excluded is None else request.form.get("reason", "")[:500]
    try:
        quality.decide(g.site, _run(id).id, excluded, reason)
    except InputError as error:
        return participant(id, problem=str(error)), 400
    return redirect(url_for(".participant", id=id), 303)


@pages.post("/participants/<int(max=2147483647):id>/link")
def new_link(id: int) -> str:
    return participant(id, link=f"{_entry()}#{joining.new_token(g.site, _run(id).id)}")


@pages.post("/participants/<int(max=2147483647):id>/erase")
def erase(id: int) -> Response:
    if "sure" not in request.form:
        abort(400, "Tick the box to confirm. Nothing was erased.")
    runs.withdraw(g.site, _run(id))
    jobs.erase(g.site)
    return redirect(url_for(".participant", id=id), 303)


def _run(id: int) -> Run:
    run = db.session.get(Run, id)
    if run is None or run.design_id != g.site.design.id:
        abort(404, "This study has no such participant.")
    return run


def _rows(ids: Sequence[int]) -> list[dict[str, Any]]:
    query = select(Run, progress.STATUS).where(Run.id.in_(ids)).order_by(Run.number.desc())
    found = db.session.execute(query).all()
    measures = {run.id: run.measures for run, _ in found}
    unmeasured = [run for run, _ in found if not run.measures]
    for run, record in zip(unmeasured, records_of(unmeasured), strict=True):
        measures[run.id] = quality.measure(g.site, run, record)
    return [
        quality.row(g.site, run, measures[run.id]) | {"run": run, "status": status}
        for run, status in found
    ]


def _known() -> dict[int, progress.Finished]:
    known: dict[int, progress.Finished] = current_app.extensions.setdefault("finished", {})
    return known


def _entry() -> str:
    return g.site.recruiter.entry or url_for("participant.page", _external=True)
