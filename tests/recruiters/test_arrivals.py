"""Arriving from each recruiter and going back to it."""

import re
import tomllib
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest

from seealike.errors import InputError
from seealike.settings import validate
from seealike.webapp import export
from seealike.webapp.recruiters import Recruiting, recruiter_for
from seealike.webapp.recruiters.settings import template
from tests.webapp.studies import Visitor, ranking_study, served

SONA = "https://school.example/webstudy_credit.aspx?experiment_id=7&credit_token=abc&survey_code="


def study_via(folder, via, more=""):
    table = f'[recruiting]\nvia = "{via}"\naddress = "https://lab.example/vision"\n{more}'
    return ranking_study(folder, tables=table)


def worker(id, assignment, site="https://www.mturk.com"):
    return {"workerId": id, "assignmentId": assignment, "hitId": "HIT1", "turkSubmitTo": site}


def test_a_guessed_sona_code_opens_nothing(tmp_path, run):
    study = study_via(tmp_path, "sona", f'sona.credit_url = "{SONA}XXXX"')
    link = run("recruit", "link", study)
    assert link == "https://lab.example/vision/likeness/?survey_code=%SURVEY_CODE%\n"
    with served(study) as app:
        Visitor(app, {"survey_code": "%SURVEY_CODE%"}).join(400)
        student, guesser = (Visitor(app, {"survey_code": "4821"}) for _ in range(2))
        assert "credit_token" not in str(student.start().state)
        for _ in ("under way", "finished"):
            assert guesser.join(409).state["error"] == "already_joined"
            assert not guesser.state.get("departure")
            guesser.post("end/withdrawn", status=401)
            for step in range(4):
                student.rank(step)
            assert student.post("end/completed")["departure"]["redirect"] == f"{SONA}4821"
    run("recruit", "people", study, "--out", tmp_path / "people.csv")
    people = pd.read_csv(tmp_path / "people.csv")
    assert people[["person", "outcome"]].values.tolist() == [[4821, "completed"]]


def test_a_single_use_link_admits_one_run(tmp_path, run):
    study = study_via(tmp_path, "single_use")
    links = run("recruit", "link", study, "--count", 2).split()
    first, second = (dict(parse_qsl(urlsplit(link).query)) for link in links)
    with served(study) as app:
        for query in ({}, {"invite": "0" * 24}):
            Visitor(app, query).join(400)
        Visitor(app, first).complete()
        assert Visitor(app, first).join().state["outcome"] == "completed"
        assert Visitor(app, second).join().state["answered"] == []


def test_two_workers_with_one_assignment_id_have_separate_runs(tmp_path):
    study = study_via(tmp_path, "mturk")
    with served(study) as app:
        Visitor(app, worker("AFIRST", "SAME")).start().rank(0)
        assert Visitor(app, worker("ASECOND", "SAME")).join().state["answered"] == []
        returning = Visitor(app, worker("AFIRST", "NEW")).join()
        assert returning.state["answered"] == [0]
        returning.post("end/withdrawn", status=403)  # A worker id is no proof of who they are.
        assert returning.complete()["departure"]["fields"]["assignmentId"] == "NEW"
        Visitor(app, worker("AFIRST", "THIRD")).join(409)
        Visitor(app, worker("ATHIRD", "OTHER", "https://www.mturk.com.evil.example")).join(400)
        Visitor(app, worker("AFIRST", "TRY", "https://workersandbox.mturk.com/")).complete()
    people = export.read_answers(study).participants
    assert people[["answers", "reason"]].values.tolist() == [[4, ""], [0, ""], [4, "MTurk sandbox"]]


def test_a_panel_gets_its_own_ids_back_as_text():
    panel = {
        "session": "assignmentId",
        "redirects": {"completed": "https://panel.example/done?p={participantId}&c={code}"},
        "codes": {"incompatible": "SCREEN"},
    }
    recruiter = recruiter_for(Recruiting(via="panel", panel=panel), "study")
    arrival = recruiter.arrive({"PARTICIPANTID": " a+b=c ", "assignmentId": "77"})
    assert (arrival.person, arrival.proof) == ("a+b=c", "77")
    done, unfit, gone = (
        recruiter.leave(arrival.ids, outcome, "RUN1" if outcome == "completed" else "")
        for outcome in ("completed", "incompatible", "withdrawn")
    )
    assert done.redirect == "https://panel.example/done?p=a%2Bb%3Dc&c=RUN1"
    assert (unfit.code, unfit.redirect) == ("SCREEN", None)
    assert (gone.code, gone.redirect, gone.ask_to_return) == (None, None, True)
    assert recruiter.leave({}, "completed", "PILOT").redirect is None
    with pytest.raises(InputError, match="participantId"):
        recruiter.arrive({"participantId": "<b>", "assignmentId": "77"})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("reward_cents = 2.5", "reward_cents: .*integer"),
        ('via = "sona"', r"needs a \[recruiting.sona\]"),
        ('address = "http://lab.example"', "must begin with https"),
        ('panel.redirects.completed = "javascript:alert(1)"', "must begin with https"),
        ('prolific.codes = {completed = "SAME", withdrawn = "SAME"}', "a code of its own"),
    ],
)
def test_faulty_settings_are_named(table, message, tmp_path):
    with pytest.raises(InputError, match=message):
        validate(Recruiting, tomllib.loads(table), tmp_path)


def test_the_template_works_with_its_comments_removed(tmp_path):
    text = re.sub(r"^# (?=\[|[\w.]+ = )", "", template(), flags=re.M)
    values = tomllib.loads(text.replace('url = "https://..."', f'url = "{SONA}"'))["recruiting"]
    settings = validate(Recruiting, values | {"via": "prolific"}, tmp_path)
    assert settings.prolific.codes["completed"] not in template()
    assert recruiter_for(settings, "study").summary()[:2] == [
        "Pay: 12.00 an hour.",
        "Cost: 142 × 5.00 + about 236.67 in fees = 946.67.",
    ]
