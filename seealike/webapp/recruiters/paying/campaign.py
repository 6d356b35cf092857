"""A study's listings on a platform: launching, extending and stopping them within the budget."""

import dataclasses
import re
import secrets
import time
from collections.abc import Callable
from typing import Literal

from seealike.errors import InputError
from seealike.webapp.recruiters.base import money
from seealike.webapp.recruiters.paying.ledger import Ledger
from seealike.webapp.recruiters.paying.platform import Listing, Missing, Platform, Submission
from seealike.webapp.recruiters.records import LedgerEntry
from seealike.webapp.recruiters.settings import Recruiting

Confirm = Callable[[str], object]
"""Shows what is about to happen, and raises unless the researcher agrees."""

# Prolific pays a bonus some minutes after accepting it, and shows it only then.
SETTLING_SECONDS = 3600


def platform_for(settings: Recruiting) -> Platform:
    if settings.via == "prolific":
        from seealike.webapp.recruiters.paying.prolific import ProlificApi

        return ProlificApi(settings)
    if settings.via == "mturk":
        from seealike.webapp.recruiters.paying.mturk import MTurkApi

        return MTurkApi(settings)
    raise InputError(
        f'This needs via = "prolific" or "mturk" under [recruiting], not "{settings.via}". '
        "`seealike recruit link` and `seealike recruit people` work with every recruiter."
    )


