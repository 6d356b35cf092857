"""Which objects meet in each ranking trial."""

import itertools
import math

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

_CANDIDATES = 40


def fixed_trials(pool: int, trials: int, size: int, rng: np.random.Generator) -> list[list[int]]:
    """Trials that share no object, as in the paper."""
    drawn: list[list[int]] = rng.permutation(pool)[: trials * size].reshape(trials, size).tolist()
    return drawn


def fewest_connected(trials: int, size: int) -> int:
    """The smallest pool that gives a connected design room to choose among sets of objects."""
    return next(pool for pool in itertools.count(size + 1) if math.comb(pool, size) >= 2 * trials)


def connected_trials(
    pool: int, objects: int, trials: int, size: int, rng: np.random.Generator
) -> list[list[int]]:
    """Different trials over `objects` of the pool, in which any object is linked to any other.

    Objects appear about equally often, and meet as many different others as they can.
    """
    chosen = rng.permutation(pool)[:objects]
    while True:
        design = _attempt(objects, trials, size, rng)
        linked = DisjointSet(range(objects))
        for trial in design:
            for first, second in itertools.pairwise(trial):
                linked.merge(first, second)
        if linked.n_subsets == 1:
            return [chosen[trial].tolist() for trial in design]


def _attempt(objects: int, trials: int, size: int, rng: np.random.Generator) -> list[list[int]]:
    met: list[dict[int, int]] = [{} for _ in range(objects)]
    design: dict[frozenset[int], list[int]] = {}
    queue: list[int] = []
    while len(design) < trials:
        if len(queue) < size:
            fresh = rng.permutation(objects).tolist()
            trial, queue = queue, fresh
        else:
            trial = []
        while len(trial) < size:
            candidates = [other for other in queue[:_CANDIDATES] if other not in trial]
            best = min(candidates, key=lambda one: sum(met[one].get(other, 0) for other in trial))
            queue.remove(best)
            trial.append(best)
        # In a small pool a set can come round again; then another object stands in.
        while frozenset(trial) in design:
            trial[rng.integers(size)] = int(rng.choice(np.setdiff1d(range(objects), trial)))
        design[frozenset(trial)] = trial
        for one, other in itertools.permutations(trial, 2):
            met[one][other] = met[one].get(other, 0) + 1
    return list(design.values())
