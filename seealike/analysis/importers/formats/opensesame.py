"""The logs of OpenSesame, and of OSWeb in a browser: a row for each trial."""

import numpy as np
import pandas as pd

from seealike.analysis.importers import cells, questions, trials
from seealike.analysis.importers.records import RUN
from seealike.analysis.importers.source import Source

_JATOS_IDS = ["jatosstudyresultid", "context.jatosstudyresultid"]


def recognises(source: Source) -> bool:
    marks = ("opensesame_version", "subject_parity", "count_logger", "live_row")
    return any(source.has_columns("subject_nr", name) for name in marks)


def read(source: Source) -> pd.DataFrame:
    rows = source.sheet(["subject_nr"])
    # A variable is NA or undefined until it is first set.
    rows = rows.replace(["NA", "undefined"], "")
    answers = [name for name in rows.columns if name.startswith("response")]
    rows[answers] = rows[answers].replace("None", "")
    if "datetime" in rows and RUN not in rows:
        rows[RUN] = rows["datetime"]
    rows, known = questions.from_columns(source, rows, _items(source, rows))
    # In a browser, every participant's subject_nr is drawn from the same few numbers.
    if any(name in rows for name in _JATOS_IDS):
        source.ids = "unique"
    known |= {"observer": _JATOS_IDS, "experiment": ["title"]}
    return trials.to_table(source, rows, trials.Layout(known, "ms", times_misses=True))


def _items(source: Source, rows: pd.DataFrame) -> list[questions.Component]:
    """`response` is the last answer of a trial. Each item that takes one also logs its own."""
    always = np.ones(len(rows), bool)
    items = []
    if "response" in rows:
        items.append(questions.Component("response", "response_time", "correct", "", always))
    for time in [name for name in rows.columns if name.startswith("response_time_")]:
        item = time.removeprefix("response_time_")
        own = questions.Component(f"response_{item}", time, f"correct_{item}", "", always)
        is_typed = own.response in source.options.columns.get("response", "").lower()
        times = rows.reindex(columns=[time, "response_time"]).apply(pd.to_numeric, errors="coerce")
        is_last = times[time].sub(times["response_time"]).abs().lt(1).mean() > 0.5
        in_each_trial = len(cells.distinct(rows[time])) > len(rows) / 2
        if own.response in rows and (is_typed or (in_each_trial and not is_last)):
            items.append(own)
    return items
