"""Error consistency: do two observers err on the same images (Geirhos, Meding & Wichmann 2020)?

It is Cohen's kappa on right and wrong. Every function returns it together with the most that the
observers' accuracies allow.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from seealike.analysis.choices.coding import (
    NEEDS_INDIVIDUALS,
    NEEDS_PEOPLE,
    NOTHING_SHARED,
    Answers,
)
from seealike.analysis.choices.performance import share
from seealike.analysis.statistics.results import Floats
from seealike.analysis.statistics.sampling import (
    FEW_RATERS,
    FEWEST_RATERS,
    TINY,
    Mask,
    Statistic,
    derived,
    mean,
    ratio,
    totals,
    unbiased,
)

Both = tuple[Statistic, Statistic]

# On few images, one pair's kappa is biased towards zero. So a pair needs FEWEST_SHARED images, and
# pairs are pooled if they typically share fewer than TYPICAL_SHARED. Half of all images is enough.
FEWEST_SHARED, TYPICAL_SHARED = 10, 30

FEW_ERRORS = "too few pictures were answered wrongly, or too few rightly, for an interval"

_NO_ERRORS = Statistic.undefined("no pair of observers has both right and wrong answers in common")
_BLOCK = 256


def error_consistency(people: Answers, model: Answers | None = None) -> Both:
    """The mean over contexts and pairs: each person with the model, or with each other."""
    if not len(people.individuals) or (model is not None and not len(model.individuals)):
        return (Statistic.undefined(NEEDS_INDIVIDUALS),) * 2
    left = people.individuals.by_context
    if model is None:
        parts = [_between_people(answers) for answers in left.values()]
    else:
        right = model.individuals.by_context
        parts = [_with_model(left[c], right[c]) for c in sorted(left.keys() & right.keys())]
    if not parts:
        return (Statistic.undefined(NOTHING_SHARED),) * 2
    return mean([kappa for kappa, _ in parts]), mean([most for _, most in parts])


def _with_model(people: Answers, model: Answers) -> Both:
    model_correct, answered = model.item_means(model.correct), model.item_weights
    rows, x = people.once_each
    shared = answered[rows.item] > 0
    rows, x = rows.take(shared), x[shared]
    if len(rows) < 2:
        return (Statistic.undefined(NOTHING_SHARED),) * 2
    y = model_correct[rows.item]
    n, *sums = (totals(rows.person, v, rows.sample.people) for v in (None, x, y, x * y))
    typical, enough = _needed(int(np.count_nonzero(totals(rows.item, None, 0))))
    errors = min(rarer_outcome(rows, x), rarer_outcome(rows, y))
    if n[n > 0].mean() < typical:
        kappa, most = _pooled_with_model(rows, x, y, model)
        return kappa.resting_on(errors, FEW_ERRORS), most.resting_on(errors, FEW_ERRORS)
    found = []
    for kappas, used, slopes in _kappas(enough, n, *sums):
        if not used.any():
            return _NO_ERRORS, _NO_ERRORS
        pairs, value = int(used.sum()), float(kappas[used].mean())
        both, left, right, constant = (slope[rows.person] for slope in slopes)
        influence = (x * (both * y + left) + right * y + constant) / pairs
        statistic = rows.statistic(value, pairs, influence)
        by_person = used * (kappas - value) / pairs * unbiased(pairs)
        found.append(replace(statistic, people=by_person).resting_on(errors, FEW_ERRORS))
    return found[0], found[1]


def _between_people(people: Answers) -> Both:
    rows, x = people.once_each
    (persons, person), (items, item) = (
        np.unique(codes, return_inverse=True) for codes in (rows.person, rows.item)
    )
    if len(persons) < 2:
        return (Statistic.undefined(NEEDS_PEOPLE),) * 2
    # It is the pictures on which several people err that carry their agreement.
    errors = min(rows.spread_of(side * totals(item, side)[item]) for side in (x, 1 - x))
    raters, (typical, enough) = totals(item, None, 0), _needed(len(items))
    if raters @ (raters - 1) < typical * len(persons) * (len(persons) - 1):
        kappa, most = _pooled_between_people(rows, x)
        return kappa.resting_on(errors, FEW_ERRORS), most

    seen, right = np.zeros((2, len(persons), len(items)), np.float32)
    seen[person, item], right[person, item] = 1, x
    sums, partners = np.zeros((2, len(persons))), np.zeros(len(persons))
    influences = np.zeros((2, len(rows)))
    for start in range(0, len(persons), _BLOCK):
        block = slice(start, start + _BLOCK)
        mine = slice(*np.searchsorted(person, [start, start + _BLOCK]))
        n, *products = (
            (a[block] @ b.T).astype(float)
            for a, b in ((seen, seen), (right, seen), (seen, right), (right, right))
        )
        np.fill_diagonal(n[:, block], 0)  # Nobody is paired with themselves.
        for which, (kappas, used, slopes) in enumerate(_kappas(enough, n, *products)):
            both, left, other, constant = (slope.astype(np.float32) for slope in slopes)
            moved = right[block] * (both @ right + left @ seen) + other @ right + constant @ seen
            influences[which, mine] = moved[person[mine] - start, item[mine]]
            sums[which, block], partners[block] = kappas.sum(axis=1), used.sum(axis=1)
    if not partners.any():
        return _NO_ERRORS, _NO_ERRORS
    pairs, found = partners.sum() / 2, []
    for kappas, influence in zip(sums, influences, strict=True):
        value = float(kappas.sum() / partners.sum())
        by_person = totals(persons, kappas - value * partners, rows.sample.people) / pairs
        statistic = rows.statistic(value, pairs, influence / pairs)
        statistic = replace(statistic, people=by_person * unbiased(len(persons)))
        found.append(over_pairs(statistic).resting_on(errors, FEW_ERRORS))
    return found[0], found[1]


def _needed(items: int) -> tuple[float, float]:
    half = max(items / 2, 2)
    return min(TYPICAL_SHARED, half), min(FEWEST_SHARED, half)


def _kappas(
    enough: float, n: Floats, left: Floats, right: Floats, both: Floats
) -> Iterator[tuple[Floats, np.ndarray, tuple[Floats, ...]]]:
    """Each pair's kappa, and then its bound, from the counts of shared and of correct answers.

    With each come the pairs that count, and the slopes (a, b, c, d) for which one shared image,
    with x and y correct, has the influence a x y + b x + c y + d.
    """
    p, q = ratio(left, n), ratio(right, n)
    room = p + q - 2 * p * q  # One minus the expected consistency.
    used = (n >= enough) & (room > 1e-6)
    scale = 2 * ratio(used.astype(float), room)
    step, lower = ratio(scale, n), (1 + np.sign(q - p)) / 2
    for joint, joint_slopes in (
        (ratio(both, n), (1, 0, 0)),
        (np.minimum(p, q), (0, lower, 1 - lower)),
    ):
        kappa = scale * (joint - p * q)
        a = step * joint_slopes[0]
        b = step * (joint_slopes[1] - q - kappa * (0.5 - q))
        c = step * (joint_slopes[2] - p - kappa * (0.5 - p))
        yield kappa, used, (a, b, c, -(a * joint + b * p + c * q))


def over_pairs(statistic: Statistic) -> Statistic:
    """Mend influences that were summed over the pairs of each answer.

    An image holds both answers of a pair, so it counted twice; and leaving out one of few people
    moves a mean over pairs further than its slope says.
    """
    further = (statistic.participants - 1) / max(statistic.participants - 2, 1)
    mended = replace(
        statistic,
        stimuli=statistic.stimuli / 2,
        people=statistic.people * further,
        cells=statistic.cells * further,
        margins=statistic.margins * further,
    )
    return mended.unless(statistic.participants < FEWEST_RATERS, FEW_RATERS)


def rarer_outcome(rows: Answers, right: Floats, used: Mask | bool = True) -> float:
    """Among how many objects the errors are spread in effect, or the right answers if fewer."""
    return min(rows.spread_of(rows.weight * used * side) for side in (right, 1 - right))


def _pooled_with_model(rows: Answers, x: Floats, y: Floats, model: Answers) -> Both:
    """For a crowd whose members each saw few images: one kappa from the sums over all pairs."""
    model_accuracy = share(model, model.correct)
    beyond_chance = 2 * _departures(rows, x) * (y - model_accuracy.value)
    kappa = _ratio_of_sums(rows, beyond_chance, beyond_chance + x + y - 2 * x * y)
    if not kappa.defined:
        return kappa, kappa
    kappa = replace(kappa, n=len(np.unique(rows.person)))
    people_accuracy = share(rows, x)
    p, q = (np.array([side.value]) for side in (people_accuracy, model_accuracy))
    _, (most, _, (_, p_slope, q_slope, _)) = _kappas(1, np.ones(1), p, q, p * q)
    terms = (p_slope[0], people_accuracy), (q_slope[0], model_accuracy)
    return kappa, derived(float(most[0]), kappa.n, *terms)


def _pooled_between_people(rows: Answers, x: Floats) -> Both:
    def others(values: Floats) -> Floats:
        return totals(rows.item, values, 0)[rows.item] - values

    partners = others(np.ones(len(rows)))
    if not partners.any():
        return (Statistic.undefined(NOTHING_SHARED),) * 2
    departures = _departures(rows, x)
    beyond_chance = 2 * departures * others(departures)
    disagreements = x * partners + (1 - 2 * x) * others(x)
    kappa = _ratio_of_sums(rows, beyond_chance, beyond_chance + disagreements)
    if not kappa.defined:
        return kappa, kappa
    kappa = derived(kappa.value, partners.sum() / 2, (2, kappa))  # Each answer is half a pair.
    most = Statistic.undefined("people share few images, so their pairs were pooled")
    return over_pairs(kappa), most


def _departures(rows: Answers, x: Floats) -> Floats:
    """Each answer less its person's accuracy on their other images (or everyone's, if none)."""
    count = totals(rows.person, None, 0)[rows.person] - 1
    rest = totals(rows.person, x, 0)[rows.person] - x
    return x - np.where(count > 0, ratio(rest, count), x.mean())


def _ratio_of_sums(rows: Answers, top: Floats, bottom: Floats) -> Statistic:
    if bottom.sum() < TINY:
        return _NO_ERRORS
    value = float(np.clip(top.sum() / bottom.sum(), -1, 1))
    return rows.statistic(value, 0, (top - value * bottom) / bottom.sum())
