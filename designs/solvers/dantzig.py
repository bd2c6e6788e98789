"""The Dantzig selector: from the Lasso's solution, by ever costlier methods until one converges."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from designs.design import DesignLike
from designs.solvers.dantzig_problem import DantzigCandidate, DantzigProblem
from designs.solvers.dantzig_vertices import DantzigVertices, Rounds
from designs.solvers.fit import Fit, spread
from designs.solvers.interior_point import interior_point_work
from designs.solvers.lasso import LassoPath
from designs.solvers.least_squares import SMALL_SUPPORT
from designs.solvers.primal_dual import CorrelationBox, PrimalDual, shortest_run, steps_worth
from designs.solvers.problem import Problem
from expanders._support.arguments import real
from expanders._support.threads import one_blas_thread
from expanders.graph import Floats, Ints

# The simplex method beats the interior-point method up to a support of n/2, kept within this range.
_SIMPLEX_SUPPORT = 70, 180
# On random and Reed–Solomon graphs, a finish succeeded after 500 to 4,500 first-order steps.
_STEPS_TO_FINISH, _USUAL_STEPS, _USUAL_RUNS = 500, 2000, 10


@one_blas_thread()
def dantzig(
    X: DesignLike, y: ArrayLike, lam: float, tol: float = 1e-8, *, nonnegative: bool = False
) -> Fit:
    """The Dantzig selector: minimise ‖β‖₁ subject to ‖Xᵀ(y − Xβ)‖∞ ≤ lam.

    Parameters
    ----------
    X : Design, Graph, array_like, SciPy sparse matrix or LinearOperator, of shape (n, p)
        The design. An operator needs its adjoint. No intercept is fitted.
    y : array_like of shape (n,)
        The readings.
    lam : float
        The largest correlation that the residual may keep, in the units of Xᵀy. Above 0.
    tol : float, default 1e-8
        The duality gap to reach, as a share of ‖β‖₁. The constraint is met to within
        tol·lam + 1e-10·‖Xᵀy‖∞.
    nonnegative : bool, default False
        Require β ≥ 0. If no such β meets the constraint, its lower side is relaxed to the most
        negative correlation that the non-negative Lasso leaves, and the fit has `relaxed_to`.

    Returns
    -------
    Fit
        It is `converged` if the gap and the constraint, evaluated over all p columns, meet `tol`.

    Raises
    ------
    ValueError
        If a reading is NaN, infinite or masked, the shapes disagree, or `lam` is not above 0.

    References
    ----------
    E. Candès and T. Tao, "The Dantzig selector: statistical estimation when p is much larger
    than n", Annals of Statistics 35 (2007), 2313–2351.

    Examples
    --------
    >>> import designs, expanders
    >>> X = designs.from_graph(expanders.reed_solomon(11, 3), "l2")
    >>> fit = designs.dantzig(X, X.columns([4, 700]) @ [3.0, -2.0], lam=0.01)
    >>> fit.support, fit.values.round(1), fit.converged
    (array([  4, 700]), array([ 3., -2.]), True)
    """
    lam, tol = real("lam", lam, positive=True), real("tol", tol, positive=True)
    problem = Problem(X, y, nonnegative)
    path = LassoPath(problem)
    unit = max(path.lam_max, problem.scan(-problem.y, 1).largest if nonnegative else 0.0)
    # For β ≥ 0 the Lasso's solution may come to define the constraint, so it must be precise.
    start = path.solve(lam, tol / 100, exact=True) if nonnegative else path.solve(lam, 1e-6)
    if lam >= unit:
        return start
    selector = DantzigProblem(path, CorrelationBox(lam, lam), tol, unit)
    lower = problem.scan(-path.residual, 1).largest if nonnegative else lam
    if lower <= selector.allowed(lam):
        return _from_the_lasso(selector)
    if fit := _least_feasible(selector):
        return fit
    relaxed = DantzigProblem(path, CorrelationBox(lam, lower), tol, unit)
    fit = _from_the_lasso(relaxed) if start.support.size else start
    return replace(fit, relaxed_to=lower, converged=fit.converged and selector.has_no_solution)


def _from_the_lasso(selector: DantzigProblem) -> Fit:
    """For a constraint that the Lasso's solution meets, so that some fit is always feasible."""
    lasso = selector.fit
    return _least_feasible(selector, lasso) or lasso


