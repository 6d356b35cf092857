"""Rankings with a known origin: a true likeness for each object, seen through noise."""

import numpy as np
import pandas as pd


def simulate(
    rng, people=20, trials=30, each=15, size=5, pool=None, noise=0.8, variety=0.5, likeness=None
):
    """A checked-form table for one target, and each object's true likeness, by name.

    Participants differ in their noise, by `variety`. With `pool`, trials share objects.
    """
    if likeness is None:
        count = pool or trials * size
        likeness = pd.Series(rng.normal(size=count), [f"{i:05}.png" for i in range(count)])
    if pool:
        members = np.array([rng.choice(pool, size, replace=False) for _ in range(trials)])
    else:
        members = rng.permutation(trials * size).reshape(trials, size)
    trial = np.array([rng.choice(trials, each, replace=False) for _ in range(people)])
    shown = members[trial]
    blur = noise * np.exp(variety * rng.normal(size=(people, 1, 1)))
    seen = likeness.to_numpy()[shown] + blur * rng.normal(size=shown.shape)
    table = pd.DataFrame(
        {
            "observer": np.repeat([f"p{i:04}" for i in range(people)], each * size),
            "target": "bear",
            "trial": np.repeat(trial.ravel(), size).astype(str),
            "stimulus": likeness.index.to_numpy()[shown.ravel()],
            "rank": (seen.argsort().argsort() + 1).ravel(),
            "kind": "simulated",
        }
    )
    return table, likeness


def model_rows(table, name, scores):
    """A model that ranks each trial of `table` by `scores`, a Series by stimulus."""
    rows = table.drop_duplicates(["target", "trial", "stimulus"]).assign(
        observer=name, kind="model"
    )
    rows["rank"] = rows["stimulus"].map(scores).groupby([rows["target"], rows["trial"]]).rank()
    return rows.astype({"rank": int})
