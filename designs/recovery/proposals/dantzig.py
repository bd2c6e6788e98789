"""Columns from the Dantzig selector's support."""

from designs.design import Design
from designs.recovery.fit.contest import Contest
from designs.recovery.proposals import lasso
from designs.recovery.proposals.view import as_problem
from designs.solvers.dantzig import dantzig
from designs.solvers.fit import Fit
from expanders.graph import Floats

serves = lasso.serves


def estimate(design: Design, y: Floats, lam: float) -> Fit:
    return dantzig(design, y, lam)


def propose(contest: Contest) -> None:
    if contest.question.lam is None and not contest.question.sigma:
        # λ follows the noise level, which only a fit can show.
        lasso.propose(contest)
    problem, lam = (
        as_problem(contest.best, outliers=True),
        contest.question.lam or contest.noise_lam,
    )
    fit = dantzig(problem.design, problem.y, lam, nonnegative=problem.nonnegative)
    lasso.offer_support(contest, fit)
