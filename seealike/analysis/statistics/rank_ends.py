"""How observers rank the objects that people put at either end (the paper's figures 3 to 5)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from seealike.analysis.statistics.rank_agreement import reaches
from seealike.analysis.statistics.rank_data import Integers, Mask, Rankings
from seealike.analysis.statistics.rank_means import Mean
from seealike.analysis.statistics.results import Floats

SPLITS = 20


@dataclass(frozen=True)
class Selection:
    """The objects at one end, as weights on people's ranks: rankings x slots."""

    people: Rankings
    end: str
    weights: Floats
    held_out: bool = False

    @classmethod
    def by_everyone(cls, people: Rankings, objects: pd.DataFrame, end: str) -> "Selection":
        """The paper's way, from `object_agreement`. It scores the very ranks that it chose by."""
        weight = objects["likeness"].eq(end) / objects["rankings"]
        return cls(people, end, weight.to_numpy()[people.shown] * (people.ranks > 0))

    @classmethod
    def by_halves(
        cls, people: Rankings, threshold: float, end: str, rng: np.random.Generator
    ) -> "Selection":
        """Half of the participants choose the objects, and only the rest's ranks get weight.

        Each half takes both roles, in several random splits. The bare threshold decides, since
        an object chosen by luck cannot flatter raters who had no part in choosing it.
        """
        at_end = people.ranks == _end_rank(people, end)
        weights = np.zeros(people.ranks.shape)
        for _ in range(SPLITS):
            first = _half(people, rng)[:, None]
            halves = [(half, people.object_totals(half)) for half in (first, ~first)]
            for (choosing, choosers), (scoring, scorers) in (halves, halves[::-1]):
                votes = people.object_totals(at_end & choosing)
                chosen = reaches(votes / np.maximum(choosers, 1), threshold)
                weights += (chosen / np.maximum(scorers, 1))[people.shown] * scoring
        return cls(people, end, weights * (people.ranks > 0), held_out=True)

    def within(self, target: str, model: Integers | None = None) -> "Selection":
        """Only one target's trials, and only those that `model` ranked."""
        kept = self.people.of_target(target) & (self._ranks(model)[:, 0] > 0)
        return replace(self, weights=self.weights * kept[:, None])

    @cached_property
    def count(self) -> int:
        """The number of objects."""
        return int(np.count_nonzero(self.people.object_totals(self.weights)))

    def mean_rank(self, model: Integers | None = None) -> Mean:
        """People's mean rank for these objects, or that of a model (trials x slots)."""
        return self._mean(self._ranks(model), model)

    def share_at(self, rank: int | None, model: Integers | None = None) -> Mean:
        """The share of these objects given `rank`; by default that of their end: the hit rate."""
        hits = self._ranks(model) == (rank or _end_rank(self.people, self.end))
        return self._mean(hits, model)

    def _mean(self, scores: Integers | Mask, model: Integers | None) -> Mean:
        mean = Mean.of(self.people, scores, self.weights, by_people=model is None)
        return replace(mean, echo=self.people.say_in_consensus) if self.held_out else mean

    def _ranks(self, model: Integers | None) -> Integers:
        return self.people.ranks if model is None else model[self.people.trial]


def _end_rank(people: Rankings, end: str) -> Integers | int:
    return people.sizes[:, None] if end == "most" else 1


def _half(people: Rankings, rng: np.random.Generator) -> Mask:
    """The rankings by a random half of each target's participants."""
    half = np.zeros(len(people.observer), dtype=bool)
    for target in people.targets:
        own = people.of_target(target)
        observers, place = np.unique(people.observer[own], return_inverse=True)
        half[own] = rng.permutation(len(observers))[place] % 2
    return half
