"""The choices table: one row for each answer to "which class is this?"."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

import pandas as pd

from seealike.tables.schema import Faults, Schema, case_faults, differs_within, each_distinct


class Choices(Schema):
    name = "choices"
    analysis = "seealike.analysis.choices.kind:ChoicesKind"
    required = ("observer", "stimulus", "truth", "response")
    defaults: ClassVar[Mapping[str, str | float]] = {"condition": "", "group": "", "weight": 1.0}
    numbers = ("weight", "position", "dropped_frames")
    whole_numbers = ("position",)
    may_be_empty = ("stimulus", "response")

    def completed(self, table: pd.DataFrame) -> pd.DataFrame:
        """The answer "Animal" is the class "animal", unless letter case tells classes apart."""
        classes = table["truth"].unique()
        by_folded = {name.casefold(): name for name in classes}
        if len(by_folded) < len(classes):
            return table
        spelled = each_distinct(table["response"], lambda r: by_folded.get(r.casefold(), r))
        return table.assign(response=spelled)

    def faults(self, table: pd.DataFrame) -> Iterator[Faults]:
        yield _faults(table)

    def for_writing(self, table: pd.DataFrame) -> pd.DataFrame:
        if "correct" in table:  # The user's own, which may mean something else.
            return table
        return table.assign(correct=table["response"].eq(table["truth"]).astype(int))


def _faults(table: pd.DataFrame) -> Faults:
    yield from case_faults(table, "truth", "condition", "group")
    named = table["stimulus"].ne("")
    if "weight" in table:
        weight = table["weight"]
        yield weight.lt(0), "weight cannot be negative."
        shares = table["observer"].isin(table["observer"][weight.notna() & weight.ne(1)].unique())
        yield weight.isna() & shares, "weight is empty, but '{observer}' has others. Write 0 or 1."
    else:
        yield ~named, "stimulus is empty, which only a table with weights allows."
    known = table[named & table["truth"].ne("")]
    changes = differs_within(known["truth"], [known["stimulus"], known["condition"]])
    message = "the truth of '{stimulus}' is '{truth}' here, and another class above."
    yield changes.reindex(table.index, fill_value=False), message
