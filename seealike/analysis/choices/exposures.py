"""Exposure as part of a trial. A picture shown for 17 ms is not the same trial as one for 87 ms."""

import numpy as np
import pandas as pd

from seealike.analysis.choices.items import ITEM

LEVEL = "exposure level"
"""The column that `with_levels` adds. No table has it, as a checked name has no space."""
MOST_LEVELS = 16
_PLANNED = ("exposure_ms", "image_requested_ms")


def with_levels(table: pd.DataFrame) -> pd.DataFrame:
    """The table with each row's planned exposure, which is NaN unless people's varied.

    Many different exposures are put in bands of about equal numbers of trials. A model that was not
    told the exposure gives its answer to a picture at each exposure at which people saw it.
    """
    if LEVEL in table:
        return table
    planned = table.filter(_PLANNED).astype(float).assign(none=np.nan).bfill(axis=1).iloc[:, 0]
    human = table["kind"].ne("model")
    theirs = planned[human].dropna()
    if theirs.nunique() < 2:
        return table.assign(**{LEVEL: np.nan})
    if theirs.nunique() > MOST_LEVELS:
        edges = theirs.quantile(np.arange(1, MOST_LEVELS) / MOST_LEVELS).unique()
        band = pd.Series(np.searchsorted(edges, planned), table.index).where(planned.notna())
        planned = band.map(theirs.groupby(band[human]).median())
    table = table.assign(**{LEVEL: planned.round(1)})
    untimed = ~human & planned.isna() & table["stimulus"].ne("")
    seen = table[human].drop_duplicates([*ITEM, LEVEL])[[*ITEM, LEVEL]]
    repeated = table[untimed].drop(columns=LEVEL).merge(seen, "left", ITEM)
    return pd.concat([table[~untimed], repeated], ignore_index=True)
