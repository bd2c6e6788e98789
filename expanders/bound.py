"""An interval that holds a constant, and the verdict on a claim about it."""

from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from enum import StrEnum
from fractions import Fraction
from math import isinf
from typing import Any, Generic, TypeVar

Number = int | float | Fraction
End_co = TypeVar("End_co", int, float, Fraction, covariant=True)

TIGHT_WIDTH = Fraction(1, 10**6)


class Verdict(StrEnum):
    """What a bound says of a claim: ``PROVED``, ``REFUTED`` or ``UNDECIDED``.

    Only a proof is truthy, so ``assert bound.at_most(x)`` cannot pass on an open question.

    Examples
    --------
    >>> from expanders import Bound
    >>> verdict = Bound(1, 3, "an example").at_most(2)
    >>> str(verdict), bool(verdict)
    ('undecided', False)
    """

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
    """An interval [lower, upper] that holds the true value of a constant.

    The comparisons `at_most`, `at_least`, `below`, `above` and `equal_to` each take a number and
    give a `Verdict`. Python compares integers, floats and fractions exactly, so nothing is rounded.

    Parameters
    ----------
    lower, upper : int, float or Fraction
        The ends, which may be infinite.
    method : str
        How the ends were obtained, in words.
    witness : object, optional
        The columns or the vector that attain the end which one example proves.
    lower_source, upper_source : str, optional
        What each end rests on.

    Attributes
    ----------
    exact : bool
        Whether the ends are equal.
    tight : bool
        Whether they differ by at most one part in a million.

    Raises
    ------
    ValueError
        Unless lower ≤ upper.

    Examples
    --------
    >>> bound = expanders.overlap(expanders.reed_solomon(7, 3))
    >>> bound.upper, bound.upper_source, bound.exact
    (2, 'the construction', True)
    >>> print(bound.at_most(2), bound.below(2))
    proved refuted
    """

    lower: End_co
    upper: End_co
    method: str
    witness: Any = field(default=None, hash=False)
    lower_source: str = field(default="", kw_only=True, repr=False)
    upper_source: str = field(default="", kw_only=True, repr=False)

    @staticmethod
    def between(
        lower: Any, lower_source: str, upper: Any, upper_source: str, witness: Any = None
    ) -> "Bound[Any]":
        """The bound with these ends, whose `method` names their sources."""
        method = f"lower: {lower_source}; upper: {upper_source}"
        if lower_source == upper_source != "always":
            method = lower_source
        return Bound(
            lower, upper, method, witness, lower_source=lower_source, upper_source=upper_source
        )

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


def interval_text(bound: Bound[Any], digits: int = 7) -> str:
    """The bound as "[lower, upper]", rounded outward."""
    lower, upper = (
        rounded(bound.lower, ROUND_FLOOR, digits),
        rounded(bound.upper, ROUND_CEILING, digits),
    )
    return f"[{lower}, {upper}]"


def rounded(value: Number, direction: str, digits: int = 7) -> str:
    """A short fraction as it is, or else a decimal rounded in that direction, so a bound holds."""
    if value == float("inf") or (not isinstance(value, float) and len(str(value)) <= 15):
        return str(value)
    return f"{Context(digits, direction).divide(*value.as_integer_ratio()):g}"
