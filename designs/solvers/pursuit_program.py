"""Basis pursuit on a working set, as a program for the interior-point method.

For each allowed sign e there are variables x ≥ 0 with β = Σ e·x, and slacks z = cost − e·Aᵀh ≥ 0.
The constraint is Aβ = y, with multipliers h. At the optimum x·z = 0.
"""

import numpy as np
from scipy import sparse

from designs.design import Matrix
from designs.solvers.interior_point import (
    InteriorPoint,
    NewtonSolver,
    NormalEquations,
    allowed_signs,
    near_optimal_points,
)
from expanders.graph import Floats


class PursuitProgram:
    """Minimise Σ costs·|β| subject to Aβ = y, for columns of norm at most 1 and ‖Aᵀy‖∞ near 1."""

    def __init__(
        self, a: Matrix, y: Floats, nonnegative: bool, costs: Floats | float = 1.0
    ) -> None:
        self._a, self._transposed, self._y, self._costs = a, a.T, y, costs
        self._signs, self._equations = allowed_signs(nonnegative), NormalEquations(a)

    def start(self) -> InteriorPoint:
        n, count = self._a.shape
        ones = np.ones((len(self._signs), count))
        return InteriorPoint(ones * min(1.0, n / count), ones * self._costs, np.zeros(n))

    def objective(self, point: InteriorPoint) -> float:
        return float((self._costs * point.primal).sum())

    def linearize(self, point: InteriorPoint) -> NewtonSolver:
        a, e, (x, z, h) = self._a, self._signs, point
        slack_error = self._costs - e * (self._transposed @ h) - z
        self._equations.factorize((x / z).sum(axis=0))

        def solve(change: Floats) -> InteriorPoint:
            beta_if_h_stays = (e * (x + (change - x * slack_error) / z)).sum(axis=0)
            h_move = self._equations.solve(self._y - a @ beta_if_h_stays)
            z_move = slack_error - e * (self._transposed @ h_move)
            return InteriorPoint((change - x * z_move) / z, z_move, h_move)

        return solve

    def solution(self, point: InteriorPoint) -> Floats:
        """β."""
        return np.asarray((self._signs * point.primal).sum(axis=0))


def without_ties(a: Matrix, beta: Floats) -> Floats:
    """From an optimal β, one with the same Aβ and the same norm whose columns are independent.

    Where solutions tie, an interior point mixes them all. Every β with those signs and that image
    is optimal too, so arbitrary costs single out a vertex among them.
    """
    support = np.flatnonzero(beta)
    signs, costs = np.sign(beta[support]), np.random.default_rng(0).uniform(1, 2, support.size)
    face = a[:, support] @ sparse.diags_array(signs, format="csc")
    program, vertex = PursuitProgram(face, a @ beta, nonnegative=True, costs=costs), beta.copy()
    vertex[support] = signs * program.solution(next(near_optimal_points(program)))
    return vertex
