"""The sections on agreement among people's rankings."""

from functools import partial

import numpy as np
import pandas as pd

from seealike.analysis.rankings import figures
from seealike.analysis.rankings.panel import ALONE, Panel
from seealike.analysis.report import style
from seealike.analysis.report.document import Report, p_text
from seealike.analysis.statistics import rank_agreement, rank_concordance, rank_scale
from seealike.analysis.statistics.results import HUMANS, Estimate
from seealike.tables.sheets import write_workbook

GALLERY_SIZE = 16

_SHEETS = ("agreement", "most_like", "least_like", "thresholds", "concordance", "plackett_luce")
_MOST_DRAWN_WORTHS = 60


def add_agreement(report: Report, panel: Panel) -> None:
    _add_concordance(report, panel)
    _add_objects(report, panel)
    _add_lists(report, panel)
    _add_scale(report, panel)
    sheets = {name: report.tables[name] for name in _SHEETS}
    if report.simulated:
        sheets = {name: sheet.assign(kind="simulated") for name, sheet in sheets.items()}
    report.attach("agreement.xlsx", partial(write_workbook, sheets))


def _add_concordance(report: Report, panel: Panel) -> None:
    people = panel.people
    concordance = rank_concordance.concordance(people)
    for target in panel.scopes:
        add = partial(report.results.add, HUMANS, target=target)
        w = rank_concordance.mean_concordance(people, concordance, target)
        add("kendall_w", w.estimate(ALONE, (0, 1)))
        add("kendall_tau", panel.mean_tau(target))
        add("consensus_tau", panel.mean_consensus_tau(target))

    counts = pd.DataFrame([_counts(panel, target) for target in panel.scopes], panel.scopes)
    get = partial(report.results.get, HUMANS)
    everyone = counts.loc[""]
    report.summary(
        f"{_many(everyone['participants'], 'participant')} gave "
        f"{_many(everyone['rankings'], 'ranking')} "
        f"of {_many(panel.objects['stimulus'].nunique(), 'object')}, for "
        f"{_many(len(panel.targets), 'target')}. "
        + (
            f"Within a trial, their concordance is Kendall's W = {get('kendall_w'):.2f}, and two "
            f"of them agree at tau = {get('kendall_tau'):.2f}."
            if get("kendall_w").defined
            else "No trial has two raters, so their agreement is unknown."
        )
    )
    report.section("Agreement among people")
    scopes = list(panel.shown_scopes)
    shown = counts.loc[scopes].assign(target=list(panel.shown_scopes.values()))
    for title, metric in (("Kendall's W", "kendall_w"), ("Kendall's tau", "kendall_tau")):
        shown[title] = pd.Series([get(metric, target=target) for target in scopes], scopes)
    report.table(
        "coverage",
        counts,
        "The data, and agreement within trials. W runs from 0 to 1, and m raters who guess give "
        "1/m. Tau is the mean over pairs of people: 1 for the same order, 0 for chance.",
        shown=shown.rename(columns=lambda name: name.replace("_", " ")),
    )
    report.table("concordance", rank_concordance.concordance_table(people))
    if (counts["trials"] == 1).any():
        report.note(
            "With a single trial, an interval holds for other participants, but for these objects "
            "only."
        )
    if (counts["participants"] == 1).any():
        report.note(
            "With a single participant, an interval holds for other trials, but for that person "
            "only."
        )
    if people.sizes.min() < panel.top_rank:
        report.note(
            f"Trials have {people.sizes.min()} to {panel.top_rank} objects, so the same rank does "
            "not always mean the same. Kendall's tau and the worths allow for that; mean ranks do "
            "not."
        )


def _counts(panel: Panel, target: str) -> dict[str, object]:
    own = panel.people.of_target(target)
    objects = panel.objects[panel.objects["target"].eq(target) | (not target)]
    return {
        "target": target,
        "participants": len(np.unique(panel.people.observer[own])),
        "trials": len(np.unique(panel.people.trial[own])),
        "rankings": int(own.sum()),
        "objects": objects["stimulus"].nunique(),
        "median_raters": int(objects["raters"].median()),
    }


