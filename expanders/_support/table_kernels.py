"""Compiled loops over a neighbour table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from expanders._support.jit import kernel


@kernel
def gather_sums(table: NDArray[Any], r: NDArray[np.float64], sums: NDArray[np.float64]) -> None:
    for column in range(table.shape[0]):
        total = 0.0
        for edge in range(table.shape[1]):
            total += r[np.uint64(table[column, edge])]
        sums[column] = total


@kernel
def draw_distinct_rows(words: NDArray[np.uint64], n: int, table: NDArray[Any]) -> None:
    """Word i of a column, modulo n − i, is the rank of its next row among the rows still free."""
    for column in range(table.shape[0]):
        for drawn in range(table.shape[1]):
            row = np.int64(words[column, drawn] % np.uint64(n - drawn))
            place = 0
            while place < drawn and table[column, place] <= row:
                row += 1
                place += 1
            for later in range(drawn, place, -1):
                table[column, later] = table[column, later - 1]
            table[column, place] = row
