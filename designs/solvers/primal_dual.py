"""Minimise ‖β‖₁ subject to a constraint on the residual y − Aβ, by products with A and Aᵀ alone.

These are Chambolle and Pock's primal–dual steps, reflected, and pulled towards an anchor as in
Halpern's iteration. A restart moves the anchor, and adapts the steps to what it has seen.

The dual is to maximise ⟨h, y⟩ − penalty(u) subject to ‖Aᵀh‖∞ ≤ 1, where h is linear in u.
"""

from dataclasses import dataclass
from functools import partial
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from designs.solvers.kernels import summing_kernel
from designs.solvers.metric import FIRST_CURVATURE, Metric
from designs.solvers.problem import Problem
from expanders.graph import Floats

# Of a dozen settings tried on basis pursuit, these did best on both equal and very uneven entries.
# A restart comes once the error has fallen to this share, or after this share of all steps so far.
_ENOUGH_PROGRESS, _LONGEST_EPOCH = 0.2, 0.2
_SHORTEST_EPOCH = 4
# At a restart, the balance moves this much of the way to the observed one, on a log scale.
_ADAPTATION = 0.7
_MAX_CHANGE = 10
# Where rounding keeps the primal still, the balance would grow until the dual overflows.
_MAX_BALANCE = 1e18
_CURVATURE_MARGIN = 1.15
_SHORTEST_RUN, _MAX_STEPS = 12, 500_000
# In nanoseconds.
_STEP_OVERHEAD, _ENTRY_WORK, _DENSE_ENTRY_WORK = 40_000, 0.7, 0.02


class Iterate(NamedTuple):
    beta: Floats
    u: Floats
    fitted: Floats
    """Aβ."""
    h: Floats
    force: Floats
    """Aᵀh."""


@dataclass(frozen=True)
class ResidualBall:
    """‖y − Aβ‖₂ ≤ radius, for which h is u."""

    radius: float

    def image(self, metric: Metric, u: Floats) -> Floats:
        return u

    def penalty(self, u: Floats) -> float:
        return self.radius * float(np.linalg.norm(u))

    def step(self, metric: Metric, u: Floats, r: Floats, length: float, curvature: float) -> Floats:
        moved = u + length * r
        return moved * max(0.0, 1 - length * self.radius / (float(np.linalg.norm(moved)) or 1.0))

    def squared_norm(self, metric: Metric, move: Floats, curvature: float) -> float:
        return float(move @ move)

    def curvature_along(self, metric: Metric, move: Floats, image: Floats) -> float:
        return 0.0


@dataclass(frozen=True)
class CorrelationBox:
    """−lower ≤ Aᵀ(y − Aβ) ≤ upper, for which h is Au."""

    upper: float
    lower: float

    def image(self, metric: Metric, u: Floats) -> Floats:
        return np.asarray(metric.a @ u)

    def penalty(self, u: Floats) -> float:
        return float(np.maximum(self.upper * u, -self.lower * u).sum())

    def step(self, metric: Metric, u: Floats, r: Floats, length: float, curvature: float) -> Floats:
        costs = self.upper, self.lower
        return metric.step(u, metric.transposed @ r, metric.ones, costs, length, curvature)

    def squared_norm(self, metric: Metric, move: Floats, curvature: float) -> float:
        return metric.squared_norm(move, curvature)

    def curvature_along(self, metric: Metric, move: Floats, image: Floats) -> float:
        return metric.curvature_along(move, image)


Constraint = ResidualBall | CorrelationBox


def steps_worth(work: float, problem: Problem, count: int, products: int) -> int:
    """How many steps on `count` columns take as long as forming those and doing this `work`.

    Times are in nanoseconds, and each step takes so many `products`.
    """
    product = _ENTRY_WORK * count * problem.design.nnz / problem.p
    if problem.matrix_free:
        product = problem.design.scan_work
        work += count * (product + problem.n * count * _DENSE_ENTRY_WORK)
    return int(min(work / (_STEP_OVERHEAD + products * product), _MAX_STEPS))


