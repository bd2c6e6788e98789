"""Columns from the least ℓ₁ solution of exact readings."""

from designs.design import Design
from designs.recovery.fit.contest import Contest
from designs.recovery.proposals import lasso
from designs.recovery.proposals.view import as_problem
from designs.solvers.basis_pursuit import basis_pursuit
from designs.solvers.fit import Fit
from expanders.graph import Floats

serves = lasso.serves


def estimate(design: Design, y: Floats, lam: float) -> Fit:
    return basis_pursuit(design, y)


def propose(contest: Contest) -> None:
    """Basis pursuit is the limit of the Lasso, whose path mostly shows the support far sooner."""
    lasso.propose(contest)
    # Readings that fit once a few are set aside would be refused as noisy.
    if not (contest.explained or (contest.best.is_exact and contest.best.outliers.size)):
        problem = as_problem(contest.best, outliers=False)
        fit = basis_pursuit(problem.design, problem.y, nonnegative=problem.nonnegative)
        lasso.offer_support(contest, fit)
