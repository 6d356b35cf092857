"""What the dashboard shows that takes every answer to work out."""

from typing import Any

import pandas as pd

from seealike import tables
from seealike.analysis.choices.selection import SPOILED, has_flag
from seealike.analysis.statistics import items, rank_agreement
from seealike.webapp.dashboard.progress import histogram
from seealike.webapp.export import Collected
from seealike.webapp.study.site import Site

Json = dict[str, Any]


def summarise(site: Site, collected: Collected) -> tuple[Json, Json]:
    """Coverage and timing for the overview, and the agreement table for its page."""
    by, tabulate = (
        ("target", _rankings) if site.task.table == "rankings" else ("condition", _choices)
    )
    found: Json = {
        "timing": site.task.timing_table(pd.concat([collected.answers, collected.excluded]))
    }
    answers = collected.answers
    if site.task.table == "choices":
        for flag in SPOILED:
            answers = answers[~has_flag(answers, flag)]
    if answers.empty:
        return found, {"headings": [], "rows": []}
    needed = answers.filter([*tables.REQUIRED[tables.task_of(answers)], "kind", "condition"])
    table, cells = tabulate(tables.check(needed))
    planned = _planned(site)
    table = table.rename(columns={by: "part", "modal_share": "share", "q_value": "q"})
    table = table.assign(cells=cells.to_numpy().tolist()).merge(planned, on=["part", "stimulus"])
    table = table.sort_values(["share", "raters"], ascending=False, kind="stable")
    columns = ["picture", "stimulus", "part", "answer", "share", "q", "eligible", "cells"]
    agreement = {"headings": list(cells), "rows": table[columns].to_dict("records")}

    raters = planned.merge(table, "left", ["part", "stimulus"])["raters"].fillna(0).astype(int)
    coverage = raters.groupby(planned["part"].rename("name")).agg(
        planned="size", rated=lambda counts: (counts > 0).sum(), fewest="min", median="median",
        most="max",
    )  # fmt: skip
    found |= {"raters": histogram(raters), "coverage": coverage.reset_index().to_dict("records")}
    return found, agreement


def _rankings(answers: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    table = rank_agreement.agreement_table(answers, threshold=0)
    votes = table.filter(regex=r"^rank_\d+$")
    names = {1: "Rank 1, least alike", votes.shape[1]: f"Rank {votes.shape[1]}, most alike"}
    answer = table["modal_rank"].map(lambda rank: names.get(rank, f"Rank {rank}"))
    cells = {"Raters": table["raters"], "Mean rank": table["mean_rank"].map("{:.2f}".format)}
    cells |= {name.replace("rank_", "Rank "): votes[name] for name in votes.columns}
    return table.assign(answer=answer, eligible=True), pd.DataFrame(cells).astype(str)


def _choices(answers: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    table = items.agreement_table(answers, threshold=0)
    cells = {
        "Raters": table["raters"],
        "True class": table["truth"],
        "Correct": table["share_correct"].map("{:.0%}".format),
    }
    table = table.assign(answer=table["modal_response"], eligible=table["passes_threshold"])
    return table, pd.DataFrame(cells).astype(str)


def _planned(site: Site) -> pd.DataFrame:
    """Each stimulus under each target or condition, with the address of its picture."""
    rows = site.task.planned(site.layout)
    return pd.DataFrame(
        [(part, stimulus, site.address(picture)) for part, stimulus, picture in rows],
        columns=["part", "stimulus", "picture"],
    )
