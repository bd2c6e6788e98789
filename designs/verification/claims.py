"""A bound together with the constant that it is about."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from designs.constants.study.constant import Constant
from expanders.bound import Bound


@dataclass(frozen=True, kw_only=True)
class Claim(Bound[Any]):
    """`order` is the most columns that the constant's definition looks at together."""

    name: str
    order: int
    parameters: dict[str, Fraction] = field(hash=False)

    @classmethod
    def of(cls, constant: Constant) -> "Claim":
        bound = constant.bound()
        return cls(
            bound.lower,
            bound.upper,
            bound.method,
            bound.witness,
            lower_source=bound.lower_source,
            upper_source=bound.upper_source,
            name=constant.name,
            order=constant.order,
            parameters={constant.parameter: constant.value} if constant.parameter else {},
        )

    def entry(self) -> dict[str, Any]:
        """The claim as `verify --json` and certificates list it."""
        keys = (
            "name order parameters lower upper exact tight method lower_source upper_source witness"
        )
        return {key: getattr(self, key) for key in keys.split()}
