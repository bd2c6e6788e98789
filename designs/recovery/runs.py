"""Runs of neighbouring columns that together meet every row about once.

Reed–Solomon and greedy graphs have them. Such a run looks like a constant background, and so like
any other such run.
"""

import numpy as np

from designs.design import Design
from expanders.graph import Ints


def run_length(design: Design) -> int:
    n, p = design.shape
    return min(p, max(1, round(n * p / max(1, design.nnz))))


def are_clustered(design: Design, listed: Ints) -> bool:
    """Whether most of these ascending columns, if there are any, lie within two runs' length."""
    reach = np.minimum(2 * run_length(design), design.shape[1] - listed)
    together = listed.searchsorted(listed + reach) - np.arange(listed.size)
    return bool(not listed.size or 2 * together.max() > listed.size)


def likeliest_runs(design: Design, listed: Ints) -> list[Ints]:
    """The three aligned runs that hold the most listed columns, and the family's first two."""
    length, p = run_length(design), design.shape[1]
    numbers, counts = np.unique(listed // length, return_counts=True)

    def run(number: int) -> Ints:
        return number * length + np.arange(max(0, min(length, p - number * length)))

    runs = [run(int(number)) for number in numbers[np.argsort(-counts, kind="stable")[:3]]]
    graph = design.graph
    return runs + [graph.from_unshuffled(run(i)) if graph else run(i) for i in (0, 1)]
