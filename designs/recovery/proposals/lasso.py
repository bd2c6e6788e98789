"""Columns from the Lasso's support as λ falls, and from those that are about to enter it."""

import numpy as np

from designs.design import Design
from designs.recovery.fit.contest import Contest
from designs.recovery.proposals.scans import is_small, is_tall
from designs.recovery.proposals.view import as_problem, largest_first
from designs.solvers.fit import Fit
from designs.solvers.lasso import LassoPath, lasso
from expanders.graph import Floats, Ints

_MANY_COLUMNS = 512
_LAMBDA_STEP = 0.3
# Entries that are not found yet pass for noise or hide behind the shrinkage of others. So while
# the readings are unexplained, λ falls to this share of the noise level's.
_BELOW_THE_NOISE = 0.02


def serves(design: Design) -> bool:
    return design.can_scan


def estimate(design: Design, y: Floats, lam: float) -> Fit:
    return lasso(design, y, lam)


def propose(contest: Contest) -> None:
    """Lower λ until the readings are explained, or the support is too large to mean anything."""
    question, design = contest.question, contest.question.design
    if is_tall(design) and not question.lam:
        contest.offer([], together=np.arange(design.shape[1]))
        return
    if is_small(design) and not question.lam:
        contest.offer(np.arange(design.shape[1]))
        if contest.explained:
            return
    path = LassoPath(as_problem(contest.best, outliers=True))
    if question.lam:
        offer_support(contest, path.solve(question.lam, tol=1e-8, exact=True))
        return
    if not is_small(design):
        contest.offer(_entering(design, path))
    lam = path.lam_max
    while not contest.explained and lam > (deepest := _deepest(contest)):
        lam = max(_LAMBDA_STEP * lam, deepest)
        crowd = max(_MANY_COLUMNS, 3 * contest.best.count, 3 * (question.s or 0))
        crowd = min(crowd, int(0.85 * question.readings.count))
        fit = path.solve(lam, max(1e-14, 1e-3 * (lam / path.lam_max) ** 2), crowd)
        count = contest.best.count
        contest.offer(_entering(design, path), together=largest_first(fit, design))
        if fit.support.size >= crowd and contest.best.count <= max(count, crowd / 3):
            break


def _deepest(contest: Contest) -> float:
    is_settled = contest.question.sigma is None and contest.stands_out and contest.best.count
    return contest.noise_lam * (1 if is_settled else _BELOW_THE_NOISE)


def _entering(design: Design, path: LassoPath) -> Ints:
    p = design.shape[1]
    return np.arange(p) if is_small(design) else path.scan.columns[path.scan.columns < p]


def offer_support(contest: Contest, fit: Fit) -> None:
    contest.offer([], together=largest_first(fit, contest.question.design))
    contest.converged = fit.converged
