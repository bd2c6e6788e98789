"""Basis pursuit: a point on the Lasso's path or its limit, or an LP where that is slow to come."""

from collections.abc import Iterator
from math import inf, sqrt

import numpy as np
from numpy.typing import ArrayLike

from designs.design import DesignLike
from designs.solvers.fit import Fit, nonzeros, spread
from designs.solvers.interior_point import COLUMNS_PER_ROW, interior_point_work
from designs.solvers.lambda_search import LambdaSearch
from designs.solvers.lasso import LassoPath
from designs.solvers.least_squares import SMALL_SUPPORT, LeastSquares
from designs.solvers.primal_dual import PrimalDual, ResidualBall, steps_worth
from designs.solvers.pursuit_problem import NoisyDataError, PursuitCandidate, PursuitProblem
from designs.solvers.pursuit_vertices import by_interior_point, by_simplex, cleaned
from expanders._support.arguments import real
from expanders._support.threads import one_blas_thread

__all__ = ["NoisyDataError", "basis_pursuit"]

# Without epsilon, the Lasso is solved at these shares of the λ at which its solution is 0.
_LAMBDA_SHARES = (1e-2, 1e-3, 1e-4, 1e-6, 1e-9)
# Once the Lasso's support passes this share of n, the other methods are the faster.
_CROWDED = 0.8
# A residual that is still too long at this share may lie outside the range of X.
_SUSPICIOUS_SHARE = _LAMBDA_SHARES[1]
# Near the phase transition, first-order steps converged in 350 to 3,500 on a random graph.
_NEEDED_STEPS = 2000


@one_blas_thread()
def basis_pursuit(
    X: DesignLike,
    y: ArrayLike,
    tol: float = 1e-8,
    *,
    nonnegative: bool = False,
    epsilon: float = 0,
) -> Fit:
    """Basis pursuit: minimise ‖β‖₁ subject to ‖y − Xβ‖₂ ≤ epsilon, by default to Xβ = y.

    Parameters
    ----------
    X : Design, Graph, array_like, SciPy sparse matrix or LinearOperator, of shape (n, p)
        The design. An operator needs its adjoint.
    y : array_like of shape (n,)
        The readings.
    tol : float, default 1e-8
        The duality gap to reach, as a share of ‖β‖₁, and if `epsilon` is 0, the residual, as a
        share of ‖y‖₂.
    nonnegative : bool, default False
        Require β ≥ 0.
    epsilon : float, default 0
        A bound on the ℓ₂ norm of the noise. For n independent errors of size σ, σ·√(n + 2√(2n))
        is two standard deviations above the usual. It is met outright, down to 1e-13·‖y‖₂.

    Returns
    -------
    Fit
        It is `converged` if the constraint holds and the gap, evaluated over all p columns, meets
        `tol`.

    Raises
    ------
    ValueError
        If no β meets the constraint, or with `nonnegative` no non-negative one, as shown by a
        direction h in which y lies too far out, and with which no column correlates (with
        `nonnegative`, positively) by more than 1e-12·‖h‖₂·max‖X_j‖₂. Also if a reading is NaN,
        infinite or masked, the shapes disagree, or `epsilon` is negative.

    References
    ----------
    S. S. Chen, D. L. Donoho and M. A. Saunders, "Atomic decomposition by basis pursuit", SIAM
    Journal on Scientific Computing 20 (1998), 33–61.

    Examples
    --------
    >>> import designs, expanders
    >>> X = designs.from_graph(expanders.reed_solomon(11, 3), "binary")
    >>> fit = designs.basis_pursuit(X, X.columns([4, 700]) @ [3.0, -2.0])
    >>> fit.support, fit.values.round(9), fit.converged
    (array([  4, 700]), array([ 3., -2.]), True)
    >>> designs.basis_pursuit([[1, 0], [0, 1]], [5, 0.6], epsilon=1).coef.round(6)
    array([4.2, 0. ])
    """
    tol, epsilon = real("tol", tol, positive=True), real("epsilon", epsilon)
    problem = PursuitProblem(X, y, nonnegative, epsilon, tol)
    if problem.is_within(problem.y):
        return Fit(problem.p, np.empty(0, np.int64), np.empty(0), 0.0, 0.0, True)
    attempts = []
    for candidate in _candidates(problem):
        fit, excess = problem.evaluate(candidate)
        if fit.converged:
            return fit
        attempts.append((excess, fit))
    return min(attempts, key=lambda attempt: (attempt[0], attempt[1].gap))[1]


def _candidates(problem: PursuitProblem) -> Iterator[PursuitCandidate]:
    """Candidates from ever costlier methods."""
    path = LassoPath(problem)
    problem.refuse_if_separated(problem.y, path.scan)
    if problem.matrix_free:
        if problem.epsilon:
            yield from _near_epsilon(problem, path, _CROWDED * problem.n)
        yield from _by_primal_dual(problem, path, problem.operator_steps)
        if not problem.turn_to_columns(COLUMNS_PER_ROW * problem.n):
            return
    if not problem.epsilon:
        yield from _down_the_path(problem, path)
        return
    if steps := _affordable_steps(problem):
        yield from _near_epsilon(problem, path, _CROWDED * problem.n)
        yield from _by_primal_dual(problem, path, steps)
    yield from _near_epsilon(problem, path, inf)
    # An epsilon that is too small for the Lasso to resolve makes no difference to the gap.
    yield from _down_the_path(problem, LassoPath(problem))


