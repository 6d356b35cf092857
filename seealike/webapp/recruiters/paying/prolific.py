"""Prolific's researcher API."""

import itertools
import os
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import httpx

from seealike.errors import InputError
from seealike.webapp.recruiters.base import money, service
from seealike.webapp.recruiters.paying.platform import (
    Batch,
    Listing,
    Missing,
    Refused,
    Submission,
    Throttled,
    Unanswered,
    decimal,
    patiently,
)
from seealike.webapp.recruiters.settings import Outcome, Recruiting

_LISTING_STATES: dict[str, Literal["draft", "open", "paused", "closed"]] = {
    "UNPUBLISHED": "draft",
    "PAUSED": "paused",
    "AWAITING REVIEW": "closed",
    "COMPLETED": "closed",
}
_SUBMISSION_STATES: dict[str, Literal["working", "submitted", "approved", "rejected"]] = {
    "RESERVED": "working",
    "ACTIVE": "working",
    "AWAITING REVIEW": "submitted",
    "APPROVED": "approved",
    "PARTIALLY APPROVED": "approved",
    "REJECTED": "rejected",
}
# Each outcome's code type, and the reason given when Prolific asks for the study back.
_CODES: dict[Outcome, tuple[str, str | None]] = {
    "completed": ("COMPLETED", None),
    "no_consent": ("NO_CONSENT", "You did not give consent."),
    "incompatible": ("INCOMPATIBLE_DEVICE", "Your screen cannot show this study."),
    "withdrawn": ("OTHER", None),
    "turned_away": ("OTHER", "The study was not taking newcomers when you arrived."),
}
_BATCH = 200


