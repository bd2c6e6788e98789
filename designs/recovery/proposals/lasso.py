"""Columns from the Lasso's support as λ falls, and from those that are about to enter it."""

import numpy as np

from designs.design import Design
from designs.recovery.refit import Refit
from designs.recovery.scans import is_small
from designs.recovery.view import as_problem, strongest_first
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


def propose(refit: Refit) -> None:
    """Lower λ until the readings are explained, or the support is too large to mean anything."""
    settings, path = refit.settings, LassoPath(as_problem(refit, outliers=True))
    if settings.lam:
        offer_support(refit, path.solve(settings.lam, tol=1e-8, exact=True))
        return
    refit.offer(_entering(refit, path))
    lam = path.lam_max
    while lam and not refit.explained:
        lam *= _LAMBDA_STEP
        fit = path.solve(lam, tol=max(1e-14, 1e-3 * (lam / path.lam_max) ** 2))
        refit.offer(
            _entering(refit, path), together=strongest_first(refit, fit.support, fit.values)
        )
        deepest = refit.noise_lam * _BELOW_THE_NOISE
        crowd = max(_MANY_COLUMNS, 3 * refit.support.size, 3 * (settings.s or 0))
        if lam <= deepest or fit.support.size >= min(crowd, 0.85 * refit.data.count):
            break


def _entering(refit: Refit, path: LassoPath) -> Ints:
    p = refit.design.shape[1]
    return np.arange(p) if is_small(refit.design) else path.scan.columns[path.scan.columns < p]


def offer_support(refit: Refit, fit: Fit) -> None:
    refit.offer([], together=strongest_first(refit, fit.support, fit.values))
    refit.converged = fit.converged
