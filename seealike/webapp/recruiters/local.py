"""Recruiting without a platform: single-use links, and a computer in the lab."""

from collections.abc import Mapping

from seealike.errors import InputError
from seealike.webapp.recruiters.base import Arrival, Departure, Recruiter, parameter
from seealike.webapp.recruiters.settings import Outcome


class SingleUse(Recruiter):
    """Each link admits one run. Following it again resumes that run."""

    def link(self, entry: str) -> str:
        return f"{entry}?invite=..."

    def arrive(self, query: Mapping[str, str]) -> Arrival:
        from seealike.webapp.recruiters.records import Invitation, db

        code = parameter(query, "invite")
        invitation = db.session.get(Invitation, code)
        if invitation is None or invitation.study != self.study:
            raise InputError("The link is not one of this study's invitations.")
        return Arrival(person=code, ids={"invite": code}, proof=code)


class Lab(Recruiter):
    """People take turns at one computer."""

    shared_computer = True

    def leave(self, ids: Mapping[str, str], outcome: Outcome, code: str) -> Departure:
        return Departure(code=code if outcome == "completed" else None, next_person=True)
