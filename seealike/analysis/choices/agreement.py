"""Agreement among people in a choices table."""

import numpy as np
import pandas as pd

from seealike.analysis.choices import figures, pictures, sections, timing
from seealike.analysis.choices.selection import has_flag, matched, plural, usable_trials
from seealike.analysis.report import style
from seealike.analysis.report.document import Report
from seealike.analysis.statistics import choices, items
from seealike.analysis.statistics.results import HUMANS
from seealike.files import StrPath
from seealike.tables.sheets import write_workbook

BETWEEN_PEOPLE = ("error_consistency", "error_consistency_max", "confusion_r", "item_r")
GALLERY = 12


def add_agreement(
    report: Report,
    table: pd.DataFrame,
    *,
    threshold: float = 0.6,
    images: StrPath | None = None,
    seed: int = 0,
    keep_flagged: bool = False,
) -> None:
    """Accuracy, confusions, agreement on each image, response times and timing quality."""
    every_trial = table[table["kind"].ne("model")]
    people = matched(usable_trials(every_trial, keep_flagged).noted_in(report)).noted_in(report)
    report.record(settings={"keep_flagged": keep_flagged})
    scores = choices.score(people, seed)
    report.results.extend(scores.results)
    report.summary(describe_people(report, people))

    sections.add_performance(report, scores)
    timing.add_exposures(report, people)
    sections.add_confusions(report, people)
    _add_images(report, people, threshold, images)
    if metrics := sections.defined(scores.results, BETWEEN_PEOPLE):
        report.section("Agreement between people")
        report.text(
            "Error consistency is 0 if people err independently, and 1 if all err on the same "
            "images. The correlations are between random halves of the people, stepped up to the "
            "whole group (Spearman-Brown). These are the ceilings that models are held against."
        )
        rows = scores.results[scores.results["metric"].isin(metrics)].drop(columns=["target", "p"])
        caption = "Estimates with 95% intervals."
        report.table("ceilings", rows, caption, shown=sections.scope_table(rows))
    timing.add_response_times(report, people)
    timing.add_quality(report, every_trial)
    _add_observers(report, people, every_trial)

    sheets = report.tables | {"results": report.results.frame()}
    sheets = dict(sorted(sheets.items(), key=lambda sheet: sheet[0] != "agreement"))
    report.attach("agreement.xlsx", lambda path: write_workbook(sheets, path))


def describe_people(report: Report, people: pd.DataFrame) -> str:
    """Who answered what, and how well: the first sentences of a report."""
    stimuli, classes = people["stimulus"], people["truth"].nunique()
    what = "1 class" if classes == 1 else f"{classes:,} classes"
    if images := stimuli[stimuli.ne("")].nunique():
        what = f"{plural(images, 'image')} in {what}"
    if people["weight"].eq(1).all() and stimuli.ne("").all():
        count = people["observer"].nunique()
        who = plural(count, "simulated participant" if report.simulated else "participant")
        opening = f"{who} gave {plural(len(people), 'answer')} to {what}."
        if count == 1:
            report.note("With one participant, the intervals are about that person only.")
    else:
        opening = f"The table holds people's aggregated answers to {what}."
        report.note(
            "People's answers are aggregates, so the intervals cannot allow for differences "
            "between people, and statistics that need individuals are undefined."
        )
        if stimuli.eq("").any() and report.results.get(HUMANS, "accuracy").n > 0:
            report.note("The confusion matrix's whole numbers are taken as numbers of answers.")
    accuracy = sections.shown("accuracy", report.results.get(HUMANS, "accuracy"))
    chance = 1 / max(classes, 2)
    return f"{opening} Their accuracy is {accuracy}, where guessing gives {chance:.1%}."


