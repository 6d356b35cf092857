"""Image by image: how far people agree, and whether an observer finds the same images hard."""

from dataclasses import replace

import numpy as np
import pandas as pd

from seealike.analysis.choices.coding import NEEDS_IMAGES, NOTHING_SHARED, Answers
from seealike.analysis.choices.correlation import pearson
from seealike.analysis.statistics.results import Floats
from seealike.analysis.statistics.sampling import Statistic, derived, mean, totals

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
