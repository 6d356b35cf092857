"""The real clients against the fakes: money moves once, within the budget, and only if agreed."""

import threading
from concurrent.futures import ThreadPoolExecutor

import boto3
import pytest
from botocore.exceptions import UnknownServiceError

from seealike.errors import InputError
from seealike.webapp.recruiters.paying import campaign as campaigns
from tests.recruiters.desk import LINK, decline, only, open_desk

PAY = "/pay/|SendBonus"


@pytest.fixture
def desk_on_each_database(request, database_url):
    yield from open_desk(request, "prolific", database_url)


def test_the_total_shown_is_the_total_charged_and_nothing_goes_without_a_yes(desk):
    with pytest.raises(InputError, match="Declined"):
        desk.launch(confirm=decline)
    with pytest.raises(InputError, match=r"costs 28\.00, but 27\.99 is left"):
        desk.launch(budget_cents=2799)
    with pytest.raises(InputError, match="budget_cents"):
        desk.launch(budget_cents=None)
    assert desk.fake.spent == 0

    assert desk.launch().state == "open"
    assert "10 places" in desk.shown[-1] and "28.00 in all" in desk.shown[-1]
    with pytest.raises(InputError, match="already on"):
        desk.launch()
    desk.work("A1")
    for refused in ({"confirm": decline}, {"budget_cents": 2830}):
        with pytest.raises(InputError, match=r"Declined|is left"):
            desk.review(**refused).bonus({"A1": 29}, "Thanks")
        with pytest.raises(InputError, match=r"Declined|is left"):
            desk.campaign(**refused).extend(1, usable=0)
    assert desk.fake.spent == desk.campaign().ledger.committed() == 2800


def test_a_large_study_with_throttling_and_paging(desk):
    desk.fake.throttle_every = 3
    desk.launch(places=205, budget_cents=10**6)
    for number in range(205):
        desk.work(f"A{number}", finishes=number in (0, 100, 204))
    reviewed = desk.review().approve()
    assert desk.approved() == {"A0", "A100", "A204"}
    assert len(reviewed.left) == 202
    assert "rejected" not in {state.lower() for state in desk.fake.states().values()}


def test_payment_follows_the_platforms_list(desk):
    desk.launch()
    desk.work("AREAL")
    desk.work("ATYPED", submits=False)
    desk.work("AEMPTY", finishes=False)
    assert [row.person for row in desk.review().approve().left] == ["AEMPTY"]
    assert desk.approved() == {"AREAL"}
    assert desk.review().approve().done == []
    with pytest.raises(InputError, match=r"lists no submission .* ATYPED"):
        desk.review().bonus({"AREAL": 50, "ATYPED": 50}, "Thanks")
    with pytest.raises(InputError, match="more than once"):
        desk.review().bonus({"AREAL": 50, "p1": 50}, "Thanks")
    assert desk.paid() == []
    desk.review().reject("AEMPTY", "You sent in the task without answering anything. " * 3)
    assert desk.fake.states()["AEMPTY"].lower() == "rejected"


def test_each_named_bonus_is_paid_once_to_the_cent(desk):
    desk.launch()
    for person in ("A1", "A2", "A3"):
        desk.work(person)
    desk.review().bonus({"A1": 29, "P2": 1005}, "Thanks")
    desk.review().bonus({"A1": 29, "A2": 1005, "A3": 7}, "Thanks")
    assert desk.paid() == [7, 29, 1005]
    desk.review().bonus({"A1": 29}, "Overtime", name="overtime")
    assert desk.paid() == [7, 29, 29, 1005]
    assert desk.campaign().ledger.committed() == desk.fake.spent


def test_an_equal_bonus_that_the_ledger_never_saw_is_not_repeated(desk):
    desk.launch()
    desk.work("A1")
    desk.fake.bonuses.append((desk.review().submissions[0].id, 50))
    assert len(desk.review().bonus({"A1": 50}, "Thanks").left) == 1
    assert desk.paid() == [50]


