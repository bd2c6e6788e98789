"""Guruswami–Umans–Vadhan expanders, from Parvaresh–Vardy codes."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import sha256
from itertools import count

import numpy as np

from expanders._support.arguments import MAX_INDEX, integer
from expanders._support.primes import digit_count, field_order
from expanders.constructions.blueprint import Blueprint, Demand, ceil_div, ceil_root, least_field
from expanders.constructions.polynomial_decoder import PolynomialCode, PolynomialGraph
from expanders.constructions.polynomials import (
    MAX_COEFFICIENTS,
    closed_under_addition,
    column_count,
    seed_powers,
)
from expanders.constructions.reed_solomon import ReedSolomonGraph
from expanders.field import finite_field, operation_work
from expanders.graph import Floats, Graph, Ints, Recipe, index_dtype

# Looking values up pays while the table fits the cache and its lines are long enough to vectorise.
_MOST_PAIR_VALUES, _SHORTEST_LINE = 2**20, 16


class GuvGraph(PolynomialGraph):
    """The case m ≥ 2. The digits of a row in base q are its seed y, then f₀(y) … f_{m−1}(y)."""

    def __init__(self, recipe: Recipe) -> None:
        self.q, self.k, self.m, self.h = (int(recipe[name]) for name in "qkmh")
        self._modulus = np.array(recipe["modulus"], np.int64)
        super().__init__(recipe["degree"] * self.q**self.m, recipe["p"], recipe["degree"], recipe)

    @property
    def overlap_bound(self) -> int:
        # Columns that share a row agree in f₀ at that seed.
        return min(self.degree, max(0, digit_count(self.p, self.q) - 1))

    @property
    def scan_work(self) -> float:
        if self.q.bit_count() == self.h.bit_count() == 1:
            return self.p * self.degree
        products = (self.m - 1) * (self.h.bit_length() + self.h.bit_count() - 2)
        raising = products * 4 * self.k**2
        evaluating = (0.25 if self._has_pairs else 0.75) * self.k * self.m * self.degree
        return self.p * (self.degree + 3 * self.k + (raising + evaluating) * operation_work(self.q))

    @property
    def expansion_theorem(self) -> tuple[int, int]:
        return _theorem(self.k, self.m, self.h, self.degree)

    @property
    def is_transitive(self) -> bool:
        # f ↦ f**h is additive when h is a power of the characteristic.
        return closed_under_addition(self.q, self.h) and closed_under_addition(self.q, self.p)

    def largest_sum(self, r: Floats) -> float:
        """A column has one row at each seed, so its sum is at most that of each seed's largest."""
        return float(r.reshape(self.degree, -1).max(axis=1).sum())

    @cached_property
    def _powers(self) -> Ints:
        powers = seed_powers(self.q, self.k, self.degree)
        return np.ascontiguousarray(powers.T, index_dtype(self.q))

    @property
    def _has_pairs(self) -> bool:
        size = ceil_div(self.k, 2) * self.q**2 * self.degree
        return self.degree >= _SHORTEST_LINE and size <= _MOST_PAIR_VALUES

    @cached_property
    def _pairs(self) -> Ints:
        """What each two coefficients add to a polynomial's values, or an empty table."""
        from expanders.constructions.guv_kernels import pair_values

        if not self._has_pairs:
            return np.empty((0, 0, 0), np.uint16)
        pairs = np.empty((ceil_div(self.k, 2), self.q**2, self.degree), np.uint16)
        pair_values(finite_field(self.q), self._powers, pairs)
        return pairs

    def _fill(self, columns: Ints, rows: Ints) -> None:
        from expanders.constructions.guv_kernels import parvaresh_vardy_rows

        field, tables = finite_field(self.q), (self._powers, self._pairs)
        parvaresh_vardy_rows(field, *tables, self._modulus, self.m, self.h, columns, rows)

    @property
    def code(self) -> PolynomialCode:
        return PolynomialCode(self.q, max(1, digit_count(self.p, self.q)), self.degree)

    def _points(self, rows: Ints) -> tuple[Ints, Ints]:
        # Only f₀ is decoded. Rows that differ in later digits show the same point, which is kept
        # once, in the place of the first of them.
        points = rows // self.q ** (self.m - 1)
        firsts = np.sort(np.unique(points, return_index=True)[1])
        return np.divmod(points[firsts], self.q)


