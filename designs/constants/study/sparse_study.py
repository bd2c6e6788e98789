"""What the pattern of non-zeros proves, for a matrix with zeros that is no left-regular graph."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designs.constants.study import pattern_duals
from designs.constants.study.base import Comparisons, Setting
from designs.constants.study.block import compact_columns
from designs.constants.study.cosines import measure_cosines, unit_columns
from designs.constants.study.matrix_study import MatrixStudy
from designs.constants.study.pattern_duals import PatternDuals, sorted_sizes
from designs.constants.study.proof import Proof
from designs.constants.study.sparse_products import product_work
from designs.constants.study.udp_pairs import UdpPair
from designs.design import Design
from expanders.bound import Bound, Number
from expanders.graph import Graph, StoredGraph
from expanders.neighborhoods.overlap import bound_overlap, with_pair

_MAX_PADDED_EDGES = 2**25
# With more columns of another degree than this, a matrix is taken to be irregular by design.
_MAX_IRREGULAR_SHARE = 0.1


def has_usable_pattern(design: Design) -> bool:
    """Whether there are zeros, and the columns fit a table if each is padded to the fullest."""
    n, p = design.shape
    if not 0 < design.nnz < min(n * p, _MAX_PADDED_EDGES):
        return False
    return p * int(np.diff(design.tocsc().indptr).max()) <= _MAX_PADDED_EDGES


class SparseStudy(MatrixStudy):
    def __init__(self, setting: Setting, comparisons: Comparisons) -> None:
        design, rounding = setting.design, setting.rounding
        n, p = design.shape
        self._matrix = compact_columns(design, np.arange(p))
        self._degrees, self._padded = np.diff(self._matrix.indptr), _padded_graph(self._matrix)
        # The overlap is the cheapest comparison of pairs, but proves little where zeros are few.
        share = 0.8 if 4 * design.nnz <= n * p else 0.2
        self._overlap = bound_overlap(self._padded, comparisons.budget("overlaps", share))
        self._compared_overlaps = self._overlap.upper < self._padded.degree
        work = 2 * product_work(self._matrix)
        self._compared_products = comparisons.budget("products", 0.5).take(work)
        self._duals = None
        if self._compared_overlaps or self._compared_products:
            overlap, all_products = self._overlap.upper, self._compared_products
            self._duals = PatternDuals(
                self._matrix, overlap, setting.lost_rows, rounding, all_products
            )
        cosines = measure_cosines(design, comparisons.budget("pairs", 1.0), rounding)
        if self._compared_overlaps and not cosines.is_complete:
            unit, lengths = unit_columns(self._matrix)
            cosines = cosines.with_lengths(lengths, n, rounding)
            # By Cauchy and Schwarz, no cosine exceeds the sum of some column's ω largest squares.
            squares = (sorted_sizes(unit)[:, : self._overlap.upper] ** 2).sum(axis=1)
            cosines = cosines.at_most(float(squares.max()) + rounding.error(3.0, n), "the overlap")
        super().__init__(setting, cosines)

    @property
    def overlap(self) -> Bound[int]:
        return self._overlap

    def adopt_overlap(self, pair: ArrayLike | None) -> None:
        self._overlap = with_pair(self._padded, self._overlap, pair)

    @property
    def comparisons(self) -> dict[str, bool]:
        made = {"overlaps": self._compared_overlaps, "products": self._compared_products}
        return super().comparisons | made

    @property
    def suspects(self) -> list[tuple[int, ...]]:
        sparsest = (int(self._degrees.argmin()),)
        return list(
            dict.fromkeys(filter(None, [*super().suspects, sparsest, self.overlap.witness]))
        )

    @property
    def irregular_columns(self) -> list[int]:
        columns = np.flatnonzero(self._degrees != np.bincount(self._degrees).argmax())
        return columns.tolist() if columns.size <= _MAX_IRREGULAR_SHARE * self._degrees.size else []

    def closed_form_pairs(self, s: int, kappa: Fraction | None) -> Iterator[UdpPair]:
        yield from super().closed_form_pairs(s, kappa)
        if self._duals:
            yield from self._duals.pairs(s)

    def recovery_proofs(self) -> Iterator[Proof]:
        if self._duals:
            yield Proof(self._duals.recovery_s, pattern_duals.ROUTE)

    def rip1_proofs(self) -> Iterator[Proof]:
        yield from super().rip1_proofs()
        if self._degrees.all():
            yield Proof(self._rip1_by_overlap, "the overlap")

    def closed_forms_may_improve(self, s: int, kappa: Number) -> bool:
        is_open = (
            not self.overlap.exact and s * self.overlap.lower < 2 * kappa * self._padded.degree
        )
        return is_open or super().closed_forms_may_improve(s, kappa)

    @cached_property
    def _rip1_by_overlap(self) -> Number:
        """A limit on δ₁. Let column i have at most the share mᵢ of its ℓ₁ norm on another's rows.

        Two entries of γ then cancel at most 2·min(mᵢ|γᵢ|, m_j|γ_j|), and that is at most
        |γᵢ| + |γ_j| times the harmonic mean of mᵢ and m_j.
        """
        sizes, degrees, overlap = sorted_sizes(self._matrix), self._degrees, self.overlap.upper
        if not overlap:
            return Fraction(0)
        if ((sizes == sizes[:, :1]) | (sizes == 0)).all():
            least, *others = np.sort(degrees)[: self.s].tolist()
            return sum((Fraction(2 * overlap, least + other) for other in others), Fraction(0))
        inverses = np.sort(sizes.sum(axis=1) / sizes[:, :overlap].sum(axis=1))[: self.s]
        total = (2 / (inverses[0] + inverses[1:])).sum()
        return float(self.rounding.up(total, 2 * sizes.shape[1] + self.s))


def _padded_graph(matrix: sparse.csc_array) -> Graph:
    """A graph with the same overlaps: short columns are filled up with rows of their own."""
    n, counts = matrix.shape[0], np.diff(matrix.indptr)
    is_entry = np.arange(counts.max()) < counts[:, None]
    table = np.empty(is_entry.shape, np.int64)
    table[is_entry], table[~is_entry] = matrix.indices, n + np.arange(table.size - matrix.nnz)
    return StoredGraph(table, n + table.size - matrix.nnz)
