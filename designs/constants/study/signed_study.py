"""A left-regular graph with signs, which keeps only the proofs that hold for any signs."""

from fractions import Fraction
from math import ceil, floor

from numpy.typing import ArrayLike

from designs.constants.study.base import Setting
from designs.constants.study.cosines import Cosines, obstacle_to_all_pairs
from designs.constants.study.graph_study import GraphStudy
from designs.constants.study.udp_pairs import OverlapRoute
from expanders.bound import Bound, Number
from expanders.neighborhoods.collisions import Collisions


class SignedStudy(GraphStudy):
    def __init__(self, setting: Setting, collisions: Collisions, cosines: Cosines) -> None:
        super().__init__(setting, collisions)
        self._cosines = cosines

    @property
    def coherence(self) -> Bound[Fraction]:
        """Every cosine is a multiple of 1/d, and signs may keep them all below ω/d."""
        found, d = self._cosines.coherence, self.graph.degree
        lower = Fraction(ceil(d * Fraction(found.lower)), d)
        upper, source = min(
            (Fraction(floor(d * Fraction(found.upper)), d), found.upper_source),
            (Fraction(self.overlap.upper, d), "the overlap"),
        )
        return Bound.between(lower, found.lower_source, upper, source, found.witness)

    @property
    def comparisons(self) -> dict[str, bool]:
        return super().comparisons | {"pairs": self._cosines.is_complete}

    @property
    def is_transitive(self) -> bool:
        return False

    @property
    def suspects(self) -> list[tuple[int, ...]]:
        return list(dict.fromkeys(filter(None, [*super().suspects, self.overlap.witness])))

    def adopt_pair(self, pair: ArrayLike | None) -> None:
        self._cosines = self._cosines.with_pair(self.design, pair, self.rounding)

    def closed_forms_may_improve(self, s: int, kappa: Number) -> bool:
        is_open = not self.coherence.exact and not obstacle_to_all_pairs(self.design)
        could_suffice = s * self.coherence.lower / (1 + self.coherence.lower) < kappa
        return (is_open and could_suffice) or super().closed_forms_may_improve(s, kappa)

    def _overlap_route(self) -> OverlapRoute:
        route = super()._overlap_route()._replace(may_shift=False)
        # Signs that cancel may cease to once a row is lost.
        if self.lost_rows:
            return route
        return route._replace(overlap=int(self.coherence.upper * self.graph.degree))
