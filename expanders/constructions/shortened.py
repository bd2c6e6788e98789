"""Reed–Solomon graphs in systematic form, without the rows that no column needs."""

from functools import cached_property

import numpy as np

from expanders._support.arguments import integer
from expanders._support.memory import require_memory
from expanders._support.primes import MAX_FIELD_ORDER, field_order
from expanders.constructions.blueprint import Blueprint, Demand, ceil_root, least_field
from expanders.constructions.linear_code import LinearCodeGraph
from expanders.constructions.polynomial_decoder import PolynomialCode, PolynomialGraph
from expanders.constructions.polynomials import MAX_COEFFICIENTS, column_count, seed_powers
from expanders.field import finite_field
from expanders.graph import Graph, Ints, Recipe


class ShortenedGraph(LinearCodeGraph, PolynomialGraph):
    """A generalised Reed–Solomon code, in which each seed reads a multiple of a value of F.

    With P(x) = Π (x − xᵢ) over i < k − 1, the column with digits u is the polynomial
    F = u₀·P + Σ uᵢ·P/(x − x_{i−1}). Seed 0 reads its leading coefficient, and seed y ≥ 1 reads
    F(x_{y−1}) divided by those factors of P that are not zero there.
    """

    @property
    def overlap_bound(self) -> int:
        # Every square submatrix of a Cauchy matrix with a row of ones on top is invertible, so
        # the values at any k seeds determine the column.
        return self.radices.size - 1

    def _make_generator(self) -> Ints:
        from expanders._support.field_kernels import inverses, subtract

        field, k = finite_field(self.q), self.radices.size
        require_memory(8 * (k + 4) * self.degree, f"{self.degree:,} seeds", "lower the degree")
        generator = np.eye(k, self.degree, dtype=np.int64)
        generator[0, k:] = 1
        for i in range(1, k):
            differences = subtract(field, np.arange(k - 1, self.degree - 1), i - 1)
            generator[i, k:] = inverses(field, differences)
        return generator

    def _make_offsets(self) -> Ints:
        sizes = np.full(self.degree, self.q)
        sizes[: self.radices.size] = self.radices
        return np.concatenate([[0], np.cumsum(sizes[:-1])])

    @property
    def code(self) -> PolynomialCode:
        return PolynomialCode(self.q, self.radices.size, self.degree - 1, reads_infinity=True)

    def _points(self, rows: Ints) -> tuple[Ints, Ints]:
        from expanders._support.field_kernels import multiply

        seeds = np.searchsorted(self.offsets, rows, side="right") - 1
        values = multiply(finite_field(self.q), rows - self.offsets[seeds], self._divisors[seeds])
        return np.where(seeds == 0, self.q, seeds - 1), values

    def _digits(self, polynomial: Ints) -> list[tuple[int, int]]:
        from expanders._support.field_kernels import encode

        digits = np.empty(polynomial.size, np.int64)
        encode(finite_field(self.q), polynomial, self._digit_readers, digits)
        return list(zip(digits.tolist(), self.radices.tolist(), strict=True))

    @cached_property
    def _divisors(self) -> Ints:
        """What each seed divides the value of F by."""
        from expanders._support.field_kernels import multiply, subtract

        field, divisors = finite_field(self.q), np.ones(self.degree, np.int64)
        for root in range(self.radices.size - 1):
            factors = subtract(field, np.arange(self.degree - 1), root)
            factors[root] = 1
            divisors[1:] = multiply(field, divisors[1:], factors)
        return divisors

    @cached_property
    def _digit_readers(self) -> Ints:
        """The matrix that takes the coefficients of F to what the first k seeds read."""
        from expanders._support.field_kernels import inverses, multiply

        field, k = finite_field(self.q), self.radices.size
        scales = inverses(field, self._divisors[1:k])
        readers = np.zeros((k, k), np.int64)
        readers[-1, 0] = 1
        readers[:, 1:] = [multiply(field, row, scales) for row in seed_powers(self.q, k, k - 1)]
        return readers


def shortened(q: int, k: int, degree: int, p: int) -> Graph:
    """A Reed–Solomon code whose first k seeds read the digits of the column, in a small base.

    It has the overlap of `reed_solomon`, k − 1, with fewer rows wherever p is well below q**k.
    A column's digits u₀ … u_{k−1} are taken in k radices, the most even ones of least sum whose
    product reaches p, larger first. Seed i < k reads uᵢ, and seed y ≥ k reads
    u₀ + Σ uᵢ/(x_{y−1} − x_{i−1}) over i ≥ 1, where x_j is element j of GF(q).

    Parameters
    ----------
    q : int
        The order of the field: a prime power, at most 2^32.
    k : int
        The number of digits, from 1 to the smaller of q + 1 and 256.
    degree : int
        The number of seeds, from k to q + 1.
    p : int
        The number of columns, at most q**k and below 2^63.

    Returns
    -------
    Graph
        With n = Σ radices + (degree − k)·q rows.

    Raises
    ------
    ValueError
        If q is not a prime power, or an argument is out of its range.

    References
    ----------
    .. [1] R. M. Roth and G. Seroussi, "On generator matrices of MDS codes", IEEE Transactions on
       Information Theory 31(6), 826–830, 1985. A code with such a Cauchy matrix beside the
       identity is a generalised Reed–Solomon code.

    Examples
    --------
    >>> import expanders
    >>> graph = expanders.shortened(11, 3, degree=11, p=200)
    >>> graph.n, graph.overlap_bound
    (106, 2)
    >>> expanders.reed_solomon(11, 3, degree=11, p=200).n
    121
    """
    q = field_order(q)
    k = integer(f"k, with q = {q},", k, 1, min(q + 1, MAX_COEFFICIENTS))
    degree = integer(f"degree, with q = {q} and k = {k},", degree, k, q + 1)
    p = column_count(q, k, p)
    radices = _radices(p, k)
    n = sum(radices) + (degree - k) * q
    return ShortenedGraph(n, p, degree, _recipe(q, k, degree, p), q, radices)


def smallest(demand: Demand) -> Blueprint | None:
    """The graph of this family that meets the demand with the fewest rows, if any does."""
    p, degree, k = demand.p, demand.degree, demand.overlap + 1
    radices = _radices(p, k)
    most = demand.max_rows // (degree - k) if degree > k else MAX_FIELD_ORDER
    q = least_field(max(radices[0], degree - 1), most)
    if q is None:
        return None
    # Among radices[0] columns that differ only in their first digit, no two share a row at a seed
    # y ≥ k. So the row with the most columns is one where a seed below k reads the digit 0.
    heaviest, stride = 0, 1
    for radix in radices:
        cycles, rest = divmod(p, stride * radix)
        heaviest = max(heaviest, cycles * stride + min(rest, stride))
        stride *= radix
    n = sum(radices) + (degree - k) * q
    return Blueprint(_recipe(q, k, degree, p), n, degree, k - 1, heaviest)


def _recipe(q: int, k: int, degree: int, p: int) -> Recipe:
    return {"family": "shortened", "q": q, "k": k, "degree": degree, "p": p}


def _radices(p: int, k: int) -> list[int]:
    top = ceil_root(p, k)
    larger = next(count for count in range(1, k + 1) if top**count * (top - 1) ** (k - count) >= p)
    return [top] * larger + [top - 1] * (k - larger)
