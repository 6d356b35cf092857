"""Recording each intent before the call, so that nothing is paid twice or beyond the budget."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from seealike.errors import InputError
from seealike.webapp.recruiters.base import money
from seealike.webapp.recruiters.paying.platform import Refused, Unanswered
from seealike.webapp.recruiters.records import LedgerEntry
from seealike.webapp.storage.tables import db

UNKNOWN = "It may have gone through. `seealike recruit ledger` asks the platform what happened."


class Ledger:
    def __init__(self, study_id: int, platform: str, budget_cents: int | None) -> None:
        self.study_id, self.platform, self.budget = study_id, platform, budget_cents
        self._mine = (LedgerEntry.study_id == study_id, LedgerEntry.platform == platform)

    def entries(self) -> Sequence[LedgerEntry]:
        query = select(LedgerEntry).where(*self._mine).order_by(LedgerEntry.number)
        entries = db.session.scalars(query.execution_options(populate_existing=True)).all()
        db.session.commit()
        return entries

    def standing(self, *actions: str) -> list[LedgerEntry]:
        """The entries that happened, or may have."""
        return [e for e in self.entries() if e.state != "failed" and e.action in actions]

    def committed(self) -> int:
        total = db.func.coalesce(db.func.sum(LedgerEntry.cost_cents), 0)
        query = select(total).where(*self._mine, LedgerEntry.state != "failed")
        return int(db.session.execute(query).scalar_one())

    def afford(self, cents: int) -> str:
        """A sentence on what is left after spending this much, or an error if it is too much."""
        if self.budget is None:
            raise InputError("Set recruiting.budget_cents in the study file before spending.")
        left = max(self.budget - self.committed(), 0)
        if cents > left:
            raise InputError(
                f"That costs {money(cents)}, but {money(left)} is left of the budget of "
                f"{money(self.budget)} (recruiting.budget_cents). It was not spent."
            )
        return f"It leaves {money(left - cents)} of the budget of {money(self.budget)}."

    @contextmanager
    def intending(self, *entries: LedgerEntry) -> Iterator[None]:
        """Commit the entries, run the block, and record how it ended.

        After a crash or a lost reply they stay "unknown", which bars the same request.
        """
        self.append(*entries)
        try:
            yield
        except Refused as error:
            self.mark(entries, "failed", str(error))
            if len(entries) == 1 and entries[0].person:
                raise Refused(f"Stopped at {entries[0].person}. {error}") from None
            raise
        except Unanswered as error:
            raise Unanswered(f"{error} {UNKNOWN}") from None
        self.mark(entries, "done")

    def mark(self, entries: Sequence[LedgerEntry], state: str, note: str = "") -> None:
        for entry in entries:
            entry.state, entry.note = state, note or entry.note
        db.session.commit()

    def append(self, *entries: LedgerEntry) -> None:
        """Add entries, unless they repeat a standing one or would pass the budget."""
        while True:
            last = self.last_number()
            same = LedgerEntry.key.in_([entry.key for entry in entries])
            standing = select(LedgerEntry).where(*self._mine, same, LedgerEntry.state != "failed")
            if earlier := db.session.scalar(standing):
                raise InputError(
                    f"Another command has just done this (ledger entry {earlier.number}). "
                    "Nothing was repeated."
                )
            if cost := sum(entry.cost_cents or 0 for entry in entries if entry.state != "done"):
                self.afford(cost)
            if self.insert(entries, after=last):
                return

    def last_number(self) -> int:
        return db.session.scalar(select(db.func.max(LedgerEntry.number)).where(*self._mine)) or 0

    def insert(self, entries: Sequence[LedgerEntry], after: int) -> bool:
        """Entries are numbered without gaps, so this fails if anyone has written since `after`."""
        for number, entry in enumerate(entries, after + 1):
            entry.study_id, entry.platform, entry.number = self.study_id, self.platform, number
        db.session.add_all(entries)
        try:
            db.session.commit()
        except IntegrityError:
            db.session.rollback()
            return False
        return True
