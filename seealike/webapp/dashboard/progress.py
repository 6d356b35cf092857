"""The live figures. The database does the counting, so that saves are not held up."""

import itertools
import statistics
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, case, func, select

from seealike.webapp.participation import balance
from seealike.webapp.storage.tables import STAGES, Answer, Run, db
from seealike.webapp.study.site import Site

STATUSES = {
    "usable": "Usable",
    "excluded": "Excluded",
    "in_progress": "In progress",
    "dropped_out": "Dropped out",
    "withdrawn": "Withdrew",
    "incompatible": "Turned away",
}
STATUS = case(
    (Run.outcome == "completed", case((Run.holding, "usable"), else_="excluded")),
    (Run.outcome != "", Run.outcome),
    (Run.excluded.is_(True), "excluded"),
    (Run.holding, "in_progress"),
    else_="dropped_out",
)
_LATE_EVENTS_SECONDS = 120


@dataclass(frozen=True)
class Finished:
    flags: Sequence[str]
    measures: dict[str, float]
    minutes: float
    ended_at: float


def own(site: Site, kind: str) -> ColumnElement[bool]:
    return (Run.design_id == site.design.id) & (Run.kind == kind)


def finished_runs(site: Site, kind: str, known: dict[int, Finished]) -> dict[int, Finished]:
    """The completed runs. `known` keeps those read before, since they no longer change."""
    connection = db.session.connection()
    ids = connection.scalars(
        select(Run.id).where(own(site, kind), Run.outcome == "completed")
    ).all()
    lately = time.time() - _LATE_EVENTS_SECONDS
    unread = [id for id in ids if id not in known or known[id].ended_at > lately]
    for start in range(0, len(unread), 500):
        query = select(Run.id, Run.measures, Run.joined_at, Run.ended_at)
        for row in connection.execute(query.where(Run.id.in_(unread[start : start + 500]))):
            flags = site.settings.quality.flags(row.measures, completed=True)
            minutes = (row.ended_at - row.joined_at) / 60
            known[row.id] = Finished(flags, row.measures, minutes, row.ended_at)
    return {id: known[id] for id in ids}


def overview(site: Site, kind: str, known: dict[int, Finished]) -> dict[str, Any]:
    with site.locked():
        balance.release_idle(site)
    counts = select(Run.arm, Run.stage, STATUS.label("status"), func.count().label("runs"))
    groups = db.session.execute(
        counts.where(own(site, kind)).group_by(Run.arm, Run.stage, "status")
    ).all()
    by_status: Counter[str] = Counter()
    by_arm: dict[str, Counter[str]] = {arm: Counter() for arm in site.layout.arms}
    by_stage: dict[str, Counter[str]] = {stage: Counter() for stage in STAGES}
    for arm, stage, status, runs in groups:
        for counter in (by_status, by_arm[arm], by_stage[stage]):
            counter[status] += runs
    funnel = [
        (stage, sum(by_stage[later].total() for later in STAGES[place:]), by_stage[stage])
        for place, stage in enumerate(STAGES)
    ]
    finished = list(finished_runs(site, kind, known).values())
    return {
        "counts": by_status,
        "arms": by_arm,
        "funnel": funnel,
        "dropouts": histogram(_answers_of_dropouts(site, kind)),
        "completions": _over_time(sorted(run.ended_at for run in finished)),
        "flags": Counter(itertools.chain.from_iterable(run.flags for run in finished)),
        "finished": len(finished),
        "minutes": _median([run.minutes for run in finished]),
        "timing": _timing(finished),
    }


def histogram(values: Iterable[float], most_bins: int = 24) -> list[tuple[float, int]]:
    """Each bin's lower edge and count, from zero, at a round width. The last takes outliers."""
    numbers = np.fromiter(values, float)
    if not len(numbers):
        return []
    top = float(np.quantile(numbers, 0.99, method="higher"))
    widths = (step * 10**power for power in itertools.count() for step in (1, 2, 5))
    width = next(width for width in widths if top < width * most_bins)
    last = max(int(top // width) + 1, 5)
    counts = np.bincount(np.minimum(numbers // width, last).astype(int), minlength=last + 1)
    return [(place * width, int(count)) for place, count in enumerate(counts)]


def _answers_of_dropouts(site: Site, kind: str) -> Sequence[int]:
    answers = select(func.count()).where(Answer.run_id == Run.id).scalar_subquery()
    left = own(site, kind), Run.stage == "trials", STATUS == "dropped_out"
    return db.session.scalars(select(answers).select_from(Run).where(*left)).all()


def _over_time(times: Sequence[float], points: int = 120) -> dict[str, Any] | None:
    if not times:
        return None
    start, end = times[0] - 60, times[-1] + 60
    moments = np.linspace(start, end, points).tolist()
    return {"start": start, "end": end, "counts": [bisect_left(times, at) for at in moments]}


def _timing(finished: Sequence[Finished]) -> dict[str, Any]:
    def taken(name: str) -> list[float]:
        return [run.measures[name] for run in finished if name in run.measures]

    shares: dict[str, Sequence[float]] = {
        "Flashes that missed their planned frames": taken("mistimed_share"),
        "Answers given too fast": taken("fast_share"),
        "Trials that lost focus": taken("unfocused_share"),
        "Runs that were interrupted": [count > 0 for count in taken("interruptions")],
    }
    times = taken("median_rt_ms")
    return {
        "shares": {name: statistics.fmean(values) for name, values in shares.items() if values},
        "median_ms": _median(times),
        "medians": histogram(times),
    }


def _median(values: Sequence[float]) -> float | None:
    return statistics.median(values) if values else None
