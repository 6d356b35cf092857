"""The sections that treat models as detectors of the target: the paper's figures 8 and 9."""

import itertools
from collections.abc import Mapping

import pandas as pd

from seealike.analysis.rankings import figures
from seealike.analysis.rankings.ends import NONE_PASS
from seealike.analysis.rankings.models import Trained
from seealike.analysis.rankings.panel import Panel
from seealike.analysis.report import style
from seealike.analysis.report.document import Report
from seealike.analysis.statistics import detection, rank_agreement
from seealike.analysis.statistics.rank_agreement import ENDS
from seealike.analysis.statistics.results import Estimate, Floats, share_estimate

ACCEPTED = 0.2
LOOKALIKES = "trained_on_target_like"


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


def add_detection(report: Report, panel: Panel, trained: Trained, seed: int) -> None:
    """How well the boosted models find real targets, having learned from targets or lookalikes."""
    if not trained.features:
        return
    features = pd.concat(trained.features, ignore_index=True)
    names = list(features["observer"].unique())
    ways = {
        "": ("targets", trained.held_out, names, "too few pictures to hold some out"),
        LOOKALIKES: (
            "target-like objects",
            trained.from_lookalikes,
            names[:1],
            "fewer than two objects pass as most target-like",
        ),
    }
    shown, curves = [], {}
    for target, (way, (label, detectors, models, reason)) in itertools.product(
        panel.targets, ways.items()
    ):
        for name in models:
            where = {"target": target, "condition": way}
            if (found := detectors.get((name, target))) is None:
                for metric in ("eer_accuracy", "auc"):
                    report.results.add(name, metric, Estimate.undefined(reason), **where)
            else:
                summary = detection.summary(found.truth, found.scores, found.groups, seed=seed)
                report.results.extend(summary.assign(observer=name, **where))
                if name == names[0]:
                    curves[target, label] = detection.roc(
                        found.truth, found.scores, found.groups, seed=seed
                    )
            scores = (
                report.results.get(name, metric, **where) for metric in ("eer_accuracy", "auc")
            )
            shown.append((target, name, label, *scores))

    report.section("Learning from target-like objects")
    report.text(
        f"Can {names[0]} find real targets without having seen one? It is trained again, on the "
        "objects that people ranked most target-like against other ranked objects, and tested on "
        "the real examples and the negatives. Training on real targets is cross-validated on the "
        "same pictures."
    )
    if curves:
        rows = [
            curve.assign(target=target, trained_on=label)
            for (target, label), curve in curves.items()
        ]
        report.table("roc", pd.concat(rows, ignore_index=True))
        caption = (
            f"ROC curves of {names[0]} on real targets, with 95% bands (the paper's figure 9)."
        )
        with figures.panels(report, "roc", caption, panel.targets, height=3.0) as grid:
            for axes, target in zip(grid, panel.targets, strict=True):
                for (label, *_), colour in zip(ways.values(), style.PALETTE, strict=False):
                    if (target, label) in curves:
                        figures.roc_curve(
                            axes, curves[target, label], f"Trained on {label}", colour
                        )
                figures.roc_frame(axes)
    results = report.results.frame().drop(columns=["group", "reason"])
    report.table(
        "detection",
        results[results["metric"].isin(["eer_accuracy", "auc"])],
        "Finding real targets among negatives, on pictures that were not trained on.",
        shown=pd.DataFrame(
            shown, columns=["target", "model", "trained on", "equal-error accuracy", "AUC"]
        ),
    )
    if "boost" in names:
        votes = features[features["observer"] == "boost"].pivot_table(
            "vote", "target", "feature", "sum", 0
        )
        shares = votes.div(votes.sum(axis=1), axis=0).reset_index()
        report.table(
            "feature_votes", shares, "The share of boost's vote that each kind of feature carries."
        )
