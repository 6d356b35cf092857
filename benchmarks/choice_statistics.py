"""Processor seconds and peak memory of scoring large simulated choices tables.

python -m benchmarks.choice_statistics
"""

import resource
import time

import pandas as pd

from seealike.analysis.statistics.choices import score
from tests.analysis.choice_worlds import World

WORLDS = {
    "14 people x 1,200 images": World(2, 1200, 14),
    "1,420 people x up to 200 of 1,200 images": World(6, 1200, 1420, 200),
    "397 classes, 13 people x up to 600 of 7,940 images": World(397, 7940, 13, 600),
    "1,420 people x 1,200 images": World(2, 1200, 1420),
}
MODELS = 25

for name, world in WORLDS.items():
    table = world.study(0)
    model = table[table["observer"].eq("near")]
    copies = [
        model.assign(observer=f"copy{k}").sample(frac=0.99, random_state=k)
        for k in range(MODELS - 3)
    ]
    table = pd.concat([table, *copies], ignore_index=True)
    start = time.process_time()
    score(table)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{name}, {MODELS} models: {len(table):,} rows, {seconds:.1f} s, {peak:.1f} GB so far")