def shortest_run(problem: Problem) -> int:
    """A run must be worth the scans that follow it. For an operator, those are just one step."""
    scans = 0 if problem.matrix_free else 2 * problem.design.scan_work
    return max(_SHORTEST_RUN, int(scans / _STEP_OVERHEAD))


class PrimalDual:
    """Runs of steps, between which the caller evaluates the result and may change the columns.

    `lam` is the λ of a Lasso whose solution is like the first β. It sets the first step lengths.
    """

    def __init__(self, problem: Problem, lam: float) -> None:
        self._y, self._costs = problem.y, (1.0, inf if problem.nonnegative else 1.0)
        self._shortest_run = shortest_run(problem)
        self._max_balance = _MAX_BALANCE / lam
        self._balance = 1 / lam
        """The length of the dual step, and the inverse of the primal one."""
        self._curvature = FIRST_CURVATURE
        self.steps = 0

    def run(self, metric: Metric, constraint: Constraint, beta: Floats, u: Floats) -> Iterate:
        """Go on from β and u, for a share of the steps so far."""
        stop = self.steps + max(self._shortest_run, self.steps // 5)
        h = constraint.image(metric, u)
        point = Iterate(beta, u, metric.a @ beta, h, metric.transposed @ h)
        while self.steps < stop:
            point = self._epoch(metric, constraint, point)
        return point

    def _epoch(self, metric: Metric, constraint: Constraint, anchor: Iterate) -> Iterate:
        point, first_error, steepest = anchor, inf, 0.0
        for count in range(1, max(_SHORTEST_EPOCH, int(_LONGEST_EPOCH * self.steps)) + 2):
            reached = self._step(metric, constraint, point)
            # The tests take a third of a step's time, so a long epoch makes few of them.
            if count % (1 + count // 16) == 0:
                move = Iterate(*map(np.subtract, reached, point))
                steepest = max(
                    steepest,
                    metric.curvature_along(move.beta, move.fitted),
                    constraint.curvature_along(metric, move.u, move.h),
                )
                if steepest > self._curvature:
                    self._curvature = _CURVATURE_MARGIN * steepest
                    return reached
                primal, dual = self._squared_distances(metric, constraint, reached, point)
                error = primal + dual + 2 * float(move.fitted @ move.h)
                first_error = error if count == 1 else first_error
                if error < _ENOUGH_PROGRESS**2 * first_error:
                    break
            point = Iterate(*map(partial(_pulled, count), reached, point, anchor))
        # The two sides are in balance if they travel equally far.
        primal, dual = self._squared_distances(metric, constraint, reached, anchor)
        change = (sqrt(dual / primal) if primal else inf) ** _ADAPTATION
        self._balance *= min(max(change, 1 / _MAX_CHANGE), _MAX_CHANGE)
        self._balance = min(self._balance, self._max_balance)
        self._curvature = max(
            self._curvature / 2, min(self._curvature, _CURVATURE_MARGIN * steepest)
        )
        return reached

    def _step(self, metric: Metric, constraint: Constraint, point: Iterate) -> Iterate:
        balance, curvature = self._balance, self._curvature
        beta = metric.step(
            point.beta, point.force, metric.ones, self._costs, 1 / balance, curvature
        )
        fitted = metric.a @ beta
        ahead = self._y - 2 * fitted + point.fitted
        u = constraint.step(metric, point.u, ahead, balance, curvature)
        h = constraint.image(metric, u)
        self.steps += 1
        return Iterate(beta, u, fitted, h, metric.transposed @ h)

    def _squared_distances(
        self, metric: Metric, constraint: Constraint, a: Iterate, b: Iterate
    ) -> tuple[float, float]:
        primal = metric.squared_norm(a.beta - b.beta, self._curvature)
        dual = constraint.squared_norm(metric, a.u - b.u, self._curvature)
        return primal * self._balance, dual / self._balance


@summing_kernel
def _pulled(count: int, reached: Floats, point: Floats, anchor: Floats) -> Floats:
    """The reflection of `point` in `reached`, mixed with a share 1/(count + 1) of the anchor."""
    mixed, share = np.empty(point.size), 1 / (count + 1)
    for j in range(point.size):
        mixed[j] = (1 - share) * (2 * reached[j] - point[j]) + share * anchor[j]
    return mixed
