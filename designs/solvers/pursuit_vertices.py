"""Exact solutions of basis pursuit on a working set, which grows by what they violate."""

from collections.abc import Iterator

import numpy as np

from designs.design import Matrix
from designs.solvers.fit import nonzeros
from designs.solvers.interior_point import affordable_columns, near_optimal_points
from designs.solvers.l1_program import L1Program
from designs.solvers.lasso import LassoPath
from designs.solvers.least_squares import LeastSquares, dense_if_small
from designs.solvers.pursuit_problem import PursuitCandidate, PursuitProblem
from designs.solvers.pursuit_program import PursuitProgram, without_ties
from expanders.graph import Floats, Ints

# An entry below this share of the largest is the rounding error of a zero.
_NEGLIGIBLE = 1e-12


def by_interior_point(problem: PursuitProblem, path: LassoPath) -> Iterator[PursuitCandidate]:
    """Rounds of the LP on a working set, which grows by the columns that its dual violates."""
    x_unit = problem.column_norm
    likely = problem.scan(path.residual, affordable_columns(problem.design)).columns
    grown, y = problem.spanning_columns(np.union1d(path.support, likely))
    y, beta_unit = y * x_unit / path.lam_max, path.lam_max / x_unit**2
    columns: Ints = np.empty(0, np.int64)
    while grown.size > columns.size:
        columns = grown
        a = dense_if_small(problem.design.columns(columns)) / x_unit
        program = PursuitProgram(a, y, problem.nonnegative)
        for point in near_optimal_points(program):
            beta, h = _vertex(a, y, program.solution(point), point.multipliers)
            scan = problem.scan(h, 4 * problem.n)
            yield PursuitCandidate(*cleaned(problem, columns, beta * beta_unit), h, scan)
            if np.setdiff1d(scan.above(x_unit * (1 + problem.tol / 2)), columns).size:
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


def by_simplex(problem: PursuitProblem, columns: Ints) -> Iterator[PursuitCandidate]:
    """The last resort, for programs that are too ill-conditioned for normal equations."""
    y_unit, x_unit = abs(problem.y).max(), problem.column_norm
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
        yield PursuitCandidate(*nonzeros(columns, beta * y_unit / x_unit), h, scan)
        new = np.setdiff1d(scan.above(x_unit * (1 + problem.tol / 2)), columns)
        columns = np.concatenate([columns, new])


def cleaned(problem: PursuitProblem, columns: Ints, values: Floats) -> tuple[Ints, Floats]:
    sizes = values if problem.nonnegative else abs(values)
    return nonzeros(columns, values * (sizes >= _NEGLIGIBLE * abs(values).max(initial=0)))
