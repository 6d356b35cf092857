"""The Plackett-Luce scale: one worth for each object, within each connected part of a design.

A ranking is read from the top as a series of picks, each in proportion to worth among the objects
that remain (Luce 1959; Plackett 1975). Newton's method on the sparse information matrix fits all
parts at once, and the same matrix gives the intervals.
"""

import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.sparse import csgraph, linalg

from seealike.analysis.rankings.coding import Rankings
from seealike.analysis.statistics.results import ALPHA, Floats
from seealike.analysis.statistics.sampling import Codes

# Where some objects never lose (or never win) against the rest, the likelihood has no maximum.
# Such a part gets a normal prior on log worth, with this standard deviation.
PRIOR_DEVIATION = 3.0
_MOST_GROUPS = 100  # More participants than this are pooled, to bound the work on intervals.


def plackett_luce(people: Rankings) -> pd.DataFrame:
    """For each of `people.objects`: its `part`, and its `worth` with a 95% interval.

    Worths sum to 1 within a part, and say nothing across parts. `penalised` marks a part that
    needed the prior; elsewhere the worths are those of maximum likelihood.
    """
    count = len(people.objects)
    from_top = np.argsort(-people.ranks, axis=1)
    orders = np.take_along_axis(people.shown, from_top, axis=1)
    beaten = orders[:, 1:] >= 0
    winners, losers = orders[:, :-1][beaten], orders[:, 1:][beaten]
    wins = sparse.csr_array((np.ones(len(losers)), (winners, losers)), shape=(count, count))
    part = csgraph.connected_components(wins, connection="weak")[1].astype(np.intp)
    circle = csgraph.connected_components(wins, connection="strong")[1]
    penalised = np.isin(part, part[winners[circle[winners] != circle[losers]]])
    precision = np.where(penalised, PRIOR_DEVIATION**-2, 0)

    log_worth = _fit(orders, precision)
    worth = np.exp(log_worth) / np.bincount(part, np.exp(log_worth))[part]
    half_width = _half_widths(people, orders, log_worth, precision, worth, part)
    first_part = pd.Series(part).groupby(people.objects["target"]).transform("min")
    return people.objects.assign(
        part=part - first_part + 1,
        worth=worth,
        low=special.expit(special.logit(worth) - half_width),
        high=special.expit(special.logit(worth) + half_width),
        rankings=people.object_totals(np.ones(1)).astype(int),
        penalised=penalised,
    )


def _fit(orders: Codes, precision: Floats) -> Floats:
    log_worth = np.zeros(len(precision))
    filled = orders >= 0
    for _ in range(200):
        slopes, information = _derivatives(orders, log_worth, precision)
        slope = np.bincount(orders[filled], slopes[filled]) - precision * log_worth
        if abs(slope).max() < 1e-8 * max(1, information.diagonal().max()):
            break
        step = _solve(information, slope[:, None], 1e-4)[:, 0]
        before = _log_posterior(orders, log_worth, precision)
        while _log_posterior(orders, log_worth + step, precision) < before - 1e-9 * abs(before):
            step /= 2
        log_worth += step
    return log_worth


def _worths(orders: Codes, log_worth: Floats) -> tuple[Floats, Floats]:
    """The worth of each pick, and that of all the objects that were left to pick from."""
    worth = np.where(orders >= 0, np.exp(log_worth.clip(-150, 150))[orders], 0)
    return worth, np.where(orders >= 0, worth[:, ::-1].cumsum(axis=1)[:, ::-1], np.inf)


def _log_posterior(orders: Codes, log_worth: Floats, precision: Floats) -> float:
    worth, left = _worths(orders, log_worth)
    return float(np.log((worth / left)[orders >= 0]).sum() - precision @ log_worth**2 / 2)


def _derivatives(
    orders: Codes, log_worth: Floats, precision: Floats
) -> tuple[Floats, sparse.csr_array]:
    """The log likelihood's slope for each pick, and the information matrix."""
    worth, left = _worths(orders, log_worth)
    slopes = 1 - worth * (1 / left).cumsum(axis=1)
    shared = worth * (left**-2).cumsum(axis=1)
    links = sparse.csr_array((len(log_worth), len(log_worth)))
    for place in range(orders.shape[1] - 1):
        row, offset = np.nonzero(orders[:, place + 1 :] >= 0)
        later = (row, offset + place + 1)
        ends = (orders[row, place], orders[later])
        links = links + sparse.csr_array(
            (shared[row, place] * worth[later], ends), shape=links.shape
        )
    links = links + links.T
    # The likelihood leaves each part's unit free; a trace on the diagonal fixes it.
    diagonal = links.sum(axis=1) * (1 + 1e-10) + precision
    return slopes, sparse.csr_array(sparse.diags_array(diagonal) - links)


def _solve(information: sparse.csr_array, columns: Floats, tolerance: float) -> Floats:
    """Conjugate gradients, since factorising would fill the matrix of a connected design."""
    shape, scale = columns.shape, information.diagonal()[:, None] ** -0.5
    scaled = sparse.csr_array(information * scale * scale.T)
    operator = linalg.LinearOperator(
        (columns.size, columns.size), lambda x: (scaled @ x.reshape(shape)).ravel(), dtype=float
    )
    solution = linalg.cg(operator, (columns * scale).ravel(), rtol=tolerance, atol=1e-12)[0]
    solved: Floats = solution.reshape(shape) * scale
    return solved


def _half_widths(
    people: Rankings,
    orders: Codes,
    log_worth: Floats,
    precision: Floats,
    worth: Floats,
    part: Codes,
) -> Floats:
    """Half of each interval, in log odds, from how far each participant moves the fit.

    It is never less than the model's own information allows, which matters where all agree.
    """
    slopes, information = _derivatives(orders, log_worth, precision)
    row, place = np.nonzero(orders >= 0)
    cells = (orders[row, place], people.observer[row] % _MOST_GROUPS)
    by_group = sparse.csr_array((slopes[row, place], cells)).toarray()
    raters = np.diff(sparse.csr_array((np.ones(len(row)), cells)).indptr)
    moves = _solve(information, by_group, 1e-3)
    moves -= pd.DataFrame(moves * worth[:, None]).groupby(part).transform("sum").to_numpy()
    dof = np.where(raters > 1, raters - 1, np.nan)
    variance = (moves**2).sum(axis=1) / np.maximum(1 - worth, 1e-12) ** 2 * raters / dof
    half_width: Floats = np.maximum(
        special.stdtrit(dof, 1 - ALPHA / 2) * np.sqrt(variance),
        special.ndtri(1 - ALPHA / 2) / np.sqrt(information.diagonal()),
    )
    return half_width
