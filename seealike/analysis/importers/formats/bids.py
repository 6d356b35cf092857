"""BIDS events and behavioural files: a row for each event, in a file for each person and run."""

import re

import pandas as pd

from seealike.analysis.importers import trials
from seealike.analysis.importers.screens import Screens
from seealike.analysis.importers.source import Source

_KNOWN = {
    "stimulus": ["stim_file"],
    "response": ["response", "response_value", "button_press", "button_pushed", "key_press"],
    "rt_ms": ["response_time"],
}


def recognises(source: Source) -> bool:
    named = re.search(r"(events|_beh)\.tsv$", source.path.name)
    return bool(named) or source.has_columns("onset", "duration", "stim_file")


def read(source: Source) -> pd.DataFrame:
    rows = source.sheet().replace("n/a", "")
    entities = dict(re.findall(r"(?:^|_)(sub|task)-([A-Za-z0-9+]+)", source.path.name))
    if "sub" in entities:
        source.person = f"sub-{entities['sub']}"
    if "task" in entities and "experiment" not in rows:
        rows["experiment"] = entities["task"]
    # The standard has times in seconds, but data sets do not all keep to it.
    return trials.to_table(
        source, rows, trials.Layout(_KNOWN, screens=Screens(misses_unlogged=True))
    )
