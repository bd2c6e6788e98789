"""The largest cosine between columns of a matrix, and the range of their lengths."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from designs.constants.study.rounding import Rounding
from designs.design import Design, Matrix, dense
from expanders._support.budget import Budget
from expanders.bound import Bound
from expanders.graph import Floats
from expanders.neighborhoods.collisions import obstacle_to_search
from expanders.neighborhoods.overlap import NO_PAIR

_TILE_COLUMNS = 1024
_TILE_ENTRIES = 2**22
# All pairs of this many columns take hours to compare.
_MAX_COMPARED_COLUMNS = 10**6


@dataclass(frozen=True)
class Cosines:
    """An empty column has cosine 0 with all others.

    `shortest` and `longest` bound the lengths of all columns, so they are 0 and infinity unless all
    were seen. `shortest_column` is the shortest of those that were.
    """

    coherence: Bound[float]
    shortest_column: int
    shortest: float = 0.0
    longest: float = np.inf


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
    first, second = dense(unit_columns(design.columns(pair))[0]).T
    return max(0.0, float(abs(first @ second)) - rounding.error(3.0, design.shape[0]))


def obstacle_to_all_pairs(design: Design) -> str:
    """Why no time limit would let all pairs of columns be compared, or "" if one would."""
    if design.graph:
        return obstacle_to_search(design.graph, 2)
    p = design.shape[1]
    return f"{p:,} columns have too many pairs to compare" if p > _MAX_COMPARED_COLUMNS else ""


def measure_cosines(design: Design, budget: Budget, rounding: Rounding) -> Cosines:
    n, p = design.shape
    per_column = max(1.0, design.nnz / p)
    width = max(2, min(_TILE_COLUMNS, int(_TILE_ENTRIES / per_column)))
    pair_work = 4 + (n / 25 if per_column > n / 4 else 5 * per_column**2 / n)
    norms: list[Floats] = []
    tiles, largest, pair = [], -1.0, (0, 1)
    for start in range(0, p, width):
        stop = min(p, start + width)
        if not budget.take((stop - start) * (stop * pair_work + 30 * per_column)) and start:
            lower = pair_cosine(design, pair, rounding)
            bound = Bound.between(lower, "a pair of columns", 1.0, "always 1", pair)
            return Cosines(bound, int(np.concatenate(norms).argmin()))
        tile, lengths = unit_columns(design.columns(np.arange(start, stop)))
        tiles.append(tile)
        norms.append(lengths)
        for index, earlier in enumerate(tiles):
            cosines = abs(dense(earlier.T @ tile))
            if earlier is tile:
                np.fill_diagonal(cosines, -1)
            if cosines.max() > largest:
                row, column = divmod(int(cosines.argmax()), stop - start)
                largest, pair = float(cosines.max()), (index * width + row, start + column)

    lengths = np.concatenate(norms)
    extremes = (
        int(lengths.argmin()),
        max(0.0, rounding.down(float(lengths.min()), n)),
        rounding.up(float(lengths.max()), n),
    )
    if p == 1:
        return Cosines(Bound.between(0.0, NO_PAIR, 0.0, NO_PAIR), *extremes)
    lower, upper = pair_cosine(design, pair, rounding), min(1.0, largest + rounding.error(3.0, n))
    bound = Bound.between(lower, "a pair of columns", upper, "all pairs", tuple(sorted(pair)))
    return Cosines(bound, *extremes)
