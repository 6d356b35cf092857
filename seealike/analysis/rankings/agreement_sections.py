"""The sections on agreement among people's rankings."""

from functools import partial

import pandas as pd

from seealike.analysis.rankings import figures
from seealike.analysis.rankings.describing import WORTH
from seealike.analysis.rankings.raters import Raters
from seealike.analysis.report import style
from seealike.analysis.report.document import Report
from seealike.analysis.report.wording import headed, p_text
from seealike.analysis.statistics.results import HUMANS
from seealike.errors import option, plural

GALLERY_SIZE = 16
_WORTHS_AT_EACH_END = 15


def participants(report: Report) -> str:
    coverage = report.tables["coverage"]
    everyone, get = coverage.iloc[0], partial(report.results.get, HUMANS)
    noun = "simulated participant" if report.simulated else "participant"
    opening = (
        f"{plural(everyone['participants'], noun)} gave {plural(everyone['rankings'], 'ranking')} "
        f"of {plural(everyone['objects'], 'object')}, for {plural(len(coverage) - 1, 'target')}."
    )
    if not get("kendall_w").defined:
        return f"{opening} No trial had two raters, so their agreement is unknown."
    return (
        f"{opening} Within a trial, their concordance was Kendall's W = {get('kendall_w'):.2f}, "
        f"and two of them agreed at tau = {get('kendall_tau'):.2f}."
    )


def found(raters: Raters) -> str:
    each = [
        f"for {target}, {ends.eq('most').sum():,} most and {ends.eq('least').sum():,} least like it"
        for target, ends in raters.objects.groupby("target")["likeness"]
    ]
    return f"Objects on whose rank {raters.rule}: {'; '.join(each)}."


def add(report: Report, raters: Raters) -> None:
    report.section("Agreement among people")
    coverage, scopes = report.tables["coverage"], raters.shown_scopes
    shown = headed(coverage[coverage["target"].isin(scopes)].replace({"target": scopes}))
    for title, metric in {"Kendall's W": "kendall_w", "Kendall's tau": "kendall_tau"}.items():
        shown[title] = [f"{report.results.get(HUMANS, metric, target=t):.2f}" for t in scopes]
    caption = (
        "The data, and agreement within trials. W runs from 0 to 1, and m raters who guess give "
        "1/m. Tau is the mean over pairs of people: 1 for the same order, 0 for chance."
    )
    report.table("coverage", coverage, caption, shown=shown)
    _add_objects(report, raters)
    _add_lists(report, raters)
    _add_scale(report, raters)
    report.attach("agreement.xlsx", partial(report.write_workbook, "agreement"))


def _add_objects(report: Report, raters: Raters) -> None:
    objects = raters.objects
    report.text(
        f"An object passes when {raters.rule} on its rank. Counting each target apart, that holds "
        f"for {objects['passes'].sum():,} of {len(objects):,}. Chance is judged by an exact "
        "binomial test for each object, with false discoveries held to 5%. agreement.csv and "
        "agreement.xlsx list them all."
    )
    if doubtful := int((objects["passes_threshold"] & ~objects["passes"]).sum()):
        report.note(
            f"{plural(doubtful, 'more object')} would pass by the threshold alone, as in the "
            "paper, but with too few raters to rule out luck. Collect more rankings, or give "
            f"{option('exact_test', False)} to count them."
        )
    caption = (
        "Objects that people rank alike, by their modal rank and the share of raters who chose it. "
        "The hollow part of a bar reaches the threshold but is not beyond chance (figure 2 "
        "of Zhang, Samaras & Zelinsky 2008)."
    )
    counts = report.tables["thresholds"]
    panels = {
        target: partial(figures.agreement_bars, counts[counts["target"] == target])
        for target in raters.targets
    }
    figures.add(report, "agreement", caption, panels, height=2.7, legend="Agreement, at least")


def _add_lists(report: Report, raters: Raters) -> None:
    report.section("Most and least like the target")
    report.text(found(raters))
    for end in ("most", "least"):
        objects = report.tables[f"{end}_like"]
        if not raters.pictures:
            top = objects.groupby("target").head(10)
            shown = headed(top[["target", "stimulus", "raters", "mean_rank"]])
            shown["Agreement"] = top["modal_share"].map("{:.0%}".format)
            shown["q"] = top["q_value"].map(p_text)
            caption = f"{end.capitalize()} like the target: up to ten for each."
            report.table(f"{end}_like", objects, caption, shown=shown)
            continue
        for target, own in objects.groupby("target"):
            best = own.head(GALLERY_SIZE)[["stimulus", "modal_share"]].to_numpy()
            part = f": the first {len(best)} of {len(own):,}" if len(own) > len(best) else ""
            report.gallery(
                f"{end.capitalize()} like {target}, with the share of raters who say so{part}.",
                [(raters.pictures[name], f"{share:.0%}\n{name}") for name, share in best],
            )


def _add_scale(report: Report, raters: Raters) -> None:
    scale: pd.DataFrame = report.tables["plackett_luce"]
    report.section("A common scale")
    report.text(
        "A Plackett-Luce worth is an object's chance of being ranked most like the target, among "
        "all the objects that trials connect it with. plackett_luce.csv has each worth."
    )
    drawn = {}
    for target in raters.targets:
        own = scale[scale["target"] == target].sort_values("worth", ascending=False, kind="stable")
        if own["part"].max() > 1:
            report.text(
                f"For {target}, {report.results.get(HUMANS, WORTH, target=target).reason}. Worths "
                "compare only within a part, so there is no common scale. That takes a connected "
                "design."
            )
            continue
        if own["penalised"].any():
            report.text(
                f"For {target}, some objects always win or always lose against the rest, so a weak "
                "prior keeps the worths finite."
            )
        names = list(own["stimulus"])
        del names[_WORTHS_AT_EACH_END : max(len(names) - _WORTHS_AT_EACH_END, 0)]
        drawn[target] = {
            n: report.results.get(HUMANS, WORTH, target=target, group=n) for n in names
        }
    if drawn:
        caption = (
            f"Plackett-Luce worths with 95% intervals, of up to {_WORTHS_AT_EACH_END} objects at "
            "each end."
        )
        panels = {target: partial(figures.worths, worths) for target, worths in drawn.items()}
        height = style.height_for(max(map(len, drawn.values())))
        figures.add(report, "worths", caption, panels, height=height, share_y=False)
