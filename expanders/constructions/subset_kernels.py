"""The product with consecutive subsets, in a few additions a column whatever the degree."""

import numpy as np

from expanders._support.jit import kernel
from expanders.graph import Floats, Ints


@kernel
def subset_sums(rows: Ints, r: Floats, sums: Floats) -> None:
    """Fill `sums` with the sums of `r` over consecutive subsets.

    `rows` holds the rows of the first subset and then n. It is overwritten.
    """
    tails = np.zeros(rows.size)  # tails[i] is the sum over rows[i:], without the n.
    moved, done = rows.size - 2, 0
    while True:
        for place in range(moved, 0, -1):
            tails[place] = tails[place + 1] + r[rows[place]]
        run = min(rows[1] - rows[0], sums.size - done)
        for step in range(run):
            sums[done + step] = tails[1] + r[rows[0] + step]
        done += run
        if done == sums.size:
            return
        rows[0], moved = 0, 1
        while rows[moved] + 1 == rows[moved + 1]:
            rows[moved], moved = moved, moved + 1
        rows[moved] += 1
