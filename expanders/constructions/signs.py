"""Signs for a graph's edges that make the rows of its matrix nearly orthogonal.

The squared inner products of the columns have the same sum as those of the rows, and that sum is
least, at Welch's bound, when the rows are orthogonal and equally long. So each edge in turn takes
the sign that makes the sum smaller. Where both signs give the same sum it changes sign, which lets
the search leave a plateau. The first sweep starts from an empty matrix and settles ties by a fixed
pseudo-random sequence. All arithmetic is in integers, so every platform gets the same signs.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from expanders._support.memory import require_memory
from expanders.graph import Graph, Ints, index_dtype

# A recipe must always give the same matrix, so the sweeps and the sequence can never change.
# On greedy graphs of 230 to 1,000 rows, 48 sweeps lowered the sum by under 0.3% more.
_SWEEPS = 16
_SEED = 0

# These limit time and memory, and do not affect the signs.
_MAX_SWEEP_WORK = 2**37
_MAX_KEPT_PRODUCTS = 2**28
_WORK_A_CALL = 2**27

Sweep = Callable[[Ints, Ints, int, int], int]
"""From (signs, the signs that settle ties, first column, end) to how much the sum fell."""


def orthogonalizing_signs(graph: Graph) -> Ints:
    """+1 or −1 for each entry of ``graph.neighbors()``. A shuffle moves signs with their column."""
    edges = graph.p * graph.degree
    require_memory(32 * edges, f"signing {edges:,} edges", "only a stored graph can have signs")
    sweep, work = _cheaper_sweep(graph.unshuffled.neighbors(), graph.n)
    if work > _MAX_SWEEP_WORK:
        raise ValueError(
            f"choosing signs for {graph.p:,} columns of degree {graph.degree:,} would take too "
            "long: lower p or the degree"
        )
    words = np.random.PCG64(_SEED).random_raw(edges // 64 + 1).astype("<u8")
    bits = np.unpackbits(words.view(np.uint8), count=edges, bitorder="little")
    ties = (1 - 2 * bits.view(np.int8)).reshape(graph.p, graph.degree)
    signs, width = np.zeros_like(ties), max(1, _WORK_A_CALL * graph.p // work)
    for turn in range(_SWEEPS):
        starts = range(0, graph.p, width)
        gain = sum(sweep(signs, ties, start, min(start + width, graph.p)) for start in starts)
        if turn and not gain:
            break
        np.negative(signs, out=ties)
    in_order = np.empty_like(signs)
    in_order[graph.from_unshuffled(np.arange(graph.p))] = signs
    return in_order


def _cheaper_sweep(table: Ints, n: int) -> tuple[Sweep, int]:
    """One of two sweeps that give the same signs, and how many array entries it visits."""
    from expanders.constructions.sign_kernels import sweep_by_columns, sweep_by_rows

    if n > table.size:
        table = np.unique(table, return_inverse=True)[1].reshape(table.shape)
        table = table.astype(index_dtype(table.size))
    weights = np.bincount(table.ravel())
    pairs = weights.size * (weights.size - 1) // 2
    by_rows, by_columns = (
        table.size * table.shape[1],
        3 * int(np.square(weights, dtype=float).sum()),
    )
    if pairs <= max(_MAX_KEPT_PRODUCTS, table.size) and by_rows + pairs <= by_columns:
        dtype = np.dtype(np.int16 if weights.max() < 2**15 else np.int64)
        require_memory(pairs * dtype.itemsize, "the inner products of the rows")
        return partial(sweep_by_rows, table, np.zeros(pairs, dtype)), by_rows
    starts = np.append(0, np.cumsum(weights))
    order = np.argsort(table, axis=None).astype(index_dtype(table.size))
    members = np.column_stack(np.divmod(order, table.shape[1]))
    products = np.zeros(len(table), np.int64)
    return partial(sweep_by_columns, table, starts, members, products), by_columns
