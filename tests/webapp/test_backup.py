import sqlite3
import stat
import threading
from contextlib import closing

import pytest
from sqlalchemy import create_engine

from seealike.webapp.storage.tables import Base
from tests.webapp.studies import Visitor, ranking_study, served


def contents(url):
    engine = create_engine(url)
    with engine.connect() as connection:
        found = {
            table.name: sorted(map(repr, connection.execute(table.select())))
            for table in Base.metadata.sorted_tables
        }
    engine.dispose()
    return found


@pytest.mark.parametrize("into", ["sqlite", "postgresql"])
def test_a_restored_study_is_the_same_and_carries_on(
    database_url, into, postgres, tmp_path, run, monkeypatch
):
    study = ranking_study(tmp_path)
    with served(study) as app:
        Visitor(app).complete()
        midway = Visitor(app).start()
        midway.rank(0)
    run("password", study)
    assert "2 runs, 5 answers" in run("backup", study, "--out", tmp_path / "backups")
    (file,) = (tmp_path / "backups").iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "already holds runs" in run("restore", study, file, fails=True)

    new = f"sqlite:///{tmp_path}/new.sqlite" if into == "sqlite" else postgres.new_database()
    monkeypatch.setenv("SEEALIKE_DATABASE_URL", new)
    with served(study):  # A new server starts before anyone thinks of restoring.
        pass
    run("restore", study, file)
    assert contents(new) == contents(database_url)
    with served(study) as app:
        midway.client = app.test_client()
        assert midway.post("visit")["answered"] == [0]
        assert Visitor(app).complete()["outcome"] == "completed"


def test_a_backup_made_while_serving_is_one_instant(database_url, tmp_path, run):
    study, stop, finished = ranking_study(tmp_path), threading.Event(), []
    with served(study) as app:

        def take_part():
            while not stop.is_set():
                finished.append(Visitor(app).complete())

        finished.append(Visitor(app).complete())
        crowd = threading.Thread(target=take_part)
        crowd.start()
        try:
            for number in range(4):
                before = len(finished)
                run("backup", study, "--out", tmp_path / f"backup{number}")
                with closing(sqlite3.connect(*(tmp_path / f"backup{number}").iterdir())) as copy:
                    assert copy.execute("PRAGMA foreign_key_check").fetchall() == []
                    done, answers, held, tallied = copy.execute(
                        """SELECT (SELECT count(*) FROM runs WHERE code != ''),
                        (SELECT count(*) FROM answers JOIN runs ON id = run_id WHERE code != ''),
                        (SELECT sum(holding) FROM runs), (SELECT sum(runs) FROM tallies)"""
                    ).fetchone()
                assert done >= before and answers == 4 * done and held == tallied
        finally:
            stop.set()
            crowd.join()
    assert len(finished) > 1


def test_what_is_not_a_whole_backup_is_refused(tmp_path, run):
    study = ranking_study(tmp_path)
    assert "no database yet" in run("backup", study, "--out", tmp_path / "backups", fails=True)
    with served(study) as app:
        Visitor(app).complete()
    run("backup", study, "--out", tmp_path / "backups")
    (file,) = (tmp_path / "backups").iterdir()
    other = ranking_study(tmp_path / "other", 'name = "other"')
    assert "holds likeness, not the study 'other'" in run("restore", other, file, fails=True)
    file.write_bytes(file.read_bytes()[:20_000])
    for broken in (file, study):
        assert "not a whole seealike backup" in run("restore", study, broken, fails=True)
