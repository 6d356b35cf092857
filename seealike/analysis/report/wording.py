"""Numbers, headings and names as a reader should see them."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from seealike.analysis.statistics.results import Estimate


def p_text(p_value: float) -> str:
    """A p value as journals print it."""
    if math.isnan(p_value):
        return "–"
    if p_value > 0.999:
        return "> .999"
    return "< .001" if p_value < 0.001 else f"{p_value:.3f}".removeprefix("0")


def p_clause(p_value: float) -> str:
    return f"p {'= ' if 0.001 <= p_value <= 0.999 else ''}{p_text(p_value)}"


def joined(names: Sequence[str], most: int = 6, word: str = "and") -> str:
    """ "a, b and c", with the number of any left unsaid."""
    if len(names) > most:
        return f"{', '.join(names[: most - 1])} {word} {len(names) - most + 1:,} others"
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else "".join(names)


def headed(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with column names fit for a page."""
    return frame.rename(columns=_heading)


def _heading(column: str) -> str:
    words = column.replace("_", " ").capitalize().replace(" rt ", " time ")
    return words.replace(" ms", " (ms)").replace(" hz", " (Hz)").replace("D prime", "d′")


def cell(value: object) -> tuple[str, bool]:
    """A table cell's text, and whether it is a number."""
    if isinstance(value, Estimate):
        return format(value) if value.defined else "–", True
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no", False
    if isinstance(value, int | np.integer):
        return f"{value:,}", True
    if isinstance(value, float | np.floating):
        return "–" if math.isnan(value) else f"{value:z.3f}".replace("-", "−"), True
    text = "" if value is None or value is pd.NA else str(value)
    return text, bool(re.match(r"([<>] |−)?\.?\d[\d,.]*%?( \[|$)", text))


def as_markdown(text: str) -> str:
    """A paragraph in which nothing that a user named can become markup."""
    return re.sub(
        r"[\\`*<|~]|&(?=[\w#]+;)|(?<!\w)_|_(?!\w)|(?<=\])[(\[:]|^[#>+-]", r"\\\g<0>", text
    )
