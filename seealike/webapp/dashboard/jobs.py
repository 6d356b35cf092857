"""Slow work, done by other processes at low priority so that it never holds up a save."""

import hashlib
import json
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import func, select

from seealike.webapp.participation.status import Standing
from seealike.webapp.storage.tables import Run, db
from seealike.webapp.study.site import Site

# A summary is redone at most this often, and takes at most a tenth of a core.
_REST_SECONDS, _REST_FACTOR = 20, 10


@dataclass(frozen=True)
class Order:
    """A request for a job. Two equal ones would give the same result."""

    job: str
    kind: str
    stamp: str
    models: tuple[str, ...] = ()


@dataclass(frozen=True)
class Status:
    running: Order | None
    waiting: Order | None
    problem: str
    result: dict[str, Any] | None
    """What the last finished job noted: `made_at`, `seconds`, `stamp`, `models` and findings."""
    stale: bool


def home(site: Site) -> Path:
    return site.study.data_folder / ".dashboard"


def folder_of(site: Site, kind: str) -> Path:
    """Where results go. A withdrawal changes it, so that older ones are never served."""
    withdrawn = select(func.count()).where(Run.design_id.in_(site.design_ids()), Run.kind == kind)
    count = db.session.scalar(withdrawn.where(Run.outcome == "withdrawn"))
    return home(site) / f"{kind}-{site.design.id}-{count}"


def erase(site: Site) -> None:
    shutil.rmtree(home(site), ignore_errors=True)


def stamp(site: Site, runs: Sequence[Standing]) -> str:
    """Changes whenever an export of these runs would."""
    digest = hashlib.sha256("".join(run.version for run in runs).encode())
    with suppress(OSError):
        digest.update(site.study.path.read_bytes())
    return digest.hexdigest()


class Jobs:
    """Each job runs once at a time. The latest order that came meanwhile is carried out next."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self._orders: dict[tuple[str, str], list[Order]] = {}
        self._failed: dict[tuple[str, str], tuple[float, str]] = {}
        self._lock = threading.Lock()

    def status(self, job: str, kind: str, stamp: str) -> Status:
        running, waiting, *_ = *self._orders.get((job, kind), []), None, None
        try:
            result = json.loads((folder_of(self.site, kind) / f"{job}.json").read_bytes())
        except FileNotFoundError:
            result = None
        stale = result is None or result["stamp"] != stamp
        return Status(running, waiting, self._failed.get((job, kind), (0, ""))[1], result, stale)

    def keep_fresh(self, job: str, kind: str, stamp: str) -> Status:
        """Start the job if the data have changed and it has rested."""
        status = self.status(job, kind, stamp)
        last = status.result or {"made_at": 0, "seconds": 0}
        since = max(last["made_at"], self._failed.get((job, kind), (0, ""))[0])
        rested = time.time() - since > max(_REST_SECONDS, _REST_FACTOR * last["seconds"])
        if status.stale and rested and not status.running:
            self.start(order := Order(job, kind, stamp))
            return Status(order, None, "", status.result, True)
        return status

    def start(self, order: Order) -> None:
        with self._lock:
            orders = self._orders.setdefault((order.job, order.kind), [])
            if orders:
                orders[1:] = [] if order == orders[0] else [order]
            else:
                orders.append(order)
                threading.Thread(target=self._work_through, args=(order,), daemon=True).start()

    def _work_through(self, first: Order) -> None:
        key, order = (first.job, first.kind), first
        while True:
            self._failed.pop(key, None)
            if problem := self._run(order):
                self._failed[key] = time.time(), problem
            with self._lock:
                del self._orders[key][0]
                if not self._orders[key]:
                    return
                order = self._orders[key][0]

    def _run(self, order: Order) -> str:
        """What went wrong, if anything."""
        # -P: a study's folder may hold files with the names of modules.
        command = [sys.executable, "-P", "-m", f"{__package__}.work", order.job]
        command += [str(self.site.study.path), str(self.site.design.id), order.kind, *order.models]
        try:
            ended = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8")
        except OSError as error:
            return f"It could not be started: {error.strerror}."
        if not ended.returncode:
            return ""
        return ended.stdout.strip() or "It stopped early. The server's log may say why."
