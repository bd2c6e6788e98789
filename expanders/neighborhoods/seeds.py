"""Whether a graph's rows come in seeds: blocks of rows, with one row of every column in each."""

import numpy as np

from expanders.constructions.guv import GuvGraph
from expanders.constructions.linear_code import LinearCodeGraph
from expanders.graph import Graph


def smallest_seed(graph: Graph) -> int | None:
    """The rows of the smallest seed, or None if the rows are not known to come in seeds.

    A stored graph has seeds if they are runs of consecutive rows, as in a file that we wrote.
    """
    family = graph.unshuffled
    if isinstance(family, LinearCodeGraph):
        return int(np.diff(family.offsets, append=graph.n).min())
    if isinstance(family, GuvGraph):
        return graph.n // graph.degree
    if not family.nbytes:
        return None
    table = family.neighbors()
    first, last = table.min(axis=0), table.max(axis=0)
    return int((last - first).min()) + 1 if (last[:-1] < first[1:]).all() else None
