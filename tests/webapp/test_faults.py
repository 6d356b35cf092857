"""The production server when it is killed, runs out of disk, or is asked for other files."""

import resource
import time
from contextlib import closing
from http.client import HTTPConnection

import pytest

from seealike.webapp.export import read_answers
from tests.webapp.faults import Server, survive
from tests.webapp.studies import Visitor, ranking_study


def test_a_killed_server_loses_no_acknowledged_answer(database_url, study):
    def kill_twice():
        for _ in range(2):
            time.sleep(0.5)
            host.close()
            host.start()

    with closing(Server(study)) as host:
        assert survive(host, kill_twice, people=6)[0]["observer"].nunique() >= 6


def test_nothing_is_acknowledged_while_the_disk_is_full(app, study):
    visitor = Visitor(app).start()
    visitor.rank(0)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    app.logger.disabled = True  # The captured log is a file too.
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))
    try:
        visitor.rank(1, status=503)
        Visitor(app).join(status=503)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        app.logger.disabled = False
    assert visitor.post("end/completed", status=409)["missing"] == [1, 2, 3]
    for step in (1, 2, 3):
        visitor.rank(step)
    assert visitor.post("end/completed")["departure"]["code"]
    assert read_answers(study).participants["answers"].tolist() == [4]


@pytest.mark.parametrize("up", ["../", "..%2f", "%2e%2e/", "..%5c"])
def test_no_file_beside_the_pictures_is_served(up, running):
    def status(path):
        with closing(HTTPConnection("127.0.0.1", running.port)) as connection:
            connection.request("GET", f"/likeness/{path}")
            return connection.getresponse().status

    picture = next((running.study.parent / "study-data" / ".pictures").iterdir())
    assert status(f"pictures/{picture.name}") == status("static/main.js") == 200
    for path in (f"pictures/{up}answers.sqlite", f"pictures/{up * 2}study.toml"):
        assert status(path) == 404
    assert status(f"static/{up}tables.py") == status("pictures/") == 404


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with closing(Server(ranking_study(tmp_path_factory.mktemp("files")))) as host:
        yield host
