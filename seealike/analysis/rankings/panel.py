"""People's side of a ranking study, worked out once for all sections of a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from seealike.analysis.report.document import Report
from seealike.analysis.statistics import rank_concordance
from seealike.analysis.statistics.rank_agreement import object_agreement
from seealike.analysis.statistics.rank_data import Rankings
from seealike.analysis.statistics.results import Estimate, Floats
from seealike.errors import InputError, first_few, suggestion
from seealike.files import StrPath
from seealike.stimuli.sets import find_images

Pictures = StrPath | Sequence[StrPath]
"""A folder, or a list of files."""

ALONE = "no trial has two raters"


@dataclass(frozen=True)
class Panel:
    people: Rankings
    objects: pd.DataFrame
    """The agreement table."""
    threshold: float
    exact_test: bool
    folder: Path | None
    pictures: dict[str, Path]
    """All images in the folder, which include every ranked object."""

    @classmethod
    def of(
        cls,
        report: Report,
        table: pd.DataFrame,
        threshold: float,
        exact_test: bool,
        images: StrPath | None,
    ) -> "Panel":
        people = Rankings.of(table[table["kind"] != "model"])
        if people.repeats:
            report.note(
                f"Left out: {people.repeats:,} rankings of a set of objects that the same "
                "participant had ranked already. The first one counts."
            )
        pictures = {} if images is None else find_images(images)
        ranked = people.objects["stimulus"].unique()
        if pictures and (missing := [name for name in ranked if name not in pictures]):
            raise InputError(
                f"{images} lacks {len(missing):,} of the {len(ranked):,} ranked objects: "
                f"{first_few(missing)}. A stimulus is a path below that folder."
                + suggestion(missing[0], pictures)
            )
        report.record(
            settings={"exact_test": exact_test},
            inputs={"objects": [pictures[name] for name in ranked] if pictures else None},
        )
        objects = object_agreement(people, threshold, exact_test)
        folder = None if images is None else Path(images)
        return cls(people, objects, threshold, exact_test, folder, pictures)

    @property
    def targets(self) -> list[str]:
        return self.people.targets

    @property
    def scopes(self) -> list[str]:
        """The `target` of each row of results: all together, then each."""
        return ["", *self.targets]

    @property
    def shown_scopes(self) -> dict[str, str]:
        """The scopes worth showing, with their titles."""
        overall = {"": "All targets"} if len(self.targets) > 1 else {}
        return overall | {target: target for target in self.targets}

    @property
    def top_rank(self) -> int:
        return int(self.people.sizes.max())

    @property
    def rule(self) -> str:
        """What makes an object pass, to follow "objects on whose rank"."""
        share = f"at least {100 * self.threshold:g}% of raters agree"
        return share + (" beyond chance" if self.exact_test else "")

    @cached_property
    def tau(self) -> Floats:
        return rank_concordance.tau_between_people(self.people)

    def mean_tau(self, target: str) -> Estimate:
        mean = rank_concordance.mean_between_people(self.people, self.tau, target)
        return mean.estimate(ALONE, (-1, 1))

    def mean_consensus_tau(self, target: str) -> Estimate:
        mean = rank_concordance.mean_with_consensus(self.people, self._consensus_tau, target)
        return mean.estimate(ALONE, (-1, 1))

    @cached_property
    def _consensus_tau(self) -> Floats:
        return rank_concordance.tau_with_consensus(self.people)
