"""What the overlap and the expansion of a left-regular graph prove."""

from collections.abc import Iterator
from fractions import Fraction

from numpy.typing import ArrayLike

from designs.constants.study import udp_pairs
from designs.constants.study.base import Study
from designs.constants.study.proof import Proof
from designs.constants.study.rounding import Rounding
from designs.constants.study.udp_pairs import UdpPair
from designs.design import Design
from designs.guarantees.kappa import (
    EXPANDER_EPSILON,
    RECOVERY_EPSILON,
    epsilon_for_kappa,
    set_size,
)
from expanders._support.budget import Budget
from expanders.bound import Bound, Number, Verdict
from expanders.neighborhoods.collisions import Collisions, obstacle_to_search
from expanders.neighborhoods.overlap import with_pair


class GraphStudy(Study):
    def __init__(self, design: Design, s: int, rounding: Rounding, collisions: Collisions) -> None:
        super().__init__(design, s, rounding)
        self.collisions, self.graph = collisions, collisions.graph

    @property
    def coherence(self) -> Bound[Fraction]:
        overlap, d = self.collisions.overlap, self.graph.degree
        lower, upper = Fraction(overlap.lower, d), Fraction(overlap.upper, d)
        return Bound.between(
            lower, overlap.lower_source, upper, overlap.upper_source, overlap.witness
        )

    @property
    def column_lengths(self) -> tuple[float, float]:
        length = self.design.max_column_norm
        return self.rounding.down(length), self.rounding.up(length)

    @property
    def compared_all_pairs(self) -> bool:
        return self.collisions.overlap.upper < self.graph.overlap_bound

    @property
    def is_transitive(self) -> bool:
        return self.graph.is_transitive

    @property
    def closest_columns(self) -> list[int]:
        worst = self.collisions.witness(self.double_size)
        return list(dict.fromkeys([*super().closest_columns, *worst]))

    def adopt_pair(self, pair: ArrayLike | None) -> None:
        self.collisions.overlap = with_pair(self.graph, self.collisions.overlap, pair)

    def closed_form_pairs(self, s: int, kappa: Fraction | None) -> Iterator[UdpPair]:
        graph, scale, overlap = self.graph, self.design.scale, self.collisions.overlap.upper
        epsilon = self.collisions.expansion(set_size(graph.p, s)).upper
        yield from udp_pairs.overlap_pairs(graph, scale, overlap, s, kappa, self.rounding)
        yield from udp_pairs.expansion_pairs(graph, scale, epsilon, s, self.rounding)

    def rip1_proofs(self) -> Iterator[Proof]:
        yield Proof(2 * self.collisions.expansion(self.s).upper, "twice the expansion")

    def recovery_proofs(self) -> Iterator[Proof]:
        p, d, good = self.graph.p, self.graph.degree, 0
        for size, (limit, _) in enumerate(self.collisions.limits[1:], 1):
            if limit >= RECOVERY_EPSILON * d * size:
                break
            good = size
        yield Proof(p if good == p else good // 2, "expansion")
        size, neighbors = self.graph.expansion_theorem
        if d - neighbors < RECOVERY_EPSILON * d:
            yield Proof(size // 2, "the GUV theorem")

    def closed_forms_may_improve(self, s: int, kappa: Number) -> bool:
        if not self.collisions.overlap.exact and not obstacle_to_search(self.graph, 2):
            return True
        size = set_size(self.graph.p, s)
        epsilon = self.collisions.expansion(min(size, self.collisions.size))
        could_suffice = epsilon.lower < epsilon_for_kappa(Fraction(kappa))
        is_open = size > self.collisions.size or not epsilon.exact
        return could_suffice and is_open and not obstacle_to_search(self.graph, size)

    def is_expander(self) -> Verdict:
        return self.collisions.expansion(self.double_size).at_most(EXPANDER_EPSILON)

    def narrow_expansion(self, size: int, budget: Budget, below: Number = 2) -> None:
        if size <= self.collisions.size and self.collisions.expansion(size).lower < below:
            self.collisions.narrow(size, budget)

    @property
    def searches(self) -> list[tuple[int, int]]:
        return sorted(self.collisions.searched.items())

    def repeat_search(self, size: int, limit: int) -> bool:
        return self.collisions.repeat_search(size, limit)