class ProlificApi:
    name = "Prolific"
    has_drafts = True
    fill_a_place: tuple[str, ...] = ("submitted", "approved")

    def __init__(self, settings: Recruiting) -> None:
        self.settings = settings
        self._token = os.environ.get("PROLIFIC_TOKEN", "").strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise InputError("Put your Prolific API token in the variable PROLIFIC_TOKEN.")
        self._http = httpx.Client(
            base_url=service("PROLIFIC", "https://api.prolific.com") + "/api/v1/",
            headers={"Authorization": f"Token {self._token}"},
            timeout=60,
            # On a connection that had gone stale, a payment would fail with its fate unknown.
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    def _send(self, method: str, path: str, values: dict[str, Any]) -> Any:
        try:
            if method == "GET":
                reply = self._http.get(path, params=values)
            else:
                reply = self._http.request(method, path, json=values)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise Refused("Prolific could not be reached.") from None
        except httpx.HTTPError:
            raise Unanswered("Prolific's reply did not arrive.") from None
        if reply.is_client_error:
            said = reply.text.replace(self._token, "...")[:600]
            kind = {429: Throttled, 404: Missing}.get(reply.status_code, Refused)
            raise kind(f"Prolific refused ({reply.status_code}): {said}")
        if not reply.is_success:
            raise Unanswered(f"Prolific had a fault ({reply.status_code}).")
        return reply.json() if "json" in reply.headers.get("content-type", "") else None

    def _call(self, method: str, path: str, /, **values: Any) -> Any:
        return patiently(partial(self._send, method, path, values), only_reads=method == "GET")

    def _pages(self, path: str, **values: Any) -> Iterator[dict[str, Any]]:
        for number in itertools.count(1):
            page = self._call("GET", path, page=number, page_size=100, **values)
            yield from page["results"]
            if not (page.get("_links", {}).get("next") or {}).get("href"):
                return

    def quote(self, places: int, onto: Listing | None = None) -> int:
        reward = onto.reward_cents if onto else self.settings.reward_cents
        reply = self._call(
            "POST", "study-cost-calculator/", reward=reward, total_available_places=places
        )
        cost = round(float(reply["total_cost"]))
        if cost < places * reward:  # In other units, it would slip past the budget.
            raise Refused(f"Prolific's quote of {money(cost)} is less than the rewards alone.")
        return cost

    def create(self, title: str, link: str, places: int, token: str) -> str:
        prolific = self.settings.prolific
        assert prolific
        study = self._call(
            "POST",
            "studies/",
            name=title,
            internal_name=f"seealike {token}",
            description=self.settings.description,
            external_study_url=link,
            prolific_id_option="url_parameters",
            total_available_places=places,
            estimated_completion_time=self.settings.minutes,
            reward=self.settings.reward_cents,
            completion_codes=[_completion_code(*pair) for pair in prolific.codes.items()],
            device_compatibility=prolific.devices,
            filters=prolific.filters,
            **({"project": prolific.project} if prolific.project else {}),
        )
        return str(study["id"])

    def find(self, token: str) -> str | None:
        studies = self._pages("studies/")
        return next((s["id"] for s in studies if token in (s.get("internal_name") or "")), None)

    def listing(self, id: str) -> Listing:
        study = self._call("GET", f"studies/{id}/")
        site = service("PROLIFIC", "https://app.prolific.com")
        return Listing(
            id,
            _LISTING_STATES.get(study["status"], "open"),
            int(study["total_available_places"]),
            round(study["reward"]),
            f"{site}/researcher/workspaces/studies/{id}",
            study["external_study_url"],
            frozenset(code["code"] for code in study["completion_codes"]),
        )

    def set_state(self, listing: Listing, state: Literal["open", "paused", "closed"]) -> None:
        opening = "PUBLISH" if listing.state == "draft" else "START"
        action = {"open": opening, "paused": "PAUSE", "closed": "STOP"}[state]
        self._call("POST", f"studies/{listing.id}/transition/", action=action)

    def add_places(self, listing: Listing, places: int, token: str) -> None:
        total = listing.places + places
        self._call("PATCH", f"studies/{listing.id}/", total_available_places=total)

    def submissions(self, listing: str) -> list[Submission]:
        # A newcomer can push a row onto the next page while we read.
        rows = {row["id"]: row for row in self._pages("submissions/", study=listing)}
        return [
            Submission(
                id, listing, row["participant_id"], _SUBMISSION_STATES.get(row["status"], "left")
            )
            for id, row in rows.items()
        ]

    def approve(self, submission: Submission) -> None:
        self._call("POST", f"submissions/{submission.id}/transition/", action="APPROVE")

    def reject(self, submission: Submission, reason: str) -> None:
        if len(reason) < 100:
            raise Refused("Prolific wants a reason of at least 100 characters.")
        path = f"submissions/{submission.id}/transition/"
        self._call("POST", path, action="REJECT", rejection_category="OTHER", message=reason)

    def prepare_bonuses(self, bonuses: dict[Submission, int], reason: str) -> list[Batch]:
        batches = []
        for listing in dict.fromkeys(submission.listing for submission in bonuses):
            rows = [row for row in bonuses.items() if row[0].listing == listing]
            for start in range(0, len(rows), _BATCH):
                batches.append(self._prepare(listing, dict(rows[start : start + _BATCH])))
        return batches

    def _prepare(self, listing: str, bonuses: dict[Submission, int]) -> Batch:
        # The request is in pounds or dollars, and the reply in pence or cents.
        lines = "\n".join(f"{row.id},{decimal(cents)}" for row, cents in bonuses.items())
        reply = self._call(
            "POST", "submissions/bonus-payments/", study_id=listing, csv_bonuses=lines
        )
        asked, understood = sum(bonuses.values()), round(reply["amount"])
        if asked != understood:
            raise Refused(f"Prolific read bonuses of {money(asked)} as {money(understood)}.")
        pay = partial(self._call, "POST", f"bulk-bonus-payments/{reply['id']}/pay/")
        return Batch(bonuses, round(reply["total_amount"]), pay)

    def bonuses_paid(self, submission: str) -> list[int]:
        paid = self._call("GET", f"submissions/{submission}/").get("bonus_payments") or []
        return [round(cents) for cents in paid]


def _completion_code(outcome: Outcome, code: str) -> dict[str, Any]:
    kind, reason = _CODES[outcome]
    # Never AUTOMATICALLY_APPROVE: all participants share a code, so it proves nothing.
    action = {"action": "MANUALLY_REVIEW"}
    if reason:
        action = {"action": "REQUEST_RETURN", "return_reason": reason}
    return {"code": code, "code_type": kind, "actions": [action]}
