"""Listings fill, empty, stop and get changed on the platform's own site."""

import contextlib
import random
from collections import Counter

import pytest

from seealike.errors import InputError
from seealike.webapp.recruiters.paying.status import status, still_waiting
from tests.recruiters.desk import LINK, decline, only


def study_of(desk):
    return list(desk.fake.studies.values())[-1]


def said(desk, **options):
    return "\n".join(status(desk.review(**options)))


@only("prolific")
@pytest.mark.parametrize("pauses", [False, True])
@pytest.mark.parametrize("how", ["RETURNED", "REJECTED"])
def test_a_full_study_refills_at_no_cost(desk, how, pauses):
    desk.fake.pauses_after_return = pauses
    desk.launch(places=2)
    desk.work("A1")
    desk.work("A2")
    with pytest.raises(InputError, match="Every place is taken"):
        desk.campaign().resume()
    desk.fake.move(desk.fake.visitor, how)
    assert "Free, but not on offer: 1 place" in said(desk)
    listing = desk.extend(places=2, budget_cents=560)
    assert (listing.state, listing.places, desk.fake.spent) == ("open", 2, 560)
    with pytest.raises(InputError, match="No places are missing: 1 usable run, and 1"):
        desk.extend(places=2)
    desk.work("A3")


@only("prolific")
def test_stopping_asks_and_only_an_added_place_undoes_it(desk):
    desk.launch()
    desk.work("A1")
    with pytest.raises(InputError, match="Declined"):
        desk.campaign(confirm=decline).stop()
    assert study_of(desk)["status"] == "ACTIVE"
    desk.campaign().stop()
    assert "final" in desk.shown[-1] and "21 days" in desk.shown[-1]
    with pytest.raises(InputError, match="`extend` revives it"):
        desk.campaign().resume()
    listing = desk.extend()
    assert (listing.state, listing.places) == ("open", 11)
    assert "unless the study was stopped" in desk.shown[-2]
    assert "Add 1 place" in desk.shown[-1] and "with 10 places on offer" in desk.shown[-1]


def test_extending_a_paused_listing_uses_its_free_places_and_reopens_it(desk):
    desk.launch()
    desk.work("A1", usable=False)
    desk.campaign().pause()
    listing = desk.extend()
    assert (listing.state, listing.places) == ("open", 11)


@only("prolific")
@pytest.mark.parametrize("action", ["PUBLISH", "SCHEDULE_PUBLISH"])
def test_what_is_spent_on_their_site_counts_against_the_budget(desk, action):
    campaign = desk.campaign(budget_cents=3000)
    campaign.draft("Bears", LINK)
    desk.fake.transition(study_of(desk), action)
    with pytest.raises(InputError, match=r"costs 28\.00, but 2\.00 is left"):
        campaign.launch("Bears", LINK, again=True)
    study_of(desk)["reward"] = 250
    desk.fake.add_places(study_of(desk), 2)
    assert "Committed: 42.00 of 30.00. That is over" in said(desk, budget_cents=3000)
    assert desk.fake.spent == 4200


@only("prolific")
@pytest.mark.parametrize("command", ["stop", "pause"])
def test_a_scheduled_study_goes_back_to_being_a_free_draft(desk, command):
    campaign = desk.campaign(budget_cents=2800)
    campaign.draft("Bears", LINK)
    desk.fake.transition(study_of(desk), "SCHEDULE_PUBLISH")
    with pytest.raises(InputError, match="opens at the time set"):
        campaign.resume()
    assert [listing.state for listing in getattr(campaign, command)()] == ["draft"]
    assert campaign.ledger.committed() == 0
    assert campaign.launch("Bears", LINK).state == "open"
    assert campaign.ledger.committed() == desk.fake.spent == 2800