@pytest.mark.parametrize("fault", ["lost reply", "crash"])
def test_a_bonus_that_was_paid_but_not_recorded_is_not_paid_again(desk, fault, monkeypatch):
    desk.launch()
    desk.work("A1")
    review = desk.review()
    if fault == "crash":
        monkeypatch.setattr(review.ledger, "mark", lambda *_: 1 / 0)
    else:
        desk.fake.lose_reply_to = PAY
    with pytest.raises((InputError, ZeroDivisionError), match=r"may have gone through|zero"):
        review.bonus({"A1": 50}, "Thanks")
    assert desk.review().bonus({"A1": 50}, "Thanks").done == []
    assert desk.paid() == [50]
    assert desk.campaign().ledger.entries()[-1].state == "done"


@only("prolific")
def test_a_bonus_that_does_not_show_yet_is_neither_repeated_nor_given_up(desk):
    desk.launch()
    desk.work("A1")
    desk.fake.lose_reply_to, desk.fake.hide_bonuses = PAY, True
    with pytest.raises(InputError, match="may have gone through"):
        desk.review().bonus({"A1": 50}, "Thanks")
    for name in (None, "another name"):
        assert len(desk.review().bonus({"A1": 50}, "Thanks", name).left) == 1
    with pytest.raises(InputError, match="may still appear"):
        desk.campaign().give_up(desk.campaign().reconcile()[0].number)
    assert desk.paid() == [50]


def test_a_bonus_that_never_went_through_waits_for_the_researcher(desk, monkeypatch):
    desk.launch()
    desk.work("A1")
    desk.review().bonus({"A1": 50}, "An equal one, which must not pass for it", name="first")
    desk.fake.fail_before = PAY
    with pytest.raises(InputError, match="may have gone through"):
        desk.review().bonus({"A1": 50}, "Thanks")
    assert desk.review().bonus({"A1": 50}, "Thanks").done == []
    monkeypatch.setattr(campaigns, "BONUS_DELAY_SECONDS", 0)
    desk.campaign().give_up(desk.campaign().reconcile()[0].number)
    desk.review().bonus({"A1": 50}, "Thanks")
    assert desk.paid() == [50, 50]
    assert desk.campaign().ledger.committed() == desk.fake.spent


@pytest.mark.parametrize("same_bonus", [True, False])
def test_simultaneous_commands_pay_once_and_keep_to_the_budget(desk_on_each_database, same_bonus):
    desk = desk_on_each_database
    desk.launch()
    desk.work("A1")
    together = threading.Barrier(4, timeout=30)

    def pay(number):
        with desk.app.app_context():
            budget = 10_000 if same_bonus else 2800 + 2 * 70
            review = desk.review(confirm=lambda _: together.wait(), budget_cents=budget)
            try:
                return review.bonus({"A1": 50}, "Thanks", "same" if same_bonus else f"{number}")
            except InputError:
                return None

    with ThreadPoolExecutor(4) as pool:
        succeeded = list(filter(None, pool.map(pay, range(4))))
    assert desk.paid() == [50] * len(succeeded) == [50] * (1 if same_bonus else 2)


def test_lost_replies_never_list_extend_or_approve_twice(desk):
    desk.fake.lose_reply_to = "POST .*/studies/$|CreateHIT"
    with pytest.raises(InputError, match="may have gone through"):
        desk.launch()
    if desk.via == "prolific":
        desk.fake.lose_reply_to = "transition"
        with pytest.raises(InputError, match="may have gone through"):
            desk.launch()
    with pytest.raises(InputError, match="already on"):
        desk.launch()

    desk.work("A1")
    desk.fake.lose_reply_to = "PATCH|CreateAdditional"
    with pytest.raises(InputError, match="may have gone through"):
        desk.campaign().extend(None, usable=0)  # The one run so far was excluded.
    with pytest.raises(InputError, match="No places are missing"):
        desk.campaign().extend(None, usable=0)
    assert [listing.places for listing in desk.campaign().listings()] == [11]
    assert desk.campaign().ledger.committed() == desk.fake.spent == 3080

    for fault in ("fail_before", "lose_reply_to"):
        setattr(desk.fake, fault, "transition|Approve")
        with pytest.raises(InputError, match="may have gone through"):
            desk.review().approve()
    assert desk.review().approve().done == []
    assert desk.approved() == {"A1"}


