"""How often the 95% intervals of the choice statistics hold the truth, in simulated studies.

python -m benchmarks.interval_coverage [STUDIES]
"""

import sys

import pandas as pd

from seealike.analysis.statistics.choices import score
from tests.analysis.choice_worlds import World, shuffled

WORLDS = {
    "2 classes, 14 people": World(2, 200, 14),
    "6 classes, 12 people": World(6, 240, 12),
    "6 classes, 4 people": World(6, 240, 4),
    "6 classes, sparse crowd": World(6, 600, 150, 40),
}
WHO = {"humans": "people", "near - twin": "differences"}


def main(studies=300):
    columns = {}
    for name, world in WORLDS.items():
        covered = world.coverage(studies, population=4).reset_index()
        covered["of"] = covered["observer"].map(WHO).fillna("models")
        columns[name] = 100 * covered.groupby(["metric", "of"])["covered"].mean()
        print(f"{name}: {studies} studies", file=sys.stderr)
    print(pd.DataFrame(columns).round(1).to_string(na_rep=""))

    print("\nWith shuffled responses: the mean value, and the share of intervals that hold chance")
    for world in list(WORLDS.values())[:2]:
        tables = (shuffled(world.study(seed), seed) for seed in range(studies // 3))
        found = pd.concat(score(table).results for table in tables).dropna(subset="low")
        found = found[~found["metric"].isin(["criterion", "error_consistency_max"])]
        chance = found["metric"].eq("accuracy") / world.classes
        found["holds"] = found["low"].le(chance) & found["high"].ge(chance)
        models = found[found["observer"].ne("humans")]
        print(world, models.groupby("metric")[["value", "holds"]].mean().round(3), sep="\n")
        if world.classes > 2:
            print(f"Permutation tests with p < .05: {found['p'].dropna().lt(0.05).mean():.3f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
