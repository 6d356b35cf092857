"""MATLAB files up to version 7: vectors of one length, a struct of them, or a struct array."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from seealike.analysis.importers import records, trials
from seealike.analysis.importers.source import Source
from seealike.errors import InputError
from seealike.tables import sheets

_WAY_OUT = "In MATLAB, save the trials as CSV with writetable."


def recognises(source: Source) -> bool:
    with source.path.open("rb") as file:
        return file.read(6) == b"MATLAB" or source.path.suffix.lower() == ".mat"


def read(source: Source) -> pd.DataFrame:
    from scipy.io import loadmat, whosmat

    try:
        if sum(np.prod(shape) for _, shape, _ in whosmat(source.path)) > sheets.MAX_CELLS:
            raise InputError(f"{source.path} holds too much besides trials. {_WAY_OUT}")
        content = loadmat(source.path, simplify_cells=True)
    except InputError:
        raise
    except Exception:  # SciPy raises many kinds, depending on where a file stops making sense.
        raise InputError(
            f"{source.path} is damaged, or in MATLAB's format 7.3, which is not read. {_WAY_OUT}"
        ) from None
    variables = dict(_variables({k: v for k, v in content.items() if not k.startswith("__")}))
    lengths = Counter(len(cells) for cells in variables.values() if len(cells) > 1)
    if max(lengths.values(), default=0) < 2:
        raise InputError(
            f"{source.path} has no vectors or struct with an entry for each trial; MATLAB's tables "
            f"and strings cannot be read. {_WAY_OUT}"
        )
    count = max(lengths, key=lambda length: (lengths[length], length))
    # A struct's name is dropped wherever its field's own is enough.
    last = Counter(name.rpartition(".")[2] for name in variables)
    columns = {
        name.rpartition(".")[2] if last[name.rpartition(".")[2]] == 1 else name: cells
        for name, cells in variables.items()
        if len(cells) in (1, count)
    }
    rows = [
        {name: cells[row % len(cells)] for name, cells in columns.items()} for row in range(count)
    ]
    return trials.to_table(source, records.to_rows(rows, range(1, count + 1)), trials.Layout())


def _variables(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, value in struct.items():
        name = prefix + key
        if isinstance(value, dict):
            yield from _variables(value, f"{name}.")
        elif isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
            for field in value[0]:
                yield f"{name}.{field}", [_cell(each.get(field)) for each in value]
        elif isinstance(value, np.ndarray) and value.ndim == 2 and min(value.shape) <= 100:
            for place, cells in enumerate(value.T if len(value) >= value.shape[1] else value, 1):
                yield f"{name}{place}", [_cell(cell) for cell in cells]
        elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim == 1):
            yield name, [_cell(cell) for cell in value]
        else:
            yield name, [_cell(value)]


def _cell(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else ""