class Campaign:
    def __init__(self, settings: Recruiting, study_id: int, confirm: Confirm) -> None:
        self.settings, self.confirm = settings, confirm
        self.platform = platform_for(settings)
        self.ledger = Ledger(study_id, self.platform.name, settings.budget_cents)

    def listings(self, required: bool = False) -> list[Listing]:
        """Oldest first. A draft that was deleted on the site is forgotten."""
        self.reconcile()
        published = {entry.listing for entry in self.ledger.standing("publish")}
        found = []
        for entry in self.ledger.standing("create"):
            try:
                found += [self.platform.listing(entry.listing)] if entry.listing else []
            except Missing:
                if entry.cost_cents or entry.listing in published:
                    raise
                self.ledger.settle([entry], "failed", "The draft was deleted.")
        if required and not found:
            raise InputError(
                f"The study is not on {self.platform.name} yet. Use `launch`, or `attach` if "
                "you listed it on their site."
            )
        return found

    def submissions(self) -> list[Submission]:
        """The platform's own list, which alone decides who can be paid."""
        listings = self.listings(required=True)
        return [row for listing in listings for row in self.platform.submissions(listing.id)]

    def quote(self, places: int | None = None) -> str:
        places = self._places(places)
        return self._price(places, self.settings.reward_cents, self.platform.quote(places))

    def draft(self, title: str, link: str, places: int | None = None) -> Listing:
        """An unpublished listing, which costs nothing."""
        if not self.platform.has_drafts:
            raise InputError(f"{self.platform.name} has no drafts. Rehearse in its sandbox.")
        listings = self._settled_listings()
        if listings and listings[-1].state == "draft":
            return self._checked(listings[-1], link, places)
        return self._create(title, link, self._places(places), listings, cost=0)

    def launch(
        self, title: str, link: str, places: int | None = None, again: bool = False
    ) -> Listing:
        listings = self._settled_listings()
        if listings and listings[-1].state == "draft":
            # It may have been edited on the site, so its own figures are priced.
            draft = self._checked(listings[-1], link, places)
            cost = self._agree("Publish the draft of", draft.places, draft)
        elif listings and not again:
            raise InputError(
                f"The study is already on {self.platform.name}: {listings[-1].page}\n"
                "`extend` adds places to it, and `launch --again` lists it a second time."
            )
        else:
            places = self._places(places)
            cost = self._agree("Launch", places, None)
            if not self.platform.has_drafts:
                return self._create(title, link, places, listings, cost)
            draft = self._create(title, link, places, listings, cost=0)
        entry = LedgerEntry(
            key=f"publish {draft.id}",
            action="publish",
            listing=draft.id,
            amount=draft.places,
            cost_cents=cost,
        )
        with self.ledger.intending(entry):
            self.platform.set_state(draft, "open")
        return self.platform.listing(draft.id)

    def attach(self, id: str) -> Listing:
        """Adopt a listing that was made on the platform's site."""
        if not re.fullmatch(r"[A-Za-z0-9]{1,64}", id):
            raise InputError(f"'{id}' is not the id of a listing: give its letters and digits.")
        listing, known = self.platform.listing(id), self.listings()
        if id not in [other.id for other in known]:
            unlisted = dataclasses.replace(listing, places=0)
            cost = 0 if listing.state == "draft" else self.platform.quote(listing.places, unlisted)
            entry = LedgerEntry(key=f"attach {id}", action="create", listing=id)
            entry.amount, entry.cost_cents, entry.state = listing.places, cost, "done"
            self.ledger.append(entry)
        return listing

    def extend(self, places: int | None, usable: int) -> Listing:
        """Add places: by default, those that would otherwise be missing from `usable` runs."""
        *older, listing = self._settled_listings() or self.listings(required=True)
        _require_published(listing)
        if places is None:
            offered = [listing, *(other for other in older if other.state == "open")]
            rows = [row for one in offered for row in self.platform.submissions(one.id)]
            filled = sum(row.state in self.platform.fill_a_place for row in rows)
            to_come = sum(one.places for one in offered) - filled
            places = self._places(None) - usable - to_come
            if places <= 0:
                raise InputError(
                    f"No places are missing: {usable:,} runs are usable and {to_come:,} places "
                    "are still to be filled. `--places` adds some all the same."
                )
        cost = self._agree("Add", places, listing)
        entry = LedgerEntry(
            key=f"extend {listing.id} from {listing.places}",
            action="extend",
            listing=listing.id,
            amount=places,
            before=listing.places,
            cost_cents=cost,
        )
        with self.ledger.intending(entry):
            self.platform.add_places(listing, places, secrets.token_hex(16))
        return self.platform.listing(listing.id)

    def set_state(self, state: Literal["open", "paused", "closed"]) -> list[Listing]:
        """Pause or close every published listing, or reopen the newest."""
        changes = {"open": ("paused", "closed"), "paused": ("open",), "closed": ("open", "paused")}
        listings = self.listings(required=True)
        for listing in [_require_published(listings[-1])] if state == "open" else listings:
            if listing.state in changes[state]:
                self.platform.set_state(listing, state)
        return self.listings()

    def reconcile(self) -> list[LedgerEntry]:
        """Ask the platform about each entry whose reply was lost. Return those still unknown."""
        for entry in self.ledger.entries():
            if entry.state == "unknown" and self._happened(entry):
                self.ledger.settle([entry], "done")
        return [entry for entry in self.ledger.entries() if entry.state == "unknown"]

    def give_up(self, number: int) -> None:
        """Record that an unknown entry never happened, so that it can be tried again."""
        entry = next((entry for entry in self.reconcile() if entry.number == number), None)
        if entry is None:
            raise InputError(f"Entry {number} is not one whose outcome is unknown.")
        wait = entry.created_at + SETTLING_SECONDS - time.time()
        if entry.action == "bonus" and wait > 0:
            raise InputError(f"The bonus may still appear. Ask again in {wait / 60:.0f} minutes.")
        self.confirm(
            f"{self.platform.name} shows no sign of entry {number} ({entry.key}). "
            "If it did happen after all, trying again will do it twice."
        )
        self.ledger.settle([entry], "failed", "Given up by the researcher.")

    def _happened(self, entry: LedgerEntry) -> bool:
        if entry.action == "create":
            entry.listing = entry.listing or self.platform.find(entry.note) or ""
            return bool(entry.listing)
        if entry.action == "publish":
            return self.platform.listing(entry.listing).state != "draft"
        if entry.action == "extend":
            return self.platform.listing(entry.listing).places > entry.before
        if entry.action == "bonus":
            return self.platform.bonuses_paid(entry.submission).count(entry.amount) > entry.before
        states = {row.id: row.state for row in self.platform.submissions(entry.listing)}
        wanted = {"approve": "approved", "reject": "rejected"}[entry.action]
        if states.get(entry.submission) != wanted:
            # A platform decides a submission only once, so asking again is safe.
            self.ledger.settle([entry], "failed", "The platform shows no sign of it.")
        return states.get(entry.submission) == wanted

    def _settled_listings(self) -> list[Listing]:
        for entry in self.reconcile():
            if entry.action in ("create", "publish", "extend"):
                raise InputError(
                    f"It is not known whether ledger entry {entry.number} ({entry.key}) went "
                    f"through. Look on {self.platform.name}; if it did not, run "
                    f"`seealike recruit ledger --give-up {entry.number}`."
                )
        return self.listings()

    def _checked(self, draft: Listing, link: str, places: int | None) -> Listing:
        """A draft with another link or other codes would strand its participants."""
        codes = set(self.settings.prolific.codes.values() if self.settings.prolific else ())
        same = {"link": draft.link == link, "completion codes": codes <= draft.codes}
        same["places"] = places in (None, draft.places)
        if differing := [what for what, agrees in same.items() if not agrees]:
            raise InputError(
                f"The draft and the study differ in their {' and '.join(differing)}. "
                f"Edit or delete the draft at {draft.page}"
            )
        return draft

    def _places(self, places: int | None) -> int:
        settings = self.settings
        given = {
            "places": places or settings.places,
            "minutes": settings.minutes,
            "reward_cents": settings.reward_cents,
        }
        if missing := [key for key, value in given.items() if not value]:
            raise InputError(
                *(f"recruiting.{key}: a paid study needs this key." for key in missing)
            )
        return given["places"] or 0

    def _price(self, places: int, reward: int, cost: int) -> str:
        fees = money(cost - places * reward)
        return (
            f"{places:,} places on {self.platform.name} at {money(reward)}, "
            f"with {fees} in fees: {money(cost)} in all."
        )

    def _agree(self, verb: str, places: int, onto: Listing | None) -> int:
        cost = self.platform.quote(places, onto)
        reward = onto.reward_cents if onto else self.settings.reward_cents
        self.confirm(f"{verb} {self._price(places, reward, cost)} {self.ledger.afford(cost)}")
        return cost

    def _create(
        self, title: str, link: str, places: int, earlier: list[Listing], cost: int
    ) -> Listing:
        token = secrets.token_hex(16)
        entry = LedgerEntry(
            key=f"create after {earlier[-1].id}" if earlier else "create",
            action="create",
            amount=places,
            cost_cents=cost,
            note=token,
        )
        with self.ledger.intending(entry):
            entry.listing = self.platform.create(title, link, places, token)
        return self.platform.listing(entry.listing)


def _require_published(listing: Listing) -> Listing:
    if listing.state == "draft":
        raise InputError("The study is still a draft. `launch` publishes it.")
    return listing
