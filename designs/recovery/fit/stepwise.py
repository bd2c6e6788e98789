"""Compiled stepwise regression: add, drop or exchange one term at a time while the score falls.

The terms have unit length, and the rows are weighted so that the noise has unit variance. The
state is that of the sweep operator, so that the effect of every possible move can be read off.
No kernel returns several arrays, since Ctrl-C would then come out as a SystemError.
"""

from typing import NamedTuple

import numpy as np

from expanders._support.jit import inlined, kernel
from expanders.graph import Floats, Ints, Mask

DEPENDENT = 1e-9
"""A column with less than this squared length outside the chosen ones lies in their span."""
# Scores closer than this are equal. It keeps rounding errors from moving the search in circles.
_TIE = 1e-3
# When the misfit has fallen by this factor, what is left of it may be rounding error.
_CANCELLATION = 1e-6
# Under a huge misfit, rounding errors alone could lower the score for ever.
_MOST_RESTARTS = 50
# A search ends after about so many operations, which also bounds the wait for Ctrl-C.
_MOST_WORK = 5e8


class Terms(NamedTuple):
    """The terms to choose from, by columns and by rows, and what they must explain."""

    starts: Ints
    rows: Ints
    values: Floats
    row_starts: Ints
    row_terms: Ints
    row_values: Floats
    gram: Floats
    """For dense terms, in place of their rows. Otherwise it is empty."""
    y: Floats
    penalties: Floats
    """What a term must take off the misfit to be worth its place."""
    nonnegative: Mask
    first_shape: int
    """The terms before this one are columns of the design."""
    first_outlier: int
    """The terms from here on each stand for one wrong reading."""
    most_entries: int
    most_outliers: int
    readings: int
    estimates_noise: bool
    """Whether the variance of the noise is unknown, and only at least 1."""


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
    work: Floats
    """The operations that the search has taken so far."""


@kernel
def normalize(starts: Ints, rows: Ints, values: Floats, root_weights: Floats) -> Floats:
    """Weight compressed columns and scale them to unit length, in place. Returns their lengths."""
    lengths = np.zeros(starts.size - 1)
    for j in range(lengths.size):
        total = 0.0
        for entry in range(starts[j], starts[j + 1]):
            values[entry] *= root_weights[rows[entry]]
            total += values[entry] * values[entry]
        lengths[j] = np.sqrt(total)
        for entry in range(starts[j], starts[j + 1] if total else 0):
            values[entry] /= lengths[j]
    return lengths


def transpose(starts: Ints, rows: Ints, values: Floats, n: int) -> tuple[Ints, Ints, Floats]:
    """Compressed columns as compressed rows, without SciPy's overhead for a small matrix."""
    by_rows = np.zeros(n + 2, np.int64), np.empty(starts[-1], np.int64), np.empty(starts[-1])
    _transpose(starts, rows, values, *by_rows)
    return by_rows


@kernel
def _transpose(
    starts: Ints, rows: Ints, values: Floats, ends: Ints, columns: Ints, moved: Floats
) -> None:
    for entry in range(starts[-1]):
        ends[rows[entry] + 2] += 1
    for row in range(ends.size - 2):
        ends[row + 2] += ends[row + 1]
    for j in range(starts.size - 1):
        for entry in range(starts[j], starts[j + 1]):
            place = ends[rows[entry] + 1]
            columns[place], moved[place], ends[rows[entry] + 1] = j, values[entry], place + 1


@kernel
def _correlate(terms: Terms, vector: Floats, products: Floats) -> None:
    for j in range(products.size):
        total = 0.0
        for entry in range(np.uint64(terms.starts[j]), np.uint64(terms.starts[j + 1])):
            total += terms.values[entry] * vector[np.uint64(terms.rows[entry])]
        products[j] = total


@kernel
def _subtract(vector: Floats, factor: float, other: Floats) -> None:
    for i in range(vector.size):
        vector[i] -= factor * other[i]


@kernel
def copy(target: Floats, source: Floats) -> None:
    for i in range(target.size):
        target[i] = source[i]


@kernel
def _refresh(terms: Terms, fit: Sweep) -> None:
    """Remove the rounding errors of the updates, by one step of iterative refinement."""
    k, residual = fit.size[0], np.empty(terms.y.size)
    for refine in (k > 0, False):
        copy(residual, terms.y)
        for a in range(k):
            for entry in range(terms.starts[fit.chosen[a]], terms.starts[fit.chosen[a] + 1]):
                residual[terms.rows[entry]] -= fit.beta[a] * terms.values[entry]
        _correlate(terms, residual, fit.correlations)
        if not refine:
            break
        for a in range(k):
            _subtract(fit.beta[:k], -fit.correlations[fit.chosen[a]], fit.covariance[a])
    total = 0.0
    for value in residual:
        total += value * value
    fit.misfit[0] = fit.misfit[1] = total


