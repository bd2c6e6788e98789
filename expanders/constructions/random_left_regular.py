"""Random left-regular graphs."""

import numpy as np

from expanders._support.arguments import integer
from expanders._support.memory import require_memory
from expanders.graph import BLOCK_EDGES, Graph, StoredGraph, index_dtype


def random_left_regular(n: int, p: int, degree: int, seed: int = 0) -> Graph:
    """Each of p columns draws `degree` distinct rows out of n, uniformly and independently.

    Only PCG64's raw stream is used, so a seed gives the same graph on every platform and numpy
    version. Nothing is proved of a draw until it is measured.

    Parameters
    ----------
    n, p : int
        The rows (measurements) and the columns (unknowns).
    degree : int
        The non-zeros in each column, from 1 to n.
    seed : int, default 0
        From 0 to 2**128 − 1.

    Returns
    -------
    Graph
        It stores its p·degree edges.

    Raises
    ------
    ValueError
        If an argument is out of its range, or the edges would not fit in memory.

    Examples
    --------
    >>> expanders.random_left_regular(n=12, p=3, degree=4, seed=7).neighbors().tolist()
    [[2, 3, 8, 9], [1, 8, 9, 10], [0, 6, 7, 8]]
    """
    from expanders._support.table_kernels import draw_distinct_rows

    n, p, seed = integer("n", n), integer("p", p), integer("seed", seed, 0, 2**128 - 1)
    degree = integer(f"degree, with n = {n},", degree, 1, n)
    dtype = index_dtype(n)
    require_memory(p * degree * dtype.itemsize, f"a random graph with {p * degree:,} edges")
    table = np.empty((p, degree), dtype)
    stream = np.random.PCG64(seed)
    width = max(1, BLOCK_EDGES // degree)
    for start in range(0, p, width):
        block = table[start : start + width]
        draw_distinct_rows(stream.random_raw(block.shape), n, block)
    recipe = {"family": "random", "n": n, "p": p, "degree": degree, "seed": seed}
    return StoredGraph(table, n, recipe)
