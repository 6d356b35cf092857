"""How alike whole rankings are: Kendall's tau and Kendall's W.

Each function gives one score for each of people's rankings, NaN where there is none.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from seealike.analysis.rankings.coding import Integers, Rankings
from seealike.analysis.rankings.means import Mean
from seealike.analysis.statistics.results import Floats, fdr


def tau_with_model(people: Rankings, model: Integers) -> Floats:
    """Kendall's tau of each ranking with the model's ranks (trials x slots) of the same trial."""
    ranks = model[people.trial]
    return np.where(ranks[:, 0] > 0, _tau(people, ranks), np.nan)


def tau_between_people(people: Rankings) -> Floats:
    """Scores whose mean in a trial is Kendall's tau averaged over all pairs of its raters."""
    agreeing = sum(
        (signs * (people.trial_totals(signs) - signs)).sum(axis=1)
        for signs in _pair_signs(people, people.ranks)
    )
    return _pseudo_values(people, agreeing / _pairs(people) / _others(people))


def tau_with_consensus(people: Rankings) -> Floats:
    """Kendall's tau of each ranking with the mean ranks of the trial's other raters.

    A perfect model of people should reach this. Pairs that the others tie count as zero.
    """
    consensus = people.trial_totals(people.ranks) - people.ranks
    return np.where(people.raters > 1, _tau(people, consensus), np.nan)


def concordance(people: Rankings) -> Floats:
    """Scores whose mean in a trial is its W, by way of the mean Spearman r between its raters."""
    centred = np.where(people.ranks > 0, people.ranks - (people.sizes[:, None] + 1) / 2, 0)
    products = (centred * (people.trial_totals(centred) - centred)).sum(axis=1)
    spearman = _pseudo_values(people, products / (centred**2).sum(axis=1) / _others(people))
    return (1 + (people.raters - 1) * spearman) / people.raters


def mean_of(people: Rankings, scores: Floats, target: str = "") -> Mean:
    """The mean over a target's rankings that have a score."""
    return Mean.of(people, scores, people.of_target(target) & ~np.isnan(scores))


def mean_between_people(people: Rankings, scores: Floats, target: str = "") -> Mean:
    """As `mean_of`, for `tau_between_people`. Either of only two raters carries their trial."""
    return replace(mean_of(people, scores, target), echo=1.0 + (people.raters == 2))


def mean_with_consensus(people: Rankings, scores: Floats, target: str = "") -> Mean:
    """As `mean_of`, for `tau_with_consensus`."""
    return replace(mean_of(people, scores, target), echo=people.say_in_consensus)


def mean_concordance(people: Rankings, scores: Floats, target: str = "") -> Mean:
    """Kendall's W averaged over trials, each of which counts once."""
    mean = Mean.of(people, scores, (people.of_target(target) & ~np.isnan(scores)) / people.raters)
    return replace(mean, echo=1.0 + (people.raters == 2))


def concordance_table(people: Rankings) -> pd.DataFrame:
    """Each trial's W, with Friedman's chi-square test."""
    raters = np.bincount(people.trial)
    sizes = np.count_nonzero(people.members >= 0, axis=1)
    w = (np.bincount(people.trial, concordance(people)) / raters).clip(0, 1)
    p_values = special.chdtrc(sizes - 1, raters * (sizes - 1) * w)
    return people.trials.assign(
        objects=sizes, raters=raters, kendall_w=w, p_value=p_values, q_value=fdr(p_values)
    ).sort_values(["target", "trial"], ignore_index=True)


def _tau(people: Rankings, values: NDArray[Any]) -> Floats:
    pairs = zip(_pair_signs(people, people.ranks), _pair_signs(people, values), strict=True)
    return sum((own * other).sum(axis=1) for own, other in pairs) / _pairs(people)


def _pair_signs(people: Rankings, values: NDArray[Any]) -> Iterator[Floats]:
    """For each slot, whether it stands above (+1) or below (-1) each later slot that is filled."""
    for slot in range(1, values.shape[1]):
        yield np.sign(values[:, slot - 1, None] - values[:, slot:]) * (people.ranks[:, slot:] > 0)


def _pairs(people: Rankings) -> Floats:
    return people.sizes * (people.sizes - 1) / 2


def _others(people: Rankings) -> Floats:
    return np.where(people.raters > 1, people.raters - 1, np.nan)


def _pseudo_values(people: Rankings, with_others: Floats) -> Floats:
    """Spread each ranking's mean likeness to the others, to show what leaving it out would do.

    A ranking is in the others' pairs too, so it moves the trial's mean about twice as far as a
    plain score would. The trial's mean stays as it is.
    """
    raters = people.raters
    mean = people.trial_totals(with_others) / raters
    spread: Floats = mean + (with_others - mean) * 2 * (raters - 1) / np.maximum(raters - 2, 1)
    return spread
