"""A confusion matrix, of counts or shares, with the classes named along both edges."""

import numpy as np
import pandas as pd

from seealike.analysis.importers.cells import mostly_numbers
from seealike.analysis.importers.columns import our_column
from seealike.analysis.importers.options import choice
from seealike.analysis.importers.source import Source
from seealike.errors import InputError, first_few, option

_TIMEOUTS = ("timeout", "no response", "no answer", "none", "na")
_MARGINS = ("total", "sum", "all")


def recognises(source: Source) -> bool:
    if not 2 < len(source.body) < source.body.shape[1] + 3:
        return False
    down, across = _classes(source)
    # Judges' numbers may match objects' by chance, but then the corner names the judges.
    judges = source.header[0] == "id" or our_column(source.header[0]) == "observer"
    return 2 * len(down & across) >= len(down) > 1 and not judges


def _classes(source: Source) -> list[set[str]]:
    """The names down the first column, and those along the first row."""
    edges = (source.body.iloc[1:, 0], source.body.iloc[0, 1:])
    return [{name.casefold() for name in edge} - {*_TIMEOUTS, *_MARGINS} for edge in edges]


def read(source: Source) -> pd.DataFrame:
    source.refuse_columns()
    body = source.body
    rows = source.drop(body.iloc[1:], body.iloc[1:, 0].str.lower().isin(_MARGINS), "a total")
    columns = [place for place in range(1, body.shape[1]) if source.header[place] not in _MARGINS]
    classes = _classes(source)[0]
    columns = [
        at
        for at in columns
        if body.iloc[:, at].iloc[0].casefold() in classes or mostly_numbers(rows.iloc[:, at])
    ]
    if not columns or rows.empty:
        raise InputError(f"{source.path} needs class names in its first row and its first column.")
    if strays := set.difference(*_classes(source)):
        raise InputError(f"{source.path} has a row but no column for {first_few(sorted(strays))}.")
    across = body.iloc[0, columns].to_numpy()
    cells = np.column_stack(
        [source.numbers(rows.iloc[:, place], body.iloc[0, place]).fillna(0) for place in columns]
    )
    down, along = np.nonzero(cells)
    truth, response = rows.iloc[down, 0].to_numpy(), across[along]
    side = source.options.truth_in or _side_of_truth(source, cells)
    if side == "columns":
        truth, response = response, truth
    totals = cells.sum(axis=int(side == "rows"))
    in_percent = np.allclose(totals, 100, atol=3) and (cells % 1).any()
    source.notes.append(f"The true classes are in the {side}; see {option('truth_in')}.")
    classes = {name.casefold() for name in truth}
    return pd.DataFrame(
        {
            "observer": source.own_name(),
            "stimulus": "",
            "truth": truth,
            "response": [
                "" if name.casefold() in set(_TIMEOUTS) - classes else name for name in response
            ],
            "weight": (cells[down, along] / (100 if in_percent else 1)).round(12),
        },
        rows.index[down],
    ).assign(**source.options.values)


def _side_of_truth(source: Source, cells: np.ndarray) -> str:
    """Every class is shown equally often, or its shares sum to the same, along one side only."""
    rows_even, columns_even = (
        np.ptp(totals) <= 0.035 * totals.mean() for totals in (cells.sum(axis=1), cells.sum(axis=0))
    )
    corner = source.header[0]
    if corner.startswith(("truth", "true", "actual", "stimulus")) or (
        rows_even and not columns_even
    ):
        return "rows"
    if corner.startswith(("response", "predicted", "answer")) or (columns_even and not rows_even):
        return "columns"
    question = f"Are the true classes of {source.label} in its rows or its columns?"
    raise choice(question, "truth_in", ["rows", "columns"])
