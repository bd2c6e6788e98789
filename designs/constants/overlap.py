"""The overlap ω, as a constant of a design."""

from functools import cached_property
from typing import Any

import numpy as np

from designs.constants.constant import Constant, Evidence
from designs.design import Design
from expanders._support.budget import Budget
from expanders.bound import Bound
from expanders.graph import Graph, StoredGraph
from expanders.neighborhoods.overlap import bound_overlap, with_pair

_MAX_PADDED_EDGES = 2**25


class Overlap(Constant):
    name = "overlap"
    needs = "a graph, or a matrix with zeros"
    _measured: Bound[int] | None = None

    @classmethod
    def applies(cls, design: Design) -> bool:
        n, p = design.shape
        if design.graph or not 0 < design.nnz < min(n * p, _MAX_PADDED_EDGES):
            return design.graph is not None
        return p * int(np.diff(design.tocsc().indptr).max()) <= _MAX_PADDED_EDGES

    @property
    def order(self) -> int:
        return 2

    def bound(self) -> Bound[Any]:
        if self.study.collisions:
            return self.study.collisions.overlap
        return self._measured or bound_overlap(self._padded, Budget(work=0))

    def search(self, budget: Budget) -> None:
        if not self.study.collisions:
            found = bound_overlap(self._padded, budget)
            self._measured = min(self.bound(), found, key=lambda bound: bound.upper - bound.lower)

    def evidence(self) -> Evidence:
        measured = self._measured is not None and self._measured.upper < self._padded.degree
        return {"all_pairs": True} if measured else {}

    def restore(self, witness: Any, evidence: Evidence) -> None:
        if self.study.collisions:
            self.study.adopt_pair(witness)
        else:
            self.search(Budget(work=np.inf if evidence else 0))
            self._measured = with_pair(self._padded, self.bound(), witness)

    @cached_property
    def _padded(self) -> Graph:
        """A graph with the same overlaps: short columns are filled up with rows of their own."""
        matrix = self.study.design.tocsc()
        (n, p), counts = matrix.shape, np.diff(matrix.indptr)
        table = n + np.arange(p * int(counts.max())).reshape(p, -1)
        table[np.arange(table.shape[1]) < counts[:, None]] = matrix.indices
        return StoredGraph(table, n + table.size)
