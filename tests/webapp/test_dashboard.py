import io
import json
import re
import threading
import zipfile

import numpy as np
import pandas as pd
import pytest

from seealike.webapp import export
from seealike.webapp.dashboard import jobs, login, work
from seealike.webapp.dashboard.progress import histogram
from seealike.webapp.dashboard.records import Login
from seealike.webapp.storage.tables import db
from seealike.webapp.study.site import current_site
from tests.webapp.categories.studies import FLASH, write_study
from tests.webapp.studies import Visitor, ranking_study, served

MARKUP = "<b id=injected>"
TABLES = '[recruiting]\nvia = "panel"\nplaces = 3\npanel.person = "id"'


class Experimenter:
    def __init__(self, app):
        self.app, self.client = app, app.test_client()
        self.csrf = self.token(self.client.get("/dashboard/login").text)

    @staticmethod
    def token(page):
        return re.search(r'name="csrf" value="(\w+)"', page)[1]

    def post(self, path, status=303, headers=None, **form):
        form = {"csrf": self.csrf} | form
        reply = self.client.post(f"/dashboard/{path}", data=form, headers=headers)
        assert reply.status_code == status, reply.text
        return reply

    def get(self, path="", status=200):
        with self.client.get(f"/dashboard/{path}") as reply:
            assert reply.status_code == status, reply.text
            return reply.data if path.endswith(".zip") else reply.text

    def log_in(self):
        with self.app.app_context():
            self.password = login.new_password(current_site())
        self.post("login", password=self.password)
        self.csrf = self.token(self.get("participants"))
        return self

    def counts(self):
        found = re.findall(r'<strong id="(\w+)">(\d+)', self.get())
        return {status: int(count) for status, count in found if count != "0"}

    def listed(self, query):
        return [int(n) for n in re.findall(r">likeness-(\d+)<", self.get(f"participants?{query}"))]


@pytest.fixture
def started(monkeypatch):
    """The jobs asked for. Tests run them in this process; the browser test runs real ones."""
    asked = []
    monkeypatch.setattr(jobs.Jobs, "start", lambda _, *job: asked.append(job))
    return asked


@pytest.fixture
def study(tmp_path):
    return ranking_study(tmp_path, tables=TABLES, trials=5, trials_per_participant=5)


@pytest.fixture
def app(study, started):
    with served(study) as app:
        yield app


def person(app, id):
    return Visitor(app, {"id": id})


def test_every_route_needs_the_login_and_every_change_a_token(app, started):
    visitor = person(app, "ann").start()
    stranger, owner = Experimenter(app), Experimenter(app).log_in()
    blanks = {"id": 1, "job": "export", "name": "export.zip"}
    rules = [rule for rule in app.url_map.iter_rules() if rule.rule.startswith("/dashboard")]
    assert len(rules) > 12
    for rule in rules:
        path = rule.build({key: blanks[key] for key in rule.arguments})[1]
        path = path.removeprefix("/dashboard/")
        if "POST" in rule.methods:
            owner.post(path, 403, csrf="")
            owner.post(path, 403, csrf=stranger.csrf)
            owner.post(path, 403, headers={"Sec-Fetch-Site": "same-site"})
        if not rule.endpoint.startswith("login."):
            reply = stranger.client.open(
                f"/dashboard/{path}",
                method="POST" if "POST" in rule.methods else "GET",
                data={"csrf": stranger.csrf},
                headers={"Authorization": f"Bearer {visitor.token}"},
            )
            assert (reply.status_code, reply.location) == (303, "/dashboard/login")
    assert started == []


