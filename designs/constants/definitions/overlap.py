"""The overlap ω, as a constant of a design."""

from typing import Any

from designs.constants.study.constant import Constant, Evidence
from designs.constants.study.sparse_study import has_usable_pattern
from designs.design import Design
from expanders.bound import Bound, Number
from expanders.neighborhoods.collisions import obstacle_to_search


class Overlap(Constant):
    """The overlap of the non-zeros, which the study has measured. No lost row raises it."""

    name = "overlap"
    needs = "a graph, or a matrix with zeros"
    covers_lost_rows = True

    @classmethod
    def applies(cls, design: Design) -> bool:
        return design.pattern is not None or has_usable_pattern(design)

    @property
    def order(self) -> int:
        return 2

    def bound(self) -> Bound[Any]:
        return self.study.overlap

    def obstacle(self, limit: Number) -> str:
        graph = self.study.design.pattern
        return obstacle_to_search(graph, 2) if graph else ""

    def restore(self, witness: Any, evidence: Evidence) -> None:
        self.study.adopt_overlap(witness)
