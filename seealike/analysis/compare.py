"""People against models, in either table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from seealike import tables
from seealike.analysis.opening import open_report
from seealike.analysis.rankings.panel import Panel, Pictures
from seealike.analysis.report.document import Report
from seealike.errors import InputError, first_few
from seealike.files import StrPath


def compare(
    table: pd.DataFrame | StrPath,
    *,
    images: StrPath | None = None,
    models: str | Sequence[Any] | None = None,
    targets: Mapping[str, Pictures] | None = None,
    negatives: Pictures | None = None,
    threshold: float = 0.6,
    exact_test: bool = True,
    seed: int = 0,
    title: str | None = None,
    notes: Iterable[str] = (),
    simulated: bool | None = None,
    **options: Any,
) -> Report:
    """Set people beside the `models` named and those in the table. See also `agreement`.

    `images` holds the stimuli. For rankings, a model learns each target from its folder in
    `targets` (by default the subfolder of `images` with its name) against `negatives` (by default
    the rest of `images` that nobody ranked); without `models`, the four boosted ones run.
    `options` are the SVM's `C` and `vocabulary`, and those of the comparison of choices.
    """
    report, table = open_report(
        table,
        title or "People and models",
        threshold=threshold,
        seed=seed,
        notes=notes,
        simulated=simulated,
    )
    if isinstance(models, str):
        models = [name.strip() for name in models.split(",") if name.strip()]
    if tables.task_of(table) == "rankings":
        from seealike.analysis.rankings import compare as rankings

        _refuse(set(options) - {"C", "vocabulary"}, "rankings")
        panel = Panel.of(report, table, threshold, exact_test, images)
        rankings.add_comparison(report, panel, table, models, targets, negatives, seed, options)
    else:
        from seealike.analysis.choices.compare import add_comparison

        given = {"targets": targets, "negatives": negatives}
        _refuse({name for name, value in given.items() if value}, "choices")
        add_comparison(
            report, table, images=images, models=list(models or ()), seed=seed, **options
        )
    return report


def _refuse(options: set[str], task: str) -> None:
    if options:
        raise InputError(f"These options do not apply to {task}: {first_few(sorted(options))}.")
