"""Columns from the least ℓ₁ solution of exact readings."""

from designs.design import Design
from designs.recovery.proposals import lasso
from designs.recovery.refit import Refit
from designs.recovery.view import as_problem
from designs.solvers.basis_pursuit import basis_pursuit
from designs.solvers.fit import Fit
from expanders.graph import Floats

serves = lasso.serves


def estimate(design: Design, y: Floats, lam: float) -> Fit:
    return basis_pursuit(design, y)


def propose(refit: Refit) -> None:
    """Basis pursuit is the limit of the Lasso, whose path mostly shows the support far sooner."""
    lasso.propose(refit)
    # Readings that fit once a few are set aside would be refused as noisy.
    if not (refit.explained or (refit.is_exact and refit.model.outliers.size)):
        problem = as_problem(refit, outliers=False)
        fit = basis_pursuit(problem.design, problem.y, nonnegative=problem.nonnegative)
        lasso.offer_support(refit, fit)
