"""Who took part, and whom to pay. This names people, so no export reads it."""

from datetime import UTC, datetime

import pandas as pd
from sqlalchemy import select

from seealike.webapp.participation.records import observer
from seealike.webapp.storage.tables import Identity, Run, db
from seealike.webapp.study.site import Site

COLUMNS = {
    "participant": "The run's name in the tables.",
    "person": "Their id at the recruiter. Empty with an open link and in the lab.",
    "outcome": "completed, unfinished, incompatible or withdrawn.",
    "code": "The run's own completion code.",
    "completed": "Whether they finished, and so are owed their pay, even if they then withdrew.",
    "usable": "Whether their answers count.",
    "began_utc": "When they consented.",
    "ended_utc": "When the run ended.",
}


def people(site: Site) -> pd.DataFrame:
    """One row for each person's run, with COLUMNS, indexed by the run's id."""
    query = select(Run, Identity.person).outerjoin(Identity).order_by(Run.number)
    found = db.session.execute(query.where(Run.design_id == site.design.id, Run.kind == "human"))
    rows = {
        run.id: (
            observer(run, site.study.name),
            person or "",
            run.outcome or "unfinished",
            run.code,
            bool(run.code),
            run.outcome == "completed" and run.holding,
            _minute(run.joined_at),
            _minute(run.ended_at) if run.ended_at else "",
        )
        for run, person in found
    }
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="run"), list(COLUMNS))
    return table.astype({"completed": bool, "usable": bool})


def whom_to_pay(site: Site) -> pd.DataFrame:
    """The rows of `people` who finished. Flags, exclusion and withdrawal do not affect pay."""
    table = people(site)
    return table[table["completed"]]


def _minute(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"