def guv(
    q: int,
    k: int,
    m: int,
    h: int,
    degree: int | None = None,
    p: int | None = None,
    modulus: Sequence[int] | None = None,
) -> Graph:
    """Join each polynomial f with k coefficients to (y, f₀(y), …, f_{m−1}(y)) for y < degree.

    Here f₀ = f, and fᵢ is fᵢ₋₁**h modulo `modulus`. Any j ≤ h**m columns have at least
    j·(degree − (k−1)(h−1)m) neighbours, by Theorem 3.3 of [1]_. With m = 1 this is the graph of
    `reed_solomon`, which needs fewer rows unless the sets hold millions of columns.

    Parameters
    ----------
    q : int
        The order of the field: a prime power, at most 2^32.
    k : int
        The number of coefficients, from 1 to 256. They are the column's digits in base q.
    m : int
        How many polynomials each seed reads, at least 1. The rows must number fewer than 2^63.
    h : int
        The power, at least 2.
    degree : int, default q
        The number of seeds, at most q.
    p : int, default q**k
        How many of the columns to keep, from the first on. It must be below 2^63.
    modulus : sequence of int, optional
        A monic irreducible polynomial of degree k, as k + 1 field elements with the constant term
        first. The default follows from q and k by a fixed rule. The recipe records it.

    Returns
    -------
    Graph
        With n = degree·q**m rows.

    Raises
    ------
    ValueError
        If q is not a prime power, an argument is out of its range, or the modulus is not monic
        and irreducible of degree k.

    References
    ----------
    .. [1] V. Guruswami, C. Umans and S. Vadhan, "Unbalanced expanders and randomness extractors
       from Parvaresh–Vardy codes", Journal of the ACM 56(4), article 20, 2009.

    Examples
    --------
    Any j ≤ 4 of these columns have at least 12·j neighbours.

    >>> import expanders
    >>> graph = expanders.guv(q=16, k=3, m=2, h=2)
    >>> graph.n, graph.p, graph.expansion_theorem
    (4096, 4096, (4, 12))
    """
    q = field_order(q)
    k = integer("k", k, 1, MAX_COEFFICIENTS)
    degree = q if degree is None else integer(f"degree, with q = {q},", degree, 1, q)
    most_folds = digit_count(MAX_INDEX // degree + 1, q) - 1
    m = integer("m, for fewer than 2^63 rows,", m, 1, most_folds)
    h = integer("h", h, 2)
    p = column_count(q, k, p)
    modulus = default_modulus(q, k) if modulus is None else _checked_modulus(q, k, modulus)
    recipe = _recipe(q, k, m, h, degree, p) | {"modulus": modulus}
    # At m = 1 the graph is a linear code, which has a faster product. Nothing is lost by treating
    # it as one, because its overlap implies the expansion that the theorem states.
    return ReedSolomonGraph(q, k, degree, p, recipe) if m == 1 else GuvGraph(recipe)


def smallest(demand: Demand, m: int = 2, h: int = 2) -> Blueprint | None:
    """The graph with this m and h that meets the demand with the fewest rows, if any does.

    Its recipe has no modulus, because finding one needs the compiled field and planning must be
    quick. `guv` adds the default one.
    """
    p, degree, k = demand.p, demand.degree, demand.overlap + 1
    if k == 1 or degree ** (m + 1) > demand.max_rows:
        return None
    least = max(ceil_root(p, k), ceil_div(p, demand.max_row_weight), degree)
    q = least_field(least, ceil_root(demand.max_rows // degree, m))
    if q is None:
        return None
    recipe, theorem = _recipe(q, k, m, h, degree, p), _theorem(k, m, h, degree)
    return Blueprint(recipe, degree * q**m, degree, k - 1, ceil_div(p, q), theorem)


def _recipe(q: int, k: int, m: int, h: int, degree: int, p: int) -> Recipe:
    return {"family": "guv", "q": q, "k": k, "m": m, "h": h, "degree": degree, "p": p}


def _theorem(k: int, m: int, h: int, degree: int) -> tuple[int, int]:
    return h**m, max(0, degree - (k - 1) * (h - 1) * m)


def default_modulus(q: int, k: int) -> list[int]:
    """The first irreducible polynomial of a fixed pseudo-random sequence, after about k tries.

    Coefficient i of candidate t is the SHA-256 of the text "q,k,t,i", big-endian, modulo q.
    """

    def candidate(attempt: int) -> list[int]:
        digests = (sha256(f"{q},{k},{attempt},{i}".encode()).digest() for i in range(k))
        return [*(int.from_bytes(digest) % q for digest in digests), 1]

    return next(modulus for modulus in map(candidate, count()) if _is_irreducible(q, modulus))


def _is_irreducible(q: int, modulus: list[int]) -> bool:
    from expanders.constructions.guv_kernels import is_irreducible

    return is_irreducible(finite_field(q), np.array(modulus, np.int64))


def _checked_modulus(q: int, k: int, modulus: object) -> list[int]:
    terms = list(modulus) if isinstance(modulus, Iterable) else [modulus]
    checked = [integer("a coefficient of the modulus", term, 0, q - 1) for term in terms]
    if len(checked) != k + 1 or checked[-1] != 1:
        rule = f"have k + 1 = {k + 1} coefficients, the constant first and 1 last"
    elif not _is_irreducible(q, checked):
        rule = f"be irreducible over GF({q})"
    else:
        return checked
    raise ValueError(f"modulus must {rule}, got {checked} (valid: {default_modulus(q, k)})")
