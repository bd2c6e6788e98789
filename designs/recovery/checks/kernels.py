"""Compiled searches for rivals of an entry, and for pairs of columns that hide each other."""

import numpy as np

from designs.recovery.fit.stepwise import (
    DEPENDENT,
    Sweep,
    Terms,
    add,
    copy,
    descend,
    drop,
    look_ahead,
    may_enter,
    project,
    room,
    score,
)
from designs.recovery.tuning import CLEAR, EXTRA_ENTRIES
from expanders._support.jit import kernel
from expanders.graph import Floats, Ints, Mask

_RESTARTS = 4
# Below this share of its terms, a determinant is rounding error.
_CANCELLED = 1e-13
# The best pair to replace an entry is sought with one of so many best single columns. Behind an
# entry that is not clear, they can be as weak as noise.
_FIRSTS, _FIRSTS_IF_WEAK = 12, 96


@kernel
def _copy_sweep(target: Sweep, source: Sweep) -> None:
    k = target.size[0] = source.size[0]
    for a in range(k):
        target.chosen[a], target.beta[a] = source.chosen[a], source.beta[a]
        copy(target.covariance[a, :k], source.covariance[a])
        copy(target.loadings[a], source.loadings[a])
    copy(target.correlations, source.correlations)
    copy(target.free, source.free)
    copy(target.misfit, source.misfit)
    target.work[0] = 0


@kernel
def _gain(free_terms: Terms, rival: Sweep, answer: Sweep, place: int) -> float:
    """What a rival gains if the answer's term at this place is put back, or if it gives way."""
    spare, j = room(free_terms, rival)[0], answer.chosen[place]
    extras, moved = room(free_terms, answer)[0] - spare, 0
    for a in range(answer.size[0] if extras > 0 else 0):
        value = 0.0
        for b in range(rival.size[0]):
            value += rival.beta[b] * (rival.chosen[b] == answer.chosen[a])
        is_other_entry = a != place and answer.chosen[a] < free_terms.first_shape
        moved += is_other_entry and 2 * abs(answer.beta[a] - value) > abs(answer.beta[place])
    if spare < 0 or extras + moved > EXTRA_ENTRIES:
        return np.inf
    put_back = rival.correlations[j] ** 2 / rival.free[j] if rival.free[j] > DEPENDENT else 0.0
    return max(put_back, score(free_terms, rival) - score(free_terms, answer))


@kernel
def _add_best_pair(terms: Terms, fit: Sweep, banned: Mask, firsts: int) -> None:
    """Two columns can do together what neither begins to do better than many others."""
    gains, products = np.zeros(terms.first_shape), np.empty(fit.free.size)
    for a in range(gains.size):
        if may_enter(terms, banned, a, fit.free[a], fit.correlations[a]):
            gains[a] = fit.correlations[a] ** 2 / fit.free[a]
    most, one, other = 0.0, -1, -1
    for _ in range(firsts):
        a = int(gains.argmax())
        if not gains[a]:
            break
        project(terms, fit, a, products)
        for b in range(gains.size):
            share = products[b] / fit.free[a]
            free, left = (
                fit.free[b] - share * products[b],
                fit.correlations[b] - share * fit.correlations[a],
            )
            if left * left > (most - gains[a]) * free and may_enter(terms, banned, b, free, left):
                most, one, other = gains[a] + left * left / free, a, b
        gains[a] = 0
    if one >= 0:
        add(terms, fit, one)
        add(terms, fit, other)


@kernel
def least_gains(
    terms: Terms, free_terms: Terms, fit: Sweep, rival: Sweep, entries: Ints, lookahead: int
) -> Floats:
    """For each of these fitted terms, the least that it gains over any rival that was found.

    In `free_terms` a limited number of entries cost nothing. The first rival takes as
    many as it may. The next are local minima of the usual score, and may differ in many entries.
    `rival` is room to work in.
    """
    # Without a limit, weak entries would give way one by one to imitations of a strong one.
    gains, near_moves = np.zeros(entries.size), 2 * (room(free_terms, fit)[0] + 1)
    banned: Mask = np.zeros(fit.free.size, np.bool_)
    for a in range(fit.size[0]):
        for number in range(entries.size):
            j = entries[number]
            if fit.chosen[a] != j:
                continue
            _copy_sweep(rival, fit)
            drop(rival, a)
            banned[j], least = True, np.inf
            for shape in range(terms.first_shape, terms.first_outlier):
                if rival.free[shape] > DEPENDENT and not free_terms.penalties[shape]:
                    add(terms, rival, shape)
            if room(free_terms, rival)[0] >= 2:
                is_weak = fit.beta[a] ** 2 < CLEAR**2 * terms.penalties[j] * fit.covariance[a, a]
                _add_best_pair(terms, rival, banned, _FIRSTS_IF_WEAK if is_weak else _FIRSTS)
            descend(free_terms, rival, banned, near_moves)
            gains[number] = _gain(free_terms, rival, fit, a)
            for _ in range(_RESTARTS if lookahead else 0):
                look_ahead(terms, rival, banned, lookahead)
                current = descend(terms, rival, banned, 4 * rival.chosen.size)
                if not current < least - 1:
                    break
                least, gains[number] = (
                    current,
                    min(gains[number], _gain(free_terms, rival, fit, a)),
                )
            banned[j] = False
    return gains


@kernel
def pair_limit(
    terms: Terms, fit: Sweep, firsts: Ints, lengths: Floats, errors: float
) -> tuple[float, int, int]:
    """The most that a value and so many standard errors reach, if two columns join the fit.

    One of them is among `firsts`. Also returns the two.
    """
    products, limit, one, other = np.empty(fit.free.size), 0.0, -1, -1
    for a in firsts:
        project(terms, fit, a, products)
        for b in range(terms.first_shape):
            shared, both = products[b], fit.free[a] * fit.free[b]
            # Non-negative entries hide each other only if their columns point apart.
            hides = shared < 0 or not terms.nonnegative[b]
            if shared * shared < 0.01 * both or b == a or fit.free[b] <= DEPENDENT or not hides:
                continue
            determinant = both - shared * shared
            if determinant <= _CANCELLED * max(fit.free[a], fit.free[b]):
                return np.inf, a, b
            for i, j in ((a, b), (b, a)):
                value = (
                    fit.correlations[i] * fit.free[j] - shared * fit.correlations[j]
                ) / determinant
                value = value if terms.nonnegative[i] else abs(value)
                reach = (value + errors * np.sqrt(fit.free[j] / determinant)) / lengths[i]
                if reach > limit:
                    limit, one, other = reach, a, b
    return limit, one, other
