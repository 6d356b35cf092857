"""Time in a report: how well the screens kept to the design, exposures, and response times."""

import pandas as pd

from seealike.analysis.choices import figures, sections
from seealike.analysis.choices.selection import has_flag
from seealike.analysis.report.document import Report
from seealike.analysis.statistics import choices

EXPOSURE = "image_requested_ms"
MOST_EXPOSURES = 16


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


def add_quality(report: Report, people: pd.DataFrame) -> None:
    quality = quality_table(people)
    if quality.empty:
        return
    report.section("Timing")
    report.text(
        "These are the frames that each browser reported, not light measured at the screen. "
        "A trial is mistimed if its image, blank or mask did not last exactly the planned frames."
    )
    shown = quality.astype(object)
    for column in quality.select_dtypes("float"):
        shown[column] = quality[column].map("{:g}".format, na_action="ignore")
    caption = "Requested and achieved durations of all trials, whether left out or not."
    report.table("timing", quality, caption, shown=sections.headed(shown))


def add_exposures(report: Report, people: pd.DataFrame) -> None:
    """Accuracy by how long the image was asked to stay, if that varied."""
    if EXPOSURE not in people or people[EXPOSURE].nunique() < 2:
        return
    timed = people.dropna(subset=EXPOSURE)
    exposures = timed[EXPOSURE]
    if exposures.nunique() > MOST_EXPOSURES:  # A staircase: bands of about equal numbers of trials.
        bands = pd.qcut(exposures, MOST_EXPOSURES // 2, labels=False, duplicates="drop")
        exposures = exposures.groupby(bands).transform("median")
    labelled = timed.assign(group=exposures.round(1).astype(str))
    results = choices.score(labelled, likeness=False).results
    results = results[results["group"].ne("") & results["metric"].ne("criterion")]
    results = results.assign(exposure_ms=results["group"].astype(float))
    results = results.sort_values(["metric", "condition", "exposure_ms"])
    report.heading("By exposure")
    columns = ["metric", "condition", "exposure_ms", "value", "low", "high", "n"]
    report.table("exposures", results[columns])
    with report.figure("exposures", "Accuracy by the image's requested duration.") as figure:
        rows = results[results["metric"].eq("accuracy")]
        conditions = sorted(set(rows["condition"]) - {""} or {""}, key=figures.natural_order)
        rows = rows.set_index("condition").loc[conditions].reset_index()
        axes = figures.curves(figure.subplots(), rows, "exposure_ms", "condition")
        axes.set(xlabel="Exposure (ms)", ylabel="Accuracy")


def add_response_times(report: Report, people: pd.DataFrame) -> None:
    times = choices.response_times(people)
    if times.empty:
        return
    report.results.extend(times)
    report.section("Response times")
    caption = "Median milliseconds from the image's onset, without timeouts."
    report.table("response_times", times, caption, shown=sections.scope_table(times))
    answered = people[people["response"].ne("")].dropna(subset="rt_ms")
    right = answered["response"].eq(answered["truth"])
    caption = "Response times of right and wrong answers, without the slowest 1%."
    with report.figure("response_times", caption, size=(5.0, 2.4)) as figure:
        figures.response_times(figure.subplots(), answered["rt_ms"], right)
