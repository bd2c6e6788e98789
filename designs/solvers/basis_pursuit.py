"""Basis pursuit: the limit of the Lasso, or an LP where that limit is slow to come."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from designs.design import DesignLike, Matrix
from designs.solvers.fit import Fit, nonzeros
from designs.solvers.interior_point import affordable_columns, near_optimal_points
from designs.solvers.l1_program import L1Program
from designs.solvers.lasso import LassoPath
from designs.solvers.least_squares import LeastSquares, dense_if_small
from designs.solvers.problem import Problem, Scan
from designs.solvers.pursuit_program import PursuitProgram, without_ties
from designs.solvers.solvability import NoisyDataError, refuse_if_separated, spanning_columns
from expanders._support.arguments import real
from expanders._support.threads import one_blas_thread
from expanders.graph import Floats, Ints

__all__ = ["NoisyDataError", "basis_pursuit"]

# The Lasso is solved at these shares of the λ at which its solution is 0.
_LAMBDA_SHARES = (1e-2, 1e-3, 1e-4, 1e-6, 1e-9)
# Once the Lasso's support passes this share of n, the interior-point method is the faster.
_CROWDED = 0.8
# An entry below this share of the largest is the rounding error of a zero.
_NEGLIGIBLE = 1e-12


class _Candidate(NamedTuple):
    """An estimate, with a vector h for the dual: maximise ⟨h, y⟩ subject to ‖Xᵀh‖∞ ≤ 1."""

    support: Ints
    values: Floats
    h: Floats
    scan: Scan
    """Of h, over all p columns."""


@one_blas_thread()
def basis_pursuit(
    X: DesignLike, y: ArrayLike, tol: float = 1e-8, *, nonnegative: bool = False
) -> Fit:
    """Basis pursuit: minimise ‖β‖₁ subject to Xβ = y.

    Parameters
    ----------
    X : Design, Graph, array_like, SciPy sparse matrix or LinearOperator, of shape (n, p)
        The design. An operator needs its adjoint.
    y : array_like of shape (n,)
        Readings without noise.
    tol : float, default 1e-8
        The duality gap to reach, as a share of ‖β‖₁, and the residual, as a share of ‖y‖₂.
    nonnegative : bool, default False
        Require β ≥ 0.

    Returns
    -------
    Fit
        It is `converged` if the gap, evaluated over all p columns, and the residual meet `tol`.

    Raises
    ------
    ValueError
        If Xβ = y has no solution, or with `nonnegative` no non-negative one, as shown by a
        direction that separates y from all columns. Also if a reading is NaN, infinite or
        masked, or the shapes disagree.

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
    """
    tol = real("tol", tol, positive=True)
    problem = Problem(X, y, nonnegative)
    fit = Fit(problem.p, np.empty(0, np.int64), np.empty(0), 0.0, 0.0, True)
    if not problem.y.any():
        return fit
    for support, values, h, scan in _candidates(problem, tol):
        refuse_if_separated(problem, h, scan, tol)
        residual, norm = problem.residual(support, values), abs(values).sum()
        # h must bound the norm for Xβ too, or a long h could turn a tiny residual into a proof.
        bound = min(h @ problem.y, h @ (problem.y - residual))
        ratio = bound / scan.largest / norm if norm * scan.largest else 0.0
        gap = float(np.maximum(0.0, 1 - ratio))
        converged = gap <= tol and _is_negligible(problem, residual, tol)
        fit = Fit(problem.p, support, values, 0.0, gap, converged)
        if converged:
            break
    return fit


def _candidates(problem: Problem, tol: float) -> Iterator[_Candidate]:
    """Candidates from ever costlier methods."""
    path = LassoPath(problem)
    refuse_if_separated(problem, problem.y, path.scan, tol)
    max_support = _CROWDED * problem.n
    for share in _LAMBDA_SHARES:
        lam, lasso_tol = share * path.lam_max, share * 1e-5
        path.solve(lam, lasso_tol, max_support)
        if path.support.size > max_support:
            yield from _by_interior_point(path, tol)
            max_support = np.inf
            path.solve(lam, lasso_tol)
        candidate = _limit_of_lasso(path, tol)
        yield candidate
        if share <= _LAMBDA_SHARES[-2]:
            yield from _by_simplex(problem, np.union1d(path.support, path.scan.columns), tol)
        elif share == _LAMBDA_SHARES[1] and not _is_negligible(
            problem, problem.residual(candidate.support, candidate.values), tol
        ):
            # Refuse noisy data before the Lasso spends long on fitting the noise.
            spanning_columns(problem, problem.scan(path.residual, 5 * problem.n).columns, tol)


def _limit_of_lasso(path: LassoPath, tol: float) -> _Candidate:
    """Where the Lasso's solution ends as λ falls to 0, if its signs stay as they are."""
    problem, active = path.problem, path.problem.design.columns(path.support)
    system = LeastSquares(active)
    step = system.solve(path.residual)
    estimate = _cleaned(problem, path.support, path.values + step)
    rest = path.residual - active @ step
    if _is_negligible(problem, rest, tol):
        h = system.solve_transposed(np.sign(path.values))
    elif problem.nonnegative:
        # If there is no solution, what least squares leaves over comes to show it.
        h = rest - active @ system.solve(rest)
    else:
        return _Candidate(*estimate, path.residual, path.scan)
    return _Candidate(*estimate, h, problem.scan(h, 1))


