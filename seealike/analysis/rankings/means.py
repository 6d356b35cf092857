"""Means over rankings, as statistics that hold for new participants and new objects alike.

Where no two trials share an object, each trial is one unit of the stimuli. Otherwise the objects
are what is sampled, however many trials are made of them.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from seealike.analysis.rankings.coding import Rankings
from seealike.analysis.statistics.results import Floats
from seealike.analysis.statistics.sampling import (
    FEW_RATERS,
    FEWEST_RATERS,
    Codes,
    Sample,
    Statistic,
    ratio,
    totals,
)

Against = Literal["model", "each other", "consensus"]

FEWEST_UNITS = 5
FEW_OBJECTS = "there are too few objects for an interval that holds for other objects"


class Means:
    def __init__(self, people: Rankings, by_people: bool = True) -> None:
        """Without `by_people`, the rankings are a model's, which is no sample."""
        self.people, self._by_people = people, by_people
        self._objects = np.append(people.identities, -1)[people.members]
        sets, self._set = np.unique(np.sort(self._objects), axis=0, return_inverse=True)
        in_sets = pd.DataFrame({"set": np.nonzero(sets >= 0)[0], "object": sets[sets >= 0]})
        self._disjoint = not in_sets.drop_duplicates()["object"].duplicated().any()
        counts = int(people.observer.max()) + 1, len(people.members)
        self.of_objects = Sample(*counts, people.observer, people.trial)

    @cached_property
    def of_pairs(self) -> Sample:
        return replace(self.of_objects, overlap=self._pairs[1])

    def over_objects(
        self, scores: Floats, weights: Floats, by_people: bool, echo: Floats | float = 1.0
    ) -> Statistic:
        """The weighted mean of a score for each ranking and slot, in the sample `of_objects`.

        `echo` is how many times its own influence a ranking has, where it also enters others'
        scores. Without `by_people`, the scores are a model's own.
        """
        if not weights.any():
            return Statistic.undefined("")
        shares = weights / weights.sum()
        value = float((shares * scores).sum())
        influence = shares * (scores - value)
        unit = (self._set[:, None] + 0 * self._objects) if self._disjoint else self._objects.clip(0)
        by_unit, sizes = (
            totals(unit.ravel(), self.people.by_trial(each).ravel()) for each in (influence, shares)
        )
        found = _over_units(value, int(np.count_nonzero(shares.any(axis=1))), by_unit, sizes)
        if not by_people:
            return found
        return self.of_objects.with_people(found, influence.sum(axis=1) * echo, shares.any(axis=1))

    def over_pairs(
        self, scores: Iterable[Floats], weights: NDArray[Any], against: Against = "model"
    ) -> Statistic:
        """The weighted mean over rankings of their mean score over pairs, in the sample `of_pairs`.

        `scores` has, for each slot, rankings x later slots. A ranking that is scored `against` the
        others of its trial enters their scores too.
        """
        people = self.people
        if not weights.any():
            return Statistic.undefined("")
        shares = weights / weights.sum()
        by_ranking, sums, sizes = np.zeros(len(shares)), [], []
        for slot, own in enumerate(scores, 1):
            part = (people.ranks[:, slot:] > 0) / people.pairs[:, None]
            by_ranking += (part * own).sum(axis=1)
            sizes.append(people.by_trial(part * shares[:, None]))
            sums.append(people.by_trial(part * own * shares[:, None]))
        value = float(shares @ by_ranking)
        unit, overlap = self._pairs
        by_unit, size = (totals(unit.ravel(), np.hstack(each).ravel()) for each in (sums, sizes))
        count = int(np.count_nonzero(shares))
        found = _over_units(value, count, by_unit - value * size, size, overlap)
        if not self._by_people:
            return found
        departures = by_ranking - value
        if against == "consensus":
            departures *= people.say_in_consensus
        elif against == "each other":  # It moves its trial's mean about twice as far.
            raters = people.raters
            trial = people.trial_totals(departures) / raters
            departures = trial + (departures - trial) * 2 * (raters - 1) / np.maximum(raters - 2, 1)
            departures *= 1 + (raters == 2)
        if against != "model":
            few = len(np.unique(people.observer[shares > 0])) < FEWEST_RATERS
            found = found.unless(few, FEW_RATERS)
        return self.of_pairs.with_people(found, shares * departures, shares > 0)

    @cached_property
    def _pairs(self) -> tuple[Codes, sparse.csr_array | None]:
        """Trials x pairs of slots: the unit of each. And units x objects, if units can overlap."""
        first, second = (
            self._objects[:, side] for side in np.triu_indices(self._objects.shape[1], 1)
        )
        if self._disjoint:
            return self._set[:, None] + 0 * first, None
        count = self._objects.max() + 1
        keys = np.minimum(first, second).clip(0) * count + np.maximum(first, second).clip(0)
        distinct, unit = np.unique(keys, return_inverse=True)
        ends = np.array(np.divmod(distinct, count))
        # Two views of one object share a column, where their square too must count just twice.
        entries = np.tile(np.where(ends[0] == ends[1], 0.5**0.5, 1), 2)
        rows = np.tile(np.arange(len(distinct)), 2)
        return unit.reshape(keys.shape), sparse.csr_array((entries, (rows, ends.ravel())))


def _over_units(
    value: float, n: int, influence: Floats, shares: Floats, overlap: sparse.csr_array | None = None
) -> Statistic:
    """Influences are taken about the mean that they made, which shrinks them by `dependent`: the
    chance that two parts of the mean, drawn at random, have an object in common."""
    dependent = float(shares @ shares)
    units = count = 1 / dependent
    if overlap is not None:
        by_object = float(((shares @ overlap) ** 2).sum())
        dependent = by_object - dependent
        # There are 4 / by_object objects, but a difference of variances is less sure than either.
        units, count = 1 / dependent, 1.5 / by_object
    # Overlapping pairs get the jackknife's full correction, since a few objects can skew them all.
    shrunk = max(1 - dependent, 0) ** (0.5 if overlap is None else 1)
    spread = ratio(influence, np.array(shrunk))
    found = Statistic(value, n, spread, units=units, dof=count - 1)
    return found.unless(units < FEWEST_UNITS - 0.5, FEW_OBJECTS)
