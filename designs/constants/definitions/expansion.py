"""The expansion ε, as a constant of a design."""

from fractions import Fraction
from typing import Any

from designs.constants.study.constant import Constant, Evidence
from designs.constants.study.graph_study import GraphStudy
from designs.design import Design
from expanders._support.arguments import integer
from expanders._support.budget import Budget
from expanders.bound import Bound, Number
from expanders.graph import column_indices
from expanders.neighborhoods.collisions import obstacle_to_search


class Expansion(Constant):
    name = "expansion"
    parameter = "set_size"
    needs = "a left-regular graph: non-zeros of one size, and as many in every column"

    def __init__(self, study: GraphStudy, value: Fraction) -> None:
        super().__init__(study, value)
        self._collisions = study.collisions
        self._size = integer("the set size", int(value), 1, study.collisions.size)

    @classmethod
    def applies(cls, design: Design) -> bool:
        return design.pattern is not None

    @property
    def order(self) -> int:
        return self._size

    def bound(self) -> Bound[Any]:
        return self._collisions.expansion(self._size)

    def obstacle(self, limit: Number) -> str:
        return obstacle_to_search(self._collisions.graph, self._size)

    def search(self, budget: Budget) -> None:
        self._collisions.narrow(self._size, budget)

    def restore(self, witness: Any, evidence: Evidence) -> None:
        self._collisions.record(column_indices(witness, self._collisions.graph.p))
