"""What all constants have in common: a witness proves one end, and a proof the other."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, ClassVar

from designs.constants.study.base import Study
from designs.constants.study.column_duals import ColumnDuals
from designs.constants.study.proof import Proof
from designs.constants.study.udp_pairs import UdpPair
from designs.constants.study.witness import Witness
from designs.design import Design
from expanders._support.budget import Budget
from expanders.bound import Bound, Number

Evidence = dict[str, Any]
WITHIN_ROUNDING = "the interval is as narrow as rounding errors allow, and the limit lies inside it"


class Constant(ABC):
    """A constant of a study's design. `search` may use any means, but `bound` only evaluates."""

    name: ClassVar[str]
    parameter: ClassVar[str | None] = None
    """The name of the number, besides s, that the definition depends on."""
    needs: ClassVar[str] = ""
    """The kind of matrix that `applies` asks for."""
    covers_lost_rows: ClassVar[bool] = False
    """Whether the bound holds the worst value over all sets of rows that the study may lose."""

    def __init__(self, study: Study, value: Fraction = Fraction(0)) -> None:
        self.study, self.s, self.rounding, self.value = study, study.s, study.rounding, value

    @classmethod
    def applies(cls, design: Design) -> bool:
        return True

    @property
    def order(self) -> int:
        """The most columns that the definition looks at together."""
        return self.s

    @abstractmethod
    def bound(self) -> Bound[Any]: ...

    @abstractmethod
    def obstacle(self, limit: Number) -> str:
        """Why more time would not compare the constant with `limit`, or "" if it may."""

    def search(self, budget: Budget) -> None:  # noqa: B027
        """Narrow the bound, going on from where the last search stopped."""

    @property
    def closes_quickly(self) -> bool:
        """Whether `search` has so few cases to go through that it needs no help."""
        return False

    def needs_kernel_vector(self) -> bool:
        """Whether a better vector in the kernel could move an end of the bound."""
        return False

    def take_kernel_vector(self) -> None:  # noqa: B027
        """Use the best kernel vector that any search of the study has found."""

    def proved_pair(self) -> UdpPair | None:
        """The pair (κ, Δ) at s that the bound proves, if the constant is one of UDP."""
        return None

    @property
    def duals(self) -> ColumnDuals | None:
        """The dual vectors of the study that the bound rests on."""
        return None

    def evidence(self, stored_duals: Sequence[ColumnDuals]) -> Evidence:
        """What `restore` needs, besides the witness and a study that has `stored_duals`."""
        return {}

    def restore(self, witness: Any, evidence: Evidence) -> None:  # noqa: B027
        """Take up a certificate's evidence, trusting none of it."""


class VectorConstant(Constant):
    """An extreme value over vectors γ, so that any one γ proves an end."""

    sign: ClassVar[int] = 1
    """1 for a maximum, −1 for a minimum."""
    witness: Witness | None = None
    _attained: Number

    def __init__(self, study: Study, value: Fraction = Fraction(0)) -> None:
        super().__init__(study, value)
        self._attained = 0.0 if self.sign > 0 else float("inf")

    @abstractmethod
    def value_at(self, witness: Witness) -> Number:
        """The definition's value at this vector, rounded toward what is safe."""

    @abstractmethod
    def proofs(self) -> Iterator[Proof]:
        """Limits on the value at every vector."""

    def best_proof(self) -> Proof:
        return min(self.proofs(), key=lambda proof: self.sign * proof.limit)

    def note_on(self, proof: Proof) -> str:
        """What a user should know of why this proof was not improved."""
        return ""

    def offer(self, witness: Witness) -> None:
        witness.check_form(self.study.design.shape[1], self.s)
        value = self.value_at(witness)
        if self.sign * value > self.sign * self._attained:
            self._attained, self.witness = value, witness

    def take_kernel_vector(self) -> None:
        if vector := self.study.kernel.best(self.s):
            self.offer(vector.witness(self.s))

    def bound(self) -> Bound[Any]:
        proof, shown = self.best_proof(), "a vector" if self.witness else "always"
        ends = [(self._attained, shown), (proof.limit, proof.source)][:: self.sign]
        bound = Bound.between(*ends[0], *ends[1], self.witness)
        note = self.note_on(proof)
        return replace(bound, method=f"{bound.method} ({note})") if note else bound

    @property
    def duals(self) -> ColumnDuals | None:
        return self.best_proof().duals

    def restore(self, witness: Any, evidence: Evidence) -> None:
        if witness is not None:
            self.offer(Witness.from_json(witness))
