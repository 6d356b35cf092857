"""The sections on the most and least target-like objects: the paper's figures 3 to 5."""

import itertools
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from seealike.analysis.rankings import figures
from seealike.analysis.rankings.paired import Differences
from seealike.analysis.rankings.panel import Panel
from seealike.analysis.report.document import Report
from seealike.analysis.statistics.rank_agreement import ENDS
from seealike.analysis.statistics.rank_data import Integers
from seealike.analysis.statistics.rank_ends import Selection
from seealike.analysis.statistics.results import HUMANS

NONE_PASS = "no object at this end passes the agreement rule"
_WAYS = {"": "all raters", "_held_out": "held-out raters"}
"""How the objects were chosen, by the ending of a metric's name."""


def add_ends(
    report: Report, panel: Panel, ranks: Mapping[str, Integers], featured: str, seed: int
) -> None:
    observers: dict[str, Integers | None] = {HUMANS: None, **ranks}
    selections = {}
    for end in ENDS:
        selections["", end] = Selection.by_everyone(panel.people, panel.objects, end)
        rng = np.random.default_rng(seed)
        selections["_held_out", end] = Selection.by_halves(panel.people, panel.threshold, end, rng)
    tests = _estimate(report, panel, observers, selections)

    report.section("Mean ranks")
    report.text(
        "Zhang, Samaras and Zelinsky (2008), “the paper” below, take the objects at either end on "
        f"whose rank {panel.rule}. They ask how each observer "
        "ranks them. That flatters people, who are scored on the very ranks that chose the "
        "objects. "
        "So the right-hand panels let half of the raters choose, by the threshold alone, and score "
        "the other half. Compare people with models there."
    )
    caption = (
        "Mean rank of the objects that people find least and most like the target (the paper's "
        "figure 3)."
    )
    _draw(report, panel, list(observers), "mean_rank", caption)
    tests.add_table(
        report,
        "mean_rank_tests",
        "Differences in mean rank, with Holm's correction within each target and scoring. Shown: "
        f"people and {featured}.",
        lambda rows: rows["target"].ne("") & rows["observer"].isin([HUMANS, featured]),
    )
    _add_distributions(report, panel, observers, selections, featured)

    report.section("Hits, by model and feature")
    caption = (
        "How often the least target-like objects get the bottom rank, and the most target-like the "
        "top one (the paper's figure 5)."
    )
    if "boost" in ranks:
        caption += " boost uses colour, texture and shape together; each of its variants uses one."
    _draw(report, panel, list(observers), "hit_rate", caption)


def _estimate(
    report: Report,
    panel: Panel,
    observers: Mapping[str, Integers | None],
    selections: Mapping[tuple[str, str], Selection],
) -> Differences:
    tests = Differences(family=["target", "scored_on"])
    for target, way, (name, model) in itertools.product(panel.scopes, _WAYS, observers.items()):
        chosen = {end: selections[way, end].within(target, model) for end in ENDS}
        means = {end: own.mean_rank(model) for end, own in chosen.items()}
        labels = {"target": target, "scored_on": _WAYS[way], "observer": name}
        tests.add(means["most"] - means["least"], **labels, contrast="most − least")
        for end, own in chosen.items():
            reason = (
                NONE_PASS
                if own.count or not way
                else "no object is chosen by one half of the raters and ranked by the other"
            )
            mean_rank = means[end].bounded_estimate(reason, own.count, 1, panel.top_rank)
            hit_rate = own.share_at(None, model).bounded_estimate(reason, own.count)
            report.results.add(name, f"mean_rank{way}", mean_rank, target=target, group=end)
            report.results.add(name, f"hit_rate{way}", hit_rate, target=target, group=end)
            if model is not None:
                tests.add(means[end] - own.mean_rank(), **labels, contrast=f"model − people, {end}")
    return tests


def _draw(report: Report, panel: Panel, names: list[str], metric: str, caption: str) -> None:
    cells = list(itertools.product(panel.targets, _WAYS))
    titles = [f"{target}: {_WAYS[way]}" for target, way in cells]
    sizes = panel.people.sizes
    height = figures.height_for(len(names)) + 0.04 * len(names)
    with figures.panels(report, metric, caption, titles, height=height) as grid:
        for axes, (target, way) in zip(grid, cells, strict=True):
            estimates = {
                end: [
                    report.results.get(name, metric + way, target=target, group=end)
                    for name in names
                ]
                for end in ENDS
            }
            own = sizes[panel.people.of_target(target)]
            if metric == "mean_rank":
                figures.end_dots(axes, names, estimates, float(own.mean() + 1) / 2)
                axes.set(xlim=(0.9, panel.top_rank + 0.1), xlabel="Mean rank")
                axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
            else:
                figures.end_dots(axes, names, estimates, float((1 / own).mean()))
                axes.set(xlim=(-0.02, 1.02), xlabel="Hit rate")
                axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _add_distributions(
    report: Report,
    panel: Panel,
    observers: Mapping[str, Integers | None],
    selections: Mapping[tuple[str, str], Selection],
    featured: str,
) -> None:
    shares = {}
    for name, target, end in itertools.product(observers, panel.targets, ENDS):
        own = selections["", end].within(target, observers[name])
        shares[name, target, end] = [
            own.share_at(rank, observers[name]).bounded_estimate(NONE_PASS, own.count)
            for rank in range(1, panel.top_rank + 1)
        ]
    rows = [
        (*key, rank, share.value, share.low, share.high, share.n)
        for key, estimates in shares.items()
        for rank, share in enumerate(estimates, 1)
    ]
    columns = ["observer", "target", "group", "rank", "share", "low", "high", "n"]
    report.table("rank_distributions", pd.DataFrame(rows, columns=columns))

    report.section("Rank distributions")
    cells = list(itertools.product(panel.targets, (HUMANS, featured)))
    caption = (
        f"The ranks that people and {featured} give the least and most target-like objects (the "
        "paper's figure 4). rank_distributions.csv has every model."
    )
    titles = [f"{target}: {name}" for target, name in cells]
    with figures.panels(report, "rank_distributions", caption, titles, height=2.0) as grid:
        for axes, (target, name) in zip(grid, cells, strict=True):
            figures.rank_bars(axes, {end: shares[name, target, end] for end in ENDS})
