"""Parts of a report on choices that several commands share."""

from collections.abc import Sequence

import pandas as pd

from seealike.analysis.choices import figures
from seealike.analysis.choices.figures import TITLES, estimates_of
from seealike.analysis.report import style
from seealike.analysis.report.document import Report, p_text
from seealike.analysis.statistics import confusion
from seealike.analysis.statistics.choices import Scores
from seealike.analysis.statistics.performance import RATE_RULE
from seealike.analysis.statistics.results import ALPHA, HUMANS, Estimate

MOST_PANELS = 30
MOST_PLACES = 30
PERFORMANCE = ("accuracy", "d_prime", "criterion")


def overall(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[frame["condition"].eq("") & frame["group"].eq("")]


def defined(results: pd.DataFrame, metrics: Sequence[str]) -> list[str]:
    """Those of the metrics that have a value for some observer."""
    present = set(results["metric"][results["value"].notna()])
    return [metric for metric in metrics if metric in present]


def ranked(results: pd.DataFrame, metric: str) -> list[str]:
    """People, and then the models from the highest overall value down."""
    rows = overall(results[results["metric"].eq(metric)])
    names = rows.sort_values("value", ascending=False, kind="stable")["observer"]
    return sorted(names, key=lambda name: name != HUMANS)


def shown(metric: str, estimate: Estimate) -> str:
    digits = ".1%" if metric == "accuracy" else ",.0f" if metric.endswith("_ms") else ".3f"
    return format(estimate, digits)


def headed(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with column names fit for a page."""
    return frame.rename(columns=_heading)


def _heading(column: str) -> str:
    words = column.replace("_", " ").capitalize().replace(" rt ", " time ")
    return TITLES.get(column, words.replace(" ms", " (ms)").replace(" hz", " (Hz)"))


def wide_table(results: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """A row for each of the keys' values, in order of appearance, and a column for each metric."""
    rows: dict[tuple[str, ...], dict[str, str]] = {}
    for row in results.to_dict("records"):
        cells = rows.setdefault(tuple(row[key] for key in keys), {key: row[key] for key in keys})
        cells[row["metric"]] = shown(row["metric"], Estimate(row["value"], row["low"], row["high"]))
    return headed(pd.DataFrame(rows.values()).fillna(""))


def scope_table(results: pd.DataFrame) -> pd.DataFrame:
    """One observer's results, with a row for each condition and group."""
    keys = [key for key in ("condition", "group") if results[key].nunique() > 2]
    for key in {"condition", "group"} - set(keys):
        results = results[results[key].eq("")]
    for key in reversed(keys):
        order = sorted(results[key].unique(), key=lambda v: (v != "", figures.natural_order(v)))
        results = pd.concat([results[results[key].eq(level)] for level in order])
    return wide_table(results.replace({key: {"": "all"} for key in keys}), keys)


def add_overview(
    report: Report, scores: Scores, name: str, metrics: Sequence[str], order: Sequence[str]
) -> None:
    """Every observer's overall values of some metrics, as a figure and a table."""
    rows = overall(scores.results)
    metrics = defined(rows, metrics)
    rows = rows[rows["metric"].isin(metrics)]
    if rows["value"][rows["observer"].eq(HUMANS)].isna().all():
        order = [name for name in order if name != HUMANS]
    caption = "Estimates with 95% intervals."
    if HUMANS in order:
        caption += " People are the grey band."
    drawn = [metric for metric in metrics if metric != "error_consistency_max"]
    size = (min(style.WIDTH, 2.5 + 2.25 * len(drawn)), 0.8 + 0.19 * len(order))
    with report.figure(name, caption, size) as figure:
        found = {TITLES[metric]: estimates_of(rows[rows["metric"].eq(metric)]) for metric in drawn}
        columns = {title: {name: found[title][name] for name in order} for title in found}
        panels = figures.dot_panels(figure, columns)
        if "accuracy" in drawn:
            panels[TITLES["accuracy"]].xaxis.set_major_formatter(figures.percent)
    rows = rows.set_index(["observer", "metric"])
    rows = rows.reindex(pd.MultiIndex.from_product([order, metrics], names=rows.index.names))
    table = wide_table(rows.reset_index(), ["observer"])
    every_scope = scores.results[scores.results["metric"].isin(metrics)]
    caption = "Overall values. The file has every condition and group."
    report.table(name, every_scope.drop(columns=["target", "p"]), caption, shown=table, rows=100)


def add_performance(report: Report, scores: Scores) -> None:
    """Accuracy and d′: overall, and by condition and group."""
    results, order = scores.results, ranked(scores.results, "accuracy")
    metrics = defined(results, PERFORMANCE)
    report.section("Accuracy and d′" if "d_prime" in metrics else "Accuracy")
    report.text("Accuracy is the mean over classes of the share of right answers.")
    if "d_prime" in metrics:
        report.text(
            "d′ and the criterion come from hit and false-alarm rates pooled over people. For "
            f"people and models alike, {RATE_RULE}. The signal is the class whose name sorts "
            "first, so a positive criterion is a reluctance to give that answer."
        )
    if len(order) > 1:
        add_overview(report, scores, "performance", metrics, order)
    else:
        rows = results[results["metric"].isin(metrics)].drop(columns=["target", "p"])
        report.table("performance", rows, "Estimates with 95% intervals.", shown=scope_table(rows))
    levels = [results[key].nunique() - 1 for key in ("group", "condition")]
    places = levels[0] if levels[0] > 1 else levels[1]
    if not 1 < places <= MOST_PLACES:
        return
    panels = order[:MOST_PANELS]
    rows_high, columns = figures.grid(len(panels), 5)
    size = (min(style.WIDTH, 2.5 + 1.8 * columns + 0.1 * places), 1.5 + 1.15 * rows_high)
    by = " and ".join(key for key, n in zip(("group", "condition"), levels, strict=True) if n > 1)
    behind = " Dashed lines are people." if HUMANS in order and len(order) > 1 else ""
    for metric in metrics[:2]:
        caption = f"{TITLES[metric]} by {by}, with 95% intervals.{behind}"
        with report.figure(f"{metric}_profiles", caption, size) as figure:
            figures.profiles(figure, results, metric, panels)


def add_confusions(report: Report, table: pd.DataFrame, order: Sequence[str] = ()) -> None:
    """Confusion matrices side by side: of each observer, or of a lone observer's conditions."""
    cells = confusion.long_table(table)
    if len(cells):
        report.section("Confusions")
        draw_confusions(report, "confusions", cells, order)
        report.table("confusions", cells)


def draw_confusions(report: Report, file: str, cells: pd.DataFrame, order: Sequence[str]) -> None:
    pooled = cells[cells["condition"].eq("")]
    names = [
        name for name in order or pooled["observer"].unique() if name in set(pooled["observer"])
    ]
    parts = {name: pooled[pooled["observer"].eq(name)] for name in names}
    if len(names) == 1 and cells["condition"].nunique() > 2:
        conditions = sorted(set(cells["condition"]) - {""}, key=figures.natural_order)
        parts = {name: cells[cells["condition"].eq(name)] for name in conditions}
    classes = sorted(pooled["truth"].unique())
    columns = [*classes, *sorted(set(parts[next(iter(parts))]["response"]) - set(classes))]
    most_columns = 6 if len(columns) <= 2 else 5 if len(columns) <= 8 else 3
    drawn = list(parts)[: MOST_PANELS if len(columns) <= 8 else 12]
    matrices = {
        name: parts[name]
        .pivot(index="truth", columns="response", values="share")
        .reindex(index=classes, columns=columns)
        .fillna(0)
        for name in drawn
    }
    rows, across = figures.grid(len(drawn), most_columns)
    side = min(5.4 / across, 0.9 + 0.25 * len(columns))
    size = (1.6 + side * across, 1.0 + (side + 0.2) * rows)
    rest = f" confusions.csv has all {len(parts)}." if len(parts) > len(drawn) else ""
    caption = f"The percentage of each response to each class, without timeouts.{rest}"
    with report.figure(file, caption, size) as figure:
        figures.confusions(figure, matrices, most_columns)


def tests_of(scores: Scores, metric: str, observer: str) -> pd.DataFrame:
    """The overall paired tests of one observer, as itself minus each `other`."""
    tests = overall(scores.tests[scores.tests["metric"].eq(metric)])
    ahead, behind = (tests[tests[side].eq(observer)] for side in ("first", "second"))
    turned = behind.assign(
        second=behind["first"],
        difference=-behind["difference"],
        low=-behind["high"],
        high=-behind["low"],
    )
    return pd.concat([ahead, turned]).rename(columns={"second": "other"}).sort_values("difference")


def add_tests(report: Report, scores: Scores, metric: str) -> None:
    """Paired tests of the best model against every other observer. tests.csv has all pairs."""
    models = [name for name in ranked(scores.results, metric) if name != HUMANS]
    tests = tests_of(scores, metric, models[0])
    if tests.empty:
        return
    report.table("tests", scores.tests)
    gaps = estimates_of(tests.assign(value=tests["difference"], n=0), "other")
    table = pd.DataFrame(
        {
            "Against": list(gaps),
            "Difference": [shown(metric, gap) for gap in gaps.values()],
            "p": tests["p_value"].map(p_text).to_numpy(),
            "p, corrected": tests["p_holm"].map(p_text).to_numpy(),
            "Reliable": tests["p_holm"].lt(ALPHA).to_numpy(),
        }
    )
    caption = (
        f"{TITLES[metric]}: {models[0]} minus each other observer, paired on the same images. "
        "Holm's correction covers every pair of models; the intervals are uncorrected. "
        "tests.csv has all pairs."
    )
    report.table(
        f"tests_{metric}",
        tests.assign(first=models[0]).rename(columns={"other": "second"}),
        caption,
        shown=table,
        rows=100,
    )
