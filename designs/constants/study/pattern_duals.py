"""Dual vectors from the pattern of a sparse matrix: hᵢ = sign(Xᵢ) − cᵢ·1.

Let gᵢ > 0 be at most ⟨hᵢ, Xᵢ⟩, and ℓᵢ at least |⟨hᵢ, X_j⟩| for every j ≠ i. We call them the gain
and the leak. Then (gᵢ + ℓᵢ)·|γᵢ| ≤ |⟨hᵢ, Xγ⟩| + ℓᵢ·‖γ‖₁, and the sum of this over S gives UDP.
Both are bounded over every set of lost rows, on which hᵢ is then taken to be 0.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import inf, sqrt

import numpy as np
from scipy import sparse

from designs.constants.study.rounding import Rounding
from designs.constants.study.sparse_products import largest_products
from designs.constants.study.udp_pairs import UdpPair
from expanders.graph import Floats, Ints

ROUTE = "the pattern of non-zeros"
_SHIFT_STEPS = 8


def sorted_sizes(matrix: sparse.csc_array) -> Floats:
    """A row for each column: the sizes of its entries from the largest down, and then zeros."""
    degrees = np.diff(matrix.indptr)
    sizes = np.zeros((degrees.size, int(degrees.max())))
    sizes[np.arange(sizes.shape[1]) < degrees[:, None]] = abs(matrix.data)
    return np.sort(sizes)[:, ::-1]


@dataclass(frozen=True, eq=False)
class _Duals:
    """The vectors hᵢ/(gᵢ + ℓᵢ) for one choice of the shifts cᵢ."""

    kappas: Floats
    """kappas[j − 1] is κ for supports of j columns."""
    diagonal: float
    """Above their squared norms."""
    off_diagonal: float
    """Above the size of the inner product of any two."""


class PatternDuals:
    """What the pattern proves of `matrix`, in which two columns share at most `overlap` rows.

    With `all_products`, each column's pattern is multiplied with all other columns. Otherwise each
    such product is taken to be the sum of the `overlap` largest entries of the other column.
    """

    def __init__(
        self,
        matrix: sparse.csc_array,
        overlap: int,
        lost_rows: int,
        rounding: Rounding,
        all_products: bool,
    ) -> None:
        self._rows, self._degrees, self._overlap = matrix.shape[0], np.diff(matrix.indptr), overlap
        sizes = sorted_sizes(matrix)
        self._rounding, terms = rounding, sizes.shape[1]
        # Each column's ℓ₁ norm is least when its largest entries are lost.
        self._least_sums = rounding.down(sizes[:, lost_rows:].sum(axis=1), terms)
        self._largest_sum = float(rounding.up(sizes.sum(axis=1).max(), terms))
        shared = rounding.up(sizes[:, :overlap].sum(axis=1), terms)
        # The sign of a whole column changes no constant.
        has_one_sign = (abs(matrix.sign().sum(axis=0)) == self._degrees).all()
        # Entries that cancel may cease to once a row is lost.
        values = abs(matrix) if has_one_sign or lost_rows else matrix

        def largest(weights: Floats) -> Floats:
            """Above weights[j]·|⟨sign(Xᵢ), X_j⟩| for all j ≠ i."""
            limit = rounding.up((weights * shared).max())
            if not all_products:
                return np.full(len(shared), limit)
            found = largest_products(values.sign(), sparse.csc_array(values * weights))[0]
            return np.asarray(np.minimum(limit, found + rounding.error(limit, terms)))

        self._unshifted_leaks = largest(np.ones(len(shared)))
        # Let X_j have a sum from a_j to b. Then ⟨hᵢ, X_j⟩ lies from −cᵢ·b to
        # ⟨sign(Xᵢ), X_j⟩ − cᵢ·a_j. We take the least cᵢ at which that is at most cᵢ·b for all j.
        self._shifts = None
        if has_one_sign and (self._least_sums > 0).all():
            self._shifts = largest(1 / (self._least_sums + self._largest_sum))

    def pairs(self, s: int) -> Iterator[UdpPair]:
        for duals in self._choices:
            delta = self._rounding.up(sqrt(duals.diagonal + (s - 1) * duals.off_diagonal))
            yield UdpPair(s, float(duals.kappas[s - 1]), delta, ROUTE)

    @property
    def recovery_s(self) -> int:
        """The largest s with κ < ½."""
        return max((int(np.searchsorted(d.kappas, 0.5)) for d in self._choices), default=0)

    @cached_property
    def _choices(self) -> list[_Duals]:
        """A smaller shift raises κ and may lower Δ. The leak is convex in the shift."""
        choices = [(np.zeros_like(self._least_sums), self._unshifted_leaks)]
        if self._shifts is not None:
            for part in np.arange(1, _SHIFT_STEPS + 1) / _SHIFT_STEPS:
                shifts = part * self._shifts
                leaks = (1 - part) * self._unshifted_leaks + shifts * self._largest_sum
                choices.append((shifts, self._rounding.up(leaks)))
        with np.errstate(all="ignore"):
            return [duals for choice in choices if (duals := self._evaluate(*choice))]

    def _evaluate(self, shifts: Floats, leaks: Floats) -> _Duals | None:
        rounding, n, degrees = self._rounding, self._rows, self._degrees
        gains = rounding.down(self._least_sums * (1 - shifts - rounding.error(1.0)))
        if not ((gains > 0) & (self._least_sums > 0)).all():
            return None
        totals = gains + leaks
        kappas = rounding.up(np.sort(leaks / totals)[::-1].cumsum(), len(totals))

        # Lost rows only shorten a sum of the hᵢ, so their products are taken over all rows. Beside
        # the rows that i and j share, ⟨hᵢ, h_j⟩ has a term that is linear in each shift and degree.
        def term(first: Floats, second: Floats, degree: Ints) -> Floats:
            return np.asarray(n * first * second - (first + second) * degree)

        ends = np.array([shifts.min(), shifts.max()])
        corners = term(ends[:, None], ends, np.array([degrees.min(), degrees.max()])[:, None, None])
        error = rounding.error(n * ends[1] ** 2 + 3 * degrees.max())
        squares = degrees + term(shifts, shifts, degrees) + error
        products = max(self._overlap + corners.max(), -corners.min()) + error
        diagonal = float(rounding.up((squares / totals / totals).max()))
        off_diagonal = float(rounding.up(products / totals.min() / totals.min()))
        return _Duals(kappas, diagonal, off_diagonal) if diagonal + off_diagonal < inf else None
