"""Requirements such as 'expansion<=1/12', judged in exact arithmetic."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from expanders._support.arguments import rational
from expanders.bound import Bound, Verdict

_RELATIONS: dict[str, Callable[[Bound[Any], Fraction], Verdict]] = {
    "<=": Bound.at_most,
    ">=": Bound.at_least,
    "==": Bound.equal_to,
    "<": Bound.below,
    ">": Bound.above,
}


@dataclass(frozen=True)
class Requirement:
    name: str
    relation: str
    value: Fraction

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        plain = text.replace("≤", "<=").replace("≥", ">=")
        parts = re.fullmatch(rf"\s*([\w-]+)\s*({'|'.join(_RELATIONS)})\s*(\S+)\s*", plain)
        if not parts:
            raise ValueError(
                f"a requirement must be a constant, one of {' '.join(_RELATIONS)} and a number, "
                f"such as 'expansion<=1/12', got {text!r}"
            )
        return cls(parts[1], parts[2], rational(f"the number in {text!r}", parts[3]))

    def judge(self, bound: Bound[Any]) -> Verdict:
        return _RELATIONS[self.relation](bound, self.value)