def test_pausing_resuming_and_stopping(desk):
    desk.launch()
    paused = "paused" if desk.via == "prolific" else "closed"
    campaign = desk.campaign()
    steps = [(campaign.pause, paused), (campaign.resume, "open"), *[(campaign.stop, "closed")] * 2]
    for command, shown in steps:
        assert [listing.state for listing in command()] == [shown]


@only("prolific")
def test_a_draft_is_free_and_is_priced_as_edited_on_the_site(desk):
    draft = desk.campaign().draft("Bears", LINK)
    assert desk.campaign().draft("Bears", LINK) == draft and desk.fake.spent == 0
    desk.fake.studies[draft.id]["reward"] = 300
    desk.launch()
    assert "at 3.00" in desk.shown[-1] and "42.00 in all" in desk.shown[-1]


@only("prolific")
def test_a_draft_that_no_longer_fits_is_not_published(desk):
    draft = desk.campaign().draft("Bears", LINK)
    changed = {"prolific": {"codes": {"completed": "NEWCODE"}}}
    with pytest.raises(InputError, match="differ in their completion codes"):
        desk.launch(**changed)
    del desk.fake.studies[draft.id]
    assert desk.launch(**changed).codes == {"NEWCODE"}


def test_a_listing_made_on_the_site_can_be_adopted(desk):
    platform = desk.campaign().platform
    id = platform.create("Bears", LINK, 10, "made-elsewhere")
    platform.set_state(platform.listing(id), "open")
    desk.work("A1")
    for _ in range(2):
        desk.campaign(budget_cents=0).attach(id)
    assert desk.campaign().ledger.committed() == desk.fake.spent == 2800
    assert len(desk.review().approve().done) == 1


@only("prolific")
def test_a_refusal_is_explained_without_the_key(desk, monkeypatch):
    with pytest.raises(InputError, match=r"below 6\.00 an hour"):
        desk.launch(reward_cents=50)
    monkeypatch.setenv("PROLIFIC_TOKEN", "wrong-secret")
    with pytest.raises(InputError, match="401") as refusal:
        desk.launch()
    notes = [entry.note for entry in desk.campaign().ledger.entries()]
    assert "wrong-secret" not in f"{refusal.value} {notes}"


@only("mturk")
def test_a_small_hit_with_qualifications(desk):
    desk.launch(places=9)
    (hit,) = desk.fake.hits.values()
    assert (hit["url"], hit["Reward"], desk.fake.spent) == (LINK, "2.00", 2160)
    assert [row.get("IntegerValues") or row["LocaleValues"] for row in
            hit["QualificationRequirements"]] == [
        [95], [100], [{"Country": "US", "Subdivision": "NY"}, {"Country": "GB"}]
    ]  # fmt: skip
    with pytest.raises(InputError, match="launch --again --places 1"):
        desk.campaign().extend(1, usable=0)
    desk.campaign().launch("Bears", LINK, places=1, again=True)
    assert desk.campaign().ledger.committed() == desk.fake.spent == 2400
    assert desk.campaign(mturk={}).ledger.committed() == 0  # The sandbox, which is the default.


@only("mturk")
def test_a_vanished_mturk_points_to_the_other_recruiters(desk, monkeypatch):
    desk.fake.__exit__()
    with pytest.raises(InputError, match=r'could not be reached.*2026.*"prolific"'):
        desk.launch()
    assert desk.campaign().ledger.committed() == 0

    def no_such_service(*_, **__):
        raise UnknownServiceError(service_name="mturk", known_service_names="")

    monkeypatch.setattr(boto3.Session, "client", no_such_service)
    with pytest.raises(InputError, match=r'no Mechanical Turk client.*"prolific"'):
        desk.campaign()
