"""Assignment: which runs hold a place, and what the next run should get.

Call these inside `Site.locked`.
"""

import time

import numpy as np
from sqlalchemy import exists, func, select

from seealike.webapp.site import Site
from seealike.webapp.storage.tables import STAGES, Answer, Run, Tally, db
from seealike.webapp.tasks.base import Json

# Someone who joins and goes no further gives up their share of the balance soon.
_UNSTARTED_SECONDS = 300
STARTED = STAGES[STAGES.index("trials") :]


def assign(site: Site, kind: str, rng: np.random.Generator) -> tuple[str, Json]:
    """The arm with the fewest runs, and a plan of its least-seen units."""
    release_idle(site)
    stored = select(Tally.arm, Tally.runs).filter_by(design_id=site.design.id, kind=kind)
    runs = dict(db.session.execute(stored).all())
    fewest = min(runs.get(arm, 0) for arm in site.layout.arms)
    arms = [arm for arm in site.layout.arms if runs.get(arm, 0) == fewest]
    if len(arms) > 1:
        # Empty joins may have evened the count; those who really take part settle a tie.
        started = _started_by_arm(site, kind)
        fewest = min(started.get(arm, 0) for arm in arms)
        arms = [arm for arm in arms if started.get(arm, 0) == fewest]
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


def places_taken(site: Site) -> int:
    """People who have reached the trials, less those who left or were excluded."""
    release_idle(site)
    return sum(_started_by_arm(site, "human").values())


def is_full(site: Site) -> bool:
    recruiting = site.settings.recruiting
    # These platforms count places themselves, and whoever they send is owed the work.
    if recruiting.places is None or recruiting.via in ("prolific", "mturk"):
        return False
    return places_taken(site) >= recruiting.places


def _started_by_arm(site: Site, kind: str) -> dict[str, int]:
    counts = select(Run.arm, func.count()).filter_by(
        design_id=site.design.id, kind=kind, holding=True
    )
    return dict(db.session.execute(counts.where(Run.stage.in_(STARTED)).group_by(Run.arm)).all())


def _tally(site: Site, kind: str, arm: str) -> Tally:
    key = {"design_id": site.design.id, "kind": kind, "arm": arm}
    tally = db.session.get(Tally, key)
    if tally is None:
        tally = Tally(**key, runs=0, units=[0] * site.layout.units)
        db.session.add(tally)
    return tally