@kernel
def project(terms: Terms, fit: Sweep, j: int, products: Floats) -> None:
    """The products of every term with the part of term j that the chosen ones do not span."""
    if terms.gram.size:
        copy(products, terms.gram[j])
    else:
        for i in range(products.size):
            products[i] = 0.0
        for entry in range(terms.starts[j], terms.starts[j + 1]):
            row, value = terms.rows[entry], terms.values[entry]
            for at in range(np.uint64(terms.row_starts[row]), np.uint64(terms.row_starts[row + 1])):
                products[np.uint64(terms.row_terms[at])] += value * terms.row_values[at]
    shared = np.empty(fit.size[0])
    for a in range(shared.size):
        shared[a] = products[fit.chosen[a]]
    for a in range(shared.size):
        if shared[a]:
            _subtract(products, shared[a], fit.loadings[a])


@kernel
def add(terms: Terms, fit: Sweep, j: int) -> None:
    k, new = fit.size[0], fit.loadings[fit.size[0]]
    project(terms, fit, j, new)
    fit.work[0] += k * new.size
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
        _refresh(terms, fit)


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
    copy(old, fit.loadings[last])
    copy(fit.covariance[a, : last + 1], fit.covariance[last])
    for b in range(last + 1):
        fit.covariance[b, a] = fit.covariance[b, last]
    fit.chosen[a], fit.beta[a], fit.size[0] = fit.chosen[last], fit.beta[last], last


@inlined
def _variance(terms: Terms, fit: Sweep) -> float:
    if not terms.estimates_noise:
        return 1.0
    return max(fit.misfit[0] / (terms.readings - fit.size[0]), 1.0)


@kernel
def student_inflation(n: int, k: int) -> float:
    """The factor that turns k squared normal quantiles into Student's (Wallace's approximation)."""
    total = 0.0
    for a in range(k):
        total += n / (n - a - 1.5) / k
    return total


@kernel
def score(terms: Terms, fit: Sweep) -> float:
    """−2 times the log-likelihood, plus the penalties of the chosen terms."""
    k, n, penalty = fit.size[0], terms.readings, 0.0
    for a in range(k):
        penalty += terms.penalties[fit.chosen[a]]
    if not terms.estimates_noise:
        return float(fit.misfit[0] + penalty)
    return float(n * np.log(max(fit.misfit[0] / n, 1.0)) + penalty * student_inflation(n, k))


@kernel
def room(terms: Terms, fit: Sweep) -> tuple[int, int]:
    """How many more entries, and how many more outliers, the fit may take."""
    entries, outliers = terms.most_entries, terms.most_outliers
    for a in range(fit.size[0]):
        entries -= fit.chosen[a] < terms.first_shape
        outliers -= fit.chosen[a] >= terms.first_outlier
    return entries, outliers


@inlined
def may_enter(terms: Terms, banned: Mask, j: int, free: float, correlation: float) -> bool:
    return free > DEPENDENT and not banned[j] and (correlation > 0 or not terms.nonnegative[j])


@kernel
def _best_addition(terms: Terms, fit: Sweep, banned: Mask) -> int:
    """The term that would lower the score most, or raise it least. −1 if there is none."""
    if fit.size[0] == fit.chosen.size:
        return -1
    best, most, variance = -1, -np.inf, _variance(terms, fit)
    entries, outliers = room(terms, fit)
    first = 0 if entries > 0 else terms.first_shape
    for j in range(
        np.uint64(first), np.uint64(banned.size if outliers > 0 else terms.first_outlier)
    ):
        correlation, free = fit.correlations[j], fit.free[j]
        gain = correlation * correlation / free - variance * terms.penalties[j]
        if gain > most and may_enter(terms, banned, j, free, correlation):
            best, most = np.int64(j), gain  # type: ignore[assignment]
    return best


