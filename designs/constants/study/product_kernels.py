"""The compiled search for the largest entry in each row of a sparse product."""

import numpy as np

from expanders._support.jit import kernel
from expanders.graph import Floats, Ints

Compressed = tuple[Ints, Ints, Floats]
"""The starts, the indices and the values of a matrix that is held by columns or by rows."""


@kernel
def largest_in_rows(
    left: Compressed, right: Compressed, start: int, stop: int, sizes: Floats, partners: Ints
) -> None:
    """For each start ≤ i < stop, the largest |⟨left_i, right_j⟩| over j ≠ i, and that j.

    `left` is held by columns and `right` by rows. Where all products are 0, nothing is written.
    """
    column_starts, rows, weights = left
    row_starts, columns, values = right
    sums = np.zeros(sizes.size)
    for i in range(start, stop):
        for entry in range(column_starts[i], column_starts[i + 1]):
            row, weight = rows[entry], weights[entry]
            for other in range(row_starts[row], row_starts[row + 1]):
                sums[columns[other]] += weight * values[other]
        sums[i], largest = 0.0, 0.0
        for entry in range(column_starts[i], column_starts[i + 1]):
            row = rows[entry]
            for other in range(row_starts[row], row_starts[row + 1]):
                j = columns[other]
                if abs(sums[j]) > largest:
                    largest = abs(sums[j])
                    sizes[i], partners[i] = largest, j
                sums[j] = 0.0