@only("prolific")
def test_a_published_study_is_never_forgotten(desk):
    desk.campaign().draft("Bears", LINK)
    desk.fake.transition(study_of(desk), "PUBLISH")
    desk.campaign().listings()
    desk.fake.studies.clear()  # As with another account's token.
    with pytest.raises(InputError, match="404"):
        desk.launch()
    assert desk.campaign().ledger.committed() == 2800


def test_someone_who_submitted_to_two_listings_is_approved_once(desk):
    for again in (False, True):
        desk.campaign().launch("Bears", LINK, places=2, again=again)
        desk.work("ATWICE")
    assert [len(desk.review().approve(["ATWICE"]).done) for _ in range(2)] == [1, 0]
    review = desk.review()
    assert "ATWICE (submitted twice" in still_waiting(review, review.approve().left)[1]


def test_payment_without_review_is_announced(desk):
    days = "21 days" if desk.via == "prolific" else "7 days"
    desk.launch()
    assert days in desk.shown[-1]
    desk.work("AEMPTY", finishes=False)
    assert f"{days}. The first is due on 20" in said(desk)
    review = desk.review()
    heading, line = still_waiting(review, review.approve().left)
    assert days in heading and line.startswith("  AEMPTY (did not finish; will be paid on 20")


@only("prolific")
def test_a_finisher_who_timed_out_is_named_and_can_be_paid(desk):
    desk.launch()
    desk.work("ASLOW", submits=False)
    desk.fake.accept("ASLOW", "TIMED-OUT")
    assert "will not pay them" in said(desk) and "ASLOW (timed out)" in said(desk)
    desk.review().bonus({"ASLOW": 200}, "Your reward")
    assert desk.paid() == [200] and "ASLOW" not in said(desk)


@only("prolific")
def test_replies_need_hold_only_what_the_description_promises(desk, monkeypatch):
    desk.fake.terse = True
    filters = [{"filter_id": "age", "selected_range": {"lower": 18}}]
    codes = {"completed": "DONE", "incompatible": "SMALL", "withdrawn": "GONE"}
    prolific = {"codes": codes | {"turned_away": "LATE"}, "filters": filters, "project": "abc"}
    desk.launch(places=200, budget_cents=10**6, prolific=prolific)
    for number in range(200):
        desk.work(f"A{number}")
    review = desk.review(budget_cents=10**6)
    assert len(review.submissions) == 200
    review.bonus({"A199": 50}, "Thanks")
    monkeypatch.setattr("seealike.webapp.recruiters.paying.prolific.decimal", "{}.00".format)
    with pytest.raises(InputError, match=r"priced bonuses of 0\.50 at 70\.00"):
        review.bonus({"A1": 50}, "Thanks")
    assert desk.paid() == [50]