@kernel
def _best_exchange(terms: Terms, fit: Sweep, banned: Mask) -> tuple[int, int]:
    """The place and the term whose exchange lowers the score most, or (−1, −1)."""
    variance, (entries, outliers) = _variance(terms, fit), room(terms, fit)
    place, term, least = -1, -1, -2 * _TIE * variance
    for a in range(fit.size[0]):
        spread, value, old = fit.covariance[a, a], fit.beta[a], fit.chosen[a]
        loadings, saved = fit.loadings[a], terms.penalties[old]
        first = 0 if entries > 0 or old < terms.first_shape else terms.first_shape
        last = banned.size if outliers > 0 or old >= terms.first_outlier else terms.first_outlier
        for j in range(np.uint64(first), np.uint64(last)):
            loading, free, correlation = loadings[j], fit.free[j], fit.correlations[j]
            if free <= DEPENDENT:
                free = correlation = 0.0
            freed = free * spread + loading * loading
            change = value * (value * free - 2 * loading * correlation) - spread * correlation**2
            change += freed * variance * (terms.penalties[j] - saved)
            if change < least * freed and may_enter(
                terms, banned, j, freed / spread, correlation * spread + value * loading
            ):
                place, term, least = a, np.int64(j), change / freed  # type: ignore[assignment]
    return place, term


@kernel
def _prune(terms: Terms, fit: Sweep) -> float:
    """Drop the terms of the wrong sign and those not worth their penalty. Returns the score."""
    while True:
        weakest, least, wrong_sign = -1, np.inf, False
        variance, before = _variance(terms, fit), score(terms, fit)
        for a in range(fit.size[0]):
            loss = fit.beta[a] ** 2 / fit.covariance[a, a]
            negative = fit.beta[a] < 0 and terms.nonnegative[fit.chosen[a]]
            loss = -loss if negative else loss - variance * terms.penalties[fit.chosen[a]]
            if negative > wrong_sign or (negative == wrong_sign and loss < least):
                weakest, least, wrong_sign = a, loss, negative
        if weakest < 0 or (least > 0 and not terms.estimates_noise):
            return before
        term = fit.chosen[weakest]
        drop(fit, weakest)
        if not wrong_sign and score(terms, fit) > before:
            add(terms, fit, term)
            return before


@kernel
def descend(terms: Terms, fit: Sweep, bans: Mask, moves: int) -> float:
    """Make up to so many moves while the score falls, and return it."""
    current, setbacks, banned = _prune(terms, fit), 0, bans.copy()
    for _ in range(moves):
        j = _best_addition(terms, fit, banned)
        worth = j >= 0 and (
            fit.correlations[j] ** 2 > _variance(terms, fit) * terms.penalties[j] * fit.free[j]
        )
        if not worth:
            a, j = _best_exchange(terms, fit, banned)
            if a < 0:
                break
            drop(fit, a)
        add(terms, fit, j)
        previous, current = current, _prune(terms, fit)
        if current > previous - _TIE:
            # A sign or Student's quantile undid the move, which must not be tried for ever.
            banned[j], setbacks = True, setbacks + 1
        if setbacks > 3 or fit.work[0] > _MOST_WORK:
            break
    return current


@kernel
def look_ahead(terms: Terms, fit: Sweep, banned: Mask, count: int) -> None:
    """Add the next best terms whatever they gain, since they may be worth their place together."""
    for _ in range(count):
        j = _best_addition(terms, fit, banned)
        if j >= 0:
            add(terms, fit, j)


def empty_sweep(capacity: int, count: int) -> Sweep:
    return Sweep(
        np.zeros(1, np.int64),
        np.empty(capacity, np.int64),
        np.empty(capacity),
        np.empty((capacity, capacity)),
        np.empty((capacity, count)),
        np.empty(count),
        np.zeros(count),
        np.empty(2),
        np.zeros(1),
    )


def fitted(terms: Terms, places: Ints, capacity: int) -> Sweep:
    """Least squares on those of `places` that are independent of earlier ones."""
    fit = empty_sweep(capacity, terms.penalties.size)
    _fill(terms, fit, places)
    return fit


@kernel
def _fill(terms: Terms, fit: Sweep, places: Ints) -> None:
    for j in range(fit.free.size):
        for entry in range(terms.starts[j], terms.starts[j + 1]):
            if terms.values[entry]:
                fit.free[j] = 1.0
                break
    _refresh(terms, fit)
    for j in places:
        if fit.free[j] > DEPENDENT and fit.size[0] < fit.chosen.size:
            add(terms, fit, j)
    _refresh(terms, fit)
    fit.work[0] = 0


@kernel
def select(terms: Terms, fit: Sweep, banned: Mask, lookahead: int) -> Ints:
    """The best terms that a descent from the fit finds, looking ahead from each local minimum."""
    best, least = fit.chosen[:0].copy(), np.inf
    for _ in range(_MOST_RESTARTS):
        current = descend(terms, fit, banned, 4 * fit.chosen.size)
        if not current < least - _TIE:
            break
        best, least = fit.chosen[: fit.size[0]].copy(), current
        look_ahead(terms, fit, banned, lookahead)
    return best
