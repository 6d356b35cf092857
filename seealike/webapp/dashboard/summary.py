"""What the dashboard shows that takes every answer to work out."""

import pandas as pd

from seealike.analysis.agreement import tally
from seealike.webapp.dashboard.progress import histogram
from seealike.webapp.export import Collected
from seealike.webapp.study.site import Site
from seealike.webapp.tasks.base import Json


def summarise(site: Site, collected: Collected) -> tuple[Json, Json]:
    """Coverage and timing for the overview, and the agreement table for its page."""
    everyones = pd.concat([collected.answers, collected.excluded])
    found: Json = {"timing": site.task.timing_table(everyones)}
    counted = None if collected.answers.empty else tally(collected.answers)
    if counted is None:
        return found, {"headings": [], "rows": []}
    planned = pd.DataFrame(site.task.planned(site.layout))
    planned["picture"] = planned["picture"].map(site.address)
    table = counted.rows.assign(cells=counted.cells.to_numpy().tolist())
    table = table.merge(planned, "left", ["part", "stimulus"]).fillna({"picture": ""})
    table = table.sort_values(["share", "raters"], ascending=False, kind="stable")
    agreement = {"headings": list(counted.cells), "rows": table.to_dict("records")}

    raters = planned.merge(table, "left", ["part", "stimulus"])["raters"].fillna(0).astype(int)
    coverage = raters.groupby(planned["part"].rename("name")).agg(
        planned="size", rated=lambda counts: (counts > 0).sum(), fewest="min", median="median",
        most="max",
    )  # fmt: skip
    found |= {"raters": histogram(raters), "coverage": coverage.reset_index().to_dict("records")}
    return found, agreement
