"""Slow work, done by other processes at low priority so that it never holds up a save."""

import json
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import case, func, select

from seealike.webapp.participation.records import own
from seealike.webapp.storage.tables import Answer, Run, db
from seealike.webapp.study.site import Site, digest

# A summary is redone at most this often, and takes at most a tenth of a core.
_REST_SECONDS, _REST_FACTOR = 20, 10


@dataclass(frozen=True)
class Status:
    running: bool
    problem: str
    result: dict[str, Any] | None
    """What the last finished job noted: `made_at`, `seconds`, `stamp` and its own findings."""
    stale: bool


def home(site: Site) -> Path:
    return site.study.data_folder / ".dashboard"


def folder_of(site: Site, kind: str) -> Path:
    """Where results go. A withdrawal changes it, so that older ones are never served."""
    withdrawn = select(func.count()).where(own(site, kind), Run.outcome == "withdrawn")
    return home(site) / f"{kind}-{site.design.id}-{db.session.scalar(withdrawn)}"


def erase(site: Site) -> None:
    shutil.rmtree(home(site), ignore_errors=True)


def stamp(site: Site, kind: str) -> str:
    """Changes when an answer, an exclusion or the study file does."""
    decision = case((Run.excluded.is_(True), 1), (Run.excluded.is_(False), 100_003), else_=0)
    answers = select(func.count()).where(Answer.run_id == Run.id).scalar_subquery()
    totals = select(
        func.count(Run.ended_at),
        func.sum(decision * (Run.number % 20_011 + 1)),
        func.sum(func.length(Run.reason)),
        func.sum(case((Run.outcome == "", answers), else_=0)),
    )
    found = db.session.execute(totals.where(own(site, kind))).one()
    return digest([*map(str, found), site.study.path.stat().st_mtime])


class Jobs:
    def __init__(self, site: Site) -> None:
        self.site = site
        self._running: dict[tuple[str, str], threading.Thread] = {}
        self._failed: dict[tuple[str, str], tuple[float, str]] = {}
        self._starting = threading.Lock()

    def status(self, job: str, kind: str) -> Status:
        thread = self._running.get((job, kind))
        running = bool(thread and thread.is_alive())
        try:
            result = json.loads((folder_of(self.site, kind) / f"{job}.json").read_bytes())
        except FileNotFoundError:
            result = None
        stale = result is None or result["stamp"] != stamp(self.site, kind)
        return Status(running, self._failed.get((job, kind), (0, ""))[1], result, stale)

    def keep_fresh(self, job: str, kind: str) -> Status:
        """Start the job if the data have changed and it has rested."""
        status = self.status(job, kind)
        last = status.result or {"made_at": 0, "seconds": 0}
        since = max(last["made_at"], self._failed.get((job, kind), (0, ""))[0])
        rested = time.time() - since > max(_REST_SECONDS, _REST_FACTOR * last["seconds"])
        if status.stale and rested and not status.running:
            self.start(job, kind)
            return Status(True, "", status.result, True)
        return status

    def start(self, job: str, kind: str, models: Sequence[str] = ()) -> None:
        """Do nothing if it is running already."""
        with self._starting:
            earlier = self._running.get((job, kind))
            if earlier is None or not earlier.is_alive():
                self._failed.pop((job, kind), None)
                thread = threading.Thread(target=self._run, args=(job, kind, models), daemon=True)
                self._running[job, kind] = thread
                thread.start()

    def _run(self, job: str, kind: str, models: Sequence[str]) -> None:
        # -P: a study's folder may hold files with the names of modules.
        command = [
            sys.executable,
            "-P",
            "-m",
            f"{__package__}.work",
            job,
            str(self.site.study.path),
        ]
        ended = subprocess.run([*command, kind, *models], stdout=subprocess.PIPE, encoding="utf-8")
        if ended.returncode:
            problem = ended.stdout.strip() or "It stopped early. The server's log may say why."
            self._failed[job, kind] = time.time(), problem
