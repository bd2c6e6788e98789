"""The largest cosine between columns of a matrix, and the range of their lengths."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designs.constants.study.block import compact_columns
from designs.constants.study.rounding import Rounding
from designs.constants.study.sparse_products import (
    MAX_PRODUCT_ENTRIES,
    largest_products,
    product_work,
)
from designs.design import Design, Matrix, dense
from expanders._support.budget import Budget
from expanders.bound import Bound
from expanders.graph import Floats
from expanders.neighborhoods.collisions import obstacle_to_search
from expanders.neighborhoods.overlap import NO_PAIR, checked_pair

_TILE_COLUMNS = 1024
_TILE_ENTRIES = 2**22
# All pairs of this many columns take hours to compare.
_MAX_COMPARED_COLUMNS = 10**6

_Closest = tuple[float, tuple[int, int], Floats]
"""Among the first columns: the largest cosine as computed, its pair, and all their lengths."""


@dataclass(frozen=True)
class Cosines:
    """An empty column has cosine 0 with all others.

    `shortest` and `longest` bound the lengths of all columns, so they are 0 and infinity unless all
    were seen. `shortest_column` is the shortest of those that were.
    """

    coherence: Bound[float]
    is_complete: bool
    """Whether all pairs of columns were compared."""
    shortest_column: int
    shortest: float = 0.0
    longest: float = np.inf

    def with_lengths(self, lengths: Floats, rows: int, rounding: Rounding) -> "Cosines":
        """With the computed lengths of all columns."""
        return replace(
            self,
            shortest_column=int(lengths.argmin()),
            shortest=max(0.0, rounding.down(float(lengths.min()), rows)),
            longest=rounding.up(float(lengths.max()), rows),
        )

    def at_most(self, limit: float, source: str) -> "Cosines":
        """With this upper end, if it is the lower one."""
        old = self.coherence
        if limit >= old.upper:
            return self
        new = Bound.between(old.lower, old.lower_source, limit, source, old.witness)
        return replace(self, coherence=new)

    def with_pair(self, design: Design, pair: ArrayLike | None, rounding: Rounding) -> "Cosines":
        """With these two columns, measured here, as the lower end."""
        if pair is None:
            return self
        lower = pair_cosine(design, checked_pair(pair, design.shape[1]), rounding)
        return replace(self, coherence=replace(self.coherence, lower=lower))


def unit_columns(matrix: Matrix, order: int = 2) -> tuple[Matrix, Floats]:
    """The columns scaled to unit ℓ₁ or ℓ₂ norm, and their norms. Empty columns stay empty.

    The relative error of an entry is that of a sum over its column.
    """
    # Dividing by a power of two is exact, and keeps the squares from under- or overflowing.
    exponents = np.clip(np.frexp(dense(abs(matrix).max(axis=0)).ravel())[1], -1000, 1000)
    scaled = matrix * np.ldexp(1.0, -exponents)
    norms = (abs(scaled) ** order).sum(axis=0) ** (1 / order)
    unit = scaled * (1 / np.where(norms > 0, norms, 1))
    return unit.tocsc() if sparse.issparse(unit) else unit, np.ldexp(norms, exponents)


def pair_cosine(design: Design, pair: tuple[int, ...], rounding: Rounding) -> float:
    """A lower bound on the absolute cosine of two columns."""
    first, second = dense(unit_columns(compact_columns(design, pair))[0]).T
    return max(0.0, float(abs(first @ second)) - rounding.error(3.0, design.shape[0]))


def obstacle_to_all_pairs(design: Design) -> str:
    """Why no time limit would let all pairs of columns be compared, or "" if one would."""
    if design.graph:
        return obstacle_to_search(design.graph, 2)
    p = design.shape[1]
    return f"{p:,} columns have too many pairs to compare" if p > _MAX_COMPARED_COLUMNS else ""


def measure_cosines(design: Design, budget: Budget, rounding: Rounding) -> Cosines:
    """Compare all pairs of columns if the budget covers them, and otherwise the first columns."""
    n, p = design.shape
    compare = _closest_in_tiles if 4 * design.nnz > n * p else _closest_by_shared_rows
    largest, pair, lengths = compare(design, budget)
    if p == 1:
        bound = Bound.between(0.0, NO_PAIR, 0.0, NO_PAIR)
    else:
        lower, witness = pair_cosine(design, pair, rounding), tuple(sorted(pair))
        bound = Bound.between(lower, "a pair of columns", 1.0, "always 1", witness)
    cosines = Cosines(bound, lengths.size == p, int(lengths.argmin()))
    if not cosines.is_complete:
        return cosines
    cosines = cosines.at_most(max(largest, 0) + rounding.error(3.0, n), "all pairs")
    return cosines.with_lengths(lengths, n, rounding)


def _tile_width(design: Design) -> int:
    """So many columns are compared whatever the budget."""
    return max(2, min(_TILE_COLUMNS, _TILE_ENTRIES * design.shape[1] // max(1, design.nnz)))


def _closest_in_tiles(design: Design, budget: Budget) -> _Closest:
    (n, p), width = design.shape, _tile_width(design)
    norms: list[Floats] = []
    tiles, largest, pair = [], -1.0, (0, 1)
    for start in range(0, p, width):
        stop = min(p, start + width)
        if not budget.take((stop - start) * (stop * (4 + n / 25) + 30 * n)) and start:
            break
        tile, lengths = unit_columns(dense(design.columns(np.arange(start, stop))))
        tiles.append(tile)
        norms.append(lengths)
        for index, earlier in enumerate(tiles):
            cosines = abs(earlier.T @ tile)
            if earlier is tile:
                np.fill_diagonal(cosines, -1)
            if cosines.max() > largest:
                row, column = divmod(int(cosines.argmax()), stop - start)
                largest, pair = float(cosines.max()), (index * width + row, start + column)
    return largest, pair, np.concatenate(norms)


def _closest_by_shared_rows(design: Design, budget: Budget) -> _Closest:
    p = design.shape[1]
    may_copy = design.nnz <= min(MAX_PRODUCT_ENTRIES, budget.remaining / 100)
    matrix = compact_columns(design, np.arange(p if may_copy else min(p, _tile_width(design))))
    if not budget.take(product_work(matrix)):
        matrix = matrix[:, : _tile_width(design)]
    unit, lengths = unit_columns(matrix)
    sizes, partners = largest_products(unit, unit)
    first = int(sizes.argmax())
    return float(sizes[first]), (first, int(partners[first])), lengths