class Life:
    """A study on Prolific, to which commands, participants and accidents happen at random."""

    def __init__(self, desk, seed):
        self.desk, self.fake, self.rng = desk, desk.fake, random.Random(seed)
        self.fake.terse, self.fake.pauses_after_return = seed % 2, seed % 3 == 0
        self.settings = {"places": 3, "reward_cents": 203, "budget_cents": 1500 + seed % 5 * 400}

    def command(self):
        rng, campaign = self.rng, self.desk.campaign(**self.settings)
        someone = rng.choice([run[1] for run in self.desk.runs] or ["NOBODY"])
        commands = [
            lambda: campaign.draft("Bears", LINK),
            lambda: campaign.launch("Bears", LINK, again=rng.random() < 0.3),
            *[lambda: self.desk.extend(rng.choice([None, None, 1]), **self.settings)] * 2,
            rng.choice([campaign.pause, campaign.stop]),
            campaign.resume,
            lambda: self.review().approve(rng.choice([[], [someone]])),
            lambda: self.review().reject(someone, "You answered nothing. " * 5),
            lambda: self.review().bonus(self.review().everyone(51), "Thanks"),
        ]
        if rng.random() < 0.25:
            fault = rng.choice(["lose_reply_to", "fail_before"])
            setattr(self.fake, fault, "PATCH|transition|/pay/|POST .*/studies/$")
        before = self.fake.spent
        with contextlib.suppress(InputError):
            rng.choice(commands)()
        self.fake.lose_reply_to = self.fake.fail_before = None
        # Each price is rounded to the cent.
        allowed = self.settings["budget_cents"] + len(campaign.ledger.standing("extend"))
        assert self.fake.spent <= max(before, allowed)
        self.give_up_what_never_happened(campaign)

    def give_up_what_never_happened(self, campaign):
        if self.rng.random() < 0.5:
            for entry in campaign.reconcile():
                campaign.give_up(entry.number)

    def review(self):
        return self.desk.review(**self.settings)

    def participant(self):
        rng, fake = self.rng, self.fake
        for study in fake.studies.values():
            if study["status"] == "ACTIVE" and fake.free(study) > 0:
                person, finishes = f"A{len(self.desk.runs)}", rng.random() < 0.8
                self.desk.work(person, finishes, submits=False, usable=rng.random() < 0.8)
                fake.accept(person, study=study["id"])
        for id, row in fake.submissions.items():
            if row["status"] == "ACTIVE" and rng.random() < 0.7:
                fake.move(id, rng.choice(["AWAITING REVIEW"] * 4 + ["RETURNED", "TIMED-OUT"]))
            elif row["status"] == "AWAITING REVIEW" and rng.random() < 0.1:
                fake.move(id, "RETURNED")
        fake.wait(rng.choice([0, 1, 10]))

    def on_the_site(self):
        if not self.fake.studies:
            return
        study = self.rng.choice(list(self.fake.studies.values()))
        actions = [action for at, action in self.fake.TRANSITIONS if at == study["status"]]
        action = self.rng.choice([*actions, "edit"])
        if action != "edit":
            self.fake.transition(study, action)
        elif study["status"] == "UNPUBLISHED":
            del self.fake.studies[study["id"]]
        else:
            self.fake.add_places(study, 1)

    def wind_up(self):
        self.settings["budget_cents"] = 10**6
        campaign = self.desk.campaign(**self.settings)
        for entry in campaign.reconcile():
            campaign.give_up(entry.number)
        if not [one for one in campaign.listings() if one.state != "draft"]:
            return
        assert abs(campaign.ledger.committed() - self.fake.spent) <= len(campaign.ledger.entries())
        for _ in ("once", "and again"):
            self.review().approve()
            review = self.review()
            review.bonus(review.everyone(51), "Thanks")
        named = {row.person for row in review.unpaid_finishers()}
        states = self.fake.states()
        for person in review.finishers:
            assert states[person] in ("APPROVED", "REJECTED", "ACTIVE") or person in named
        approved = [row.id for row in review.submissions if row.state == "approved"]
        assert Counter(id for id, _ in self.fake.bonuses) == Counter(approved)
        if review.listings[-1].state != "draft":
            with contextlib.suppress(InputError):
                self.desk.extend(**self.settings)
            studies = self.fake.studies.values()
            offered = sum(
                self.fake.free(s) for s in studies if s["status"] in ("ACTIVE", "SCHEDULED")
            )
            kept = ("AWAITING REVIEW", "APPROVED", "TIMED-OUT")
            usable = sum(run[3] and states[run[1]] in kept for run in self.desk.runs)
            assert usable + offered + list(states.values()).count("ACTIVE") >= 3


@only("prolific")
@pytest.mark.parametrize("seed", range(4))
def test_any_history_keeps_to_the_budget_and_pays_everyone_once(desk, seed, monkeypatch):
    monkeypatch.setattr("seealike.webapp.recruiters.paying.campaign.BONUS_DELAY_SECONDS", 0)
    life = Life(desk, seed)
    for _ in range(50):
        life.rng.choices([life.command, life.participant, life.on_the_site], [5, 3, 1])[0]()
    life.wind_up()
