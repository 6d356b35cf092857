"""How alike whole rankings are: Kendall's tau and Kendall's W.

Each is a mean over the pairs of objects in a trial. The scores of the pairs come slot by slot, as
rankings x later slots, so that a large trial needs little memory.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from seealike.analysis.rankings.coding import Rankings
from seealike.analysis.statistics import randomisation
from seealike.analysis.statistics.results import Floats, fdr
from seealike.analysis.statistics.sampling import Codes, totals


def tau_with(people: Rankings, values: NDArray[Any]) -> Iterator[Floats]:
    """Whether each ranking orders a pair as `values`, rankings x slots, do. A tie counts as 0."""
    for own, other in zip(_signs(people, people.ranks), _signs(people, values), strict=True):
        yield own * other


def tau_between_people(people: Rankings) -> Iterator[Floats]:
    """Each ranking's mean agreement on a pair with the other raters of its trial."""
    for signs in _signs(people, people.ranks):
        yield signs * (people.trial_totals(signs) - signs) / _others(people)


def tau_with_consensus(people: Rankings) -> Iterator[Floats]:
    """Against the mean ranks of the other raters: the lower bound of the noise ceiling."""
    return tau_with(people, people.trial_totals(people.ranks) - people.ranks)


def tau_with_majority(people: Rankings) -> Iterator[Floats]:
    """Against the majority of all the trial's raters on each pair, which no model can beat."""
    for signs in _signs(people, people.ranks):
        yield signs * np.sign(people.trial_totals(signs))


def concordance(people: Rankings) -> Iterator[Floats]:
    """Scores whose mean in a trial is its W, by way of the mean Spearman r between its raters."""
    others = (people.trial_totals(people.ranks) - people.ranks) / _others(people)
    raters, slope = people.raters[:, None], 3 / (people.sizes[:, None] + 1)
    for slot, signs in enumerate(_signs(people, people.ranks), 1):
        spearman = slope * signs * (others[:, slot - 1, None] - others[:, slot:])
        yield (1 + (raters - 1) * spearman) / raters * (people.ranks[:, slot:] > 0)


def concordance_table(people: Rankings) -> pd.DataFrame:
    """Each trial's W, with Friedman's chi-square test."""
    raters = np.bincount(people.trial)
    sizes = np.count_nonzero(people.members >= 0, axis=1)
    scores = sum(each.sum(axis=1) for each in concordance(people)) / people.pairs
    w = np.where(raters > 1, totals(people.trial, scores) / raters, np.nan).clip(0, 1)
    p_values = special.chdtrc(sizes - 1, raters * (sizes - 1) * w)
    return people.trials.assign(
        objects=sizes, raters=raters, kendall_w=w, p_value=p_values, q_value=fdr(p_values)
    ).sort_values(["target", "trial"], ignore_index=True)


def chance(people: Rankings, models: dict[str, Codes], seed: int) -> dict[str, float]:
    """One-sided p values of the models' tau, against models that score the objects at random.

    A picture may be scored apart for each target, or alike for all targets and all views of its
    object. The larger p stands.
    """
    first, second = np.triu_indices(people.members.shape[1], 1)
    votes = np.hstack(
        [people.by_trial(each / people.pairs[:, None]) for each in _signs(people, people.ranks)]
    )
    # Trials x pairs x models: people's net vote, where the model ranked the trial.
    counted = votes[..., None] * np.stack([r[:, :1] > 0 for r in models.values()], axis=2)
    observed = [(votes * np.sign(r[:, first] - r[:, second])).sum() for r in models.values()]
    rng, draws = np.random.default_rng(seed), randomisation.draws_for(len(models))
    ways = [np.arange(len(people.objects))]
    if people.identities.max() + 1 < len(people.objects):
        ways.append(people.identities)
    nulls = []
    for scored_as in ways:
        one, other = (scored_as[people.members[:, side]].ravel() for side in (first, second))
        nulls.append(_random_scores(one, other, counted.reshape(-1, len(models)), draws, rng))
    return {
        name: max(randomisation.p_value(observed[column], null[:, column]) for null in nulls)
        for column, name in enumerate(models)
    }


def _random_scores(
    first: Codes, second: Codes, votes: Floats, draws: int, rng: np.random.Generator
) -> Floats:
    """Draws x models: the votes that random scores for the objects would agree with, on balance."""
    used = votes.any(axis=1)
    objects, first, second, votes = (
        max(first.max(), second.max()) + 1,
        first[used],
        second[used],
        votes[used],
    )

    def draw(count: int) -> Floats:
        scores = rng.random((objects, count), np.float32)
        return np.asarray(np.sign(scores[first] - scores[second]).T @ votes)

    return randomisation.null_draws(draw, draws, len(first))


def _signs(people: Rankings, values: NDArray[Any]) -> Iterator[Floats]:
    """For each slot, whether it stands above (+1) or below (-1) each later slot that is filled."""
    for slot in range(1, values.shape[1]):
        yield np.sign(values[:, slot - 1, None] - values[:, slot:]) * (people.ranks[:, slot:] > 0)


def _others(people: Rankings) -> Floats:
    return np.asarray(np.maximum(people.raters - 1, 1)[:, None], float)
