"""The overview, the participants, and what the experimenter can change."""

import math
import re
import time
from typing import Any, get_args

from flask import abort, current_app, g, redirect, render_template, request, url_for
from sqlalchemy import func, select
from werkzeug import Response

from seealike.errors import InputError
from seealike.webapp import previews
from seealike.webapp.dashboard import jobs, progress
from seealike.webapp.dashboard.login import guarded
from seealike.webapp.participation import joining, measures, quality, runs, status
from seealike.webapp.participation.records import KINDS, own
from seealike.webapp.storage.tables import Event, Identity, Run, db
from seealike.webapp.study.rules import Flag

pages = guarded("dashboard", __name__)

PAGE = 50
_DECISIONS = {"exclude": True, "keep": False, "rules": None}


@pages.before_request
def choose_kind() -> None:
    """People and simulated participants are never shown together."""
    quality.follow_study_file(g.site)
    anyone = select(Run.id).limit(1)
    g.kinds = [kind for kind in KINDS if db.session.scalar(anyone.where(own(g.site, kind)))]
    g.kind = request.args.get("kind") or next(iter(g.kinds), "human")
    if g.kind not in KINDS:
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
        **progress.overview(g.site, status.standings(g.site, g.kind)),
        statuses=progress.CATEGORIES,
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
    found = status.standings(g.site, g.kind)[::-1]
    if filters["status"]:
        found = [run for run in found if run.category == filters["status"]]
    if flag := filters["flag"]:
        flagged = (run for run in found if run.status == "completed" and run.flags)
        found = [run for run in flagged if flag in (*run.flags, "any")]
    if search := filters["search"].lower():
        digits = re.fullmatch(r"(?:.*-)?([0-9]{1,9})", search)
        number = digits and int(digits[1])
        named = select(Identity.run_id).where(func.lower(Identity.person) == search)
        ids = set(db.session.scalars(named))
        found = [
            run
            for run in found
            if run.number == number or run.code.lower() == search or run.id in ids
        ]
    last = max(1, math.ceil(len(found) / PAGE))
    page = min(max(1, request.args.get("page", 1, int)), last)
    return render_template(
        "dashboard/participants.html",
        rows=found[(page - 1) * PAGE : page * PAGE],
        total=len(found),
        page=page,
        last=last,
        filters={key: value for key, value in filters.items() if value},
        statuses=progress.CATEGORIES,
        flags=[flag for flag in get_args(Flag) if flag != "unfinished"],
    )


@pages.get("/participants/<int(max=2147483647):id>")
def participant(id: int, problem: str = "", link: str = "") -> str:
    run = _run(id)
    g.kind = run.kind
    events = select(Event).filter_by(run_id=id).order_by(Event.saved_at.desc()).limit(100)
    return render_template(
        "dashboard/participant.html",
        run=run,
        row=next(row for row in status.standings(g.site, g.kind) if row.id == id),
        identity=db.session.get(Identity, id),
        events=db.session.scalars(events).all(),
        meanings=measures.MEANINGS,
        statuses=progress.CATEGORIES,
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
    run = db.session.scalar(select(Run).where(own(g.site), Run.id == id, Run.kind.in_(KINDS)))
    if run is None:
        abort(404, "This study has no such participant.")
    return run


def _entry() -> str:
    return g.site.recruiter.entry or url_for("participant.page", _external=True)
