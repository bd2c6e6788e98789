"""Compiled stepwise regression: add, drop or exchange one column at a time while the score falls.

The columns have unit length, and the rows are weighted so that the noise has unit variance. The
state is that of the sweep operator, so that the effect of every possible move can be read off.
"""

from typing import NamedTuple

import numpy as np

from expanders._support.jit import inlined, kernel
from expanders.graph import Floats, Ints

DEPENDENT = 1e-9
"""A column with less than this squared length outside the chosen ones lies in their span."""
# Scores closer than this are equal. It keeps rounding errors from moving the search in circles.
_TIE = 1e-3
# When the misfit has fallen by this factor, what is left of it may be rounding error.
_CANCELLATION = 1e-6
# Under a huge misfit, rounding errors alone could lower the score for ever.
_MOST_RESTARTS = 50


class Candidates(NamedTuple):
    """The columns to choose from, in compressed form, and what they must explain."""

    starts: Ints
    rows: Ints
    values: Floats
    y: Floats
    penalties: Floats
    """What a column must take off the misfit to be worth its place."""
    nonnegative: Ints
    first_outlier: int
    """The columns from here on each stand for one wrong reading."""
    most_outliers: int
    readings: int
    least_variance: float
    """If the noise level is to be estimated, the least that it may be. Otherwise 0."""
    gram: Floats
    gram_known: Ints
    """Which rows of `gram` have been computed."""


class Sweep(NamedTuple):
    """Least squares on the first `size[0]` columns of `chosen`."""

    size: Ints
    chosen: Ints
    beta: Floats
    covariance: Floats
    """The inverse of the chosen columns' Gram matrix."""
    loadings: Floats
    """The coefficients of every candidate when it is regressed on the chosen columns."""
    correlations: Floats
    """Of every candidate with the residual."""
    free: Floats
    """The squared length of every candidate outside the span of the chosen columns."""
    misfit: Floats
    """The residual sum of squares, and its largest value since it was last computed afresh."""
    residual: Floats


@kernel
def _correlate(pool: Candidates, vector: Floats, products: Floats) -> None:
    for j in range(products.size):
        total = 0.0
        for entry in range(np.uint64(pool.starts[j]), np.uint64(pool.starts[j + 1])):
            total += pool.values[entry] * vector[np.uint64(pool.rows[entry])]
        products[j] = total


@kernel
def _subtract(vector: Floats, factor: float, other: Floats) -> None:
    for i in range(vector.size):
        vector[i] -= factor * other[i]


@kernel
def refresh(pool: Candidates, fit: Sweep) -> None:
    """Remove the rounding errors of the updates, by one step of iterative refinement."""
    k = fit.size[0]
    for refine in (True, False):
        for row in range(pool.y.size):
            fit.residual[row] = pool.y[row]
        for a in range(k):
            for entry in range(pool.starts[fit.chosen[a]], pool.starts[fit.chosen[a] + 1]):
                fit.residual[pool.rows[entry]] -= fit.beta[a] * pool.values[entry]
        _correlate(pool, fit.residual, fit.correlations)
        for a in range(k if refine else 0):
            _subtract(fit.beta[:k], -fit.correlations[fit.chosen[a]], fit.covariance[a])
    total = 0.0
    for value in fit.residual:
        total += value * value
    fit.misfit[0] = fit.misfit[1] = total


