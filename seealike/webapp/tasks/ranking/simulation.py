"""Simulated participants, who rank by each object's likeness plus noise."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from seealike.webapp.tasks.base import Json


def answer_all(
    trials: Sequence[Json],
    picture_at: Mapping[str, int],
    likeness: NDArray[np.float64],
    rng: np.random.Generator,
) -> list[Json]:
    """Answers to trials as the page gets them. `likeness` has a value for each ranked object."""
    noise, objects = likeness.std() * rng.uniform(0.5, 1.1), len(likeness)
    # All other pictures in trials are the real targets of catch trials.
    likeness = np.append(likeness, likeness.max() + 4 * likeness.std())
    answers = []
    for trial in trials:
        pictures = np.minimum([picture_at[at] for at in trial["pictures"]], objects)
        felt = likeness[pictures] + rng.normal(0, noise, len(pictures))
        ranks = (felt.argsort().argsort() + 1).tolist()
        rt_ms = round(1600 * len(ranks) * rng.lognormal(0, 0.3))
        answers.append({"key": trial["key"], "ranks": ranks, "rt_ms": rt_ms})
    return answers
