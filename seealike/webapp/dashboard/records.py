"""The dashboard's tables. Neither holds anything that would log a reader in."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from seealike.webapp.storage.tables import Base


class Password(Base):
    __tablename__ = "passwords"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), primary_key=True)
    hash: Mapped[str]


class Login(Base):
    __tablename__ = "logins"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"))
    expires_at: Mapped[float]
