"""Reed–Solomon graphs, also known as DeVore's or Kautz and Singleton's matrices."""

import numpy as np

from expanders._support.arguments import integer
from expanders._support.primes import digit_count, field_order
from expanders.constructions.blueprint import Blueprint, Demand, ceil_div, ceil_root, least_field
from expanders.constructions.linear_code import LinearCodeGraph
from expanders.constructions.polynomial_decoder import PolynomialCode, PolynomialGraph
from expanders.constructions.polynomials import (
    MAX_COEFFICIENTS,
    closed_under_addition,
    column_count,
    seed_powers,
)
from expanders.graph import Graph, Ints, Recipe


class ReedSolomonGraph(LinearCodeGraph, PolynomialGraph):
    """Row y·q + a belongs to the polynomials whose value at seed y is a."""

    def __init__(self, q: int, k: int, degree: int, p: int, recipe: Recipe) -> None:
        super().__init__(degree * q, p, degree, recipe, q, [q] * k)
        self.k = k

    @property
    def overlap_bound(self) -> int:
        # Distinct polynomials with c coefficients agree at c − 1 seeds or fewer. They agree at the
        # extra seed only if their difference has a lower degree, or if c < k makes both values 0.
        used = digit_count(self.p, self.q)
        shares_extra_seed = self.degree > self.q and used < self.k
        return min(self.degree, max(0, used - 1 + shares_extra_seed))

    @property
    def is_transitive(self) -> bool:
        return closed_under_addition(self.q, self.p)

    def _make_generator(self) -> Ints:
        powers = seed_powers(self.q, self.k, min(self.degree, self.q))
        if self.degree <= self.q:
            return powers
        return np.column_stack([powers, np.arange(self.k) == self.k - 1])

    @property
    def code(self) -> PolynomialCode:
        # If the columns use fewer than k coefficients, the extra seed reads 0 for all of them.
        used = max(1, digit_count(self.p, self.q))
        reads_infinity = self.degree > self.q and used == self.k
        return PolynomialCode(self.q, used, min(self.degree, self.q), reads_infinity)

    def _points(self, rows: Ints) -> tuple[Ints, Ints]:
        return np.divmod(rows[rows < self.code.seeds * self.q], self.q)


def reed_solomon(q: int, k: int, degree: int | None = None, p: int | None = None) -> Graph:
    """The polynomials with k coefficients over GF(q), each joined to its value at every seed.

    Column j is the polynomial f whose coefficients are the digits of j in base q, constant term
    first. At seed y it has the row y·q + f(y). Two columns share at most k − 1 rows. Nothing is
    stored, and `designs.recover` can decode the graph without reading its columns.

    Parameters
    ----------
    q : int
        The order of the field: a prime power, at most 2^32. Elements are numbered as in galois.
    k : int
        The number of coefficients, from 1 to 256.
    degree : int, default q
        The number of seeds, at most q + 1. The seed y = q reads the coefficient of x**(k−1).
    p : int, default q**k
        How many of the columns to keep, from the first on. It must be below 2^63.

    Returns
    -------
    Graph
        With n = degree·q rows.

    Raises
    ------
    ValueError
        If q is not a prime power, or an argument is out of its range.

    References
    ----------
    .. [1] W. H. Kautz and R. C. Singleton, "Nonrandom binary superimposed codes", IEEE
       Transactions on Information Theory 10(4), 363–377, 1964.
    .. [2] R. A. DeVore, "Deterministic constructions of compressed sensing matrices", Journal of
       Complexity 23(4–6), 918–925, 2007.

    Examples
    --------
    Column 7 is 2 + x, whose values modulo 5 are 2, 3, 4, 0 and 1.

    >>> import expanders
    >>> graph = expanders.reed_solomon(5, 2)
    >>> graph.n, graph.p, graph.overlap_bound
    (25, 25, 1)
    >>> graph.neighbors([7]).tolist()
    [[2, 8, 14, 15, 21]]
    """
    q = field_order(q)
    k = integer("k", k, 1, MAX_COEFFICIENTS)
    degree = q if degree is None else integer(f"degree, with q = {q},", degree, 1, q + 1)
    p = column_count(q, k, p)
    return ReedSolomonGraph(q, k, degree, p, _recipe(q, k, degree, p))


def smallest(demand: Demand) -> Blueprint | None:
    """The graph of this family that meets the demand with the fewest rows, if any does."""
    p, degree, k = demand.p, demand.degree, demand.overlap + 1
    if k == 1:
        return None
    least = max(ceil_root(p, k), ceil_div(p, demand.max_row_weight), degree - 1)
    if min(p, least ** (k - 1)) > demand.max_row_weight:
        # The first row of the extra seed would hold too many columns, so q must be large enough
        # to do without that seed.
        least = max(least, degree)
    q = least_field(least, demand.max_rows // degree)
    if q is None:
        return None
    heaviest = ceil_div(p, q) if degree <= q else min(p, q ** (k - 1))
    return Blueprint(_recipe(q, k, degree, p), degree * q, degree, k - 1, heaviest)


def _recipe(q: int, k: int, degree: int, p: int) -> Recipe:
    return {"family": "reed-solomon", "q": q, "k": k, "degree": degree, "p": p}