@kernel
def add(pool: Candidates, fit: Sweep, j: int) -> None:
    k, new = fit.size[0], fit.loadings[fit.size[0]]
    if not pool.gram_known[j]:
        column = np.zeros(pool.y.size)
        for entry in range(pool.starts[j], pool.starts[j + 1]):
            column[pool.rows[entry]] = pool.values[entry]
        _correlate(pool, column, pool.gram[j])
        pool.gram_known[j] = 1
    for i in range(new.size):
        new[i] = pool.gram[j, i]
    for a in range(k):
        if pool.gram[j, fit.chosen[a]]:
            _subtract(new, pool.gram[j, fit.chosen[a]], fit.loadings[a])
    free = fit.free[j]
    value = fit.correlations[j] / free
    fit.misfit[0] -= value * fit.correlations[j]
    for i in range(new.size):
        fit.correlations[i] -= value * new[i]
        fit.free[i] -= new[i] * new[i] / free
        new[i] /= free
    for a in range(k):
        fit.covariance[k, a] = fit.covariance[a, k] = -fit.loadings[a, j] / free
    for a in range(k):
        loading = fit.loadings[a, j]
        if loading:
            fit.beta[a] -= loading * value
            _subtract(fit.covariance[a, :k], loading, fit.covariance[k])
            _subtract(fit.loadings[a], loading, new)
    fit.covariance[k, k], fit.beta[k], fit.chosen[k], fit.free[j] = 1 / free, value, j, 0.0
    fit.size[0] = k + 1
    if fit.misfit[0] < _CANCELLATION * fit.misfit[1]:
        refresh(pool, fit)


@kernel
def drop(fit: Sweep, a: int) -> None:
    last, old = fit.size[0] - 1, fit.loadings[a]
    variance, value = fit.covariance[a, a], fit.beta[a]
    fit.misfit[0] += value * value / variance
    fit.misfit[1] = max(fit.misfit[1], fit.misfit[0])
    for i in range(old.size):
        fit.correlations[i] += value * old[i] / variance
        fit.free[i] += old[i] * old[i] / variance
    for b in range(last + 1):
        share = fit.covariance[b, a] / variance
        if b != a and share:
            fit.beta[b] -= share * value
            _subtract(fit.loadings[b], share, old)
            _subtract(fit.covariance[b, : last + 1], share, fit.covariance[a])
    for i in range(old.size):
        old[i] = fit.loadings[last, i]
    for b in range(last + 1):
        fit.covariance[a, b] = fit.covariance[last, b]
    for b in range(last + 1):
        fit.covariance[b, a] = fit.covariance[b, last]
    fit.chosen[a], fit.beta[a], fit.size[0] = fit.chosen[last], fit.beta[last], last


@inlined
def _variance(pool: Candidates, fit: Sweep) -> float:
    if not pool.least_variance:
        return 1.0
    return max(fit.misfit[0] / (pool.readings - fit.size[0]), pool.least_variance)


@kernel
def score(pool: Candidates, fit: Sweep) -> float:
    """−2 times the log-likelihood, plus the penalties of the chosen columns."""
    k, n, penalty, inflation = fit.size[0], pool.readings, 0.0, 0.0
    for a in range(k):
        penalty += pool.penalties[fit.chosen[a]]
        # This turns each normal quantile into Student's (Wallace's approximation).
        inflation += n / (n - a - 1.5) / k
    if not pool.least_variance:
        return float(fit.misfit[0] + penalty)
    return float(n * np.log(max(fit.misfit[0] / n, pool.least_variance)) + penalty * inflation)


@inlined
def _room_for_outlier(pool: Candidates, fit: Sweep) -> bool:
    count = 0
    for a in range(fit.size[0]):
        count += fit.chosen[a] >= pool.first_outlier
    return count < pool.most_outliers


@kernel
def _best_addition(pool: Candidates, fit: Sweep, banned: Ints) -> int:
    """The column that would lower the score most, or raise it least. −1 if there is none."""
    if fit.size[0] == fit.chosen.size:
        return -1
    best, most, variance = -1, -np.inf, _variance(pool, fit)
    for j in range(banned.size if _room_for_outlier(pool, fit) else pool.first_outlier):
        correlation = fit.correlations[j]
        if (
            fit.free[j] > DEPENDENT
            and not banned[j]
            and (correlation > 0 or not pool.nonnegative[j])
        ):
            gain = correlation * correlation / fit.free[j] - variance * pool.penalties[j]
            if gain > most:
                best, most = j, gain
    return best