def test_passwords_are_generated_hashed_throttled_and_replaceable(app, study, run):
    guest = Experimenter(app)
    guest.post("login", 401, password="")  # There is no password yet, so none is right.
    owner = Experimenter(app).log_in()
    cookie = next(iter(owner.client._cookies.values()))
    assert (cookie.http_only, cookie.same_site, cookie.path) == (True, "Lax", "/dashboard")
    stored = b"".join(file.read_bytes() for file in study.parent.glob("*-data/answers.sqlite*"))
    assert b"scrypt:" in stored
    assert owner.password.encode() not in stored and cookie.value.encode() not in stored

    for _ in range(login.TRIES_EACH - 2):
        guest.post("login", 401, password="guess")
    guest.post("login", 429, password=owner.password)
    guest.client.environ_base["REMOTE_ADDR"] = "127.0.0.2"
    password = run("password", study).strip()
    owner.get("participants", 303)
    guest.post("login", 401, password=owner.password)
    guest.post("login", password=password)
    guest.csrf = guest.token(guest.get("participants"))
    guest.post("logout")
    guest.get("participants", 303)


def test_a_login_runs_out_and_opens_one_study(database_url, app, tmp_path):
    owner = Experimenter(app).log_in()
    with served(ranking_study(tmp_path / "other", 'name = "other"')) as other:
        neighbour = Experimenter(other)
        (theirs,), (ours,) = neighbour.client._cookies.values(), owner.client._cookies.values()
        theirs.value = ours.value
        neighbour.get("participants", 303)
        Visitor(other).start()
    owner.get("participants/1", 404)
    with app.app_context():
        db.session.scalars(db.select(Login)).one().expires_at = 0
        db.session.commit()
    owner.get("participants", 303)


def test_watching_excluding_and_pausing(database_url, app, study):
    owner = Experimenter(app).log_in()
    assert owner.counts() == {}
    code = person(app, "ann").complete()["departure"]["code"]
    person(app, "bob").complete(rt_ms=100)
    leaver = person(app, "cy").start()
    leaver.post("end/withdrawn")
    slow = person(app, "di").join(browser=MARKUP).start()
    person(app, "ed").join(409)
    assert owner.counts() == {"usable": 2, "withdrawn": 1, "in_progress": 1}
    assert owner.listed("") == [4, 3, 2, 1]
    assert owner.listed("flag=too_fast") == owner.listed("search=BOB") == [2]
    assert owner.listed(f"search={code}") == owner.listed("search=likeness-0001") == [1]
    assert owner.listed("status=withdrawn&page=99") == [3]

    assert "Give a reason" in owner.post("participants/2", 400, decision="exclude").text
    owner.post("participants/2", decision="exclude", reason=MARKUP)
    assert owner.counts()["excluded"] == 1
    assert set(export.read_answers(study).answers["observer"]) == {"likeness-0001"}
    for path in (
        "participants",
        "participants/2",
        "participants/4",
        "participants?search=" + MARKUP,
    ):
        assert MARKUP not in owner.get(path) and "&lt;b id=injected" in owner.get(path)
    person(app, "ed").join()
    owner.post("participants/2", decision="rules")
    assert owner.counts()["usable"] == 2

    for state in ("paused", "closed"):
        owner.post("state", state=state)
        assert person(app, "flo").join(409).state["error"] == state
    slow.rank(0)

    link = re.search(r'id="link">[^#]*#([\w-]+)', owner.post("participants/4/link", 200).text)
    elsewhere = Visitor(app)
    elsewhere.token = link[1]
    assert elsewhere.post("visit")["answered"] == [0]
    owner.post("participants/4/erase", 400)
    owner.post("participants/4/erase", sure="on")
    assert slow.post("visit", {"query": slow.query})["outcome"] == "withdrawn"
    assert "likeness-0004" not in set(export.read_answers(study).answers["observer"])


def test_a_preview_stores_nothing(app):
    owner, visitor = Experimenter(app).log_in(), Visitor(app)
    visitor.token = owner.client.get("/dashboard/preview?arm=moth").location.partition("#")[2]
    visitor.state = visitor.post("visit")
    assert visitor.state["task"]["target"] == "moth"
    visitor.rank(0)
    visitor.post("end/completed")
    assert owner.counts() == {}


