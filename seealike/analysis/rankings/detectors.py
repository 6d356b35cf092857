"""The sections that treat models as detectors of the target: the paper's figures 8 and 9."""

import itertools
from collections.abc import Mapping

import pandas as pd

from seealike.analysis.rankings import figures
from seealike.analysis.rankings.boosted import ON_LOOKALIKES, ON_RANDOM, ON_TARGETS, Boosted
from seealike.analysis.rankings.ends import NONE_PASS
from seealike.analysis.rankings.panel import Panel
from seealike.analysis.report import style
from seealike.analysis.report.document import Report
from seealike.analysis.statistics import detection, rank_agreement
from seealike.analysis.statistics.rank_agreement import ENDS
from seealike.analysis.statistics.results import COLUMNS, Estimate, Floats, share_estimate

ACCEPTED = 0.2
_METRICS = ["eer_accuracy", "auc"]
_TRAINED_ON = {
    ON_TARGETS: ("targets", style.PALETTE[0]),
    ON_LOOKALIKES: ("target-like objects", style.PALETTE[1]),
    ON_RANDOM: ("random objects", style.MUTED),
}


def add_false_positives(
    report: Report, panel: Panel, standings: Mapping[str, Floats], featured: str
) -> None:
    levels = rank_agreement.agreement_levels(panel.threshold)
    likeness = {
        level: rank_agreement.object_agreement(panel.people, level, panel.exact_test)[
            "likeness"
        ].to_numpy()
        for level in levels
    }
    rates: dict[tuple[str, str, str, float], Estimate] = {}
    for name, target in itertools.product(standings, panel.targets):
        own = panel.objects["target"].eq(target).to_numpy()
        accepted = standings[name][own] > detection.threshold_at(standings[name][own], ACCEPTED)
        for end, level in itertools.product(ENDS, levels):
            taken = accepted[likeness[level][own] == end]
            rate = (
                share_estimate(float(taken.mean()), len(taken))
                if len(taken)
                else Estimate.undefined(NONE_PASS)
            )
            rates[name, target, end, level] = rate
            if level == panel.threshold:
                report.results.add(name, "false_positive_rate", rate, target=target, group=end)
    rows = [(*key, rate.value, rate.low, rate.high, rate.n) for key, rate in rates.items()]
    columns = ["observer", "target", "group", "agreement", "rate", "low", "high", "n"]
    report.table("false_positives", pd.DataFrame(rows, columns=columns))

    report.section("False positives")
    caption = (
        f"With its threshold lowered until it takes {ACCEPTED:.0%} of the ranked objects for the "
        f"target, how often {featured} takes those that people find least and most target-like "
        "(the paper's figure 8). false_positives.csv has every model."
    )
    with figures.panels(report, "false_positives", caption, panel.targets) as grid:
        for axes, target in zip(grid, panel.targets, strict=True):
            lines = {end: [rates[featured, target, end, level] for level in levels] for end in ENDS}
            figures.false_positive_lines(axes, levels, lines, ACCEPTED)


def add_detection(report: Report, panel: Panel, boosted: Boosted, seed: int) -> None:
    """How well the boosted models find real targets, having learned from targets or lookalikes."""
    if not boosted.detectors:
        return
    lead = next(iter(boosted.detectors))[1]
    rows, shown, curves = [], [], {}
    for (target, name, way), found in boosted.detectors.items():
        where = {"target": target, "condition": way}
        if isinstance(found, str):
            summary = pd.DataFrame({"metric": _METRICS, "reason": found})
        else:
            summary = detection.summary(found.truth, found.scores, found.groups, seed)
            if name == lead:
                curves[target, way] = detection.roc(found.truth, found.scores, found.groups, seed)
        rows.append(summary.assign(observer=name, **where))
        report.results.extend(rows[-1])
        scores = (report.results.get(name, metric, **where) for metric in _METRICS)
        shown.append((target, name, _TRAINED_ON[way][0], *scores))

    report.section("Learning from target-like objects")
    report.text(
        f"Can {lead} find real targets without having seen one? It is trained again, on the "
        "objects that people ranked most target-like against other ranked objects, and tested on "
        "the real examples and the negatives. Training on real targets is cross-validated on the "
        "same pictures. As a control, it is also trained on as many objects drawn at random. That "
        "alone can beat the diagonal, where targets resemble many objects, so only a lead over "
        "the control is owed to people's rankings."
    )
    if curves:
        _draw_curves(report, panel, lead, curves)
    report.table(
        "detection",
        pd.concat(rows).reindex(columns=COLUMNS).drop(columns="group"),
        "Finding real targets among negatives, on pictures that were not trained on.",
        shown=pd.DataFrame(
            shown, columns=["target", "model", "trained on", "equal-error accuracy", "AUC"]
        ),
    )
    votes = [
        {"target": target, **shares}
        for (target, name), shares in boosted.votes.items()
        if name == "boost"
    ]
    if votes:
        caption = "The share of boost's vote that each kind of feature carries."
        report.table("feature_votes", pd.DataFrame(votes), caption)


def _draw_curves(
    report: Report, panel: Panel, model: str, curves: Mapping[tuple[str, str], pd.DataFrame]
) -> None:
    rows = [
        curve.assign(target=target, trained_on=_TRAINED_ON[way][0])
        for (target, way), curve in curves.items()
    ]
    report.table("roc", pd.concat(rows, ignore_index=True))
    caption = f"ROC curves of {model} on real targets, with 95% bands (the paper's figure 9)."
    with figures.panels(
        report, "roc", caption, panel.targets, height=3.1, legend_title="Trained on"
    ) as grid:
        for axes, target in zip(grid, panel.targets, strict=True):
            for way, (label, colour) in _TRAINED_ON.items():
                if (target, way) in curves:
                    figures.roc_curve(axes, curves[target, way], label.capitalize(), colour)
            figures.roc_frame(axes)
