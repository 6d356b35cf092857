"""Prolific, as its participants meet it. The researcher's side is in paying.prolific."""

import re
from collections.abc import Mapping

from seealike.webapp.recruiters.base import (
    Arrival,
    Departure,
    PayingRecruiter,
    parameter,
    service,
    with_query,
)
from seealike.webapp.recruiters.settings import Outcome

_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
# A submission's id has 24 hexadecimal digits. Preview makes up a short one, such as 0k3x9tq7wm2b.
_PREVIEW_SESSION = re.compile(r"0[0-9a-z]{7,14}")
DAYS_TO_REVIEW = 21
PAYS_UNREVIEWED = f"Prolific pays whatever you leave unreviewed for {DAYS_TO_REVIEW} days."


class Prolific(PayingRecruiter):
    def link(self, entry: str) -> str:
        return entry + "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in _PARAMETERS)

    def arrive(self, query: Mapping[str, str]) -> Arrival:
        ids = {name: parameter(query, name, r"[A-Za-z0-9-]{1,64}") for name in _PARAMETERS}
        session = ids["SESSION_ID"]
        if _PREVIEW_SESSION.fullmatch(session):
            # Every preview carries the researcher's own id, and each should start afresh.
            return Arrival(f"preview:{session}", ids, rehearsal=True, proof=session)
        return Arrival(person=ids["PROLIFIC_PID"], ids=ids, proof=session)

    def _departure(self, ids: Mapping[str, str], outcome: Outcome, code: str) -> Departure:
        assert self.settings.prolific
        if "PROLIFIC_PID" not in ids:
            return super()._departure(ids, outcome, code)
        site = service("PROLIFIC", "https://app.prolific.com")
        shown = self.settings.prolific.codes.get(outcome)
        if shown is None:
            return Departure(redirect=f"{site}/submissions", ask_to_return=True)
        return Departure(code=shown, redirect=with_query(f"{site}/submissions/complete", cc=shown))

    def fees(self, places: int) -> int:
        return (places * self.settings.reward_cents + 2) // 3

    def summary(self) -> list[str]:
        lines = super().summary()
        if self.settings.reward_cents and self.settings.places:
            lines.append("That is the academic fee, before VAT; `seealike recruit quote` is exact.")
        return [*lines, PAYS_UNREVIEWED]
