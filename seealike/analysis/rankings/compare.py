"""People's rankings against models': the headline, then the paper's analyses in its order."""

import itertools
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from seealike.analysis.rankings import agreement, ends, figures, galleries
from seealike.analysis.rankings.paired import Differences
from seealike.analysis.rankings.panel import Panel, Pictures
from seealike.analysis.report import style
from seealike.analysis.report.document import Report
from seealike.analysis.statistics import rank_concordance
from seealike.analysis.statistics.rank_data import Integers, Rankings, untied
from seealike.analysis.statistics.results import ALPHA, HUMANS, Floats
from seealike.errors import InputError, first_few

_MODELS_IN_SUMMARY = 8


def add_comparison(
    report: Report,
    panel: Panel,
    table: pd.DataFrame,
    models: Sequence[Any] | None,
    targets: Mapping[str, Pictures] | None,
    negatives: Pictures | None,
    seed: int,
    options: Mapping[str, Any],
) -> None:
    people = panel.people
    ranks = _models_in_table(report, people, table)
    can_learn = (
        targets
        or negatives
        or (panel.folder and any((panel.folder / name).is_dir() for name in panel.targets))
    )
    trained, standings = None, {}
    if models or (models is None and can_learn):
        # Imported here because the models are slow to load, and many tables need none.
        from seealike.analysis.rankings import detectors
        from seealike.analysis.rankings.models import train

        trained = train(report, panel, models, targets, negatives, list(ranks), seed, options)
        for name, scores in trained.scores.items():
            standings[name] = untied(scores, np.random.default_rng([seed, *name.encode()]))
            ranks[name] = people.ranks_by(standings[name])

    if ranks:
        order = _add_headline(report, panel, ranks)
        ranks = {name: ranks[name] for name in order}
        featured = "boost" if "boost" in ranks else order[0]
        ends.add_ends(report, panel, ranks, featured, seed)
        values, examples = (trained.scores, trained.examples) if trained else ({}, {})
        galleries.add_galleries(report, panel, ranks, values, examples, featured)
        if trained and standings:
            scored = featured if featured in standings else next(n for n in order if n in standings)
            detectors.add_false_positives(report, panel, standings, scored)
            detectors.add_detection(report, panel, trained.boosted, seed)
        rows = [people.as_table(name, own) for name, own in ranks.items()]
        report.table("model_rankings", pd.concat(rows, ignore_index=True))
    else:
        report.summary(
            "There is no model to compare. Add a model's rows to the table, or give the pictures "
            "to learn from with --images, --target and --negatives."
        )
    agreement.add_agreement(report, panel)


def _models_in_table(report: Report, people: Rankings, table: pd.DataFrame) -> dict[str, Integers]:
    models = {}
    for name, rows in table[table["kind"] == "model"].groupby("observer"):
        own = Rankings.of(rows)
        ranks = models[str(name)] = people.ranks_from(own)
        shared = np.count_nonzero(ranks[:, 0])
        if not shared:
            raise InputError(
                f"The model '{name}' ranked none of the trials that people did. "
                "Its targets and stimuli must be spelled as theirs are."
            )
        if shared < max(len(ranks), len(own.trials)):
            report.note(
                f"{name} is compared on {shared:,} trials. It lacks {len(ranks) - shared:,} that "
                f"people ranked, and has {len(own.trials) - shared:,} that nobody ranked."
            )
    return models


