"""Every metric of a rankings table that observers are compared on: overall, and by target."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from seealike.analysis.kind import Measure, Scope
from seealike.analysis.rankings import concordance
from seealike.analysis.rankings.coding import Rankings
from seealike.analysis.statistics.results import HUMANS
from seealike.analysis.statistics.sampling import Statistic

ALONE = "no trial has two raters"


@dataclass(frozen=True)
class _Held(Statistic):
    mean: Any = None
    bounds: Any = (-1, 1)


class _Means:
    def estimate(self, held: Any, scale: Any) -> Any:
        return held.mean.estimate(held.reason, held.bounds)

    def p_above_zero(self, held: Any) -> float:
        return float(held.mean.p_value / 2 if held.value > 0 else 1 - held.mean.p_value / 2)

    def differences(self, held: Any, first: Any, second: Any, scale: Any) -> Any:
        gaps = [held[a].mean - held[b].mean for a, b in zip(first, second, strict=True)]
        found = [(gap.estimate(""), gap.p_value) for gap in gaps]
        return np.array([(e.value, e.low, e.high, p) for e, p in found]).T


def measures(table: pd.DataFrame) -> Iterator[Measure]:
    people = Rankings.of(table[table["kind"].ne("model")])
    sample: Any = _Means()
    taus = {n: concordance.tau_with_model(people, r) for n, r in people.models_in(table).items()}
    between = concordance.tau_between_people(people)
    consensus, w = concordance.tau_with_consensus(people), concordance.concordance(people)

    def held(mean: Any, reason: str, bounds: Any = (-1, 1)) -> _Held:
        return _Held(
            mean.value, np.count_nonzero(mean.share), reason=reason, mean=mean, bounds=bounds
        )

    for target in ["", *people.targets]:
        found = {HUMANS: held(concordance.mean_between_people(people, between, target), ALONE)}
        for name, tau in taus.items():
            mean = concordance.mean_of(people, tau, target)
            found[name] = held(mean, "the model ranked no trial of this target")
        for metric, statistics in {
            "kendall_tau": found,
            "kendall_w": {
                HUMANS: held(concordance.mean_concordance(people, w, target), ALONE, (0, 1))
            },
            "consensus_tau": {
                HUMANS: held(concordance.mean_with_consensus(people, consensus, target), ALONE)
            },
        }.items():
            yield Measure(metric, sample, statistics, "correlation", [Scope(target)])
