"""Assignment: which runs hold a place, and what the next run should get.

Call these inside `Site.locked`.
"""

import time

import numpy as np
from sqlalchemy import exists, func, select

from seealike.webapp.storage.tables import STAGES, Answer, Run, Tally, db
from seealike.webapp.study.site import Site
from seealike.webapp.tasks.base import Json

# Someone who joins and goes no further gives up their share of the balance soon.
_UNSTARTED_SECONDS = 300
_FLOOD = 20
STARTED = STAGES[STAGES.index("trials") :]


def assign(site: Site, kind: str, rng: np.random.Generator) -> tuple[str, Json]:
    """The arm with the fewest runs, and a plan of its least-seen units."""
    release_idle(site)
    stored = select(Tally.arm, Tally.runs).filter_by(design_id=site.design.id, kind=kind)
    runs = dict(db.session.execute(stored).all())
    fewest = min(runs.get(arm, 0) for arm in site.layout.arms)
    arms = [arm for arm in site.layout.arms if runs.get(arm, 0) == fewest]
    arm = arms[rng.integers(len(arms))]
    return arm, site.task.plan(site.layout, arm, _tally(site, kind, arm).units, rng)


def hold(site: Site, run: Run, holding: bool) -> None:
    """Count the run in the balance, or stop counting it."""
    if bool(run.holding) == holding:
        return
    change = 1 if holding else -1
    tally = _tally(site, run.kind, run.arm)
    units = list(tally.units)
    for unit in run.plan["units"]:
        units[unit] += change
    tally.runs, tally.units, run.holding = tally.runs + change, units, holding


def release_idle(site: Site) -> None:
    now = time.time()
    cutoff = now - 60 * site.settings.quality.idle_minutes
    lately_answered = exists().where(Answer.run_id == Run.id, Answer.saved_at >= cutoff)
    idle = select(Run).where(
        Run.design_id == site.design.id,
        Run.holding == True,  # noqa: E712 (SQLite uses the index only for an equality)
        Run.outcome == "",
        (Run.stage.not_in(STARTED) & (Run.seen_at < now - _UNSTARTED_SECONDS))
        | ((Run.seen_at < cutoff) & ~lately_answered),
    )
    for run in db.session.scalars(idle).all():
        hold(site, run, False)


def release_overtaken(site: Site, finisher: Run) -> None:
    """Whoever stayed on the first page during another's whole run is not coming."""
    stuck = select(Run).filter_by(
        design_id=site.design.id, holding=True, outcome="", stage=STAGES[0]
    )
    earlier = stuck.where(Run.kind == finisher.kind, Run.seen_at < finisher.joined_at)
    for run in db.session.scalars(earlier).all():
        hold(site, run, False)


def is_flooded(site: Site, newcomer: Run) -> bool:
    """Whether most recent joins came to nothing.

    A newcomer counts in the balance at once, so that a crowd arriving together is spread evenly.
    In a flood that would leave real people's assignment to chance, so they count from their
    second page.
    """
    recent = select(Run.stage, Run.holding).filter_by(design_id=site.design.id, kind=newcomer.kind)
    recent = recent.where(Run.joined_at > newcomer.joined_at - 3 * _UNSTARTED_SECONDS)
    rows = db.session.execute(
        recent.where(Run.number.between(newcomer.number - 200, newcomer.number - 1))
    ).all()
    empty = sum(stage == STAGES[0] and not holding for stage, holding in rows)
    return empty >= _FLOOD and empty > len(rows) / 2


def places_taken(site: Site) -> int:
    """People who have reached the trials, less those who left or were excluded."""
    release_idle(site)
    held = select(func.count(Run.id)).filter_by(design_id=site.design.id, holding=True)
    return db.session.scalars(held.where(Run.kind == "human", Run.stage.in_(STARTED))).one()


def is_full(site: Site) -> bool:
    recruiting = site.settings.recruiting
    # These platforms count places themselves, and whoever they send is owed the work.
    if recruiting.places is None or recruiting.via in ("prolific", "mturk"):
        return False
    return places_taken(site) >= recruiting.places


def _tally(site: Site, kind: str, arm: str) -> Tally:
    key = {"design_id": site.design.id, "kind": kind, "arm": arm}
    tally = db.session.get(Tally, key)
    if tally is None:
        tally = Tally(**key, runs=0, units=[0] * site.layout.units)
        db.session.add(tally)
    return tally
