"""The least polynomial Q(x, a) that vanishes at given points, and the roots a = f(x) of Q.

Degrees are weighted: x counts 1 and a counts `weight`, the highest degree that a root may have.
A polynomial Q is an array in which entry [j, i] is the coefficient of a**j·x**i.

References
----------
R. Kötter, "On algebraic decoding of algebraic-geometric and cyclic codes", PhD thesis, Linköping
University, 1996.

R. M. Roth and G. Ruckenstein, "Efficient decoding of Reed–Solomon codes beyond half the minimum
distance", IEEE Transactions on Information Theory 46(1), 246–257, 2000.
"""

from itertools import chain
from math import isqrt

import numpy as np

from expanders._support.budget import Budget
from expanders.field import finite_field, operation_work
from expanders.graph import Ints

# What it costs to start a loop over a vector, and to make a few calls from Python.
_LOOP_WORK = 12
_CALL_WORK = 10_000
_ELEMENTS_A_CALL = 2**14


def monomial_count(degree: int, weight: int) -> int:
    """How many monomials have at most this degree. With fewer points, some Q of it vanishes."""
    top = degree // weight
    return (top + 1) * (degree + 1) - weight * top * (top + 1) // 2


def sufficient_degree(points: int, weight: int) -> int:
    """A degree at which some Q vanishes on any set of this many points."""
    return isqrt(2 * weight * points) + 1


