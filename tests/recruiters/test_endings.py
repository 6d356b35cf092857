"""Every way to leave a study, with every recruiter, and the list of whom to pay."""

import os
from dataclasses import asdict
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest

from seealike.webapp import export
from seealike.webapp.recruiters import RECRUITERS, Departure
from seealike.webapp.recruiters.people import people, whom_to_pay
from seealike.webapp.study.site import open_site
from tests.recruiters.test_arrivals import SONA, study_via, worker
from tests.webapp.studies import Visitor, served

PROLIFIC = "https://app.prolific.com/submissions"
TABLES = {
    "prolific": 'prolific.codes = {completed = "DONE", no_consent = "NOPE"}',
    "sona": f'sona.credit_url = "{SONA}X"',
    "panel": 'panel.redirects.completed = "https://panel.example/?p={participantId}"\n'
    'panel.redirects.turned_away = "https://panel.example/quota"',
}


def from_prolific(number, session=None, study="c" * 24):
    session = session or f"{number:024x}"
    return {"PROLIFIC_PID": f"{number:a>24}", "STUDY_ID": study, "SESSION_ID": session}


def queries(via, study, run):
    """The parameters of five people's links."""
    if via == "single_use":
        links = run("recruit", "link", study, "--count", 5).split()
        return [dict(parse_qsl(urlsplit(link).query)) for link in links]
    makers = {
        "prolific": from_prolific,
        "mturk": lambda number: worker(f"A{number}", f"TASK{number}"),
        "sona": lambda number: {"survey_code": f"10{number}"},
        "panel": lambda number: {"participantId": f"p{number}"},
    }
    return [makers.get(via, lambda _: {})(number) for number in range(5)]


def endings(via, code):
    """For the first person finishing, and for declining, giving up and being turned away."""
    nothing, give_back = Departure(), Departure(ask_to_return=True)
    next_person, to_prolific = (
        Departure(next_person=True),
        Departure(None, PROLIFIC, ask_to_return=True),
    )
    submit = "https://www.mturk.com/mturk/externalSubmit"
    return {
        "link": [Departure(code), nothing, nothing, nothing],
        "single_use": [Departure(code), nothing, nothing, nothing],
        "lab": [Departure(code, next_person=True), next_person, next_person, nothing],
        "sona": [Departure(code, f"{SONA}100"), nothing, nothing, nothing],
        "prolific": [
            *(Departure(cc, f"{PROLIFIC}/complete?cc={cc}") for cc in ("DONE", "NOPE")),
            *[to_prolific] * 2,
        ],
        "mturk": [
            Departure(code, None, submit, {"assignmentId": "TASK0", "code": code}),
            *[give_back] * 3,
        ],
        "panel": [
            Departure(code, "https://panel.example/?p=p0"),
            *[give_back] * 2,
            Departure(redirect="https://panel.example/quota"),
        ],
    }[via]


@pytest.mark.parametrize("via", RECRUITERS)
def test_each_ending_and_whom_to_pay(via, tmp_path, run):
    study = study_via(tmp_path, via, TABLES.get(via, ""))
    with served(study) as app:
        finisher, decliner, quitter, unfit, late = (
            Visitor(app, query) for query in queries(via, study, run)
        )
        finished = finisher.complete()
        with app.app_context():
            site = app.extensions["site"]
            (code,) = whom_to_pay(site)["code"]
        paid, declined, gave_up, turned_away = map(asdict, endings(via, code))

        assert finished["departure"] == paid
        assert finisher.post("end/withdrawn")["departure"] == paid
        assert finisher.post("visit", {"query": finisher.query})["departure"] == paid
        assert decliner.post("decline", {"query": decliner.query})["departure"] == declined
        assert quitter.start().post("end/withdrawn")["departure"] == gave_up
        assert unfit.join().post("end/incompatible")["departure"] == gave_up
        for state in ("paused", "closed"):
            with app.app_context():
                site.set_state(state)
            refusal = {"error": state, "departure": turned_away}
            assert late.post("visit", {"query": late.query}, 409) == refusal
            assert late.join(409).state == refusal

    listed = tmp_path / "people.csv"
    assert "3 people" in run("recruit", "people", study, "--out", listed)
    table = pd.read_csv(listed, keep_default_na=False)
    assert table[["outcome", "code", "completed", "usable"]].values.tolist() == [
        ["withdrawn", code, True, False],
        ["withdrawn", "", False, False],
        ["incompatible", "", False, False],
    ]
    assert (table["person"] != "").tolist() == [via not in ("link", "lab")] * 3


def test_the_list_of_people_is_private_and_replaces_only_itself(tmp_path, run):
    study, listed = study_via(tmp_path, "link"), tmp_path / "people.csv"
    with served(study) as app:
        for expected in ("0 people", "1 person"):
            assert expected in run("recruit", "people", study, "--out", listed)
            Visitor(app).complete()
    assert os.name == "nt" or listed.stat().st_mode & 0o077 == 0
    with listed.open("a") as file:
        file.write("paid in cash\n")
    for own in (study, listed):
        before = own.read_bytes()
        assert "not replaced" in run("recruit", "people", study, "--out", own, fails=True)
        assert own.read_bytes() == before


def test_prolifics_preview_is_nobodys_data(tmp_path):
    study = study_via(tmp_path, "prolific", TABLES["prolific"])
    with served(study) as app:
        for session, id in [("0k3x9tq7wm2b", "UNSAVED-STUDY"), ("0z81mfq0ab4", "c" * 24)]:
            researcher = Visitor(app, from_prolific(1, session, id))
            assert researcher.join().state["answered"] == []
            assert researcher.complete()["departure"]["code"] == "DONE"
    study.write_text(study.read_text().replace("per_participant = 4", "per_participant = 2"))
    with served(study) as app:  # The design can still change.
        Visitor(app, from_prolific(1)).complete()
    assert export.read_answers(study).participants["observer"].tolist() == ["likeness-0001"]
    with open_site(study) as site:
        assert people(site)[["participant", "usable"]].values.tolist() == [["likeness-0001", True]]


@pytest.mark.parametrize("command", ["resume", "extend"])
def test_the_platform_is_not_opened_onto_a_paused_study(command, prolific, tmp_path, run):
    study = study_via(tmp_path, "prolific", TABLES["prolific"])
    with open_site(study) as site:
        site.set_state("paused")
    assert "Reopen it on the dashboard" in run("recruit", command, study, fails=True)
    assert prolific.calls == []
