"""Which objects people rank alike, and whether more alike than chance."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import special

from seealike.analysis.rankings.coding import Rankings
from seealike.analysis.statistics.results import ALPHA, Floats, fdr
from seealike.analysis.statistics.sampling import Mask

ENDS = ("least", "most")


def object_agreement(people: Rankings, threshold: float, exact_test: bool = True) -> pd.DataFrame:
    """One row for each target and object, in the order of `people.objects`.

    `p_value` is the binomial chance of so many votes for one given rank. The modal rank is picked
    from all ranks, so `q_value` multiplies by their number before it controls false discoveries
    among a target's objects. `passes_threshold` is the paper's bare rule; `passes` also needs
    q <= .05. `likeness` is "most" or "least" for a passing object whose modal rank is an end.
    """
    ranks = np.arange(1, people.ranks.shape[1] + 1)
    filled = people.ranks > 0
    cells = people.shown[filled] * len(ranks) + people.ranks[filled] - 1
    counts = np.bincount(cells, minlength=len(people.objects) * len(ranks)).reshape(-1, len(ranks))
    total, votes = counts.sum(axis=1), counts.max(axis=1)
    mean = counts @ ranks / total
    is_mode = counts == votes[:, None]
    mode = np.where(is_mode, abs(ranks - mean[:, None]), np.inf).argmin(axis=1) + 1
    chance = people.object_totals(1 / people.sizes[:, None]) / total
    seen = np.unique((people.observer[:, None] * len(total) + people.shown)[filled])

    table = people.objects.assign(raters=np.bincount(seen % len(total)), rankings=total)
    table = table.join(pd.DataFrame(counts, columns=[f"rank_{rank}" for rank in ranks])).assign(
        mean_rank=mean,
        modal_rank=mode,
        modal_share=votes / total,
        p_value=special.bdtrc(votes - 1, total, chance),
    )
    any_rank = (table["p_value"] / chance).clip(upper=1)
    table["q_value"] = any_rank.groupby(table["target"]).transform(fdr)
    table["passes_threshold"] = reaches(votes / total, threshold)
    table["passes"] = table["passes_threshold"] & (table["q_value"].le(ALPHA) | (not exact_test))
    clear = table["passes"].to_numpy() & (is_mode.sum(axis=1) == 1)
    top = np.zeros_like(mode)
    np.maximum.at(
        top,
        people.members,
        (people.members >= 0).sum(axis=1, keepdims=True) * (people.members >= 0),
    )
    table["likeness"] = np.select([clear & (mode == 1), clear & (mode == top)], ENDS, "")
    return table


def reaches(shares: Floats, threshold: float) -> Mask:
    return shares >= threshold - 1e-9


def agreement_levels(threshold: float) -> list[float]:
    """The thresholds that figures run over."""
    return sorted({0.4, 0.5, 0.6, 0.7, 0.8, 0.9, threshold})


def counts_by_threshold(objects: pd.DataFrame, thresholds: Iterable[float]) -> pd.DataFrame:
    """How many objects of `object_agreement` reach each threshold, by target and modal rank."""
    ranks = range(1, objects.filter(regex=r"^rank_\d").shape[1] + 1)
    rows = []
    for target, own in objects.groupby("target"):
        modes, significant = own["modal_rank"].to_numpy(), own["q_value"].to_numpy() <= ALPHA
        for threshold in thresholds:
            reached = reaches(own["modal_share"].to_numpy(), threshold)
            for rank in ranks:
                bare = reached & (modes == rank)
                rows.append((target, threshold, rank, bare.sum(), (bare & significant).sum()))
    return pd.DataFrame(rows, columns=["target", "threshold", "rank", "objects", "beyond_chance"])


def end_list(objects: pd.DataFrame, end: str) -> pd.DataFrame:
    """The most or least target-like objects, the clearest first within each target."""
    return objects[objects["likeness"] == end].sort_values(
        ["target", "modal_share", "mean_rank"], ascending=[True, False, end == "least"]
    )
