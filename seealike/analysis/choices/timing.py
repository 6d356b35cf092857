"""How well the screens kept to the design."""

import pandas as pd

from seealike.analysis.reading import has_flag


def quality_table(people: pd.DataFrame) -> pd.DataFrame:
    """What each requested duration became on each kind of screen, over all trials."""
    phases = [
        c.removesuffix("_requested_ms") for c in people.columns if c.endswith("_requested_ms")
    ]
    absent = pd.Series(float("nan"), people.index)
    common = {
        "refresh_hz": pd.to_numeric(people.get("refresh_hz", absent), errors="coerce").round(),
        "mistimed": has_flag(people, "mistimed"),
        "dropped": pd.to_numeric(people.get("dropped_frames", absent), errors="coerce").gt(0),
    }
    parts = []
    for phase in phases:
        columns = {
            "phase": phase,
            "requested_ms": people[f"{phase}_requested_ms"].round(1),
            "planned": people.get(f"{phase}_planned_ms", absent),
            "achieved": people.get(f"{phase}_ms", absent),
        }
        trials = pd.DataFrame(columns | common).dropna(subset="requested_ms")
        parts.append(
            trials.groupby(["phase", "requested_ms", "refresh_hz"], dropna=False).agg(
                trials=("mistimed", "size"),
                planned_ms=("planned", "median"),
                median_ms=("achieved", "median"),
                shortest_ms=("achieved", "min"),
                longest_ms=("achieved", "max"),
                with_dropped_frames=("dropped", "sum"),
                mistimed=("mistimed", "sum"),
            )
        )
    return pd.concat(parts).round(1).reset_index() if parts else pd.DataFrame()
