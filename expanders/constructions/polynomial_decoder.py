"""List recovery for graphs whose columns are polynomials, and whose rows are points on them.

If Q(x, a) has weighted degree D and vanishes at the listed points, then every polynomial f that
passes through more than D of them has Q(x, f(x)) = 0. So the columns are among the roots of Q.
This file decides in which order the points are taken, and when to look for roots.

References
----------
M. Sudan, "Decoding of Reed Solomon codes beyond the error-correction bound", Journal of
Complexity 13(1), 180–193, 1997.

S. Ar, R. J. Lipton, R. Rubinfeld and M. Sudan, "Reconstructing algebraic functions from mixed
data", SIAM Journal on Computing 28(2), 487–510, 1998.
"""

from abc import abstractmethod
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from math import ceil, inf, log

import numpy as np

from expanders._support.budget import Budget
from expanders.constructions.interpolation import (
    Interpolation,
    monomial_count,
    polynomial_roots,
    sufficient_degree,
    values_at,
)
from expanders.constructions.list_decoding import ListDecodable
from expanders.field import operation_work
from expanders.graph import Ints

_SHORTEST_BLOCK, _LONGEST_BLOCK = 32, 256
# From which part of its list a seed with a stray point keeps a point, in each further attempt.
_KEPT_QUANTILES = (0.5, 0.0, 1.0)
_MAX_PROOF_WORK = 2e9


