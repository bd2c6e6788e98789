"""Some rows of a graph that is too large to copy."""

from functools import cached_property
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from designs.design.arrays import Matrix
from designs.design.base import Design, ScannedBlock
from expanders.constructions.shuffled import Shuffle
from expanders.graph import Floats, Ints


class GraphRows(Design):
    """Columns and products come from the whole graph. The norms take one scan."""

    def __init__(self, whole: Design, rows: Ints) -> None:
        super().__init__((rows.size, whole.shape[1]), nbytes=whole.nbytes)
        self._whole, self._rows = whole, rows

    @property
    def nnz(self) -> int:
        return self._degrees[0]

    @property
    def max_column_norm(self) -> float:
        return abs(self._whole.scale) * sqrt(self._degrees[1])

    @property
    def max_column_sum(self) -> float:
        return abs(self._whole.scale) * self._degrees[1]

    @cached_property
    def _degrees(self) -> tuple[int, int]:
        """The sum and the largest of the columns' numbers of non-zeros."""
        total = largest = 0
        for block in self.scan(np.full(self.shape[0], 1 / self._whole.scale)):
            degrees = np.rint(block.correlations)
            total, largest = total + int(degrees.sum()), max(largest, int(degrees.max()))
        return total, largest

    @property
    def scan_work(self) -> float:
        return self._whole.scan_work

    @property
    def _block_width(self) -> int:
        return self._whole._block_width

    def columns(self, indices: ArrayLike) -> Matrix:
        matrix = self._whole.columns(indices)[self._rows]
        matrix.sort_indices()  # type: ignore[union-attr]
        return matrix

    def normalized(self, normalize: str) -> Design:
        return self[:, np.arange(self.shape[1])].normalized(normalize)

    def _on_all_rows(self, r: Floats) -> Floats:
        spread = np.zeros((self._whole.shape[0], *r.shape[1:]))
        np.add.at(spread, self._rows, r)
        return spread

    def _correlate(self, r: Floats, start: int, stop: int) -> Floats:
        return self._whole._correlate(self._on_all_rows(r), start, stop)

    def _scan_block(self, r: Floats, start: int, stop: int) -> ScannedBlock:
        return self._whole._scan_block(self._on_all_rows(r), start, stop)

    def _submatrix(self, rows: Ints | None, columns: Ints | None) -> Design:
        return self._whole._submatrix(self._rows if rows is None else self._rows[rows], columns)

    def _signed(self) -> Design:
        return self[:, np.arange(self.shape[1])].signed()

    def _shuffled(self, shuffle: Shuffle) -> Design:
        return GraphRows(self._whole._shuffled(shuffle), self._rows)
