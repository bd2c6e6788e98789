"""The overlap ω, as a constant of a design."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from designs.constants.study.base import Study
from designs.constants.study.column_duals import ColumnDuals
from designs.constants.study.constant import Constant, Evidence
from designs.constants.study.graph_study import GraphStudy
from designs.design import Design
from expanders._support.budget import Budget
from expanders.bound import Bound, Number
from expanders.graph import Graph, StoredGraph
from expanders.neighborhoods.collisions import obstacle_to_search
from expanders.neighborhoods.overlap import bound_overlap, with_pair

_MAX_PADDED_EDGES = 2**25


class Overlap(Constant):
    """The overlap of a left-regular graph, which its study has measured."""

    name = "overlap"
    needs = "a graph, or a matrix with zeros"
    study: GraphStudy

    @classmethod
    def applies(cls, design: Design) -> bool:
        n, p = design.shape
        if design.graph or not 0 < design.nnz < min(n * p, _MAX_PADDED_EDGES):
            return design.graph is not None
        return p * int(np.diff(design.tocsc().indptr).max()) <= _MAX_PADDED_EDGES

    @classmethod
    def of(cls, study: Study, value: Fraction) -> Constant:
        return cls(study) if isinstance(study, GraphStudy) else _PatternOverlap(study)

    @property
    def order(self) -> int:
        return 2

    def bound(self) -> Bound[Any]:
        return self.study.collisions.overlap

    def obstacle(self, limit: Number) -> str:
        return obstacle_to_search(self.study.graph, 2)

    def restore(self, witness: Any, evidence: Evidence) -> None:
        self.study.adopt_pair(witness)


class _PatternOverlap(Constant):
    """The overlap of the non-zeros of any other sparse matrix."""

    name = Overlap.name

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._padded = _padded_graph(study.design)
        self._measured = bound_overlap(self._padded, Budget(work=0))

    @property
    def order(self) -> int:
        return 2

    def bound(self) -> Bound[Any]:
        return self._measured

    def obstacle(self, limit: Number) -> str:
        return ""

    def search(self, budget: Budget) -> None:
        found = bound_overlap(self._padded, budget)
        self._measured = min(self._measured, found, key=lambda bound: bound.upper - bound.lower)

    def evidence(self, stored_duals: Sequence[ColumnDuals]) -> Evidence:
        return {"all_pairs": True} if self._measured.upper < self._padded.degree else {}

    def restore(self, witness: Any, evidence: Evidence) -> None:
        self.search(Budget(work=np.inf if evidence else 0))
        self._measured = with_pair(self._padded, self._measured, witness)


def _padded_graph(design: Design) -> Graph:
    """A graph with the same overlaps: short columns are filled up with rows of their own."""
    matrix = design.tocsc()
    (n, p), counts = matrix.shape, np.diff(matrix.indptr)
    table = n + np.arange(p * int(counts.max())).reshape(p, -1)
    table[np.arange(table.shape[1]) < counts[:, None]] = matrix.indices
    return StoredGraph(table, n + table.size)
