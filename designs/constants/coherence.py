"""The coherence μ."""

from typing import Any

from designs.constants.constant import Constant, measure
from designs.design import DesignLike
from expanders.bound import Bound


def coherence(X: DesignLike, time_limit: float | None = None) -> Bound[Any]:
    """Bound the largest absolute cosine between two columns, which is ω/d for a graph."""
    return measure(Coherence, X, 1, time_limit)


class Coherence(Constant):
    name = "coherence"
    order = 2

    def bound(self) -> Bound[Any]:
        return self.study.coherence
