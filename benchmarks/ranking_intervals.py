"""How often the 95% intervals of the ranking statistics cover the truth, in simulated studies.

    python -m benchmarks.ranking_intervals [--studies 500] [DESIGN ...]

Each study draws new objects and new participants, whose noise differs by a factor of about seven
from the most careful to the least. The truth is the mean estimate over all studies of a design.
"""

import argparse

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from seealike.analysis.rankings import concordance
from seealike.analysis.rankings.agreement import object_agreement
from seealike.analysis.rankings.coding import Rankings
from seealike.analysis.rankings.ends import Selection
from tests.analysis.simulated_rankings import simulate

DESIGNS = {
    "paper": {"people": 71, "trials": 400, "each": 100},
    "small": {"people": 40, "trials": 60, "each": 20},
    "pilot": {"people": 6, "trials": 40, "each": 20},
    "sparse": {"people": 20, "trials": 100, "each": 10},
    "connected": {"people": 30, "trials": 120, "each": 30, "pool": 200},
    "few-objects": {"people": 30, "trials": 100, "each": 30, "pool": 40},
}


def one_study(design, seed):
    rng = np.random.default_rng(seed)
    table, likeness = simulate(rng, **design)
    people = Rankings.of(table)
    true = likeness[people.objects["stimulus"]].to_numpy()
    good, poor = (people.ranks_by(true + s * rng.normal(size=len(true))) for s in (0.8, 1.5))
    tau, rival = (concordance.tau_with_model(people, model) for model in (good, poor))
    between = concordance.tau_between_people(people)
    means = {
        "kendall_tau, model": concordance.mean_of(people, tau),
        "kendall_tau, humans": concordance.mean_between_people(people, between),
        "consensus_tau": concordance.mean_with_consensus(
            people, concordance.tau_with_consensus(people)
        ),
        "kendall_w": concordance.mean_concordance(people, concordance.concordance(people)),
        "tau, model − model": concordance.mean_of(people, tau - rival),
        "tau, humans − model": concordance.mean_of(people, between - tau),
    }
    found = {name: mean.estimate("") for name, mean in means.items()}
    selections = {
        "": Selection.by_everyone(people, object_agreement(people, 0.6), "most"),
        "_held_out": Selection.by_halves(people, 0.6, "most", rng),
    }
    for way, chosen in selections.items():
        for who, model in {"humans": None, "model": poor}.items():
            rank, hits = chosen.mean_rank(model), chosen.share_at(None, model)
            found[f"mean_rank{way}, {who}"] = rank.bounded_estimate("", chosen.count, 1, 5)
            found[f"hit_rate{way}, {who}"] = hits.bounded_estimate("", chosen.count)
    return [(name, each.value, each.low, each.high) for name, each in found.items()]


def coverage(design, studies):
    found = Parallel(-1)(delayed(one_study)(design, seed) for seed in range(studies))
    rows = pd.DataFrame(
        [row for rows in found for row in rows], columns=["name", "value", "low", "high"]
    )
    rows = rows.dropna()
    truth = rows.groupby("name")["value"].transform("mean")
    covered = truth.between(rows["low"], rows["high"]).groupby(rows["name"], sort=False)
    return (100 * covered.mean()).where(covered.size() > studies / 2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS))
    parser.add_argument("--studies", type=int, default=500)
    asked = parser.parse_args()
    table = pd.DataFrame({name: coverage(DESIGNS[name], asked.studies) for name in asked.designs})
    print(table.to_string(float_format="%.1f", na_rep="–"))