class Interpolation:
    """Kötter's algorithm, which takes points one after another.

    It keeps a basis of the polynomials that vanish so far, one for each leading power of a. Only
    the steps are stored, not the polynomials. That saves most of the arithmetic, and lets `least`
    build the answer as it stood after any number of points.

    Parameters
    ----------
    q, weight : int
        The order of the field, and the weight of a, which is at least 1.
    xs, values : ndarray
        The points (x, a), in the order in which they will be taken.
    at_infinity : ndarray
        Leading coefficients. The terms of highest degree of every Q vanish at x = 1 and each of
        these values of a, from the start.
    max_power, max_degree : int
        Polynomials with a higher power of a, or of a higher degree, are not followed.

    Attributes
    ----------
    taken : int
        The number of points that have been taken.
    least_degrees : ndarray
        Entry i is the least degree after i points, or max_degree + 1 if no polynomial was left.
    least_vanished : ndarray
        Whether that polynomial was already zero at the next point.
    """

    def __init__(
        self,
        q: int,
        weight: int,
        xs: Ints,
        values: Ints,
        at_infinity: Ints,
        max_power: int,
        max_degree: int,
    ) -> None:
        self._field, self._operation_work = finite_field(q), operation_work(q)
        self._weight, self._xs, self._values = weight, xs, values
        # Basis polynomial j starts as Π (a − c·x**weight) over the first j of these c. If that
        # leaves out a point at infinity, its degree is counted one higher, so that it has no terms
        # of the highest degree.
        self._slopes = at_infinity[:max_power]
        powers = np.arange(max_power + 1)
        self._first_degrees = weight * powers + (powers < at_infinity.size)
        self._degrees = self._first_degrees.copy()
        # A polynomial that has been multiplied by x − x₀ for every x₀ says nothing about a.
        self._ceilings = np.minimum(self._first_degrees + np.unique(xs).size, max_degree + 1)
        self._pivots = np.full(xs.size, -1)
        self._factors = np.zeros((0, powers.size), np.int64)
        self._loops = 0
        self.taken = 0
        self.least_degrees = np.full(xs.size + 1, max_degree + 1)
        self._record_least_degree()
        self.least_vanished = np.zeros(xs.size, bool)

    @property
    def finished(self) -> bool:
        """Whether no point or no polynomial is left."""
        return self.taken == self._xs.size or bool(np.all(self._degrees >= self._ceilings))

    def take(self, count: int, budget: Budget) -> bool:
        """Take the next `count` points, if the budget allows it."""
        from expanders.constructions.interpolation_kernels import eliminate, first_basis, replay

        field, start, size = self._field, self.taken, self._degrees.size
        new = slice(start, min(start + count, self._xs.size))
        block = self._xs[new]
        loops = self._loops + block.size * (size + 3)
        if not budget.take(self._work(loops, block.size) + 5 * _CALL_WORK):
            return False
        if new.stop > len(self._factors):
            self._factors = np.vstack([self._factors, np.zeros((new.stop, size), np.int64)])
        table, scratch = np.empty((size, block.size), np.int64), np.empty((2, block.size), np.int64)
        first_basis(field, self._weight, self._slopes, block, self._values[new], table, scratch)
        pivots, factors = self._pivots[new], self._factors[new]
        replay(field, self._xs, self._pivots[:start], self._factors, table, block, scratch)
        degrees, ceilings = self._degrees, self._ceilings
        least, vanished = self.least_degrees[new], self.least_vanished[new]
        eliminate(field, block, pivots, factors, table, scratch, degrees, ceilings, least, vanished)
        self._loops += int(np.count_nonzero(factors) + 3 * np.count_nonzero(pivots >= 0))
        self.taken = new.stop
        self._record_least_degree()
        return True

    def least(self, points: int, budget: Budget) -> Ints | None:
        """The Q of least degree D after the first `points` points, with D + 1 columns.

        It is None if no polynomial was left by then, or if the budget does not allow it.
        """
        from expanders._support.field_kernels import add_multiple, negative
        from expanders.constructions.interpolation_kernels import unwind

        field, pivots, size = self._field, self._pivots[:points], self._degrees.size
        degrees = self._first_degrees + np.bincount(pivots[pivots >= 0], minlength=size)
        live = np.flatnonzero(degrees < self._ceilings)
        if not live.size:
            return None
        least = live[degrees[live].argmin()]
        degree = int(degrees[least])
        if not budget.take(self._work(self._loops, degree // 3) + size * _CALL_WORK):
            return None
        combination, lengths = np.zeros((size + 1, degree + 1), np.int64), np.zeros(size, np.int64)
        combination[least, 0] = lengths[least] = 1
        unwind(field, self._xs, pivots, self._factors, combination, lengths)
        # Horner's rule turns the combination of the first basis into powers of a.
        polynomial = combination[: min(size, degree // self._weight + 1)]
        for j in reversed(range(min(len(self._slopes), len(polynomial) - 1))):
            negated = negative(field, self._slopes[j])
            higher = polynomial[j + 1 :].flatten()
            add_multiple(field, polynomial[j:].ravel()[self._weight :], negated, higher)
        return polynomial

    def _record_least_degree(self) -> None:
        live = self._degrees[self._degrees < self._ceilings]
        self.least_degrees[self.taken] = live.min(initial=self.least_degrees[self.taken])

    def _work(self, loops: int, length: int) -> float:
        return loops * (_LOOP_WORK + length * self._operation_work)


def values_at(q: int, coefficients: Ints, places: Ints) -> Ints:
    """A polynomial in one variable, constant term first, at each of `places`."""
    from expanders.constructions.interpolation_kernels import evaluate

    values, ones = np.empty((2, places.size), np.int64)
    evaluate(finite_field(q), np.ascontiguousarray(coefficients), places, values, ones)
    return values


def polynomial_roots(q: int, polynomial: Ints, k: int, likely: Ints, budget: Budget) -> list[Ints]:
    """The f with k coefficients for which Q(x, f(x)) = 0, or as many as the budget allows.

    The constant term of f is a root c of Q(0, a), and (f − c)/x is a root of Q(x, c + x·a). The
    array of Q must have a column for every degree up to its (1, k − 1)-weighted degree. `likely`
    holds guesses at the constant terms, which save time in a large field.
    """
    from expanders.constructions.interpolation_kernels import substitute

    field = finite_field(q)
    roots: list[Ints] = []
    # Dividing by the highest power of x that divides Q makes Q(0, a) non-zero.
    start = np.roll(polynomial, -polynomial.any(axis=0).argmax(), axis=1)
    count, width = start.shape
    step_work = count**2 / 2 * (_LOOP_WORK + width * operation_work(q)) + _CALL_WORK
    branches: list[tuple[list[int], Ints]] = [([], start)]
    while branches:
        terms, remaining = branches.pop()
        for term in _field_roots(q, remaining[:, 0], likely, budget):
            if not budget.take(step_work):
                return roots
            following = np.zeros((count, width), np.int64)
            substitute(field, remaining.copy(), term, following)
            if len(terms) + 1 < k:
                branches.append(([*terms, term], following))
            elif not following[0].any():
                roots.append(np.array([*terms, term], np.int64))
    return roots


def _field_roots(q: int, coefficients: Ints, likely: Ints, budget: Budget) -> list[int]:
    """The roots in GF(q) of a non-zero polynomial in one variable."""
    from expanders._support.field_kernels import inverse, negative, product

    field, degree = finite_field(q), int(coefficients.nonzero()[0][-1])
    if degree == 0:
        return []
    if degree == 1:
        negated = negative(field, coefficients[0])
        return [int(product(field, negated, inverse(field, coefficients[1])))]
    # Trying every element is affordable, because a graph has about q rows for each seed.
    starts = range(0, q, _ELEMENTS_A_CALL)
    everything = (np.arange(start, min(start + _ELEMENTS_A_CALL, q)) for start in starts)
    roots: set[int] = set()
    for elements in chain([likely], everything):
        if len(roots) == degree or not budget.take(2 * degree * elements.size * operation_work(q)):
            break
        roots.update(elements[values_at(q, coefficients[: degree + 1], elements) == 0].tolist())
    return sorted(roots)
