"""Results by exposure, and paired tests between the conditions of one observer."""

import pandas as pd

from seealike.analysis.choices.exposures import LEVEL, with_levels
from seealike.analysis.choices.measures import measures
from seealike.analysis.scoring import results_of
from seealike.analysis.statistics.results import COLUMNS


def by_exposure(table: pd.DataFrame) -> pd.DataFrame:
    """exposures.csv, or nothing where the exposure did not vary."""
    timed = with_levels(table).dropna(subset=LEVEL)
    if timed.empty:
        return pd.DataFrame()
    labelled = timed.assign(group=timed[LEVEL].astype(str))
    results = results_of(measures(labelled, 0)).query(
        "group != '' and metric in ('accuracy', 'd_prime')"
    )
    results = results.assign(exposure_ms=results["group"].astype(float))
    keys = ["observer", "metric", "condition", "exposure_ms"]
    return results.sort_values(keys, ignore_index=True)[keys + COLUMNS[5:]]


def condition_tests(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame()
