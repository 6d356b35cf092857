"""Prolific, as its participants meet it. The researcher's side is in paying.prolific."""

from collections.abc import Mapping

from seealike.webapp.recruiters.base import (
    Arrival,
    Departure,
    Recruiter,
    parameter,
    service,
    with_query,
)
from seealike.webapp.recruiters.settings import Outcome

_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")


class Prolific(Recruiter):
    def link(self, entry: str) -> str:
        return entry + "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in _PARAMETERS)

    def arrive(self, query: Mapping[str, str]) -> Arrival:
        ids = {name: parameter(query, name, r"[A-Za-z0-9]{1,64}") for name in _PARAMETERS}
        return Arrival(person=ids["PROLIFIC_PID"], ids=ids, proof=ids["SESSION_ID"])

    def leave(self, ids: Mapping[str, str], outcome: Outcome, code: str) -> Departure:
        assert self.settings.prolific
        if "PROLIFIC_PID" not in ids:
            return super().leave(ids, outcome, code)
        shown = self.settings.prolific.codes.get(outcome)
        if shown is None:
            return Departure(ask_to_return=True)
        site = service("PROLIFIC", "https://app.prolific.com")
        return Departure(code=shown, redirect=with_query(f"{site}/submissions/complete", cc=shown))

    def fees(self, places: int) -> int:
        return (places * self.settings.reward_cents + 2) // 3

    def summary(self) -> list[str]:
        lines = super().summary()
        if self.settings.reward_cents and self.settings.places:
            lines.append("That is the academic fee, before VAT; `seealike recruit quote` is exact.")
        return lines
