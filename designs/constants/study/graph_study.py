"""What the overlap and the expansion of a left-regular graph prove."""

from collections.abc import Iterator
from fractions import Fraction

from numpy.typing import ArrayLike

from designs.constants.study import udp_pairs
from designs.constants.study.base import Setting, Study
from designs.constants.study.proof import Proof
from designs.constants.study.udp_pairs import OverlapRoute, UdpPair
from designs.guarantees.kappa import (
    EXPANDER_EPSILON,
    RECOVERY_EPSILON,
    epsilon_after_loss,
    epsilon_for_kappa,
    set_size,
)
from expanders._support.budget import Budget
from expanders.bound import Bound, Number, Verdict
from expanders.neighborhoods.collisions import Collisions, obstacle_to_search
from expanders.neighborhoods.overlap import with_pair
from expanders.neighborhoods.seeds import smallest_seed


class GraphStudy(Study):
    def __init__(self, setting: Setting, collisions: Collisions) -> None:
        super().__init__(setting)
        self.collisions, self.graph = collisions, collisions.graph
        self._kept_degree = self.graph.degree - self.lost_rows
        self._smallest_seed = smallest_seed(self.graph) if self.lost_rows else None

    @property
    def overlap(self) -> Bound[int]:
        return self.collisions.overlap

    @property
    def coherence(self) -> Bound[Fraction]:
        overlap, d = self.overlap, self.graph.degree
        lower, upper = Fraction(overlap.lower, d), Fraction(overlap.upper, d)
        return Bound.between(
            lower, overlap.lower_source, upper, overlap.upper_source, overlap.witness
        )

    @property
    def column_lengths(self) -> tuple[float, float]:
        length = self.design.max_column_norm
        return self.rounding.down(length), self.rounding.up(length)

    @property
    def comparisons(self) -> dict[str, bool]:
        return dict.fromkeys(["pairs", "overlaps"], self.overlap.upper < self.graph.overlap_bound)

    @property
    def is_transitive(self) -> bool:
        return self.graph.is_transitive

    @property
    def closest_columns(self) -> list[int]:
        worst = self.collisions.witness(self.double_size)
        return list(dict.fromkeys([*super().closest_columns, *worst]))

    def adopt_pair(self, pair: ArrayLike | None) -> None:
        self.adopt_overlap(pair)

    def adopt_overlap(self, pair: ArrayLike | None) -> None:
        self.collisions.overlap = with_pair(self.graph, self.collisions.overlap, pair)

    def closed_form_pairs(self, s: int, kappa: Fraction | None) -> Iterator[UdpPair]:
        if self._kept_degree <= 0:
            return
        epsilon = self.collisions.expansion(set_size(self.graph.p, s)).upper
        yield from udp_pairs.overlap_pairs(self._overlap_route(), s, kappa, self.rounding)
        yield from udp_pairs.expansion_pairs(
            self.graph.degree, abs(self.design.scale), epsilon, s, self.lost_rows, self.rounding
        )

    def rip1_proofs(self) -> Iterator[Proof]:
        yield Proof(2 * self.collisions.expansion(self.s).upper, "twice the expansion")

    def recovery_proofs(self) -> Iterator[Proof]:
        p, d, good = self.graph.p, self.graph.degree, 0
        for size, (limit, _) in enumerate(self.collisions.limits[1:], 1):
            if limit >= RECOVERY_EPSILON * self._kept_degree * size:
                break
            good = size
        yield Proof(p if good == p else good // 2, "expansion")
        size, neighbors = self.graph.expansion_theorem
        if d - neighbors < RECOVERY_EPSILON * self._kept_degree:
            yield Proof(size // 2, "the GUV theorem")

    def closed_forms_may_improve(self, s: int, kappa: Number) -> bool:
        if self._kept_degree <= 0:
            return False
        if not self.overlap.exact and not obstacle_to_search(self.graph, 2):
            return True
        size = set_size(self.graph.p, s)
        epsilon = self.collisions.expansion(min(size, self.collisions.size))
        least = epsilon_after_loss(epsilon.lower, self.graph.degree, self.lost_rows)
        could_suffice = least < epsilon_for_kappa(Fraction(kappa))
        is_open = size > self.collisions.size or not epsilon.exact
        return could_suffice and is_open and not obstacle_to_search(self.graph, size)

    def is_expander(self) -> Verdict | None:
        if self.lost_rows:
            return None
        return self.collisions.expansion(self.double_size).at_most(EXPANDER_EPSILON)

    def narrow_expansion(self, size: int, budget: Budget, below: Number = 2) -> None:
        if size <= self.collisions.size and self.collisions.expansion(size).lower < below:
            self.collisions.narrow(size, budget)

    @property
    def searches(self) -> list[tuple[int, int]]:
        return sorted(self.collisions.searched.items())

    def repeat_search(self, size: int, limit: int) -> bool:
        return self.collisions.repeat_search(size, limit)

    def _overlap_route(self) -> OverlapRoute:
        rows, degree = self.graph.n, self.graph.degree
        if self._smallest_seed:
            # Discarding the seeds of the lost rows leaves a left-regular graph.
            rows, degree = rows - self.lost_rows * self._smallest_seed, self._kept_degree
        return OverlapRoute(
            rows, degree, self._kept_degree, self.overlap.upper, abs(self.design.scale)
        )
