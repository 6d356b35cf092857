"""Time the histogram kernels and the SVM beside their fastest installable peers, on one thread.

    SEEALIKE_DATA=... python benchmarks/kernels.py [--model hog_pyr] [--dense]

Needs torch. The features are those of 1,500 real scenes; `--dense` times random ones without
zeros, the worst case. Times are seconds of CPU.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from seealike.analysis import observers
from seealike.models import kernels
from seealike.models.classify import svm
from seealike.stimuli.sets import read_image_set


def timed(function, rounds):
    seconds = []
    for _ in range(rounds):
        start = time.process_time()
        result = function()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def race(name, ours, peer, convert, target, peer_rounds=1):
    """`convert` brings the peer's result to our form, outside the timing."""
    ours()
    (mine, fast), (theirs, slow) = timed(ours, 5), timed(peer, peer_rounds)
    error = np.abs(mine - convert(theirs)).max() / np.abs(mine).max()
    print(
        f"{name:<14}{fast:8.3f}{slow:8.2f}{slow / fast:8.1f}x{target:>8}{error:12.1e}", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="hog_pyr")
    parser.add_argument("--dense", action="store_true")
    options = parser.parse_args()
    scenes = read_image_set(Path(os.environ["SEEALIKE_DATA"], "scenes")).groupby("truth").head(100)
    classes = scenes["truth"].factorize()[0]
    if options.dense:
        X = np.random.default_rng(0).random((len(scenes), 6300), np.float32)
    else:
        X = np.array(observers.features(options.model, scenes), order="C")

    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    torch.set_num_threads(1)
    threadpool_limits(1)
    totals = X.sum(axis=1, dtype=float)[:, None] + X.sum(axis=1, dtype=float)

    def from_l1(distances):
        square = np.zeros_like(totals)
        square[np.triu_indices(len(X), 1)] = distances
        return (totals - square - square.T) / 2

    def libsvm():
        peer = SVC(kernel="precomputed", class_weight={True: classes.max(), False: 1})
        return [peer.fit(gram, classes == c).decision_function(gram) for c in np.unique(classes)]

    def machines():
        return svm.fit(gram, classes, np.arange(len(X)), C=1).decide(gram)

    print(f"{X.shape[0]:,} x {X.shape[1]:,}, {(X == 0).mean():.0%} zeros")
    print(f"{'':<14}{'ours':>8}{'peer':>8}{'ratio':>9}{'target':>8}{'difference':>12}")
    tensor, gram = torch.from_numpy(X), kernels.intersection(X)
    race(
        "intersection",
        lambda: kernels.intersection(X),
        lambda: torch.pdist(tensor, 1).numpy(),
        from_l1,
        "5x",
        3,
    )
    race(
        "chi-square",
        lambda: kernels.additive_chi2(X),
        lambda: additive_chi2_kernel(X),
        lambda theirs: (totals + theirs) / 2,
        "100x",
    )
    race("15 SVMs", machines, libsvm, np.transpose, "", 3)


if __name__ == "__main__":
    main()
