"""How well an observer does: accuracy, sensitivity and response time."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from seealike.analysis.choices.coding import Answers
from seealike.analysis.statistics.results import Estimate, Floats
from seealike.analysis.statistics.sampling import (
    Statistic,
    derived,
    ratio,
    totals,
)

RATE_RULE = "a rate of 0 or 1 becomes 1/(2N) or 1 − 1/(2N) (Macmillan & Kaplan 1985)"
ONLY_SHARES = "the confusion matrix gives shares, not numbers of answers, so there is no interval"


def accuracy(answers: Answers) -> Statistic:
    """The mean of the classes' recalls. A timeout is wrong."""
    truth, weight = answers.truth, answers.weight
    sizes = totals(truth, weight, answers.classes)
    recalls = ratio(totals(truth, weight * answers.correct, answers.classes), sizes)
    classes = np.count_nonzero(sizes)
    influence = weight * (answers.correct - recalls[truth]) / (sizes[truth] * classes)
    value = min(float(recalls.sum() / classes), 1.0)
    return _counted(answers, answers.statistic(value, _size(answers), influence))


def share(answers: Answers, values: Floats) -> Statistic:
    """The weighted mean of one value for each answer."""
    value = float(np.average(values, weights=answers.weight))
    influence = answers.weight * (values - value) / answers.weight.sum()
    return answers.statistic(value, _size(answers), influence)


def sensitivity(answers: Answers) -> tuple[Statistic, Statistic]:
    """d′ and the criterion, from pooled rates without timeouts. The first class is the signal."""
    answers = answers.in_time
    classes = np.unique(answers.truth)
    if len(classes) != 2:
        return (Statistic.undefined("needs answers to images of both classes"),) * 2
    hits, false_alarms = (
        _z_of_rate(answers.take(answers.truth == truth), classes[0]) for truth in classes
    )
    if not (hits.defined and false_alarms.defined):
        return (Statistic.undefined("a rate is 0 or 1, and its number of answers is unknown"),) * 2
    n = _size(answers)
    d_prime = derived(hits.value - false_alarms.value, n, (1, hits), (-1, false_alarms))
    criterion = derived(
        -(hits.value + false_alarms.value) / 2, n, (-0.5, hits), (-0.5, false_alarms)
    )
    return _counted(answers, d_prime), _counted(answers, criterion)


def median(answers: Answers, values: Floats) -> Estimate:
    """The median, with the quantiles that bound the share below it (Woodruff's interval)."""
    middle = float(np.median(values))
    below = share(answers, (values < middle) + (values == middle) / 2)
    if len(answers) < 6:  # Even the extremes of five values do not give 95% confidence.
        return Estimate(middle, n=len(answers), reason="too few data for an interval")
    bounds = answers.sample.estimate(replace(below, value=0.5), "share")
    low, high = np.quantile(values, [bounds.low, bounds.high])
    return Estimate(middle, float(low), float(high), len(answers))


def _z_of_rate(answers: Answers, signal: int) -> Statistic:
    rate = share(answers, (answers.response == signal).astype(float))
    if math.isclose(rate.value, 0, abs_tol=1e-12) or math.isclose(rate.value, 1):
        if _only_shares(answers):
            return Statistic(math.nan)
        margin = 1 / (2 * max(rate.n, 1))
        value = margin if rate.value < 0.5 else 1 - margin
        rate = Statistic(value, unseen_variance=value * (1 - value) / max(rate.n, 1))
    z = float(special.ndtri(rate.value))
    return derived(z, rate.n, (math.sqrt(2 * math.pi) * math.exp(z**2 / 2), rate))


def _size(answers: Answers) -> float:
    return round(float(answers.weight.sum()), 6)


def _only_shares(answers: Answers) -> bool:
    return not answers.sample.image_count[answers.image].all()


def _counted(answers: Answers, statistic: Statistic) -> Statistic:
    if _only_shares(answers):
        return replace(statistic, n=math.nan, reason=ONLY_SHARES)
    return statistic
