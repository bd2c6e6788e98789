"""The Dantzig selector on a large working set, by Mehrotra's interior-point method.

With a support near n, the LP is dense and the simplex method needs thousands of slow steps. Its
matrix AᵀA has rank at most n, so a Newton step here is one dense system of size 2n.

For each allowed sign e:  β = Σ e·x,  u = Σ e·w,  s = λ − e·Aᵀ(y − Aβ),  z = 1 − e·AᵀAu.
At the optimum, x, w, s and z are non-negative and x·z = w·s = 0.
"""

import numpy as np
from scipy.linalg import lu_factor, lu_solve, qr

from designs.design import Matrix, dense
from expanders._support.memory import require_memory
from expanders.graph import Floats

_MAX_STEPS = 60
_FINAL_GAP = 1e-9


def solve_dantzig(a: Matrix, y: Floats, lam: float, nonnegative: bool) -> tuple[Floats, Floats]:
    """β and the dual vector u, for data scaled so that the columns and ‖Aᵀy‖∞ are near 1."""
    require_memory(16 * a.shape[0] * a.shape[1] + 80 * min(a.shape) ** 2, "the Dantzig selector")
    target = a.T @ y
    if a.shape[0] > a.shape[1]:
        a = qr(dense(a), mode="r", check_finite=False)[0][: a.shape[1]]
    e = np.array([[1.0]] if nonnegative else [[1.0], [-1.0]])
    # values holds (x, w), and slacks their partners (z, s).
    values = np.full((2, len(e), a.shape[1]), 0.1)
    slacks = np.ones_like(values)
    for _ in range(_MAX_STEPS):
        mean = (values * slacks).mean()
        if mean * values.size < _FINAL_GAP * values[0].sum():
            break
        beta, u = (e * values).sum(axis=1)
        misses = np.array([1 - e * (a.T @ (a @ u)), lam - e * (target - a.T @ (a @ beta))]) - slacks
        newton = _Newton(a, e, values, slacks, misses)
        move, slack_move = newton.step(0.0)
        lengths = _lengths(move, slack_move, values, slacks, 1.0)
        trial = (values + lengths * move) * (slacks + lengths[::-1] * slack_move)
        move, slack_move = newton.step(mean * (trial.mean() / mean) ** 3 - move * slack_move)
        if not np.isfinite(move).all():
            break
        lengths = _lengths(move, slack_move, values, slacks, 0.99)
        values, slacks = values + lengths * move, slacks + lengths[::-1] * slack_move
    return _without_vanishing(e, lam, values, slacks)


class _Newton:
    def __init__(
        self, a: Matrix, e: Floats, values: Floats, slacks: Floats, misses: Floats
    ) -> None:
        self._state = a, e, values, slacks, misses
        first, second = (dense((a * weights) @ a.T) for weights in (values / slacks).sum(axis=1))
        identity = np.eye(len(first))
        system = np.block([[identity, -first], [second, identity]])
        self._factors = lu_factor(system.T, overwrite_a=True, check_finite=False)

    def step(self, products: Floats | float) -> tuple[Floats, Floats]:
        """The moves that would meet the constraints and make values·slacks equal `products`."""
        a, e, values, slacks, misses = self._state
        wanted = products - values * slacks
        free = (e * (wanted - values * misses) / slacks).sum(axis=1)
        images = lu_solve(self._factors, (a @ free.T).T.ravel(), trans=1, check_finite=False)
        of_beta, of_u = (a.T @ images.reshape(2, -1).T).T
        slack_move = misses + np.array([-e * of_u, e * of_beta])
        return (wanted - values * slack_move) / slacks, slack_move


def _lengths(
    move: Floats, slack_move: Floats, values: Floats, slacks: Floats, share: float
) -> Floats:
    """Step lengths for the primal (x, s) and the dual (w, z), a `share` of the way to the edge."""
    shrink = np.maximum(-move / values, (-slack_move / slacks)[::-1]).max(
        axis=(1, 2), keepdims=True
    )
    return np.asarray(share / np.maximum(share, shrink))


def _without_vanishing(
    e: Floats, lam: float, values: Floats, slacks: Floats
) -> tuple[Floats, Floats]:
    """Of each value and its slack, one tends to zero beside the others of its kind."""
    value_sizes, slack_sizes = values.max(axis=(1, 2)), np.array([1.0, lam])
    alive = values > slacks * (value_sizes / slack_sizes / 10)[:, None, None]
    beta, u = (e * values * alive).sum(axis=1)
    return beta, u
