"""The registry of tasks."""

import pkgutil
from typing import Any

from seealike.webapp.tasks.base import Task

TASKS = {
    "ranking": "seealike.webapp.tasks.ranking:Ranking",
    "categories": "seealike.webapp.tasks.categories:Categories",
}


def task_class(name: str) -> type[Task[Any]]:
    found: type[Task[Any]] = pkgutil.resolve_name(TASKS[name])
    return found
