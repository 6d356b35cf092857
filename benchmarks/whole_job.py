"""Time `seealike evaluate` on one core, on all, and again from the cache (Linux).

    SEEALIKE_DATA=... python benchmarks/whole_job.py [--images animals] [--models all,combined]

Run it on an idle machine. Compiled loops are warmed first, so every run starts as a user's second
run does. The last run keeps the features but has other splits, so all its SVMs are trained anew.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def evaluate(images, models, cache, cores, *options):
    """Wall-clock seconds and peak gigabytes."""
    command = ["-m", "seealike", "evaluate", images, "--models", models, "--out", cache / "report"]
    start = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, *command, *options],
        env=os.environ | {"SEEALIKE_CACHE": str(cache)},
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("evaluate failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", default="animals")
    parser.add_argument("--models", default="all,combined")
    options = parser.parse_args()
    data, cores = Path(os.environ["SEEALIKE_DATA"]), sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        evaluate(data / "edges", options.models, Path(scratch, "warm"), cores, "--folds", "2")
        runs = {
            "cold, 1 core": ("one", cores[:1]),
            f"cold, {len(cores)} cores": ("all", cores),
            "the same again": ("all", cores),
            "other splits": ("all", cores, "--folds", "9"),
        }
        seconds = []
        for name, (cache, *rest) in runs.items():
            wall, peak = evaluate(
                data / options.images, options.models, Path(scratch, cache), *rest
            )
            seconds.append(wall)
            ratio = seconds[0 if len(seconds) < 3 else 1] / wall
            print(f"{name:<16}{wall:7.1f} s{peak:6.1f} GB{ratio:7.2f}x", flush=True)


if __name__ == "__main__":
    main()
