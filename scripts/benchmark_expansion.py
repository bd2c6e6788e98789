"""The exact search for N_j beside a pruned search in Python, on a random 256 × 1024 graph.

scripts/run python scripts/benchmark_expansion.py [SECONDS]    # our limit; 120 by default
"""

import sys
from functools import partial
from time import perf_counter

import numpy as np
from timing import best_time

import expanders

PEER_SECONDS = 60


def pruned_search(masks, size, deadline):
    """Depth first over bitsets, dropping a prefix that already has as many rows as the best set."""
    best = float("inf")

    def extend(start, covered, left):
        nonlocal best
        if left > 1 and perf_counter() > deadline:
            raise TimeoutError
        for column in range(start, len(masks) - left + 1):
            union = covered | masks[column]
            if union.bit_count() < best:
                if left == 1:
                    best = union.bit_count()
                else:
                    extend(column + 1, union, left - 1)

    try:
        extend(0, 0, size)
    except TimeoutError:
        return None
    return best


limit = float(sys.argv[1]) if sys.argv[1:] else 120
rng = np.random.default_rng(0)
graph = expanders.from_neighbors([rng.choice(256, 8, replace=False) for _ in range(1024)], 256)
masks = [sum(1 << row for row in rows) for rows in graph.neighbors().tolist()]
expanders.min_neighbors(graph, 4)  # Compiles the kernels.

print("| j | N_j | ours | pruned Python search | ratio |\n" + "|---" * 5 + "|")
peer_value = 0
for size in range(3, 11):
    seconds, bound = best_time(partial(expanders.min_neighbors, graph, size, limit), repeats=1)
    peer = f"over {PEER_SECONDS} s | "
    if peer_value is not None:
        search = partial(pruned_search, masks, size, perf_counter() + PEER_SECONDS)
        peer_seconds, peer_value = best_time(search, repeats=1)
    if peer_value is not None:
        if not bound.lower <= peer_value <= bound.upper:
            raise SystemExit(f"the searches disagree at size {size}")
        peer = f"{peer_seconds:.3g} s | {peer_seconds / seconds:,.0f}"
    value = bound.lower if bound.exact else f"{bound.lower} to {bound.upper}"
    print(f"| {size} | {value} | {seconds:.3g} s | {peer} |", flush=True)