def _add_images(
    report: Report, people: pd.DataFrame, threshold: float, images: StrPath | None
) -> None:
    if people["stimulus"].eq("").all():
        return
    agreed = items.agreement_table(people, threshold)
    unit = "pairs of image and condition" if agreed["condition"].nunique() > 1 else "images"
    reached, passed = agreed[agreed["passes_threshold"]], agreed[agreed["passes"]]
    wrong = reached["modal_response"].ne(reached["truth"]).sum()
    tested = ""
    if len(passed) < len(reached):
        tested = f" On {len(reached) - len(passed):,}, that agreement could be luck."
    report.summary(
        f"On {len(reached):,} of {len(agreed):,} {unit}, at least {100 * threshold:g}% gave the "
        f"same answer; on {wrong:,} of those it was the wrong one.{tested}"
    )
    report.section("Agreement on each image")
    report.text(
        "An image passes when its commonest response reaches the threshold and beats guessing "
        "(an exact binomial test, with false discoveries held to 5%). The column passes_threshold "
        "has the bare rule. Published shares have no count of raters, so only that rule applies."
    )
    caption = "How many images reach each threshold. The line is this report's threshold."
    with report.figure("agreement", caption, (5.0, 2.4)) as figure:
        axes, levels = figure.subplots(), np.linspace(0, 1, 201)
        right = agreed["modal_response"].eq(agreed["truth"])
        mistaken = ~right & agreed["modal_response"].ne("")
        for label, rows in {"On the right answer": right, "On a wrong answer": mistaken}.items():
            shares = np.sort(agreed["modal_share"][rows])
            reaching = len(shares) - np.searchsorted(shares, levels - 1e-9)
            axes.step(100 * levels, reaching, label=label, clip_on=False)
        axes.axvline(100 * threshold, color=style.MUTED, linewidth=0.8)
        axes.set(xlabel="Threshold (%)", ylabel=unit.capitalize(), xlim=(0, 100), ylim=(0, None))
        axes.legend()
    hardest = agreed.sort_values(
        ["share_correct", "raters"], ascending=[True, False], kind="stable"
    )
    columns = ["stimulus", "condition", "truth", "raters", "share_correct", "modal_response"]
    shown = hardest[[*columns, "modal_share", "passes"]].head(GALLERY)
    shown["modal_response"] = shown["modal_response"].replace("", "(tied)")
    shown = shown.loc[:, shown.astype(object).fillna("").ne("").any()]
    report.table("agreement", agreed, "The hardest images.", shown=sections.headed(shown))
    if images is not None:
        hardest = hardest.head(GALLERY)
        found = pictures.Viewing().items(hardest, pictures.catalogue(images))
        labels = (
            f"{pictures.caption(row['stimulus'], row['condition'])}\n"
            f"{figures.short(row['truth'])}: {row['share_correct']:.0%} right"
            for row in hardest.to_dict("records")
        )
        cards = zip(pictures.as_seen(found, hardest), labels, strict=True)
        report.gallery("The hardest images.", cards)


def _add_observers(report: Report, people: pd.DataFrame, every_trial: pd.DataFrame) -> None:
    if people["weight"].ne(1).any():
        return
    timeouts = people["response"].eq("")
    counts = {
        "answers": people.groupby("observer").size(),
        "timeouts": timeouts.groupby(people["observer"]).sum(),
        "mistimed": has_flag(every_trial, "mistimed").groupby(every_trial["observer"]).sum(),
    }
    table = choices.individuals(people).join(pd.DataFrame(counts), on="observer")
    table = table.astype(dict.fromkeys(counts, int))
    if "rt_ms" in people:
        times = people[~timeouts].groupby("observer")["rt_ms"].median()
        table = table.join(times.rename("median_rt_ms"), on="observer")
    report.section("Participants")
    shown = table.sort_values("accuracy", kind="stable")
    shown = shown.drop(columns=[c for c in shown.columns if c.endswith(("_low", "_high"))])
    if "rt_ms" in people:
        shown["median_rt_ms"] = shown["median_rt_ms"].round().astype("Int64")
    caption = "Each participant, from the least accurate. The file has intervals."
    report.table("observers", table, caption, shown=sections.headed(shown), rows=20)
