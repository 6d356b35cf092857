"""Which models can fairly be ranked together: those trained alike, on trials that all answered."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from seealike.analysis.statistics.sampling import Codes, Mask

LEAST_SHARED = 0.25
"""A model that would leave a cohort less of its trials than this is ranked apart instead."""


class Cohort(NamedTuple):
    models: list[str]
    training: str
    trials: int
    """How many trials all of them answered."""
    rows: Mask
    """Their answers to those trials, and people's."""


def cohorts_of(table: pd.DataFrame, trial: Codes) -> Iterator[Cohort]:
    """`trial` numbers each row's trial, or is -1 for a row that cannot be matched with others."""
    human = table["kind"].ne("model").to_numpy()
    models = table[~human].reindex(columns=["observer", "training"], fill_value="").fillna("")
    positions = np.flatnonzero(~human)

    def answered(rows: Codes | Mask) -> Mask:
        return np.bincount(trial[rows] + 1, minlength=trial.max() + 2)[1:] > 0

    by_people = answered(human)
    own = {str(name): positions[rows] for name, rows in models.groupby("observer").indices.items()}
    did = {name: answered(rows) & (by_people | ~by_people.any()) for name, rows in own.items()}
    trainings = models.groupby("observer")["training"].max()
    for training, alike in trainings.groupby(trainings):
        waiting = sorted(alike.index, key=lambda name: -did[name].sum())
        while waiting:
            members, shared = [], did[waiting[0]]
            least = LEAST_SHARED * shared.sum()
            for name in waiting:
                if (shared & did[name]).sum() >= least:
                    members.append(name)
                    shared = shared & did[name]
            waiting = [name for name in waiting if name not in members]
            rows = human.copy()
            rows[np.concatenate([own[name] for name in members])] = True
            # A confusion matrix is set beside all of people's answers, as it names none of them.
            if any(trial[own[name]].max() >= 0 for name in members):
                rows &= np.append(shared, True)[trial]
            yield Cohort(sorted(members), str(training), int(shared.sum()), rows)
