"""Every metric of a rankings table that observers are compared on: overall, and by target."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from seealike.analysis.kind import CEILING, Measure, Scope
from seealike.analysis.rankings import concordance
from seealike.analysis.rankings.coding import Rankings
from seealike.analysis.rankings.means import Means
from seealike.analysis.statistics.results import HUMANS, Estimate
from seealike.analysis.statistics.sampling import BOUND, CORRELATION, Codes, Mask, Scale, Statistic

ALONE = "no trial has two raters"


def measures(table: pd.DataFrame) -> Iterator[Measure]:
    people = Rankings.of(table[table["kind"].ne("model")])
    means, models = Means(people), people.models_in(table)
    alike = [["", *people.targets]] if len(people.targets) == 1 else [[""], *zip(people.targets)]
    for targets in alike:
        scopes, own = [Scope(target) for target in targets], people.of_target(targets[0])
        between = _between_people(means, own)
        taus = {HUMANS: between.pop("kendall_tau")}
        taus |= {name: _tau(means, ranks, own) for name, ranks in models.items()}
        yield Measure("kendall_tau", means.of_pairs, taus, CORRELATION, scopes)
        for metric, statistic in between.items():
            scale = Scale(0, 1, "student") if metric == "kendall_w" else CORRELATION
            yield Measure(metric, means.of_pairs, {HUMANS: statistic}, scale, scopes)


def between_models(models: pd.DataFrame) -> Iterator[tuple[str, str, Estimate]]:
    everyone = Rankings.of(models)
    ranks = list(everyone.models_in(models).items())
    for code, (name, _) in enumerate(ranks):
        own = everyone.of_observer(code)
        means = Means(own, by_people=False)
        for other, theirs in ranks[code + 1 :]:
            yield name, other, means.of_pairs.estimate(_tau(means, theirs), CORRELATION)


def _tau(means: Means, ranks: Codes, chosen: Mask | bool = True) -> Statistic:
    """Between a model's ranks, trials x slots, and the chosen rankings of its trials."""
    given = ranks[means.people.trial]
    tau = means.over_pairs(
        concordance.tau_with(means.people, given), chosen * 1.0 * (given[:, 0] > 0)
    )
    return _or(tau, "the model ranked no trial of this target")


def _between_people(means: Means, own: Mask) -> dict[str, Statistic]:
    people = means.people
    shared = 1.0 * (own & (people.raters > 1))
    each_trial_once = shared / people.raters
    found = {
        "kendall_tau": means.over_pairs(
            concordance.tau_between_people(people), shared, "each other"
        ),
        "kendall_w": means.over_pairs(
            concordance.concordance(people), each_trial_once, "each other"
        ),
        "consensus_tau": means.over_pairs(
            concordance.tau_with_consensus(people), shared, "consensus"
        ),
    }
    found = {metric: _or(statistic, ALONE) for metric, statistic in found.items()}
    upper = means.over_pairs(concordance.tau_with_majority(people), 1.0 * own)
    for metric, bound in zip(CEILING, (found["consensus_tau"], upper), strict=True):
        found[metric] = replace(bound, reason=BOUND) if bound.defined else bound
    return found


def _or(statistic: Statistic, reason: str) -> Statistic:
    return statistic if statistic.defined else Statistic.undefined(reason)
