from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from sqlalchemy import select

from seealike.webapp.export import read_answers
from seealike.webapp.participation import quality
from seealike.webapp.storage.tables import Run, db
from tests.webapp.studies import Visitor, pass_time, ranking_study, served


def objects_of(visitor):
    task = visitor.state["task"]
    return {(task["target"], at) for trial in task["trials"] for at in trial["pictures"]}


def test_fifty_joins_at_once_differ_by_at_most_one(tmp_path):
    study = ranking_study(tmp_path, targets=["a", "b", "c"], trials=7, trials_per_participant=3)
    with served(study) as app, ThreadPoolExecutor(10) as pool:
        visitors = list(pool.map(lambda _: Visitor(app).join(), range(50)))
    assert sorted(Counter(v.state["task"]["target"] for v in visitors).values()) == [16, 17, 17]
    raters = Counter(pair for visitor in visitors for pair in objects_of(visitor))
    assert len(raters) == 3 * 35
    for target in "abc":
        assert np.ptp([count for (arm, _), count in raters.items() if arm == target]) <= 1


def test_a_drop_out_frees_its_trials_but_a_slow_participant_keeps_them(tmp_path):
    with served(ranking_study(tmp_path, targets=["a"], trials=12)) as app:
        slow, leaver, finisher = Visitor(app).start(), Visitor(app).start(), Visitor(app)
        finisher.complete()
        leaver.rank(0)
        pass_time(app, 20)
        slow.rank(0)
        pass_time(app, 20)
        assert objects_of(Visitor(app).join()) == objects_of(leaver)
        leaver.rank(1)


def test_an_exclusion_frees_a_place_and_can_be_reversed(tmp_path):
    study = ranking_study(tmp_path, tables="[recruiting]\nplaces = 2")
    with served(study) as app:
        first, site = Visitor(app), app.extensions["site"]
        first.complete()
        Visitor(app).complete()
        assert Visitor(app).join(status=409).state["error"] == "full"
        with app.app_context():
            run_id = db.session.scalar(select(Run.id).filter_by(number=1))
            quality.decide(site, run_id, True, "the researcher's own try")
        assert read_answers(study).excluded["observer"].unique().tolist() == ["likeness-0001"]
        assert Visitor(app).join().state["task"]["target"] == first.state["task"]["target"]
        with app.app_context():
            quality.decide(site, run_id, None)
        assert read_answers(study).excluded.empty
        Visitor(app).join(status=409)


def test_empty_joins_neither_fill_the_study_nor_skew_it(tmp_path):
    study = ranking_study(tmp_path, tables="[recruiting]\nplaces = 8")
    with served(study) as app:
        for empty_joins in (31, 1, 1, 1, 2, 5, 1, 4):
            for _ in range(empty_joins):
                Visitor(app).join()
            Visitor(app).complete()
        Visitor(app).join(status=409)
    raters = read_answers(study).answers.groupby(["target", "stimulus"]).size()
    assert raters.tolist() == [2] * 80


def test_the_last_place_goes_to_one_of_those_reading_the_instructions(tmp_path):
    with served(ranking_study(tmp_path, tables="[recruiting]\nplaces = 1")) as app:
        quick, slow = Visitor(app).join(), Visitor(app).join()
        quick.post("stage", {"stage": "trials"})
        slow.post("stage", {"stage": "trials"}, status=409)
        slow.rank(0, status=409)


def test_a_closed_study_lets_runs_under_way_finish(app):
    visitor = Visitor(app).start()
    with app.app_context():
        app.extensions["site"].set_state("closed")
    assert Visitor(app).post("visit", status=409)["error"] == "closed"
    assert visitor.complete()["departure"]["code"]
