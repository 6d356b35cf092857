"""The rankings table: one row for each object in each trial."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from seealike.tables.schema import Faults, Schema, case_faults, differs_within

MAX_TRIAL_SIZE = 500


class Rankings(Schema):
    name = "rankings"
    analysis = "seealike.analysis.rankings.kind:RankingsKind"
    required = ("observer", "target", "trial", "stimulus", "rank")
    numbers = ("rank", "position")
    whole_numbers = ("rank", "position")
    answer = ("observer", "target", "trial")

    def faults(self, table: pd.DataFrame) -> Iterator[Faults]:
        yield iter(())  # Ranks that could not be read are reported once, as such.
        yield _rank_faults(table)
        yield _trial_faults(table)


def _rank_faults(table: pd.DataFrame) -> Faults:
    yield from case_faults(table, "target")
    rank = table["rank"]
    yield rank.isna(), "rank is empty."
    yield rank.lt(1) | rank.mod(1).gt(0), "rank must be a whole number from 1 up, not {rank:g}."


def _trial_faults(table: pd.DataFrame) -> Faults:
    trial = table.groupby(["target", "trial"], sort=False).ngroup()
    ranking = table.groupby([trial, table["observer"]], sort=False).ngroup()
    stimulus = pd.factorize(table["stimulus"])[0]
    coded = pd.DataFrame({"ranking": ranking, "stimulus": stimulus, "rank": table["rank"]})
    size = pd.Series(np.bincount(ranking)[ranking])
    where = "in trial '{trial}' of '{target}'"

    twice = coded.duplicated(["ranking", "stimulus"])
    yield twice, f"'{{observer}}' ranks '{{stimulus}}' a second time {where}."
    sound = ~ranking.isin(ranking[twice])
    yield size.eq(1), f"'{{observer}}' ranks only one object {where}."
    yield size.gt(MAX_TRIAL_SIZE), f"there are over {MAX_TRIAL_SIZE} objects {where}."
    tied = coded.duplicated(["ranking", "rank"]) & sound
    yield tied, f"'{{observer}}' gives rank {{rank:g}} twice {where}. Ties are not allowed."
    beyond = table["rank"].gt(size) & size.gt(1)
    yield (
        beyond,
        (
            f"'{{observer}}' gives rank {{rank:g}} {where}, but ranks fewer objects there. "
            "Is a row missing?"
        ),
    )
    sound &= ~ranking.isin(ranking[beyond | size.eq(1)])
    # A sum of hashes stands for a set of objects, in whatever order its rows come.
    objects = pd.Series(pd.util.hash_array(stimulus + 1)).groupby(ranking).transform("sum")
    changes = differs_within(objects[sound], trial[sound]).reindex(table.index, fill_value=False)
    yield (
        changes,
        (
            f"'{{observer}}' ranks other objects {where} than an observer above. `trial` must name "
            "a set of objects, not a place in the run; `seealike import` can name them for you."
        ),
    )
