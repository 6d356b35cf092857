"""Time the dashboard's pages and jobs on a large study of simulated participants.

    python benchmarks/dashboard.py FOLDER [--participants 10000] [--jobs summary,export]

The study has the paper's design on drawn pictures, and is kept in FOLDER for later runs.
"""

import argparse
import itertools
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from sqlalchemy import insert

from seealike.stimuli.drawings import draw_collection
from seealike.webapp.app import create_app
from seealike.webapp.dashboard import jobs, login
from seealike.webapp.participation import balance, measures
from seealike.webapp.storage.tables import STAGES, Answer, Run, db
from seealike.webapp.study.site import open_site
from seealike.webapp.tasks.base import Record

STUDY = """\
name = "likeness"
title = "What looks like a teddy bear?"
quality = {{catch_trials = 4, exclude = ["failed_catch", "too_fast"]}}
[ranking]
objects = "objects"
negatives = "negatives"
trials = {trials}
trials_per_participant = {each}
targets = [{{name = "teddy", examples = "teddy"}}, {{name = "butterfly", examples = "butterfly"}}]
"""
PAGES = (
    "",
    "participants",
    "participants?flag=any&page=3",
    "participants/7",
    "agreement",
    "downloads",
)


def example_run(site, traits, rng):
    """One in five drops out, and one in sixteen is careless."""
    layout, task = site.layout, site.task
    arm = str(rng.choice(layout.arms))
    plan = task.plan(layout, arm, rng.integers(9, size=layout.units).tolist(), rng)
    shown = task.present(layout, Record(arm, plan, {}, []), lambda picture: picture)
    sent = task.simulate(layout, shown, range(len(layout.pictures)), traits, rng)
    careless, pace = rng.random() < 1 / 16, rng.lognormal(0, 0.25)
    for answer in sent:
        answer["rt_ms"] = round(answer["rt_ms"] * (0.15 if careless else pace))
        answer["ranks"] = sorted(answer["ranks"]) if careless else answer["ranks"]
    stage = str(rng.choice(STAGES, p=[0.04, 0.02, 0.02, 0.12, 0.8]))
    count = {"debrief": len(sent), "trials": int(len(sent) * rng.beta(1, 3))}.get(stage, 0)
    answers = {step: task.accept(layout, plan, step, sent[step]) for step in range(count)}
    return stage, Record(arm, plan, answers, [])


def build(folder, participants, objects):
    """Runs are written straight to the database, and repeat after the first 500."""
    traits = draw_collection(folder, objects=objects)
    path = folder / "study.toml"
    path.write_text(STUDY.format(trials=objects // 5, each=min(100, objects // 5)))
    rng = np.random.default_rng(0)
    with open_site(path) as site:
        site.freeze()
        examples = [example_run(site, traits, rng) for _ in range(min(participants, 500))]
        joins = time.time() - np.sort(6 * 3600 * rng.beta(1.6, 1, participants))[::-1]
        with site.locked():
            for number, (joined, (stage, record)) in enumerate(
                zip(joins.tolist(), itertools.cycle(examples)), 1
            ):
                run = Run(design_id=site.design.id, kind="simulated", number=number, device={})
                run.arm, run.plan, run.stage = record.arm, record.plan, stage
                run.wording, run.joined_at, run.seen_at = site.wording, joined, joined
                ended = joined + 150 + sum(a["rt_ms"] for a in record.answers.values()) / 1000
                if stage == "debrief" and ended < time.time():
                    run.outcome, run.ended_at = "completed", ended
                    run.measures = measures.measure(site, {}, record)
                elif stage == "debrief":
                    run.stage = "trials"
                db.session.add(run)
                db.session.flush()
                balance.recount(site, run)
                rows = [
                    {"run_id": run.id, "step": step, "data": data, "saved_at": joined}
                    for step, data in record.answers.items()
                ]
                if rows:
                    db.session.execute(insert(Answer), rows)


def time_pages(path):
    jobs.Jobs.start = lambda *_: None
    app = create_app(path)
    client = app.test_client()
    with app.app_context():
        password = login.new_password(app.extensions["site"])
    csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/dashboard/login").text)[1]
    client.post("/dashboard/login", data={"csrf": csrf, "password": password})
    for page in PAGES:
        times = []
        for _ in range(8):
            start = time.process_time()
            assert client.get(f"/dashboard/{page}").status_code == 200
            times.append(1000 * (time.process_time() - start))
        print(f"/{page:32} first {times[0]:4.0f} ms, then {statistics.median(times[1:]):4.0f} ms")


def time_job(path, job):
    command = [sys.executable, "-m", "seealike.webapp.dashboard.work", job, path, "1", "simulated"]
    _, status, used = os.wait4(subprocess.Popen(command).pid, 0)
    assert status == 0
    print(f"{job:33} {used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss / 1024:,.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--participants", type=int, default=10_000)
    parser.add_argument("--objects", type=int, default=2000)
    parser.add_argument("--jobs", default="summary")
    options = parser.parse_args()
    study = options.folder / "study.toml"
    if not study.exists():
        build(options.folder, options.participants, options.objects)
    print("CPU time:")
    time_pages(study)
    for job in filter(None, options.jobs.split(",")):
        time_job(study, job)
