"""What the cosines between columns prove, for a matrix that is no left-regular graph."""

from collections.abc import Iterator
from fractions import Fraction

from numpy.typing import ArrayLike

from designs.constants.study import udp_pairs
from designs.constants.study.base import Setting, Study
from designs.constants.study.cosines import Cosines, obstacle_to_all_pairs
from designs.constants.study.proof import Proof
from designs.constants.study.udp_pairs import UdpPair
from expanders.bound import Bound, Number


class MatrixStudy(Study):
    def __init__(self, setting: Setting, cosines: Cosines) -> None:
        super().__init__(setting)
        self._cosines = cosines

    @property
    def coherence(self) -> Bound[float]:
        return self._cosines.coherence

    @property
    def column_lengths(self) -> tuple[float, float]:
        return self._cosines.shortest, self._cosines.longest

    @property
    def comparisons(self) -> dict[str, bool]:
        return {"pairs": self._cosines.is_complete}

    @property
    def suspects(self) -> list[tuple[int, ...]]:
        return list(filter(None, [(self._cosines.shortest_column,), self.coherence.witness]))

    def adopt_pair(self, pair: ArrayLike | None) -> None:
        self._cosines = self._cosines.with_pair(self.design, pair, self.rounding)

    def closed_form_pairs(self, s: int, kappa: Fraction | None) -> Iterator[UdpPair]:
        if not self.lost_rows:
            coherence, lengths = self.coherence.upper, self.column_lengths
            yield from udp_pairs.coherence_pairs(coherence, *lengths, s, self.rounding)

    def rip1_proofs(self) -> Iterator[Proof]:
        if self.s == 1 and self._cosines.shortest > 0:
            yield Proof(Fraction(0), "no column is empty")

    def closed_forms_may_improve(self, s: int, kappa: Number) -> bool:
        if self.lost_rows or self._cosines.is_complete or obstacle_to_all_pairs(self.design):
            return False
        return s * self.coherence.lower / (1 + self.coherence.lower) < kappa
