"""Columns from the Dantzig selector's support."""

from designs.design import Design
from designs.recovery.proposals import lasso
from designs.recovery.refit import Refit
from designs.recovery.view import as_problem
from designs.solvers.dantzig import dantzig
from designs.solvers.fit import Fit
from expanders.graph import Floats

serves = lasso.serves


def estimate(design: Design, y: Floats, lam: float) -> Fit:
    return dantzig(design, y, lam)


def propose(refit: Refit) -> None:
    if refit.settings.lam is None and not refit.settings.sigma:
        # λ follows the noise level, which only a fit can show.
        lasso.propose(refit)
    problem, lam = as_problem(refit, outliers=True), refit.settings.lam or refit.noise_lam
    fit = dantzig(problem.design, problem.y, lam, nonnegative=problem.nonnegative)
    lasso.offer_support(refit, fit)
