"""The coherence μ."""

from typing import Any

from designs.constants.study.constant import WITHIN_ROUNDING, Constant, Evidence
from designs.constants.study.cosines import obstacle_to_all_pairs
from designs.constants.study.measuring import begin_study
from designs.design import DesignLike
from expanders._support.budget import Budget
from expanders._support.threads import one_blas_thread
from expanders.bound import Bound, Number


def coherence(X: DesignLike, time_limit: float | None = None) -> Bound[Any]:
    """Bound μ, the largest absolute cosine between two columns, which is ω/d for a graph.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design, scaled as it will be used. A bare graph is normalised ``l1``.
    time_limit : float, optional
        Seconds to search. By default the work is fixed, at a few seconds' worth.

    Returns
    -------
    Bound
        Fractions for a graph, and otherwise floats. The witness is the closest pair found.

    Raises
    ------
    ValueError
        If `X` is not a finite real matrix, or `time_limit` is negative.

    Examples
    --------
    >>> designs.coherence(expanders.reed_solomon(7, 3)).upper
    Fraction(2, 7)
    """
    with one_blas_thread():
        return begin_study(X, 1, Budget(time_limit)).coherence


class Coherence(Constant):
    name = "coherence"

    @property
    def order(self) -> int:
        return 2

    def bound(self) -> Bound[Any]:
        return self.study.coherence

    def obstacle(self, limit: Number) -> str:
        return WITHIN_ROUNDING if self.bound().tight else obstacle_to_all_pairs(self.study.design)

    def restore(self, witness: Any, evidence: Evidence) -> None:
        self.study.adopt_pair(witness)
