"""The wide CSV that PsychoPy and Pavlovia write for each participant."""

import pandas as pd

from seealike.analysis.importers import mapped
from seealike.analysis.importers.source import Source
from seealike.tables import sheets

_LOOP = (".thisn", ".thistrialn", ".thisrepn")
_ANSWERS = (".keys", ".clicked_name", ".response")


def recognises(source: Source) -> bool:
    return any(name.endswith(_LOOP) or name == "psychopyversion" for name in source.header)


def read(source: Source) -> pd.DataFrame:
    rows = source.sheet()
    for name in rows.columns:
        if name.endswith(_LOOP) and name.startswith(("prac", "train")) and not source.options.where:
            rows = source.drop(rows, rows[name] != "", "practice")
    if loops := [name for name in rows.columns if name.endswith(_LOOP)]:
        rows = source.drop(rows, rows[loops].eq("").all(axis=1), "outside the trial loops")
    rows = rows.loc[:, rows.ne("").any()] if len(rows) else rows

    answers = [name for name in rows.columns if name.endswith(_ANSWERS)]
    typed = sheets.column_name(source.options.columns.get("response", ""))
    chosen = [typed] if typed in answers else answers
    known = {"response": chosen} if chosen else {}
    if len(chosen) == 1:
        component = chosen[0].rpartition(".")[0]
        own = [name for name in rows.columns if name.startswith(f"{component}.")]
        # A missed answer leaves the component's other columns filled, such as when it started.
        if set(own) - {chosen[0], f"{component}.rt"} or rows[chosen[0]].eq("None").any():
            rows = source.drop(rows, rows[own].eq("").all(axis=1), f"{component} did not run")
        known["rt_ms"] = [f"{component}.rt"]
        rows = rows.assign(
            **{name: _first(rows[name]) for name in (*chosen, *known["rt_ms"]) if name in rows}
        )
    return mapped.to_table(source, rows, known, rt_unit="s")


def _first(cells: "pd.Series[str]") -> "pd.Series[str]":
    """The first of a list such as ['left', 'up']. None and [] are no answer."""
    listed = cells.str.extract(r"""^\[\s*['"]?([^'",\]]*)""")[0]
    return listed.fillna(cells).replace("None", "")
