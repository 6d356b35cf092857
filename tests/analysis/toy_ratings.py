"""A third kind of table, to show what a new kind needs: ratings of how pleasant each picture is."""

import numpy as np
import pandas as pd

from seealike.analysis.kind import Kind, Measure, Metric, Options
from seealike.analysis.statistics.sampling import CORRELATION, Sample, Statistic, totals
from seealike.tables.schema import Schema


class Ratings(Schema):
    name = "ratings"
    analysis = f"{__name__}:RatingsKind"
    required = ("observer", "stimulus", "rating")
    numbers = ("rating",)

    def faults(self, table):
        yield iter([(table["rating"].isna(), "rating is empty.")])


class RatingOptions(Options):
    midpoint: float = 0


class RatingsKind(Kind):
    options_type = RatingOptions
    metric = Metric(
        "same_side", "Same side", "How often two ratings fall on one side, less chance."
    )
    saved_answer = "rating"

    def saved_rows(self, people, saved, name):
        return saved.assign(observer=name)

    def trials(self, table):
        return table, pd.factorize(table["stimulus"])[0]

    def measures(self, table):
        sides = np.sign(table["rating"] - self.options.midpoint)
        human = table["kind"].ne("model")
        person, people = pd.factorize(table["observer"][human])
        stimulus, stimuli = pd.factorize(table["stimulus"][human])
        sample, found = Sample(len(people), len(stimuli), person, stimulus), {}
        for name, own in sides[~human].groupby(table["observer"]):
            theirs = own.set_axis(table["stimulus"][own.index]).reindex(stimuli).to_numpy()
            agreement = sides[human].to_numpy() * theirs[stimulus]
            present = ~np.isnan(agreement)
            value = agreement[present].mean()
            cells = np.nan_to_num(agreement - value) / present.sum()
            count = len(stimuli)
            pictures = Statistic(
                value, present.sum(), totals(stimulus, cells), units=count, dof=count - 1
            )
            found[name] = sample.with_people(pictures, cells, present)
        yield Measure("same_side", sample, found, CORRELATION)

    def agreement_table(self, people):
        return people.groupby("stimulus", as_index=False)["rating"].mean()

    def participants(self, report, people):
        return (
            f"{people['observer'].nunique()} people rated {people['stimulus'].nunique()} pictures."
        )
