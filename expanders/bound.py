"""An interval that holds a constant, and the verdict on a claim about it."""

from dataclasses import dataclass, field
from decimal import Context
from enum import StrEnum
from fractions import Fraction
from math import isinf
from typing import Any, Generic, TypeVar

Number = int | float | Fraction
End_co = TypeVar("End_co", int, float, Fraction, covariant=True)

TIGHT_WIDTH = Fraction(1, 10**6)


class Verdict(StrEnum):
    """What a bound says of a claim. Only a proof is truthy."""

    PROVED = "proved"
    REFUTED = "refuted"
    UNDECIDED = "undecided"

    def __bool__(self) -> bool:
        return self is Verdict.PROVED

    @classmethod
    def of(cls, *, proved: bool, refuted: bool) -> "Verdict":
        return cls.PROVED if proved else cls.REFUTED if refuted else cls.UNDECIDED


@dataclass(frozen=True)
class Bound(Generic[End_co]):
    """The true value lies in [lower, upper].

    `method` says how each end was obtained, and `witness` attains the end that one example proves.
    Python compares integers, floats and fractions exactly, so the verdicts involve no rounding.
    """

    lower: End_co
    upper: End_co
    method: str
    witness: Any = field(default=None, hash=False)

    def __post_init__(self) -> None:
        if not self.lower <= self.upper:
            raise ValueError(f"a bound needs lower ≤ upper, got [{self.lower}, {self.upper}]")

    @property
    def exact(self) -> bool:
        return bool(self.lower == self.upper)

    @property
    def tight(self) -> bool:
        """Whether the relative width is at most 1e-6."""
        if isinf(self.lower) or isinf(self.upper):
            return self.exact
        lower, upper = Fraction(self.lower), Fraction(self.upper)
        return upper - lower <= TIGHT_WIDTH * max(abs(lower), abs(upper))

    def at_most(self, value: Number) -> Verdict:
        return Verdict.of(proved=self.upper <= value, refuted=self.lower > value)

    def at_least(self, value: Number) -> Verdict:
        return Verdict.of(proved=self.lower >= value, refuted=self.upper < value)

    def equal_to(self, value: Number) -> Verdict:
        inside = self.lower <= value <= self.upper
        return Verdict.of(proved=inside and self.exact, refuted=not inside)

    def below(self, value: Number) -> Verdict:
        return Verdict.of(proved=self.upper < value, refuted=self.lower >= value)

    def above(self, value: Number) -> Verdict:
        return Verdict.of(proved=self.lower > value, refuted=self.upper <= value)


def rounded(value: Number, direction: str, digits: int = 7) -> str:
    """A short fraction as it is, or else a decimal rounded in that direction, so a bound holds."""
    if value == float("inf") or (not isinstance(value, float) and len(str(value)) <= 15):
        return str(value)
    return f"{Context(digits, direction).divide(*value.as_integer_ratio()):g}"
