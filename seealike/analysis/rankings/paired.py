"""Tables of paired tests, corrected for their number."""

from collections.abc import Callable

import pandas as pd

from seealike.analysis.report.document import Report, p_text
from seealike.analysis.statistics.rank_means import Mean
from seealike.analysis.statistics.results import Estimate, holm

_NUMBERS = ["difference", "low", "high", "n", "p_value"]


class Differences:
    """Tests of differences. Holm's correction runs over those that agree in `family`."""

    def __init__(self, family: list[str]) -> None:
        self._family = family
        self._rows: list[dict[str, object]] = []

    def add(self, difference: Mean, **labels: str) -> None:
        found = difference.estimate("")
        if found.value and found.high - found.low < 1e-9:  # Too few to vary is not certainty.
            found = Estimate(found.value, n=found.n)
        numbers = (found.value, found.low, found.high, found.n, difference.p_value)
        self._rows.append({**labels, **dict(zip(_NUMBERS, numbers, strict=True))})

    def frame(self) -> pd.DataFrame:
        tests = pd.DataFrame(self._rows)
        return tests.assign(p_holm=tests.groupby(self._family)["p_value"].transform(holm))

    def add_table(
        self,
        report: Report,
        name: str,
        caption: str,
        worth_showing: Callable[[pd.DataFrame], "pd.Series[bool]"],
    ) -> None:
        tests = self.frame()
        rows = tests[worth_showing(tests) & tests["difference"].notna()]
        labels = [
            column for column in rows.columns[: -len(_NUMBERS) - 1] if rows[column].ne("").any()
        ]
        shown = rows[labels].assign(
            difference=pd.Series(
                [Estimate(*row) for row in rows[_NUMBERS[:3]].to_numpy()], rows.index
            ),
            **{"p (Holm)": rows["p_holm"].map(p_text)},
        )
        report.table(
            name,
            tests,
            caption if len(rows) else None,
            shown=shown.rename(columns=lambda name: name.replace("_", " ")),
            rows=60,
        )
