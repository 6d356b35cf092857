"""Wide rank tables: a row for each ranking, and a column for each object."""

import numpy as np
import pandas as pd

from seealike.analysis.importers import mapped
from seealike.analysis.importers.source import Source, mostly_numbers
from seealike.errors import InputError
from seealike.tables import sheets

_LABELS = ("observer", "kind", "target", "trial")


def recognises(source: Source) -> bool:
    _, objects = _columns(source)
    if len(objects) < 2 or "rank" in source.header or set(source.options.columns) - set(_LABELS):
        return False
    ranks = source.body.iloc[1:201, objects].apply(pd.to_numeric, errors="coerce").to_numpy(float)
    ranks = np.sort(ranks + (ranks == 0).any(), axis=1)
    counting = (ranks == np.arange(1, len(objects) + 1)) | np.isnan(ranks)
    return bool(np.mean(counting.all(axis=1) & ~np.isnan(ranks[:, 1])) > 0.5)


def read(source: Source) -> pd.DataFrame:
    labels, objects = _columns(source)
    if len(objects) < 2:
        raise InputError(f"{source.path} needs a column of ranks for each of at least two objects.")
    names = source.body.iloc[0].tolist()
    rows = mapped.selected(source, source.body.iloc[1:].set_axis(source.header, axis=1))
    shared = pd.DataFrame({ours: rows.iloc[:, place] for ours, place in labels.items()}, rows.index)
    if "observer" not in shared:
        shared["observer"] = [source.own_name(f"judge{place + 1}") for place in range(len(rows))]
    if "trial" not in shared:
        shared["trial"] = shared.groupby("observer").cumcount().add(1).astype(str)
    if ignored := [
        name
        for place, name in enumerate(names)
        if name and place not in (*objects, *labels.values())
    ]:
        source.notes.append(
            f"These columns hold no ranks, and are not objects: {', '.join(ignored)}."
        )
    shared = mapped.with_values(source, shared, rows)
    table = pd.concat(
        shared.assign(stimulus=names[place], rank=source.numbers(rows.iloc[:, place], names[place]))
        for place in objects
    ).dropna(subset="rank")
    source.drop(rows, ~rows.index.isin(table.index), "no rank")
    return table.sort_index(kind="stable")


def _columns(source: Source) -> tuple[dict[str, int], list[int]]:
    """The places of the columns that label a ranking, and of those that are objects."""
    typed = {sheets.column_name(name): ours for ours, name in source.options.columns.items()}
    rows = source.body.iloc[1:]
    labels, objects = {}, []
    for place, name in enumerate(source.header):
        cells = rows.iloc[:, place]
        ours = typed.get(name) or mapped.our_column(name)
        if ours in _LABELS:
            labels[ours] = place
        elif name and name != "id" and mostly_numbers(cells):
            # An age or a duration would exceed the number of columns.
            if not pd.to_numeric(cells, errors="coerce").median() > len(source.header):
                objects.append(place)
        elif place == 0 and cells.is_unique:
            labels["observer"] = place
    return labels, objects
