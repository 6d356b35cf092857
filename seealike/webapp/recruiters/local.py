"""Recruiting without a platform: single-use links, and a computer in the lab."""

import secrets
from collections.abc import Mapping

from seealike.errors import InputError
from seealike.webapp.recruiters.base import Arrival, Departure, Recruiter, parameter
from seealike.webapp.recruiters.records import Invitation
from seealike.webapp.recruiters.settings import Outcome
from seealike.webapp.storage.tables import db


class SingleUse(Recruiter):
    """Each link admits one run. Following it again resumes that run."""

    def link(self, entry: str) -> str:
        return f"{entry}?invite=..."

    def invite(self, entry: str, count: int) -> list[str]:
        """New links."""
        codes = [secrets.token_hex(12) for _ in range(count)]
        db.session.add_all(Invitation(code=code, study=self.study) for code in codes)
        db.session.commit()
        return [f"{entry}?invite={code}" for code in codes]

    def arrive(self, query: Mapping[str, str]) -> Arrival:
        code = parameter(query, "invite")
        invitation = db.session.get(Invitation, code)
        if invitation is None or invitation.study != self.study:
            raise InputError("The link is not one of this study's invitations.")
        return Arrival(person=code, ids={"invite": code}, proof=code)


class Lab(Recruiter):
    """People take turns at one computer."""

    shared_computer = True

    def _departure(self, ids: Mapping[str, str], outcome: Outcome, code: str) -> Departure:
        return Departure(code=code or None, next_person=outcome != "turned_away")
