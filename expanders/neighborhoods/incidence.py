"""A graph's columns and rows as lists, for the searches."""

import numpy as np

from expanders._support.budget import Budget
from expanders.graph import Graph
from expanders.neighborhoods.kernels import Lists, row_lists

MAX_EDGES = 2**27
_SAMPLE_EDGES = 2**20
_WORK_PER_EDGE = 30


class Incidence:
    """The whole graph if the budget allows, or else a part, which can only give witnesses."""

    def __init__(self, graph: Graph, budget: Budget, least_columns: int = 2) -> None:
        affordable = int(min(MAX_EDGES, budget.remaining / 2 / _WORK_PER_EDGE))
        self.complete = graph.p <= max(least_columns, max(affordable, 2**12) // graph.degree)
        self.columns = np.arange(graph.p if self.complete else 0)
        """The graph's own index of each column in `lists`."""
        if not self.complete:
            count = max(least_columns, min(affordable, _SAMPLE_EDGES) // graph.degree)
            suspects = [column for column in graph.columns_near_first() if column >= count]
            self.columns = np.insert(np.arange(count), 1, suspects)
        table, n = graph.neighbors(self.columns), graph.n
        if n > table.size:
            used, renumbered = np.unique(table, return_inverse=True)
            table, n = renumbered.reshape(table.shape), used.size
        table = table.astype(np.uint32)
        self.lists = Lists(table, *row_lists(table, n))
        self.transitive = self.complete and graph.is_transitive
        weights = np.diff(self.lists.starts).astype(float)
        self.column_work = float(weights @ weights) / len(table)
        """The mean length of all row lists of a column."""
        budget.spend(_WORK_PER_EDGE * table.size)
