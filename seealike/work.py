"""Long jobs: every core, and progress with the time left."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Iterate with a progress bar on a terminal's standard error."""
    console = Console(stderr=True)
    return track(
        items, label, total=total, console=console, transient=True, disable=not console.is_terminal
    )


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], label: str
) -> Iterator[Result]:
    """Yield `function(item)` in order, computed on all cores. It should release the GIL."""
    pool = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
    yield from progress(pool(delayed(function)(item) for item in items), label, len(items))