def _by_interior_point(path: LassoPath, tol: float) -> Iterator[_Candidate]:
    """Rounds of the LP on a working set, which grows by the columns that its dual violates."""
    problem, x_unit = path.problem, path.problem.design.max_column_norm
    likely = problem.scan(path.residual, affordable_columns(problem.design)).columns
    grown, y = spanning_columns(problem, np.union1d(path.support, likely), tol)
    y, beta_unit = y * x_unit / path.lam_max, path.lam_max / x_unit**2
    columns = np.empty(0, np.int64)
    while grown.size > columns.size:
        columns = grown
        a = dense_if_small(problem.design.columns(columns)) / x_unit
        program = PursuitProgram(a, y, problem.nonnegative)
        for point in near_optimal_points(program):
            beta, h = _vertex(a, y, program.solution(point), point.multipliers)
            scan = problem.scan(h, 4 * problem.n)
            yield _Candidate(*_cleaned(problem, columns, beta * beta_unit), h, scan)
            if np.setdiff1d(scan.above(x_unit * (1 + tol / 2)), columns).size:
                grown = np.union1d(columns, scan.columns)
                break


def _vertex(a: Matrix, y: Floats, beta: Floats, h: Floats) -> tuple[Floats, Floats]:
    """Move a nearly optimal β and h to where Aβ = y, and Aᵀh has the signs of β, exactly."""
    support = np.flatnonzero(beta)
    system = LeastSquares(a[:, support])
    if support.size and not system.clearly_independent:
        beta = without_ties(a, beta)
        support = np.flatnonzero(beta)
        system = LeastSquares(a[:, support])
    h = h + system.solve_transposed(np.sign(beta[support]) - (a.T @ h)[support])
    beta[support] += system.solve(y - a @ beta)
    return beta, h


def _by_simplex(problem: Problem, columns: Ints, tol: float) -> Iterator[_Candidate]:
    """The last resort, for programs that are too ill-conditioned for normal equations."""
    y_unit, x_unit = abs(problem.y).max(), problem.design.max_column_norm
    program = L1Program(problem.nonnegative)
    program.add_rows(np.empty((problem.n, 0)), problem.y / y_unit, problem.y / y_unit)
    new = columns
    while new.size:
        program.add_columns(problem.design.columns(new) / x_unit)
        solution = program.solve()
        if solution is None:
            return
        beta, h = solution
        scan = problem.scan(h, columns.size + max(64, problem.n // 2))
        yield _Candidate(*nonzeros(columns, beta * y_unit / x_unit), h, scan)
        new = np.setdiff1d(scan.above(x_unit * (1 + tol / 2)), columns)
        columns = np.concatenate([columns, new])


def _cleaned(problem: Problem, columns: Ints, values: Floats) -> tuple[Ints, Floats]:
    sizes = values if problem.nonnegative else abs(values)
    return nonzeros(columns, values * (sizes >= _NEGLIGIBLE * abs(values).max(initial=0)))


def _is_negligible(problem: Problem, residual: Floats, tol: float) -> bool:
    return bool(np.linalg.norm(residual) <= tol * np.linalg.norm(problem.y))