@dataclass(frozen=True)
class PolynomialCode:
    """The polynomials with k coefficients over GF(q), read at x = 0 … `finite_seeds` − 1.

    If `reads_infinity`, one more seed reads the coefficient of x**(k−1). Its points have x = q.
    """

    q: int
    k: int
    finite_seeds: int
    reads_infinity: bool = False

    @property
    def seeds(self) -> int:
        return self.finite_seeds + self.reads_infinity

    def polynomials_through(self, xs: Ints, values: Ints, budget: Budget) -> Iterator[list[Ints]]:
        """Batches of polynomials through many of these distinct points, the likeliest first."""
        if self.k == 1:
            yield list(np.unique(values)[:, None])
            return
        # A seed without a point is as bad as a seed with a stray one, so each seed's likeliest
        # point moves to the front.
        firsts = np.zeros(xs.size, bool)
        firsts[np.unique(xs, return_index=True)[1]] = True
        order = np.argsort(~firsts, kind="stable")
        xs, values = xs[order], values[order]
        if np.count_nonzero(firsts) < self.k:
            return

        # Points at infinity cannot wait for their turn, so those far down the list are left out.
        # The guarantee needs all of them, which takes a second attempt if no stray point was met.
        early = (xs < self.q) | (np.arange(xs.size) < self._useful_points)
        outcome = yield from self._search(xs[early], values[early], budget)
        if outcome.reached_end and not early.all():
            yield from self._search(xs, values, budget)

        # One point of a seed is all that Q needs there, so a seed that holds a stray point can
        # give up the rest.
        suspects = np.empty(0, np.int64)
        for quantile in _KEPT_QUANTILES:
            suspects = np.union1d(suspects, outcome.stray_seeds)
            if not 0 < suspects.size <= self.seeds // 2:
                return
            kept = early & ~np.isin(xs, suspects)
            for seed in suspects:
                places = np.flatnonzero(xs[: self._useful_points] == seed)
                distances = np.abs(np.arange(places.size) - quantile * (places.size - 1))
                kept[places[np.argsort(distances)[: 1 + suspects.size // self.k]]] = True
            outcome = yield from self._search(xs[kept], values[kept], budget)

    def work(self, points: int) -> float:
        """Roughly the work of finding the polynomials behind this many points."""
        if self.k == 1:
            return points
        # A product of L factors a − f(x) has degree L·(k − 1), and is known after as many points
        # as there are monomials of that degree. L is taken a third higher for the shared points.
        degree = min(self.seeds - 1, (self.k - 1) * ceil(4 / 3 * points / self.seeds))
        return self._work(points, min(points, monomial_count(degree, self.k - 1)))

    def _work(self, points: int, steps: int) -> float:
        powers = min(self.seeds, sufficient_degree(points, self.k - 1)) / (self.k - 1)
        return (powers + 4) * steps**2 / 2 * operation_work(self.q)

    def exceptions_to_agreement(self, xs: Ints, values: Ints) -> tuple[int, list[Ints]]:
        """A number D, and the only polynomials that may pass through more than D of the points."""
        if self.k == 1 or xs.size >= self._useful_points:
            return self.seeds, []
        if self._work(xs.size, xs.size) > _MAX_PROOF_WORK:
            return self.seeds, []
        # This is a proof, so nothing may cut it short. The tests above have limited its cost.
        budget, search = Budget(work=inf), self._interpolation(xs, values, self.seeds - 1)
        while not search.finished:
            search.take(self._block_size(search.taken), budget)
        polynomial = search.least(search.taken, budget)
        if polynomial is None:
            return self.seeds, []
        roots = polynomial_roots(self.q, polynomial, self.k, values[xs == 0], budget)
        return polynomial.shape[1] - 1, roots

    @property
    def _useful_points(self) -> int:
        """With this many points in general position, no Q of a degree below `seeds` is left."""
        return monomial_count(self.seeds - 1, self.k - 1)

    def _interpolation(self, xs: Ints, values: Ints, max_degree: int) -> Interpolation:
        weight, finite = self.k - 1, xs < self.q
        useful_degree = min(np.unique(xs).size - 1, sufficient_degree(xs.size, weight))
        max_power = max(0, useful_degree) // weight
        return Interpolation(
            self.q, weight, xs[finite], values[finite], values[~finite], max_power, max_degree
        )

    def _search(
        self, xs: Ints, values: Ints, budget: Budget
    ) -> Generator[list[Ints], None, "_Outcome"]:
        """Take the points in order, and look for roots whenever the least Q is promising."""
        seeds, likely = np.unique(xs).size, values[xs == 0]
        # Only a degree below the number of seeds gives roots. A few more show where strays are.
        search = self._interpolation(xs, values, max_degree=seeds + seeds // 10 + 2)

        def roots(points: int) -> list[Ints]:
            polynomial = search.least(points, budget)
            if polynomial is None:
                return []
            return polynomial_roots(self.q, polynomial, self.k, likely, budget)

        # Roots are sought where Q has predicted some points, though not again and again while it
        # goes on doing so. They are also sought in the last Q whose degree is low enough.
        examined, last_useful = -1, 0
        while not search.finished:
            start = search.taken
            if not search.take(self._block_size(start), budget):
                return _Outcome()
            degrees = search.least_degrees[1 : search.taken + 1]
            last_useful = int(np.searchsorted(degrees, seeds))
            streak = self._streak_end(search.least_vanished[:last_useful], start)
            if streak and streak > 1.1 * examined:
                examined = streak
                yield roots(streak)
            if last_useful < search.taken:
                if examined != last_useful:
                    examined = last_useful
                    yield roots(last_useful)
                vanished = search.least_vanished[: search.taken]
                if streak := self._streak_end(vanished, max(start, last_useful)):
                    return _Outcome(stray_seeds=self._vanishing_seeds(search.least(streak, budget)))
        if examined != last_useful:
            yield roots(last_useful)
        return _Outcome(reached_end=last_useful == np.count_nonzero(xs < self.q))

    def _block_size(self, taken: int) -> int:
        """Blocks grow with the work done, but each call must be short even in a slow field."""
        longest = max(4, int(_LONGEST_BLOCK / max(1, operation_work(self.q) / 10)))
        return min(longest, max(_SHORTEST_BLOCK, taken // 2))

    def _streak_end(self, vanished: Ints, start: int) -> int:
        """The end of the longest run of true entries from `start` on, or 0 if chance explains it.

        A polynomial that knows nothing of a point vanishes there with probability 1/q.
        """
        padded = np.concatenate([[False], vanished[start:], [False]])
        edges = np.flatnonzero(padded[1:] != padded[:-1])
        lengths = edges[1::2] - edges[::2]
        if not lengths.size or lengths.max() < ceil(log(20 * (vanished.size - start), self.q)):
            return 0
        return start + int(edges[1::2][lengths == lengths.max()][-1])

    def _vanishing_seeds(self, polynomial: Ints | None) -> Ints:
        """The seeds x₀ at which Q(x₀, a) is zero for every a.

        Such a factor x − x₀ is the cheapest way for Q to pass through a stray point. The seed at
        infinity is always named, since a stray point there leaves no factor.
        """
        if polynomial is None:
            return np.empty(0, np.int64)
        seeds = np.arange(self.finite_seeds)
        for coefficients in polynomial:
            seeds = seeds[values_at(self.q, coefficients, seeds) == 0]
        return np.append(seeds, self.q) if self.reads_infinity else seeds


@dataclass(frozen=True)
class _Outcome:
    """How one attempt ended."""

    reached_end: bool = False
    """A polynomial of low enough degree was left when the last point came."""
    stray_seeds: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """The seeds whose stray points kept the degree too high, if they could be told."""


class PolynomialGraph(ListDecodable):
    """A graph in which each row shows one value of the polynomial that stands for a column."""

    @property
    @abstractmethod
    def code(self) -> PolynomialCode:
        """The polynomials that the columns are among."""

    @abstractmethod
    def _points(self, rows: Ints) -> tuple[Ints, Ints]:
        """The x and the value of the distinct points that these rows show, in their order."""

    def _digits(self, polynomial: Ints) -> list[tuple[int, int]]:
        """Each digit of this polynomial's column with its radix, the least significant first."""
        return [(digit, self.code.q) for digit in polynomial.tolist()]

    def columns_through(self, rows: Ints, budget: Budget) -> Iterator[Ints]:
        for polynomials in self.code.polynomials_through(*self._points(rows), budget):
            if (columns := self._columns(polynomials)).size:
                yield columns

    def decoding_work(self, rows: int) -> float:
        return self.code.work(rows)

    def most_rows_among(self, rows: Ints) -> int:
        agreements, exceptions = self.code.exceptions_to_agreement(*self._points(rows))
        counts = np.isin(self.neighbors(self._columns(exceptions)), rows).sum(axis=1)
        # A seed that the code leaves out may add one more row.
        proved = int(counts.max(initial=agreements + self.degree - self.code.seeds))
        return min(proved, super().most_rows_among(rows))

    def _columns(self, polynomials: list[Ints]) -> Ints:
        columns = map(self._column, polynomials)
        return np.array([column for column in columns if column is not None], np.int64)

    def _column(self, polynomial: Ints) -> int | None:
        """The index of this polynomial, or None if the graph leaves it out."""
        column = 0
        for digit, radix in reversed(self._digits(polynomial)):
            if digit >= radix:
                return None
            column = column * radix + digit
        return column if column < self.p else None
