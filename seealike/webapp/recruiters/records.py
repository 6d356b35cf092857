"""The recruiters' tables. They name people, so no export reads them."""

import time

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from seealike.webapp.storage.tables import Base


class Invitation(Base):
    __tablename__ = "invitations"

    code: Mapped[str] = mapped_column(primary_key=True)
    study: Mapped[str]
    created_at: Mapped[float] = mapped_column(default=time.time)


class LedgerEntry(Base):
    """Something asked of a platform, written down before the asking. Rows are never deleted."""

    __tablename__ = "ledger"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), primary_key=True)
    platform: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    key: Mapped[str]  # What makes two requests the same one. Only a failed one may be repeated.
    action: Mapped[str]  # create, schedule, publish, extend, approve, reject or bonus
    state: Mapped[str] = mapped_column(default="unknown")  # unknown, done or failed
    cost_cents: Mapped[int] = mapped_column(BigInteger, default=0)  # With fees.
    listing: Mapped[str] = mapped_column(default="")
    submission: Mapped[str] = mapped_column(default="")
    person: Mapped[str] = mapped_column(default="")
    amount: Mapped[int] = mapped_column(default=0)  # Places, or the cents of a bonus.
    before: Mapped[int] = mapped_column(default=0)  # The places, or equal bonuses, until then.
    note: Mapped[str] = mapped_column(default="")
    created_at: Mapped[float] = mapped_column(default=time.time)