def _down_the_path(problem: PursuitProblem, path: LassoPath) -> Iterator[PursuitCandidate]:
    max_support = _CROWDED * problem.n
    for share in _LAMBDA_SHARES:
        lam, lasso_tol = share * path.lam_max, share * 1e-5
        path.solve(lam, lasso_tol, max_support)
        if path.support.size > max_support:
            if steps := _affordable_steps(problem):
                yield from _by_primal_dual(problem, path, steps)
            yield from by_interior_point(problem, path)
            max_support = inf
            path.solve(lam, lasso_tol)
        candidate = _with_the_signs_kept(problem, path)
        yield candidate
        if share <= _LAMBDA_SHARES[-2]:
            yield from by_simplex(problem, np.union1d(path.support, path.scan.columns))
        elif share == _SUSPICIOUS_SHARE and not problem.is_within(
            problem.residual(candidate.support, candidate.values)
        ):
            _refuse_if_out_of_range(problem, path)


def _near_epsilon(
    problem: PursuitProblem, path: LassoPath, max_support: float
) -> Iterator[PursuitCandidate]:
    """Lassos on the way to the λ whose residual is as long as epsilon. That one is the solution."""
    search, is_in_range = LambdaSearch(problem, path), False
    for lam, precision in search:
        if path.solve(lam, precision, max_support, exact=True).support.size > max_support:
            return
        yield PursuitCandidate(path.support, path.values, path.residual, path.scan)
        if not problem.matrix_free and path.support.size <= SMALL_SUPPORT:
            yield _with_the_signs_kept(problem, path)
        if search.is_levelling_off and not is_in_range and lam < _SUSPICIOUS_SHARE * path.lam_max:
            _refuse_if_out_of_range(problem, path)
            is_in_range = True
    # At a tiny λ, rounding keeps the residual from serving as the dual's vector.
    if problem.can_form(path.support.size):
        yield _with_the_signs_kept(problem, path)


def _refuse_if_out_of_range(problem: PursuitProblem, path: LassoPath) -> None:
    """Do so before the Lasso spends long on fitting noise."""
    likely = problem.scan(path.residual, COLUMNS_PER_ROW * problem.n).columns
    problem.spanning_columns(problem.working_set(path.support, likely))


def _with_the_signs_kept(problem: PursuitProblem, path: LassoPath) -> PursuitCandidate:
    """Where the Lasso's path comes within epsilon of y, if its signs stay as they are.

    At each λ its residual is then rest + λ·h, for two orthogonal vectors.
    """
    active = problem.design.columns(path.support)
    system = LeastSquares(active)
    step = system.solve(path.residual)
    values, rest = path.values + step, path.residual - active @ step
    if problem.is_within(rest):
        h = system.solve_transposed(np.sign(path.values))
        aim = problem.aim(path.values, path.residual / (path.scan.largest or inf))
        if (room := aim**2 - rest @ rest) > 0 and h.any():
            lam = sqrt(room / (h @ h))
            values = values - lam * system.solve(h)
            # Divided by a tiny λ, the rounding error in `rest` would show in the correlations.
            h = h + (rest - active @ system.solve(rest)) / lam
    elif problem.nonnegative:
        # If there is no solution, what least squares leaves over comes to show it.
        h = rest - active @ system.solve(rest)
    else:
        return PursuitCandidate(*cleaned(problem, path.support, values), path.residual, path.scan)
    return PursuitCandidate(*cleaned(problem, path.support, values), h, problem.scan(h, 1))


def _affordable_steps(problem: PursuitProblem) -> int:
    """A quarter of the interior-point method's time, as past the transition they will not do."""
    steps = steps_worth(interior_point_work(problem.n) / 4, problem, 2 * problem.n, 2)
    return steps if steps >= _NEEDED_STEPS else 0


def _by_primal_dual(
    problem: PursuitProblem, path: LassoPath, steps: int
) -> Iterator[PursuitCandidate]:
    """Ever longer runs from the Lasso's last solution, on a working set that follows them."""
    lam = path.scan.largest or path.lam_max
    support, values, h = path.support, path.values, path.residual / lam
    method, count = PrimalDual(problem, lam), 2 * problem.n
    scan = problem.scan(h, count)
    while method.steps < steps:
        columns = problem.working_set(support, scan.columns)
        ball = ResidualBall(problem.aim(values, h))
        beta, h, *_ = method.run(problem.metric(columns), ball, spread(columns, support, values), h)
        (support, values), scan = nonzeros(columns, beta), problem.scan(h, count)
        yield PursuitCandidate(support, values, h, scan)
