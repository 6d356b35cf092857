"""Image by image: how far people agree, and whether an observer finds the same images hard."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from seealike.analysis.statistics.answers import NEEDS_IMAGES, NOTHING_SHARED, Answers
from seealike.analysis.statistics.correlation import pearson
from seealike.analysis.statistics.jackknife import Statistic, derived, mean, ratio, totals
from seealike.analysis.statistics.results import ALPHA, Floats, fdr

ITEM = ["stimulus", "condition", "truth"]


def item_r(
    first: Answers, second: Answers, signal: int | None, *, within_classes: bool = False
) -> Statistic:
    """Pearson's r over images, as a mean over conditions.

    It correlates the shares answering `signal` (without timeouts), or if that is None the shares
    correct. `within_classes` first takes away each true class's mean, so that merely being right,
    or finding the same classes hard, earns nothing.
    """
    if not (len(first.with_images) and len(second.with_images)):
        return Statistic.undefined(NEEDS_IMAGES)
    left, right = (
        (side.with_images if signal is None else side.with_images.in_time).by_condition
        for side in (first, second)
    )
    parts = [
        _in_one_condition(left[condition], right[condition], signal, within_classes)
        for condition in sorted(left.keys() & right.keys())
    ]
    return mean(parts or [Statistic.undefined(NOTHING_SHARED)])


def _in_one_condition(
    first: Answers, second: Answers, signal: int | None, within_classes: bool
) -> Statistic:
    left, right = _Shares(first, signal), _Shares(second, signal)
    shared = np.flatnonzero(left.weights * right.weights)
    if len(shared) < 4:
        return Statistic.undefined(NOTHING_SHARED)
    image = np.empty(first.items, np.intp)
    image[second.item] = second.image
    x, y, image = left.shares[shared], right.shares[shared], image[shared]
    if within_classes:
        truth = first.sample.image_class[image]
        sizes = totals(truth, None, 0)[truth]
        x, y = (side - totals(truth, side, 0)[truth] / sizes for side in (x, y))
    fit = pearson(x, y)
    if fit is None:
        return Statistic.undefined("an observer's answers do not vary from image to image")
    moved = derived(
        fit.r,
        len(shared),
        (1, left.statistic(shared, fit.x_slopes)),
        (1, right.statistic(shared, fit.y_slopes)),
    )
    return replace(moved, images=totals(image, fit.influence, len(first.sample.image_class)))


class _Shares:
    def __init__(self, answers: Answers, signal: int | None) -> None:
        self._answers = answers
        self._values = answers.correct if signal is None else (answers.response == signal) * 1.0
        self.shares, self.weights = answers.item_means(self._values)

    def statistic(self, items: np.ndarray, slopes: Floats) -> Statistic:
        """The influence of people and cells on a function with these slopes in the shares."""
        answers = self._answers
        if not answers.are_people:
            return Statistic(0.0)
        per_weight = np.zeros(answers.items)
        per_weight[items] = slopes / self.weights[items]
        departures = answers.weight * (self._values - self.shares[answers.item])
        return answers.statistic(0.0, 0, departures * per_weight[answers.item])


def agreement_table(people: pd.DataFrame, threshold: float = 0.6) -> pd.DataFrame:
    """For each image and condition: raters, the commonest response, and whether it passes.

    An image passes when that response's share of all answers (timeouts included) reaches
    `threshold` and beats guessing, by an exact binomial test with false-discovery control.
    Published shares have no count of raters, so for them the threshold alone decides.
    """
    classes = people["truth"].nunique()
    rows = people[people["stimulus"] != ""]
    item = np.asarray(rows.groupby(ITEM).ngroup(), np.intp)
    table = rows.iloc[np.unique(item, return_index=True)[1]][[*ITEM, "group"]]
    response, responses = pd.factorize(rows["response"], sort=True)
    weight, timed_out = rows["weight"].to_numpy(float), rows["response"].eq("").to_numpy()
    answers = totals(item, weight, len(table))
    votes = pd.Series(weight * ~timed_out).groupby([item, response]).sum()
    most = votes.groupby(level=0).max().to_numpy()
    leaders = votes[np.isclose(votes, most[votes.index.get_level_values(0)])].index.to_frame()
    tied = totals(leaders[0].to_numpy(np.intp), None, len(table)) > 1
    modal = responses[leaders.drop_duplicates(0)[1].to_numpy(np.intp)].where(~tied, "")

    percentages = (weight != 1).any() and np.allclose(answers, 100, atol=2)
    counted = not ((weight % 1).any() or percentages)
    options = max(classes, len(responses) - bool(timed_out.any()), 2)
    # Any of the responses might have come top, so the tail counts once for each.
    tail = special.bdtrc(most.round() - 1, answers.round().astype(int), 1 / options)
    p_values = np.where(counted, np.minimum(options * tail, 1), np.nan)
    q_values = fdr(p_values)
    passes = ~tied & (most > 0) & (ratio(most, answers) >= threshold - 1e-9)
    correct = totals(item, weight * rows["response"].eq(rows["truth"]).to_numpy(), len(table))
    return table.reset_index(drop=True).assign(
        raters=pd.array(np.where(counted, answers, np.nan), dtype="Int64"),
        share_timeout=ratio(totals(item, weight * timed_out, len(table)), answers),
        share_correct=ratio(correct, answers),
        modal_response=modal,
        modal_share=ratio(most, answers),
        p_value=p_values,
        q_value=q_values,
        passes_threshold=passes,
        passes=passes & ~(q_values > ALPHA),
    )


def differences(table: pd.DataFrame) -> pd.DataFrame:
    """For each model and item that people saw: both shares correct, and people's lead."""
    table = table[table["stimulus"] != ""]
    is_model = table["kind"].eq("model")
    scored = table.assign(right=table["weight"] * table["response"].eq(table["truth"]))
    people = scored[~is_model].groupby(ITEM)[["right", "weight"]].sum()
    people = pd.DataFrame(
        {"people_weight": people["weight"], "people_correct": people["right"] / people["weight"]}
    )
    keys = ["observer", *ITEM]
    votes = scored[is_model].groupby([*keys, "response"], as_index=False)[["right", "weight"]].sum()
    totalled = votes.groupby(keys)[["right", "weight"]].transform("sum")
    votes = votes.assign(model_correct=totalled["right"] / totalled["weight"])
    modal = votes.sort_values("weight", ascending=False, kind="stable").drop_duplicates(keys)
    found = modal.sort_index()[[*keys, "response", "model_correct"]].join(people, ITEM, how="inner")
    found = found.rename(columns={"response": "model_response"}).reset_index(drop=True)
    return found.assign(difference=found["people_correct"] - found["model_correct"])
