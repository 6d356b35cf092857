"""Wide rank tables: a row for each ranking, and a column for each object."""

import numpy as np
import pandas as pd

from seealike.analysis.importers import columns, people
from seealike.analysis.importers.cells import mostly_numbers
from seealike.analysis.importers.source import Source
from seealike.errors import InputError
from seealike.tables import sheets

_LABELS = ("observer", "kind", "target", "trial")


def recognises(source: Source) -> bool:
    _, objects = _columns(source)
    if len(objects) < 2 or "rank" in source.header or set(source.options.columns) - set(_LABELS):
        return False
    return count_up(source.body.iloc[1:, objects])


def count_up(cells: pd.DataFrame) -> bool:
    """Whether most of the rows that are filled in hold the numbers from 1, or 0, once each."""
    cells = cells[cells.ne("").any(axis=1)].head(200)
    if cells.empty:
        return False
    ranks = cells.apply(pd.to_numeric, errors="coerce").to_numpy(float)
    ranks = np.sort(ranks + (ranks == 0).any(), axis=1)
    counting = (ranks == np.arange(1, cells.shape[1] + 1)) | np.isnan(ranks)
    return bool(np.mean(counting.all(axis=1) & ~np.isnan(ranks[:, 1])) > 0.5)


def read(source: Source) -> pd.DataFrame:
    labels, objects = _columns(source)
    if len(objects) < 2:
        raise InputError(f"{source.path} needs a column of ranks for each of at least two objects.")
    names = source.body.iloc[0].tolist()
    rows = columns.wide_rows(source, source.body.iloc[1:], source.header)
    shared = pd.DataFrame({ours: rows.iloc[:, place] for ours, place in labels.items()}, rows.index)
    if "observer" in labels and people.is_platform_column(source.header[labels["observer"]]):
        source.ids = "platform"
    if "observer" not in shared or shared["observer"].eq("").all():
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
    shared = columns.with_values(source, shared, rows)
    table = pd.concat(
        shared.assign(stimulus=names[place], rank=source.numbers(rows.iloc[:, place], names[place]))
        for place in objects
    ).dropna(subset="rank")
    source.drop(rows, ~rows.index.isin(table.index), "no rank")
    return table.sort_index(kind="stable")


def _columns(source: Source) -> tuple[dict[str, int], list[int]]:
    """The places of the columns that label a ranking, and of those that are objects."""
    typed = {sheets.column_name(name): ours for ours, name in source.options.columns.items()}
    rows = source.body.iloc[1:5001]
    labels, objects = {}, []
    for place, name in enumerate(source.header):
        cells = rows.iloc[:, place]
        ours = typed.get(name) or columns.our_column(name)
        if ours in _LABELS:
            if name in typed or ours not in source.options.columns:
                labels[ours] = place
        elif people.may_name(name) and len(name) > 1 and not mostly_numbers(cells):
            labels.setdefault("observer", place)
        elif name and name != "id" and mostly_numbers(cells):
            # An age or a duration would exceed the number of columns.
            if not pd.to_numeric(cells, errors="coerce").median() > len(source.header):
                objects.append(place)
        elif place == 0 and cells.is_unique:
            labels.setdefault("observer", place)
    return labels, objects