def _add_headline(report: Report, panel: Panel, ranks: Mapping[str, Integers]) -> list[str]:
    """Kendall's tau for every observer. Returns the models, most like people first."""
    people = panel.people
    taus = {HUMANS: panel.tau} | {
        name: rank_concordance.tau_with_model(people, own) for name, own in ranks.items()
    }
    for target in panel.scopes:
        report.results.add(HUMANS, "kendall_tau", panel.mean_tau(target), target=target)
        for name in ranks:
            mean = rank_concordance.mean_of(people, taus[name], target)
            estimate = mean.estimate("the model ranked no trial of this target", (-1, 1))
            report.results.add(name, "kendall_tau", estimate, target=target)
    tau = partial(report.results.get, metric="kendall_tau")
    order = sorted(ranks, key=lambda name: -tau(name).value)
    names = [HUMANS, *order]
    tests = _paired_tests(panel, {name: taus[name] for name in names})
    # The best was picked from all models, so Bonferroni's correction applies to its own test.
    best = rank_concordance.mean_of(people, taus[order[0]])
    _summarise(report, order, tests.frame(), best.value > 0 and best.p_value * len(order) <= ALPHA)

    report.section("Who ranks like people")
    caption = (
        "Kendall's tau between each model and each person, averaged over their trials; for humans, "
        "between two people. The grey band is a person against the others' mean ranks, which is "
        "about what a perfect model would reach."
    )
    titles = list(panel.shown_scopes.values())
    height = figures.height_for(len(names))
    with figures.panels(report, "kendall_tau", caption, titles, height=height, columns=3) as grid:
        for axes, target in zip(grid, panel.shown_scopes, strict=True):
            style.dot_plot(
                axes,
                {name: tau(name, target=target) for name in names},
            )
            style.mark_people(axes, panel.mean_consensus_tau(target))
            axes.axvline(0, color=style.MUTED, linestyle="--", linewidth=0.8)
            axes.set_xlabel("Kendall's tau")
            if axes is not grid[0]:
                axes.sharex(grid[0])
    shown = pd.DataFrame(
        [[name, *(tau(name, target=target) for target in panel.shown_scopes)] for name in names],
        columns=["observer", *titles],
    )
    results = report.results.frame()
    rows = results[results["metric"] == "kendall_tau"][
        ["observer", "target", "value", "low", "high", "n"]
    ]
    report.table("kendall_tau", rows, "Kendall's tau with people.", shown=shown, rows=len(names))
    if any(name.startswith("geo_") for name in order):
        report.note(
            "The geo models are approximate: their maps of ground and sky are our own estimate."
        )
    tests.add_table(
        report,
        "model_tests",
        "Paired differences in tau, on the rankings that both share, with Holm's correction over "
        "all pairs. Shown: all targets together, for people and the best model.",
        lambda rows: rows["target"].eq("") & rows["first"].isin(names[:2]),
    )
    return order


def _paired_tests(panel: Panel, taus: Mapping[str, Floats]) -> Differences:
    tests = Differences(family=["target"])
    for first, second in itertools.combinations(taus, 2):
        for target in panel.scopes:
            difference = rank_concordance.mean_of(panel.people, taus[first] - taus[second], target)
            tests.add(difference, target=target, first=first, second=second)
    return tests


def _summarise(report: Report, order: list[str], tests: pd.DataFrame, beats_chance: bool) -> None:
    tau = partial(report.results.get, metric="kendall_tau")
    each = "; ".join(
        f"{name}{' (approximate)' * name.startswith('geo_')} {tau(name):.2f}"
        for name in order[:_MODELS_IN_SUMMARY]
    )
    rest = len(order) - _MODELS_IN_SUMMARY
    report.summary(
        (
            f"People agree with each other at Kendall's tau = {tau(HUMANS):.2f}"
            if tau(HUMANS).defined
            else "No two people ranked the same trial. Kendall's tau measures agreement"
        )
        + f", where 1 is the same order and 0 is chance. With people, the models reach: {each}"
        + (f"; the other {rest} are in the first table." if rest > 0 else ".")
    )
    best = order[0]
    p_value = tests[tests["target"] == ""].set_index(["first", "second"])["p_holm"].to_dict()
    if beats_chance:
        verdict = [f"{best} ranks {'most ' * (len(order) > 1)}like people, and better than chance."]
    else:
        verdict = ["No model clearly ranks like people."]
    if len(order) > 1:
        close = [name for name in order[1:] if not p_value[best, name] <= ALPHA]
        verdict.append(
            f"These data do not tell {best} from {first_few(close)}."
            if close
            else f"{best} is reliably ahead of every other model."
        )
    if p_value[HUMANS, best] <= ALPHA:
        gap = tests.set_index(["target", "first", "second"])["difference"]["", HUMANS, best]
        verdict.append(
            f"{best} agrees with people {'less' if gap > 0 else 'more'} than they do with each "
            "other."
        )
    elif not np.isnan(p_value[HUMANS, best]):
        verdict.append(
            f"{best} agrees with people neither reliably more nor less than they do with each "
            "other."
        )
    report.summary(" ".join(verdict))
