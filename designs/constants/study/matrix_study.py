"""What the cosines between columns prove, for a matrix that is no left-regular graph."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from math import inf

from numpy.typing import ArrayLike

from designs.constants.study import udp_pairs
from designs.constants.study.base import Study
from designs.constants.study.cosines import Cosines, obstacle_to_all_pairs, pair_cosine
from designs.constants.study.proof import Proof
from designs.constants.study.rounding import Rounding
from designs.constants.study.udp_pairs import UdpPair
from designs.design import Design
from expanders.bound import Bound, Number
from expanders.neighborhoods.overlap import checked_pair


class MatrixStudy(Study):
    def __init__(self, design: Design, s: int, rounding: Rounding, cosines: Cosines) -> None:
        super().__init__(design, s, rounding)
        self._cosines = cosines

    @property
    def coherence(self) -> Bound[float]:
        return self._cosines.coherence

    @property
    def column_lengths(self) -> tuple[float, float]:
        return self._cosines.shortest, self._cosines.longest

    @property
    def compared_all_pairs(self) -> bool:
        return self._cosines.longest < inf

    @property
    def suspects(self) -> list[tuple[int, ...]]:
        return [(self._cosines.shortest_column,), *super().suspects]

    def adopt_pair(self, pair: ArrayLike | None) -> None:
        if pair is not None:
            columns = checked_pair(pair, self.design.shape[1])
            lower = pair_cosine(self.design, columns, self.rounding)
            self._cosines = replace(self._cosines, coherence=replace(self.coherence, lower=lower))

    def closed_form_pairs(self, s: int, kappa: Fraction | None) -> Iterator[UdpPair]:
        return udp_pairs.coherence_pairs(
            self.coherence.upper, *self.column_lengths, s, self.rounding
        )

    def rip1_proofs(self) -> Iterator[Proof]:
        if self.s == 1 and self._cosines.shortest > 0:
            yield Proof(Fraction(0), "no column is empty")

    def closed_forms_may_improve(self, s: int, kappa: Number) -> bool:
        if self.compared_all_pairs or obstacle_to_all_pairs(self.design):
            return False
        return s * self.coherence.lower / (1 + self.coherence.lower) < kappa
