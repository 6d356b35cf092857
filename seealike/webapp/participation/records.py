"""Reading back what runs stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, select

from seealike.webapp.storage.tables import Answer, Event, Run, db
from seealike.webapp.study.site import Site
from seealike.webapp.tasks.base import Json, Record

BATCH = 200
KINDS = ("human", "simulated")
"""The kinds of run that give data. A researcher's try from a platform is a `preview`."""


def own(site: Site, kind: str | None = None) -> ColumnElement[bool]:
    """The condition for this study's runs, or for those of one kind."""
    of_study = Run.design_id == site.design.id
    return of_study if kind is None else of_study & (Run.kind == kind)


def versions(site: Site, kind: str) -> list[Site]:
    """The study under each design that has runs of this kind. There is seldom more than one."""
    return [site.under(each) for each in site.people_design_ids()] if kind == "human" else [site]


def observer(run: Run, study_name: str) -> str:
    """The run's name in tables. It holds the study's, so that joined tables keep people apart."""
    prefix = study_name if run.kind == "human" else f"{study_name}-{run.kind}"
    return f"{prefix}-{run.number:04}"


def record_of(run: Run) -> Record:
    return next(records_of([run]))


def records_of(runs: Sequence[Run]) -> Iterator[Record]:
    for start in range(0, len(runs), BATCH):
        batch = runs[start : start + BATCH]
        ids = [run.id for run in batch]
        connection = db.session.connection()
        plans = dict(connection.execute(select(Run.id, Run.plan).where(Run.id.in_(ids))).all())
        answers: defaultdict[int, dict[int, Json]] = defaultdict(dict)
        query = select(Answer.run_id, Answer.step, Answer.data).where(Answer.run_id.in_(ids))
        for run_id, step, data in connection.execute(query.order_by(Answer.run_id, Answer.step)):
            answers[run_id][step] = data
        events = defaultdict(list)
        happened = select(Event.__table__).where(Event.run_id.in_(ids)).order_by(Event.saved_at)
        for row in connection.execute(happened):
            events[row.run_id].append({"what": row.what, "step": row.step, "data": row.data})
        for run in batch:
            yield Record(run.arm, plans[run.id], answers[run.id], events[run.id])
