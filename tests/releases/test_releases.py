"""What each release stored opens whole in this one."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import select

from seealike import __version__, tables
from seealike.webapp.export import export
from seealike.webapp.recruiters.records import LedgerEntry
from seealike.webapp.storage.tables import db
from tests.releases.write import UNFINISHED_TOKEN, answer_all_but
from tests.webapp.studies import Visitor, served

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))


def test_this_release_has_an_archive():
    assert __version__ in [archive.stem for archive in ARCHIVES]


@pytest.mark.parametrize("task, table", [("ranking", "rankings"), ("categories", "choices")])
@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.stem)
def test_a_stored_study_exports_as_it_did_and_carries_on(archive, task, table, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    study, old, new = tmp_path / task, tmp_path / task / "export", tmp_path / "new"
    export(study, new)
    for name in (table, f"excluded-{table}", "checks", "events", "participants"):
        then, now = (pd.read_csv(folder / f"{name}.csv") for folder in (old, new))
        then = then.drop(columns="status", errors="ignore")  # An open run has since gone idle.
        assert len(then)
        if name in ("events", "participants"):  # Of those who withdrew, only a count is kept now.
            then = then[~then["observer"].str.endswith("0005")].reset_index(drop=True)
        pd.testing.assert_frame_equal(now[then.columns], then, check_dtype=False)
    assert tables.read(old / f"{table}.csv")["observer"].nunique() == 4

    with served(study) as app:
        visitor = Visitor(app)
        visitor.token = UNFINISHED_TOKEN
        visitor.state = visitor.post("visit")
        assert len(visitor.state["answered"]) == visitor.state["steps"] - 2
        answer_all_but(visitor, 0)
        assert visitor.post("end/completed")["departure"]["code"]
        assert Visitor(app, {"id": "001"}).join(409).state["error"] == "already_joined"
        assert Visitor(app, {"id": "new"}).join().state["answered"] == []
        with app.app_context():
            assert db.session.scalars(select(LedgerEntry.cost_cents)).all() == [60]
