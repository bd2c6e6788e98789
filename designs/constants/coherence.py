"""The coherence μ."""

from typing import Any

from designs.constants.constant import Constant, Evidence
from designs.constants.study import Study
from designs.design import DesignLike
from expanders._support.budget import Budget
from expanders._support.threads import one_blas_thread
from expanders.bound import Bound


def coherence(X: DesignLike, time_limit: float | None = None) -> Bound[Any]:
    """Bound the largest absolute cosine between two columns, which is ω/d for a graph."""
    with one_blas_thread():
        return Study.begin(X, 1, Budget(time_limit)).coherence


class Coherence(Constant):
    name = "coherence"

    @property
    def order(self) -> int:
        return 2

    def bound(self) -> Bound[Any]:
        return self.study.coherence

    def restore(self, witness: Any, evidence: Evidence) -> None:
        self.study.adopt_pair(witness)