@kernel
def _best_exchange(pool: Candidates, fit: Sweep, banned: Ints) -> tuple[int, int]:
    """The place and the column whose exchange lowers the score most, or (−1, −1)."""
    variance, room = _variance(pool, fit), _room_for_outlier(pool, fit)
    place, column, least = -1, -1, -2 * _TIE * variance
    for a in range(fit.size[0]):
        spread, value, old = fit.covariance[a, a], fit.beta[a], fit.chosen[a]
        for j in range(banned.size if room or old >= pool.first_outlier else pool.first_outlier):
            loading, free, correlation = fit.loadings[a, j], fit.free[j], fit.correlations[j]
            if free <= DEPENDENT:
                free = correlation = 0.0
            freed = free * spread + loading * loading
            change = value * (value * free - 2 * loading * correlation) - spread * correlation**2
            change += freed * variance * (pool.penalties[j] - pool.penalties[old])
            wrong_sign = pool.nonnegative[j] and correlation * spread + value * loading <= 0
            allowed = freed > DEPENDENT * spread and not (banned[j] or wrong_sign)
            if change < least * freed and allowed:
                place, column, least = a, j, change / freed
    return place, column


@kernel
def _prune(pool: Candidates, fit: Sweep) -> float:
    """Drop the columns of the wrong sign and those not worth their penalty. Returns the score."""
    while True:
        weakest, least, wrong_sign = -1, np.inf, False
        variance, before = _variance(pool, fit), score(pool, fit)
        for a in range(fit.size[0]):
            loss = fit.beta[a] ** 2 / fit.covariance[a, a]
            negative = fit.beta[a] < 0 and pool.nonnegative[fit.chosen[a]] != 0
            loss = -loss if negative else loss - variance * pool.penalties[fit.chosen[a]]
            if negative > wrong_sign or (negative == wrong_sign and loss < least):
                weakest, least, wrong_sign = a, loss, negative
        if weakest < 0 or (least > 0 and not pool.least_variance):
            return before
        column = fit.chosen[weakest]
        drop(fit, weakest)
        if not wrong_sign and score(pool, fit) > before:
            add(pool, fit, column)
            return before


@kernel
def _descend(pool: Candidates, fit: Sweep, banned: Ints) -> float:
    """Move while the score falls, and return it."""
    current, setbacks = _prune(pool, fit), 0
    for _ in range(4 * fit.chosen.size):
        j = _best_addition(pool, fit, banned)
        worth = j >= 0 and (
            fit.correlations[j] ** 2 > _variance(pool, fit) * pool.penalties[j] * fit.free[j]
        )
        if not worth:
            a, j = _best_exchange(pool, fit, banned)
            if a < 0:
                break
            drop(fit, a)
        add(pool, fit, j)
        previous, current = current, _prune(pool, fit)
        if current > previous - _TIE:
            # A sign or Student's quantile undid the move, which must not be tried for ever.
            banned[j], setbacks = 1, setbacks + 1
            if setbacks > 3:
                break
    return current


@kernel
def search(
    pool: Candidates, fit: Sweep, banned: Ints, lookahead: int, best: Ints
) -> tuple[int, float]:
    """Write the best columns found into `best`, and return their number and their score.

    Columns may be worth their place together and not one by one. So from each local minimum the
    `lookahead` next best are added whatever they gain, and the descent starts again.
    """
    count, least = 0, np.inf
    for _ in range(_MOST_RESTARTS):
        current = _descend(pool, fit, banned.copy())
        if not current < least - _TIE:
            break
        count, least = fit.size[0], current
        for a in range(count):
            best[a] = fit.chosen[a]
        for _ in range(lookahead):
            j = _best_addition(pool, fit, banned)
            if j >= 0:
                add(pool, fit, j)
    return count, least


@kernel
def start(pool: Candidates, fit: Sweep, columns: Ints) -> None:
    """Make `fit` the least squares on those of `columns` that are independent of earlier ones."""
    fit.size[0] = 0
    for j in range(fit.free.size):
        fit.free[j] = pool.starts[j + 1] > pool.starts[j]
    refresh(pool, fit)
    for j in columns:
        if fit.free[j] > DEPENDENT and fit.size[0] < fit.chosen.size:
            add(pool, fit, j)
