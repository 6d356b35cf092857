"""Time and peak memory of the commands that analyse rankings, with simulated participants.

    SEEALIKE_DATA=... python -m benchmarks.rankings [--no-models]

The paper's size is 142 participants, 2,000 objects and 71,000 ranks. At that size the four boosted
models also run, on data/objects, first with an empty cache and then with a full one.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from seealike import tables
from seealike.stimuli.sets import find_images
from tests.analysis.simulated_rankings import model_rows, simulate


def study(names, scale, connected=False):
    """Two targets on the same trials, and one model's rows."""
    parts = []
    for seed, target in enumerate(["teddy", "butterfly"]):
        likeness = pd.Series(np.random.default_rng(seed).normal(size=len(names)), names)
        design = (
            {"trials": 1200 * scale, "pool": len(names)} if connected else {"trials": 400 * scale}
        )
        rows, _ = simulate(
            np.random.default_rng(9), 71 * scale, each=100, likeness=likeness, **design
        )
        rows = rows.assign(target=target, observer=target + rows["observer"])
        parts += [rows, model_rows(rows, "given", likeness.round(0) + likeness.mul(1e4).mod(1))]
    return pd.concat(parts)


def measure(label, *arguments, **environment):
    started = time.perf_counter()
    command = [sys.executable, "-m", "seealike", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | environment) as run:
        _, status, used = os.wait4(run.pid, 0)
    if status:
        sys.exit(f"{label} failed.")
    seconds, cpu = time.perf_counter() - started, used.ru_utime + used.ru_stime
    print(
        f"{label:48} {seconds:6.1f} s {cpu:6.1f} s CPU {used.ru_maxrss / 1024:6.0f} MB", flush=True
    )


def main(folder):
    table, out = folder / "rankings.csv", folder / "report"
    for scale in (1, 10):
        names = [f"{i:05}.jpg" for i in range(2000 * scale)]
        ranks = f"{71_000 * scale:,} ranks"
        tables.write(study(names, scale), table)
        measure(f"import, {ranks}", "import", table, "--out", folder / "imported.csv")
        measure(f"agreement, {ranks}", "agreement", table, "--out", out)
        measure(f"compare, a model in the table, {ranks}", "compare", table, "--out", out)
        tables.write(study(names, scale, connected=True), table)
        measure(f"agreement, connected design, {ranks}", "agreement", table, "--out", out)
    if "--no-models" not in sys.argv:
        images = Path(os.environ["SEEALIKE_DATA"], "objects")
        names = [f"other/{name}" for name in find_images(images / "other")]
        tables.write(study(np.random.default_rng(0).permutation(names)[:2000], 1), table)
        for state in ("empty", "full"):
            arguments = ("compare", table, "--images", images, "--out", out)
            measure(
                f"compare, boosted models, {state} cache",
                *arguments,
                SEEALIKE_CACHE=str(folder / "cache"),
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
