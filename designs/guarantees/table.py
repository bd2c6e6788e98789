"""The guarantees that a plan can carry, each as one object in one table.

The commands' help and plain planning read this module, so it uses the standard library alone.
"""

from abc import ABC, abstractmethod
from bisect import bisect_right
from dataclasses import dataclass, field
from fractions import Fraction
from math import ceil, floor
from typing import ClassVar

from designs.guarantees.kappa import (
    EXPANDER_EPSILON,
    ORACLE_KAPPA,
    RECOVERY_KAPPA,
    epsilon_by_overlap,
    epsilon_for_kappa,
    kappa_by_overlap,
    set_size,
)


@dataclass(frozen=True)
class Guarantee:
    """What a user may ask of a plan."""

    name: str
    summary: str
    """What the user gets, in a few plain words."""
    normalize: str = field(default="l1", kw_only=True)
    """The normalisation of a plan, unless the user chooses another."""
    covers_lost_rows: ClassVar[bool] = False
    """Whether a plan can make it hold whichever rows, up to some number, are lost."""


@dataclass(frozen=True)
class ProvedGuarantee(Guarantee, ABC):
    """A theorem that covers every s-sparse signal once a constant of the graph is small enough."""

    limit: Fraction
    strict: bool
    """Whether the constant must stay below `limit`, where otherwise it may equal it."""
    sentence: str
    """The template of `statement`."""

    def is_met_by(self, constant: Fraction) -> bool:
        return constant < self.limit if self.strict else constant <= self.limit

    def degree_by_overlap(self, p: int, s: int, overlap: int) -> int:
        """The least degree that proves this if two columns share at most `overlap` rows."""
        needed = self._constant_at_degree_one(p, s, overlap) / self.limit
        return max(overlap + 1, self._least_degree(needed))

    def largest_s(self, p: int, overlap: int, degree: int) -> int:
        """The largest s for which a graph's overlap proves this, which may be 0."""
        sparsities = range(1, p + 1)
        return bisect_right(sparsities, degree, key=lambda s: self.degree_by_overlap(p, s, overlap))

    def degree_by_expansion(self, lost: int) -> int:
        """The least degree d that proves this if any j ≤ 2s columns reach j·(d − lost) rows."""
        return self._least_degree(lost / self._epsilon_limit())

    def statement(self, p: int, s: int, kappa: Fraction, epsilon: Fraction) -> str:
        """One sentence on what is proved of a graph with these constants."""
        signals = f"every signal with at most {s:,} non-zero{'s' * (s > 1)}"
        return self.sentence.format(
            signals=signals, size=set_size(p, s), limit=self.limit, kappa=kappa, epsilon=epsilon
        )

    def _least_degree(self, needed: Fraction) -> int:
        return floor(needed) + 1 if self.strict else ceil(needed)

    @abstractmethod
    def _constant_at_degree_one(self, p: int, s: int, overlap: int) -> Fraction:
        """The bound from the overlap, which falls in inverse proportion to the degree."""

    @abstractmethod
    def _epsilon_limit(self) -> Fraction:
        """The ε(2s) at which the constant reaches its limit."""


class _LimitOnKappa(ProvedGuarantee):
    covers_lost_rows = True

    def _constant_at_degree_one(self, p: int, s: int, overlap: int) -> Fraction:
        return kappa_by_overlap(s, overlap, 1)

    def _epsilon_limit(self) -> Fraction:
        return epsilon_for_kappa(self.limit)


class _LimitOnExpansion(ProvedGuarantee):
    def _constant_at_degree_one(self, p: int, s: int, overlap: int) -> Fraction:
        return epsilon_by_overlap(set_size(p, s), overlap, 1)

    def _epsilon_limit(self) -> Fraction:
        return self.limit


RECOVERY = _LimitOnKappa(
    "recovery",
    "exact recovery without noise",
    RECOVERY_KAPPA,
    strict=True,
    sentence="Without noise, basis pursuit recovers {signals} exactly (κ = {kappa}).",
)
ORACLE = _LimitOnKappa(
    "oracle",
    "error bounds under noise",
    ORACLE_KAPPA,
    strict=False,
    sentence="The Lasso and the Dantzig selector meet the oracle inequalities for {signals} "
    "(κ = {kappa}).",
)
EXPANDER = _LimitOnExpansion(
    "expander",
    f"a (2s, {EXPANDER_EPSILON})-expander",
    EXPANDER_EPSILON,
    strict=False,
    sentence="The graph is a ({size}, {limit})-expander, which is de Castro's hypothesis for "
    "{signals} (ε ≤ {epsilon}).",
)
TYPICAL = Guarantee(
    "typical", "a measured success rate for a stated signal and noise", normalize="binary"
)

GUARANTEES = {guarantee.name: guarantee for guarantee in (RECOVERY, ORACLE, EXPANDER, TYPICAL)}
PROVED_GUARANTEES = {
    name: guarantee
    for name, guarantee in GUARANTEES.items()
    if isinstance(guarantee, ProvedGuarantee)
}
