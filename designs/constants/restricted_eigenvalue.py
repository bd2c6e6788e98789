"""The restricted eigenvalue. It is not convex, so its interval closes only by luck or at s = 1."""

from collections.abc import Iterator
from math import sqrt
from typing import Any

from designs.constants.compatibility import Compatibility
from designs.constants.constant import measure
from designs.design import DesignLike
from expanders._support.arguments import rational
from expanders.bound import Bound, Number
from expanders.graph import Floats


def restricted_eigenvalue(
    X: DesignLike, s: int, c0: Number | str = 1, time_limit: float | None = None
) -> Bound[Any]:
    """Bound the least ‖Xγ‖₂/‖γ_S‖₂ over |S| ≤ s and ‖γ_{Sᶜ}‖₁ ≤ c0·‖γ_S‖₁."""
    exact = rational("c0", c0)
    return measure(lambda study: RestrictedEigenvalue(study, exact), X, s, time_limit)


class RestrictedEigenvalue(Compatibility):
    """It lies between φ/√s and φ, so it takes the search for φ, with its own denominator."""

    name = "restricted-eigenvalue"

    def size_on_support(self, values: Floats) -> float:
        return float(self.rounding.norm_down(values))

    def proofs(self) -> Iterator[tuple[Number, str]]:
        for limit, source in super().proofs():
            yield max(0.0, self.rounding.down(limit / sqrt(self.s))), source