def test_downloads_follow_the_data_and_forget_those_who_withdraw(app, study, started):
    owner, ann = Experimenter(app).log_in(), person(app, "ann")
    ann.complete()
    person(app, "bob").complete()
    owner.post("jobs/report", 400, models="os:system")
    owner.post("jobs/psychds")
    assert started == [("psychds", "human", [])]
    work.run("psychds", study, "human")
    with zipfile.ZipFile(io.BytesIO(owner.get("files/psychds.zip"))) as archive:
        (name,) = [name for name in archive.namelist() if "-rankings_" in name]
        assert len(pd.read_csv(archive.open(name))) == 50
    assert "have changed" not in owner.get("downloads")
    owner.post("participants/2", decision="exclude", reason="Asleep")
    assert "have changed" in owner.get("downloads")

    work.run("summary", study, "human")
    rows = json.loads(owner.get("files/agreement.json"))["rows"]
    assert len(rows) == 25
    pictures = {row["picture"]: int(row["answer"][5]) for row in rows}
    for trial in ann.state["task"]["trials"]:
        assert [pictures[at] for at in sorted(trial["pictures"])] == [1, 2, 3, 4, 5]
    assert "25 of 25" in owner.get() and "0 of 25" in owner.get()

    ann.post("end/withdrawn")
    owner.get("files/psychds.zip", 404)
    assert not list(study.parent.rglob("*.zip"))
    work.run("export", study, "human")  # Only an excluded run is left.
    assert b"excluded-rankings.csv" in owner.get("files/export.zip")
    assert "no agreement tables" in owner.get("downloads")


def test_a_flash_study_shows_its_conditions_and_timing(tmp_path, started):
    study = write_study(
        tmp_path, f'conditions = ["original", "grey"]\npractice_trials = 0\n{FLASH}'
    )
    with served(study) as app:
        site, visitor = app.extensions["site"], Visitor(app).start()
        pictures = {site.address(at): at for at in range(len(site.layout.pictures))}
        rng = np.random.default_rng(0)
        answers = site.task.simulate(site.layout, visitor.state["task"], pictures, None, rng)
        for step, answer in enumerate(answers):
            answer["flash"] |= {"hertz": 100.0, "dropped": 0, "uncertain": False}
            answer["flash"]["achieved"] = {"fixation": 50, "image": 20, "blank": 30, "mask": 80}
            answer["flash"]["achieved"]["image"] += 10 * (step < 3)
            answer["resized"] = step == 5  # Counted, but not left out.
            visitor.post("answer", {"step": step, "answer": answer})
        work.run("summary", study, "human")
        owner = Experimenter(app).log_in()
        rows = json.loads(owner.get("files/agreement.json"))["rows"]
        work.run("report", study, "human", "tiny_image")
        assert "tiny_image" in owner.get("files/report.html")
        text = re.sub(r"(<[^>]*>|\s)+", " ", owner.get())
    assert "20 ms 100 Hz 20.0 ms 12 25.0%" in text
    timed = visitor.state["task"]["trials"][3:]
    assert {row["picture"] for row in rows} == {trial["pictures"][0] for trial in timed}
    assert {row["part"] for row in rows} == {"original", "grey"}


def test_a_failed_job_says_why(study):
    with served(study) as app:
        owner, before = Experimenter(app).log_in(), set(threading.enumerate())
        owner.post("jobs/export")
        (job,) = set(threading.enumerate()) - before
        job.join()
        assert "No person has answered" in owner.get("downloads")


def test_a_histogram_loses_no_value():
    assert histogram([0, 0, 2]) == [(0, 2), (1, 0), (2, 1), (3, 0), (4, 0), (5, 0)]
    bins = histogram([*range(1000), 10**9])
    assert (bins[1], bins[-1], sum(count for _, count in bins)) == ((50, 50), (1000, 1), 1001)
