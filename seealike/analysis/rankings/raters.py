"""People's side of a ranking study, worked out once for all parts of an analysis."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from seealike.analysis.rankings.agreement import object_agreement
from seealike.analysis.rankings.coding import Rankings
from seealike.stimuli.matching import match
from seealike.stimuli.sets import find_images


@dataclass(frozen=True)
class Raters:
    people: Rankings
    threshold: float = 0.6
    exact_test: bool = True
    folder: Path | None = None

    @cached_property
    def objects(self) -> pd.DataFrame:
        """The agreement table."""
        return object_agreement(self.people, self.threshold, self.exact_test)

    @cached_property
    def files(self) -> dict[str, Path]:
        """All images in the folder."""
        return {} if self.folder is None else find_images(self.folder)

    @cached_property
    def pictures(self) -> dict[str, Path]:
        """The file of every ranked object, or of none if there is no folder."""
        if self.folder is None:
            return {}
        matches = match(self.people.objects["stimulus"].unique(), self.files)
        found = matches.require(self.folder, suffix=", which people ranked")
        return {name: self.files[file] for name, file in found.items()}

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
