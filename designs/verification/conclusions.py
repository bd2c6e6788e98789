"""What the constants add up to: exact recovery, de Castro's hypothesis and the oracle constants."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from designs.constants.study.base import ProvedPair, Study
from designs.constants.study.constant import Constant
from designs.constants.study.udp_pairs import UdpPair
from designs.constants.study.witness import Witness
from designs.constants.threshold import Threshold
from designs.guarantees.kappa import RECOVERY_KAPPA
from expanders.bound import Verdict


@dataclass(frozen=True)
class Conclusions:
    """What is proved of a design at the sparsity s.

    Attributes
    ----------
    s : int
        The sparsity that was asked about.
    recovery : Verdict
        On the claim that basis pursuit recovers every s-sparse signal.
    recovery_s : int
        The largest sparsity at which that is proved. It may be 0, or above s.
    recovery_route : str
        The argument that proves it.
    failing_s : int or None
        The least sparsity at which some signal is proved to fail.
    failing_witness : Witness or None
        A kernel vector with at least half of its ℓ₁ norm on a support of `failing_s` columns.
    expander : Verdict or None
        On the claim that the design is a (2s, 1/12)-expander. None if it is no graph, or if
        rows may be lost.
    oracle_pair : UdpPair or None
        The best pair (κ, Δ) with κ < ½, at the largest sparsity up to s that has one.
    udp : UdpPair or None
        That pair, if it holds at s itself.
    lost_rows : int
        What is proved holds whichever rows, up to this many, are lost. What fails does so without
        the rows that its witness names.

    Examples
    --------
    >>> conclusions = designs.verify(expanders.reed_solomon(5, 2), 2, constants=[]).conclusions
    >>> conclusions.recovery_s, conclusions.failing_s
    (4, 5)
    """

    s: int
    recovery: Verdict
    recovery_s: int
    recovery_route: str
    failing_s: int | None
    failing_witness: Witness | None
    expander: Verdict | None
    oracle_pair: UdpPair | None
    lost_rows: int = 0

    @property
    def udp(self) -> UdpPair | None:
        return self.oracle_pair if self.oracle_pair and self.oracle_pair.s == self.s else None


def draw_conclusions(study: Study, constants: Sequence[Constant]) -> Conclusions:
    threshold, best = Threshold(study, constants).bound(), oracle_pair(study, constants)
    # Two equal columns give a kernel vector with half of its weight on one entry.
    refuted = study.coherence.lower == 1 or threshold.upper < study.s
    return Conclusions(
        s=study.s,
        recovery=Verdict.of(proved=threshold.lower >= study.s, refuted=refuted),
        recovery_s=threshold.lower,
        recovery_route=threshold.lower_source if threshold.lower else "",
        failing_s=threshold.upper + 1 if threshold.upper < study.design.shape[1] else None,
        failing_witness=threshold.witness,
        expander=study.is_expander(),
        oracle_pair=best.pair if best else None,
        lost_rows=study.lost_rows,
    )


def oracle_pair(study: Study, constants: Sequence[Constant]) -> ProvedPair | None:
    """The pair with the least oracle bounds, at the largest sparsity up to s that has one."""

    def best_at(s: int) -> ProvedPair | None:
        pairs = [p for p in proved_pairs(study, constants, s) if p.pair.kappa < RECOVERY_KAPPA]
        return min(pairs, key=lambda proved: proved.pair.error_factor, default=None)

    if best := best_at(study.s):
        return best
    largest = bisect_left(range(1, study.s), True, key=lambda s: not best_at(s))
    return best_at(largest) if largest else None


def proved_pairs(study: Study, constants: Sequence[Constant], s: int) -> list[ProvedPair]:
    pairs = study.pairs(s=s)
    for constant in constants:
        if constant.s == s and (pair := constant.proved_pair()):
            pairs.append(ProvedPair(pair, constant.duals))
    return pairs
