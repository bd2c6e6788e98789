"""Compiled loops over a neighbour table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from expanders._support.jit import kernel

_SORTED_BY_INSERTION = 32


@kernel
def gather_sums(table: NDArray[Any], r: NDArray[np.float64], sums: NDArray[np.float64]) -> None:
    for column in range(table.shape[0]):
        total = 0.0
        for edge in range(table.shape[1]):
            total += r[np.uint64(table[column, edge])]
        sums[column] = total


@kernel
def draw_distinct_rows(words: NDArray[np.uint64], n: int, table: NDArray[Any]) -> None:
    """Word i of a column, modulo n − i, is the rank of its next row among the rows still free.

    This is a merge sort. A sorted stretch of draws holds ranks among the rows that were free when
    the stretch began, so the stretch of all draws holds the rows themselves.
    """
    degree = table.shape[1]
    earlier = np.empty(degree, np.int64)
    for column in range(table.shape[0]):
        for drawn in range(degree):
            rank = np.int64(words[column, drawn] % np.uint64(n - drawn))
            place = drawn - drawn % _SORTED_BY_INSERTION
            while place < drawn and table[column, place] <= rank:
                rank += 1
                place += 1
            for later in range(drawn, place, -1):
                table[column, later] = table[column, later - 1]
            table[column, place] = rank
        length = _SORTED_BY_INSERTION
        while length < degree:
            for start in range(0, degree - length, 2 * length):
                _merge_draws(table[column, start : start + 2 * length], length, earlier)
            length *= 2


@kernel
def _merge_draws(ranks: NDArray[Any], length: int, earlier: NDArray[np.int64]) -> None:
    """Merge the first `length` ranks with the rest, which skip the rows that those took."""
    for place in range(length):
        earlier[place] = ranks[place]
    skipped = 0
    for later in range(ranks.size - length):
        rank = np.int64(ranks[length + later])
        while skipped < length and earlier[skipped] <= rank + skipped:
            ranks[later + skipped] = earlier[skipped]
            skipped += 1
        ranks[later + skipped] = rank + skipped
    for place in range(skipped, length):
        ranks[ranks.size - length + place] = earlier[place]
