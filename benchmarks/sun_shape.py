"""Classify a problem of SUN's shape, and report the time and the peak memory (Linux).

    python benchmarks/sun_shape.py [--classes 397] [--kernel intersection] [--C 1]

The vectors are simulated: pyramids of 21 x 300 word counts, as sparse as those of real scenes,
50 to train on and 50 to test for each class. They go through the classifier that `evaluate` uses.
"""

import argparse
import resource
import time

import numpy as np

from seealike.models.classify.folds import Fit
from seealike.models.classify.grams import Gram
from seealike.models.classify.readout import classify

WORDS, PER_CLASS, WORDS_PER_TILE = 300, 100, 100


def simulated_pyramids(classes, rng):
    features = np.empty((classes * PER_CLASS, 21 * WORDS), np.float32)
    common = rng.normal(0, 0.7, WORDS)
    for block in np.split(features, classes):
        liking = common + rng.normal(0, 0.2, WORDS) + rng.normal(0, 0.8, (PER_CLASS, 1, WORDS))
        rates = np.exp(liking + rng.normal(0, 0.15, (16, WORDS)))
        tiles = rng.poisson(WORDS_PER_TILE * rates / rates.sum(axis=2, keepdims=True))
        quarters = tiles.reshape(PER_CLASS, 2, 2, 2, 2, WORDS).sum(axis=(2, 4))
        levels = [each.reshape(PER_CLASS, -1) for each in (tiles.sum(axis=1), quarters, tiles)]
        block[:] = np.hstack(levels) / levels[0].sum(axis=1, keepdims=True)
    return features


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", type=int, default=397)
    parser.add_argument("--kernel", default="intersection")
    parser.add_argument("--C", type=float, help="default: chosen by cross-validation")
    options = parser.parse_args()
    features = simulated_pyramids(options.classes, np.random.default_rng(0))
    rows = np.arange(len(features))
    train, test = rows[::2].copy(), rows[1::2].copy()
    fit = Fit(train, train // PER_CLASS, train, test)

    wall, processor = time.perf_counter(), time.process_time()
    answers = classify([(Gram(features, rows, options.kernel), 1)], fit, options.C)
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{len(features):,} x {features.shape[1]:,}, {(features[::50] == 0).mean():.0%} zeros")
    print(f"accuracy {(answers.classes == test // PER_CLASS).mean():.1%}, C {answers.cost:.3g}")
    print(f"{wall:.0f} s ({processor:.0f} s of CPU), peak memory {peak:.1f} GB")


if __name__ == "__main__":
    main()
