"""Basis pursuit: the limit of the Lasso, finished by an LP where the limit is slow to come."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import lsqr

from designs.design import DesignLike, dense
from designs.solvers.fit import Fit, nonzeros
from designs.solvers.l1_program import L1Program
from designs.solvers.lasso import LassoPath
from designs.solvers.least_squares import shortest_solution
from designs.solvers.problem import Problem
from expanders._support.arguments import real
from expanders._support.threads import one_blas_thread
from expanders.graph import Floats, Ints

_LAMBDA_SHARES = (1e-2, 1e-3, 1e-4, 1e-6, 1e-9)


class NoisyDataError(ValueError):
    """No β gives Xβ = y."""


@one_blas_thread()
def basis_pursuit(
    X: DesignLike, y: ArrayLike, tol: float = 1e-8, *, nonnegative: bool = False
) -> Fit:
    """Minimise ‖β‖₁ subject to Xβ = y, to a gap of tol·‖β‖₁ and a residual of tol·‖y‖₂."""
    tol = real("tol", tol, positive=True)
    problem = Problem(X, y, nonnegative)
    fit = Fit(problem.p, np.empty(0, np.int64), np.empty(0), 0.0, 0.0, True)
    if not problem.y.any():
        return fit
    for support, values, h, correlation in _candidates(problem, tol):
        # The dual: maximise ⟨h, y⟩ subject to ‖Xᵀh‖∞ ≤ 1.
        norm = abs(values).sum()
        gap = (
            float(np.maximum(0.0, 1 - h @ problem.y / correlation / norm))
            if norm * correlation
            else 1.0
        )
        converged = gap <= tol and _explains(problem, support, values, tol)
        fit = Fit(problem.p, support, values, 0.0, gap, converged)
        if converged:
            break
    return fit


def _candidates(problem: Problem, tol: float) -> Iterator[tuple[Ints, Floats, Floats, float]]:
    """Ever better (support, values, dual vector h, ‖Xᵀh‖∞)."""
    path = LassoPath(problem)
    if not path.lam_max:
        raise _noisy("y correlates with no column that may enter the fit")
    for share in _LAMBDA_SHARES:
        path.solve(share * path.lam_max, tol=share * 1e-5)
        # If the signs stay as they are, least squares is where the Lasso's solution ends.
        active = dense(problem.design.columns(path.support))
        values = path.values + shortest_solution(active, path.residual)
        values[abs(values) < 1e-12 * abs(values).max(initial=0)] = 0
        estimate = nonzeros(path.support, np.maximum(values, 0) if problem.nonnegative else values)
        explained = _explains(problem, *estimate, tol)
        if explained:
            h = shortest_solution(active.T, np.sign(path.values))
            yield *estimate, h, problem.scan(h, 1).largest
        else:
            yield *estimate, path.residual, path.scan.largest
        if share <= _LAMBDA_SHARES[-2]:
            yield from _column_generation(problem, np.union1d(path.support, path.scan.columns), tol)
        elif share == _LAMBDA_SHARES[1] and not explained:
            _refuse_noise(problem, tol)


def _column_generation(
    problem: Problem, columns: Ints, tol: float
) -> Iterator[tuple[Ints, Floats, Floats, float]]:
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
        yield *nonzeros(columns, beta * y_unit / x_unit), h, scan.largest
        new = np.setdiff1d(scan.above(x_unit * (1 + tol / 2)), columns)
        columns = np.concatenate([columns, new])


def _explains(problem: Problem, support: Ints, values: Floats, tol: float) -> bool:
    return bool(
        np.linalg.norm(problem.residual(support, values)) <= tol * np.linalg.norm(problem.y)
    )


def _refuse_noise(problem: Problem, tol: float) -> None:
    y = problem.y / np.linalg.norm(problem.y)
    _, reason, _, distance, *_ = lsqr(problem.design, y, atol=1e-12, btol=tol / 10, iter_lim=1000)
    found_nearest_point = reason in (0, 2, 5)
    if found_nearest_point and distance > tol:
        raise _noisy(f"y lies outside the range of X by {distance:.1e} of its norm")


def _noisy(cause: str) -> NoisyDataError:
    return NoisyDataError(
        f"the data are noisy or rounded ({cause}), so Xβ = y has no solution: "
        "use `recover` without sigma = 0, or the Lasso or the Dantzig selector"
    )
