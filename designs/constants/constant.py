"""What all constants have in common: a witness proves one end, and a proof the other."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, ClassVar

from designs.constants.block import Witness
from designs.constants.column_duals import ColumnDuals
from designs.constants.study import Study
from designs.design import Design, DesignLike
from expanders._support.budget import Budget
from expanders._support.threads import one_blas_thread
from expanders.bound import Bound, Number

Evidence = dict[str, Any]


class Constant(ABC):
    """A constant of a study's design. `search` may use any means, but `bound` only evaluates."""

    name: ClassVar[str]
    parameter: ClassVar[str | None] = None
    """The name of the number, besides s, that the definition depends on."""
    needs: ClassVar[str] = ""
    """The kind of matrix that `applies` asks for."""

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

    def search(self, budget: Budget) -> None:  # noqa: B027
        """Narrow the bound, going on from where the last search stopped."""

    def rests_on(self, duals: ColumnDuals) -> bool:
        """Whether `evidence` refers to these dual vectors of the study."""
        return False

    def evidence(self) -> Evidence:
        """What `restore` needs, besides the study's facts and the witness."""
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
    def proofs(self) -> Iterator[tuple[Number, str]]:
        """Limits on the value at every vector, each with its source."""

    def offer(self, witness: Witness) -> None:
        witness.check_form(self.study.design.shape[1], self.s)
        value = self.value_at(witness)
        if self.sign * value > self.sign * self._attained:
            self._attained, self.witness = value, witness

    def bound(self) -> Bound[Any]:
        limit, source = min(self.proofs(), key=lambda proof: self.sign * proof[0])
        shown = "a vector" if self.witness else "always"
        if self.sign > 0:
            return Bound(self._attained, limit, f"lower: {shown}; upper: {source}", self.witness)
        return Bound(limit, self._attained, f"lower: {source}; upper: {shown}", self.witness)

    def restore(self, witness: Any, evidence: Evidence) -> None:
        if witness is not None:
            columns, values, support = (
                tuple(witness[key]) for key in ("columns", "values", "support")
            )
            self.offer(Witness(columns, values, support, bool(witness["in_kernel"])))


def measure(
    make: Callable[[Study], Constant], X: DesignLike, s: int, time_limit: float | None
) -> Bound[Any]:
    budget = Budget(time_limit)
    with one_blas_thread():
        constant = make(Study.begin(X, s, budget.share(0.6)))
        constant.search(budget)
        return constant.bound()
