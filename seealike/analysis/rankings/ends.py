"""How observers rank the objects that people put at either end (the paper's figures 3 to 5)."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from seealike.analysis.findings import Findings
from seealike.analysis.rankings.agreement import ENDS, reaches
from seealike.analysis.rankings.coding import Integers, Mask, Rankings
from seealike.analysis.rankings.means import Mean
from seealike.analysis.rankings.raters import Raters
from seealike.analysis.statistics.results import HUMANS, Floats, holm

SPLITS = 20
NONE_PASS = "no object at this end passes the agreement rule"
WAYS = {"": "all raters", "_held_out": "held-out raters"}
"""Whose ranks are scored, by the ending of a metric's name."""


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


def describe(raters: Raters, ranks: Mapping[str, Integers], seed: int, findings: Findings) -> None:
    """Each observer's mean rank, hit rate and rank distribution, and tests of the mean ranks."""
    observers: dict[str, Integers | None] = {HUMANS: None, **ranks}
    selections = {}
    for end in ENDS:
        selections["", end] = Selection.by_everyone(raters.people, raters.objects, end)
        rng = np.random.default_rng(seed)
        selections["_held_out", end] = Selection.by_halves(
            raters.people, raters.threshold, end, rng
        )
    tests, shares = [], []
    for target, way, (name, model) in itertools.product(raters.scopes, WAYS, observers.items()):
        chosen = {end: selections[way, end].within(target, model) for end in ENDS}
        means = {end: own.mean_rank(model) for end, own in chosen.items()}
        contrasts = {"most − least": means["most"] - means["least"]}
        for end, own in chosen.items():
            reason = (
                NONE_PASS
                if own.count or not way
                else "no object is chosen by one half of the raters and ranked by the other"
            )
            mean_rank = means[end].bounded_estimate(reason, own.count, 1, raters.top_rank)
            hit_rate = own.share_at(None, model).bounded_estimate(reason, own.count)
            findings.results.add(name, f"mean_rank{way}", mean_rank, target=target, group=end)
            findings.results.add(name, f"hit_rate{way}", hit_rate, target=target, group=end)
            if model is not None:
                contrasts[f"model − people, {end}"] = means[end] - own.mean_rank()
            for rank in range(1, raters.top_rank + 1) if target and not way else ():
                share = own.share_at(rank, model).bounded_estimate(NONE_PASS, own.count)
                shares.append(
                    (name, target, end, rank, share.value, share.low, share.high, share.n)
                )
        for contrast, gap in contrasts.items():
            e = gap.estimate("")
            tests.append(
                (target, WAYS[way], name, contrast, e.value, e.low, e.high, e.n, gap.p_value)
            )
    columns = ["observer", "target", "group", "rank", "share", "low", "high", "n"]
    findings.tables["rank_distributions"] = pd.DataFrame(shares, columns=columns)
    columns = ["target", "scored_on", "observer", "contrast", "difference", "low", "high", "n"]
    table = pd.DataFrame(tests, columns=[*columns, "p_value"])
    corrected = table.groupby(["target", "scored_on"])["p_value"].transform(holm)
    findings.tables["mean_rank_tests"] = table.assign(p_holm=corrected)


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
