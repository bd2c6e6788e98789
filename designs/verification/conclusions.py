"""What the constants add up to: exact recovery, de Castro's hypothesis and the oracle constants."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, inf

from designs.constants import column_duals
from designs.constants.constant import Constant
from designs.constants.nullspace import Nullspace
from designs.constants.study import Study
from designs.constants.udp import Udp
from designs.constants.udp_pairs import UdpPair
from expanders.bound import Verdict

EXPANDER_EPSILON = Fraction(1, 12)
_HALF = Fraction(1, 2)
# Below this ε, κ = 2ε/(1 − 2ε) is below ½.
_RECOVERY_EPSILON = Fraction(1, 6)


@dataclass(frozen=True)
class Conclusions:
    s: int
    recovery: Verdict
    """On the claim that basis pursuit recovers every s-sparse vector."""
    recovery_s: int
    """The largest sparsity at which that is proved, which may be 0, or above s."""
    recovery_route: str
    expander: Verdict | None
    """On the claim that the design is a (2s, 1/12)-expander. None if it is no graph."""
    oracle_pair: UdpPair | None
    """The best pair with κ < ½, at the largest sparsity up to s that has one."""

    @property
    def udp(self) -> UdpPair | None:
        """The certificate for the oracle bounds at s itself."""
        return self.oracle_pair if self.oracle_pair and self.oracle_pair.s == self.s else None


def draw_conclusions(study: Study, constants: Sequence[Constant]) -> Conclusions:
    s, p = study.s, study.design.shape[1]
    alphas = [constant.bound() for constant in constants if isinstance(constant, Nullspace)]
    reaches = list(_recovery_reaches(study))
    proofs = [(pair.kappa, pair.route) for pair in proved_pairs(study, constants, s)]
    for kappa, route in [*proofs, *((alpha.upper, "the null space constant") for alpha in alphas)]:
        if kappa < _HALF:
            # For j ≥ s, α(j) ≤ (j/s)·α(s): the s largest of j entries hold s/j of the sum.
            reaches.append((ceil(s / (2 * Fraction(kappa))) - 1 if kappa else p, route))
    recovery_s, route = max(((min(j, p), route) for j, route in reaches), key=lambda item: item[0])

    # Two equal columns give a kernel vector with half of its weight on one entry.
    refuted = study.coherence.lower == 1 or any(alpha.at_least(_HALF) for alpha in alphas)
    expander = None
    if study.collisions:
        expander = study.collisions.expansion(study.double_size).at_most(EXPANDER_EPSILON)

    def best_pair(size: int) -> UdpPair | None:
        pairs = [pair for pair in proved_pairs(study, constants, size) if pair.kappa < _HALF]
        return min(pairs, key=lambda pair: pair.error_factor, default=None)

    largest = s if best_pair(s) else bisect_left(range(1, s), True, key=lambda j: not best_pair(j))
    return Conclusions(
        s,
        Verdict.of(proved=recovery_s >= s, refuted=refuted),
        recovery_s,
        route if recovery_s else "",
        expander,
        best_pair(largest) if largest else None,
    )


def proved_pairs(study: Study, constants: Sequence[Constant], s: int) -> list[UdpPair]:
    pairs = study.pairs(s=s)
    for constant in constants:
        if constant.name == Udp.name and s == study.s and (bound := constant.bound()).upper < inf:
            route = bound.method.partition("upper: ")[2].partition(" (")[0]
            pairs.append(UdpPair(s, constant.value, float(bound.upper), route))
    return pairs


def _recovery_reaches(study: Study) -> Iterator[tuple[int, str]]:
    """The largest s that each of the study's facts proves recovery for."""
    yield 0, ""
    p = study.design.shape[1]
    if study.collisions:
        d, overlap = study.collisions.graph.degree, study.collisions.overlap.upper
        yield (d - 1) // overlap if overlap else p, "the overlap"
        good = 0
        for size, (limit, _) in enumerate(study.collisions.limits[1:], 1):
            if limit >= _RECOVERY_EPSILON * d * size:
                break
            good = size
        yield p if good == p else good // 2, "expansion"
        size, neighbors = study.collisions.graph.expansion_theorem
        if d - neighbors < _RECOVERY_EPSILON * d:
            yield size // 2, "the GUV theorem"
    for pair in study.pairs(s=1):
        if pair.kappa > 0:
            yield ceil(1 / (2 * Fraction(pair.kappa))) - 1, pair.route
    for duals in study.duals:
        yield int((duals.kappas < 0.5).sum()), column_duals.ROUTE
