"""The researcher's sheet of bonuses."""

import re
from pathlib import Path

from seealike.errors import InputError
from seealike.tables.numbers import numbers
from seealike.tables.sheets import read_sheet

_TOTAL = re.compile(r"((grand|sub)[ -]?)?(totals?|sum)([\s:].*)?", re.IGNORECASE)
# 2.00 is more likely two pounds than two pence, and 1.000 may be a thousand.
_UNCLEAR = re.compile(r"[1-9][.,]0{2,}|.*%")


def read_bonuses(path: Path) -> dict[str, int]:
    """A sheet of `participant` and `cents`. A row of 0 gives no bonus, nor does a row of totals."""
    sheet = read_sheet(path, ["participant", "cents"], optional=[])
    sheet = sheet[~sheet["participant"].map(_TOTAL.fullmatch).astype(bool)]
    try:
        cents = numbers(sheet["cents"]).round(6)  # A formula can leave 28.999999999999996.
    except InputError as error:
        raise InputError(f"{path}, {error}") from None
    names = sheet["participant"]
    if len(names) > 1 and not names.iloc[-1] and cents.iloc[-1] == cents.iloc[:-1].sum():
        names, cents = names.iloc[:-1], cents.iloc[:-1]
    problems = [
        f"row {row}: cents must be a whole number, such as 150 for 1.50 (found '{text}')."
        for row, text, amount in zip(names.index, sheet["cents"], cents, strict=False)
        if not (0 <= amount < 10**9 and amount.is_integer()) or _UNCLEAR.fullmatch(text)
    ]
    problems += [f"row {row}: nobody is named." for row in names.index[names == ""]]
    repeated = names[names.str.lower().duplicated() & (names != "")]
    problems += [f"row {row}: {name} is named twice." for row, name in repeated.items()]
    if problems:
        raise InputError(*(f"{path}, {problem}" for problem in problems[:20]))
    return {name: int(amount) for name, amount in zip(names, cents, strict=True) if amount}