def _least_feasible(selector: DantzigProblem, best: Fit | None = None) -> Fit | None:
    """The converged fit, or else the feasible one of least norm. `best` is a known feasible one."""
    for candidate in _candidates(selector):
        selector.evaluate(*candidate)
        fit = selector.fit
        if fit.converged:
            return fit
        if selector.is_feasible and (not best or abs(fit.values).sum() <= abs(best.values).sum()):
            best = fit
        if selector.has_no_solution and not best:
            break
    return best


def _candidates(selector: DantzigProblem) -> Iterator[DantzigCandidate]:
    """Each method goes on from what the evaluation of the last candidate has shown."""
    problem, start, vertices = selector.problem, selector.fit, DantzigVertices(selector)
    small = int(np.clip(problem.n // 2, *_SIMPLEX_SUPPORT))
    usual_steps = _USUAL_STEPS + _USUAL_RUNS * shortest_run(problem)
    is_large = start.support.size > small and _affordable_steps(selector) >= usual_steps
    is_quick = not is_large or (start.support.size <= SMALL_SUPPORT and not problem.matrix_free)
    if is_quick and 0 < start.support.size <= problem.n / 2:
        # Often the Lasso's solution is optimal here too, and then no LP is needed.
        support, beta, u = vertices.with_signs_of(start.support, start.values)
        if (beta * u > 0).all():
            yield support, beta, u
    if is_large:
        columns = yield from _by_primal_dual(selector, vertices)
        if not problem.can_form(columns.size):
            return
    else:
        columns = np.union1d(start.support, selector.violated)
        columns = selector.widened((yield from vertices.by_simplex(columns, small)))
    columns = yield from vertices.by_interior_point(columns)
    yield from vertices.by_simplex(columns, problem.p)


def _affordable_steps(selector: DantzigProblem) -> int:
    """As many first-order steps as the interior-point method would cost.

    Its working set is some four times the support, and it factorises up to three matrices a step.
    """
    problem, size = selector.problem, selector.fit.support.size
    return steps_worth(3 * interior_point_work(min(problem.n, 4 * size)), problem, 2 * size, 4)


def _by_primal_dual(selector: DantzigProblem, vertices: DantzigVertices) -> Rounds:
    """Ever longer runs on a working set that follows them. Now and then a finish is tried."""
    problem, used, beta = selector.problem, selector.fit.support, selector.fit.values
    method = PrimalDual(problem, selector.box.upper)
    u, last_finish = np.sign(beta) / problem.column_norm**2, 0
    limit, columns = _affordable_steps(selector), _working_set(selector, used)
    while method.steps < limit:
        beta, u = spread(columns, used, beta), spread(columns, used, u)
        beta, u, *_ = method.run(problem.metric(columns), selector.box, beta, u)
        yield columns, beta, u
        kept = np.flatnonzero((beta != 0) | (u != 0))
        used, beta, u = columns[kept], beta[kept], u[kept]
        columns = _working_set(selector, used)
        # A finish costs about one step of the interior-point method, and gets half of the time.
        work = interior_point_work(selector.fit.support.size) / 20
        wait = max(_STEPS_TO_FINISH, steps_worth(work, problem, used.size, 4))
        if method.steps >= last_finish + wait:
            last_finish = method.steps
            if problem.nonnegative and selector.least_norm > 2 * abs(beta).sum():
                yield _along_a_ray(selector, used, beta, u)
            elif vertex := vertices.near(used, beta, u):
                yield vertex
    return np.union1d(used, selector.nearly_tight(11 * selector.fit.support.size // 10))


def _working_set(selector: DantzigProblem, used: Ints) -> Ints:
    count = 32 + 5 * max(selector.fit.support.size, selector.violated.size) // 4
    return selector.problem.working_set(used, selector.nearly_tight(count))


def _along_a_ray(selector: DantzigProblem, used: Ints, beta: Floats, u: Floats) -> DantzigCandidate:
    """Where no β ≥ 0 meets the constraint, u runs off, nearly along a ray with XᵀXu ≤ 0.

    What non-negative least squares leaves of Xu has no positive correlation, and so is on one.
    """
    h = selector.problem.image(used, u)
    length = np.linalg.norm(h)
    projection = Problem(selector.problem.design, h / length, nonnegative=True)
    excess = LassoPath(projection).solve(projection.rounding, 1e-2, exact=True)
    columns = np.union1d(used, excess.support)
    u = spread(columns, used, u) - length * spread(columns, excess.support, excess.values)
    return columns, spread(columns, used, beta), u
