"""Mehrotra's predictor-corrector method, for the LPs of basis pursuit and the Dantzig selector.

When the support nears n, the simplex method needs thousands of slow steps. This method needs about
twenty, each of which factorises matrices of size n at most. A program supplies its own Newton
system; the choice of steps and the shared linear algebra are here.

S. Mehrotra, "On the implementation of a primal-dual interior point method", SIAM Journal on
Optimization 2 (1992), 575–601. J. Gondzio, "Multiple centrality corrections in a primal-dual method
for linear programming", Computational Optimization and Applications 6 (1996), 137–156.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.linalg import blas, lapack

from designs.design import Design, Matrix
from designs.solvers import kernels
from designs.solvers.least_squares import solve_cholesky
from expanders._support.memory import require_memory
from expanders.graph import Floats

_MAX_STEPS = 80
# If this many steps do not halve a gap that is already small, rounding error has taken over.
_PATIENCE, _SMALL_GAP = 8, 1e-5
# The relative gaps at which a point is offered to the caller, who tries to round it to a vertex.
_FIRST_GAP, _GAP_STEP, _LAST_GAP = 1e-9, 1e-2, 1e-14
# The data are scaled to about 1, so variables of this size mean that there is no solution.
_DIVERGED = 1e15
_RIDGES = (1e-14, 1e-12, 1e-9)
COLUMNS_PER_ROW = 5
"""A working set has at least so many, which as a rule span all that the design can give."""


class InteriorPoint(NamedTuple):
    """Positive `primal` and `dual` variables, in pairs whose products vanish at the optimum."""

    primal: Floats
    dual: Floats
    multipliers: Floats
    """The dual variables of equality constraints, which have either sign."""


NewtonSolver = Callable[[Floats], InteriorPoint]
"""The move that meets the linear constraints and changes primal·dual by the given amounts."""


class Program(Protocol):
    def start(self) -> InteriorPoint: ...

    def objective(self, point: InteriorPoint) -> float: ...

    def linearize(self, point: InteriorPoint) -> NewtonSolver: ...


def near_optimal_points(program: Program) -> Iterator[InteriorPoint]:
    """Points ever nearer the optimum, in which one variable of each pair is rounded to 0.

    The last is where the method ended, however it did, so the caller must evaluate each.
    """
    point = previous = program.start()
    wanted_gap, gaps = _FIRST_GAP, []
    for _ in range(_MAX_STEPS):
        gap = float(np.vdot(point.primal, point.dual)) / program.objective(point)
        gaps.append(gap)
        stalled = len(gaps) > _PATIENCE and gaps[-_PATIENCE - 1] / 2 < gap < _SMALL_GAP
        if gap < _LAST_GAP or stalled or point.dual.max() > _DIVERGED:
            break
        if gap < wanted_gap:
            yield _rounded(point, previous)
            wanted_gap = gap * _GAP_STEP
        try:
            with np.errstate(over="raise", invalid="raise", divide="raise"):
                point, previous = _next_point(program, point, gap), point
        except FloatingPointError:
            break
    yield _rounded(point, previous)


def _rounded(point: InteriorPoint, previous: InteriorPoint) -> InteriorPoint:
    """The variable that shrank more in the last step is the one on its way to 0, in any units."""
    primal_stays = point.primal / previous.primal > point.dual / previous.dual
    return InteriorPoint(point.primal * primal_stays, point.dual * ~primal_stays, point.multipliers)


def _next_point(program: Program, point: InteriorPoint, gap: float) -> InteriorPoint:
    solve, products = program.linearize(point), point.primal * point.dual
    predictor = solve(-products)
    # The better a plain Newton step would do, the less the real step needs to stay central.
    reached = _products(point, predictor, _lengths(point, predictor, 1.0))
    target = (reached.mean() / products.mean()) ** 3 * products.mean()
    change = target - products - predictor.primal * predictor.dual
    share = 1 - min(max(gap, 0.005), 0.05)
    move = solve(change)
    lengths = _lengths(point, move, share)

    # Gondzio's corrector aims at a longer step, and pulls in the products that would block it.
    reached = _products(point, move, np.minimum(1, lengths + 0.25))
    pull = np.maximum(np.clip(reached, target / 10, target * 10) - reached, -target * 10)
    corrected = solve(change + pull)
    if (longer := _lengths(point, corrected, share)).sum() > lengths.sum():
        move, lengths = corrected, longer
    return InteriorPoint(
        point.primal + lengths[0] * move.primal,
        point.dual + lengths[1] * move.dual,
        point.multipliers + lengths[1] * move.multipliers,
    )


def _lengths(point: InteriorPoint, move: InteriorPoint, share: float) -> Floats:
    """The primal and dual step lengths: 1, or that `share` of the way to where a variable is 0."""
    shrinking = [-(move.primal / point.primal).min(), -(move.dual / point.dual).min()]
    return share / np.maximum(share, shrinking)


def _products(point: InteriorPoint, move: InteriorPoint, lengths: Floats) -> Floats:
    primal, dual = point.primal + lengths[0] * move.primal, point.dual + lengths[1] * move.dual
    return np.asarray(primal * dual)


def allowed_signs(nonnegative: bool) -> Floats:
    """A column of the signs e that an entry may have. Programs write β as Σ e·x with x ≥ 0."""
    return np.array([[1.0]] if nonnegative else [[1.0], [-1.0]])


def interior_point_work(size: int) -> float:
    """The nanoseconds that some twenty steps take, on normal equations of this size."""
    return 20 * size**2 * (10 + size / 100)


def affordable_columns(design: Design) -> int:
    """How many columns a program can hold before they cost more than its n × n factorisation.

    A working set should be this generous, because a second round costs as much as the first.
    """
    n, p = design.shape
    # Both times are in nanoseconds.
    factorization_time, column_time = n**3 / 100, 80 + (design.nnz / p) ** 2 / 2
    return max(COLUMNS_PER_ROW * n, int(factorization_time / column_time))


class NormalEquations:
    """Systems in A·diag(weights)·Aᵀ. Fresh memory is slow, so each step reuses two arrays."""

    def __init__(self, a: Matrix) -> None:
        n = a.shape[0]
        require_memory(16 * n * n, "the interior-point method")
        self._a = a if isinstance(a, np.ndarray) else kernels.packed(a)
        # Only the lower triangles have a meaning.
        self._matrix, self._factor = np.zeros((n, n), order="F"), np.zeros((n, n), order="F")

    def factorize(
        self, weights: Floats, diagonal: Floats | float = 0.0, inverse_of: Self | None = None
    ) -> None:
        """Prepare for A·diag(weights)·Aᵀ, plus a diagonal and the inverse of another system."""
        matrix = self._matrix
        if inverse_of is None:
            matrix.fill(0.0)
        else:
            matrix[:] = inverse_of._factor
            lapack.dpotri(matrix, lower=True, overwrite_c=True)
        if isinstance(self._a, np.ndarray):
            blas.dsyrk(1.0, self._a * np.sqrt(weights), 1.0, matrix, lower=True, overwrite_c=True)
        else:
            kernels.add_outer_products(self._a, weights, matrix.T)
        diagonal = diagonal + matrix.diagonal()
        # Most algebraic designs have dependent rows, and near a sparse optimum the system is
        # singular to working precision. A ridge only bends a step, which the next one corrects.
        for ridge in _RIDGES:
            self._factor[:] = matrix
            np.fill_diagonal(self._factor, np.where(diagonal > 0, diagonal * (1 + ridge), 1.0))
            if not lapack.dpotrf(self._factor, lower=True, overwrite_a=True, clean=False)[1]:
                return
        raise FloatingPointError("the Newton system is not positive definite")

    def solve(self, target: Floats) -> Floats:
        return solve_cholesky(self._factor, target)