def _many(count: object, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _add_objects(report: Report, panel: Panel) -> None:
    objects = panel.objects
    levels = rank_agreement.agreement_levels(panel.threshold)
    counts = rank_agreement.counts_by_threshold(objects, levels)
    report.table("thresholds", counts)
    report.table("agreement", objects)
    found = [
        f"for {target}, {ends.eq('most').sum():,} most and {ends.eq('least').sum():,} least like it"
        for target, ends in objects.groupby("target")["likeness"]
    ]
    report.summary(f"Objects on whose rank {panel.rule}: {'; '.join(found)}.")
    report.text(
        f"An object passes when {panel.rule} on its rank. {objects['passes'].sum():,} of "
        f"{len(objects):,} "
        "pass, counting each target apart. Chance is judged by an exact binomial test for each "
        "object, with false discoveries held to 5%. agreement.csv and agreement.xlsx list them all."
    )
    if doubtful := int((objects["passes_threshold"] & ~objects["passes"]).sum()):
        report.note(
            f"{_many(doubtful, 'more object')} would pass by the threshold alone, as in the paper, "
            "but with so few raters that could be luck. Collect more rankings, or use "
            "--no-exact-test to count them."
        )
    caption = (
        "Objects that people rank alike, by their modal rank and the share of raters who chose it. "
        "The hollow part of a bar reaches the threshold but is not beyond chance (figure 2 "
        "of Zhang, Samaras & Zelinsky 2008)."
    )
    with figures.panels(
        report, "agreement", caption, panel.targets, height=2.7, legend_title="Agreement, at least"
    ) as grid:
        for axes, target in zip(grid, panel.targets, strict=True):
            figures.agreement_bars(axes, counts[counts["target"] == target])


def _add_lists(report: Report, panel: Panel) -> None:
    report.section("Most and least like the target")
    for end in ("most", "least"):
        objects = rank_agreement.end_list(panel.objects, end)
        if panel.pictures or objects.empty:
            report.table(f"{end}_like", objects)
            for target in panel.targets:
                own = objects[objects["target"] == target]
                best = own.head(GALLERY_SIZE)
                cards = zip(best["stimulus"], best["modal_share"], strict=True)
                report.gallery(
                    f"{end.capitalize()} like {target}, with the share of raters who say so"
                    + (
                        f": the first {len(best)} of {len(own):,}." if len(own) > len(best) else "."
                    ),
                    [(panel.pictures[name], f"{share:.0%}\n{name}") for name, share in cards],
                )
            continue
        shown = objects.groupby("target").head(10)
        shown = shown[["target", "stimulus", "raters", "mean_rank"]].assign(
            agreement=shown["modal_share"].map("{:.0%}".format), q=shown["q_value"].map(p_text)
        )
        caption = f"{end.capitalize()} like the target: up to ten for each."
        report.table(
            f"{end}_like", objects, caption, shown=shown.rename(columns={"mean_rank": "mean rank"})
        )


def _add_scale(report: Report, panel: Panel) -> None:
    scale = rank_scale.plackett_luce(panel.people)
    report.table("plackett_luce", scale)
    report.section("A common scale")
    report.text(
        "A Plackett-Luce worth is an object's chance of being ranked most like the target, among "
        "all the objects that trials connect it with. plackett_luce.csv has each worth."
    )
    drawn = {}
    for target in panel.targets:
        own = scale[scale["target"] == target].sort_values("worth", ascending=False, kind="stable")
        if (parts := own["part"].max()) > 1:
            reason = f"the trials fall into {parts:,} parts that share no object"
            report.results.add(
                HUMANS, "plackett_luce_worth", Estimate.undefined(reason), target=target
            )
            report.text(
                f"For {target}, {reason}. Worths compare only within a part, so there is no "
                "common scale. That takes a connected design."
            )
            continue
        rows = own[["stimulus", "worth", "low", "high", "rankings"]].to_numpy()
        worths = {
            name: Estimate(worth, low, high, n, "it has one rater" if np.isnan(low) else "")
            for name, worth, low, high, n in rows
        }
        for name, worth in worths.items():
            report.results.add(HUMANS, "plackett_luce_worth", worth, target=target, group=name)
        if own["penalised"].any():
            report.text(
                f"For {target}, some objects always win or always lose against the rest, so a weak "
                "prior keeps the worths finite."
            )
        half = _MOST_DRAWN_WORTHS // 2
        names = (
            list(worths)
            if len(worths) <= 2 * half
            else [*list(worths)[: half // 2], *list(worths)[-(half // 2) :]]
        )
        drawn[target] = {name: worths[name] for name in names}
    if drawn:
        height = figures.height_for(max(map(len, drawn.values())))
        caption = (
            f"Plackett-Luce worths. Of more than {_MOST_DRAWN_WORTHS} objects, only those at the "
            "two ends are drawn."
        )
        with figures.panels(
            report, "worths", caption, list(drawn), height=height, share_y=False
        ) as grid:
            for axes, worths in zip(grid, drawn.values(), strict=True):
                style.dot_plot(axes, worths)
                axes.set(xscale="log", xlabel="Worth")
