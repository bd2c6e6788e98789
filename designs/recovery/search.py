"""Where candidate columns come from: an estimator's support, then what the residual points to."""

from dataclasses import dataclass, replace

import numpy as np

from designs.design import Design
from designs.recovery.selection import Model, Selector
from designs.recovery.views import View, centre, evened
from designs.solvers.basis_pursuit import basis_pursuit
from designs.solvers.dantzig import dantzig
from designs.solvers.fit import Fit
from designs.solvers.lasso import LassoPath, lasso
from designs.solvers.problem import Problem
from expanders.graph import Floats

_MANY_COLUMNS = 256
_FORWARD_STEPS = 8
_FORWARD_COLUMNS = 12


@dataclass(frozen=True)
class Settings:
    s: int | None
    sigma: float | None
    method: str
    lam: float | None
    nonnegative: bool
    eta: float


@dataclass(frozen=True)
class Outcome:
    model: Model
    lam: float
    converged: bool


def search(design: Design, y: Floats, settings: Settings, background: bool) -> Outcome:
    """The best model. With `background`, it has one unless it does as well without."""
    selector = _selector(design, y, settings, background)
    best, signed = selector.fit(np.empty(0, np.int64)), settings.nonnegative
    if abs(best.residual).max() <= selector.floor:
        outcome = Outcome(best, 0.0, True)
    else:
        # A given λ is meant for the columns as they are.
        columns = design if settings.lam else evened(design)
        seen = Problem(View(columns, background), centre(y) if background else y, signed)
        if settings.method == "basis-pursuit":
            fit = basis_pursuit(seen.design, seen.y, nonnegative=signed)
        elif settings.method == "lasso" and settings.lam is None:
            best, fit = _along_path(seen, selector, best, settings)
        else:
            lam = settings.lam or _along_path(seen, selector, best, settings)[1].lam
            solver = lasso if settings.method == "lasso" else dantzig
            fit = solver(seen.design, seen.y, lam, nonnegative=signed)
        best = _with_support(selector, best, fit)
        if settings.lam is None and settings.sigma != 0:
            best = _forward(seen, selector, best)
        outcome = Outcome(best, fit.lam, fit.converged)

    if background:
        plain = _selector(design, y, settings, False).fit(best.support)
        if plain.score <= best.score + selector.quantile**2:
            return replace(outcome, model=plain)
    return outcome


def _selector(design: Design, y: Floats, settings: Settings, background: bool) -> Selector:
    return Selector(design, y, settings.sigma, settings.eta, settings.nonnegative, background)


def _with_support(selector: Selector, best: Model, fit: Fit) -> Model:
    return selector.improve(best, fit.support[np.argsort(-abs(fit.values), kind="stable")])


def _along_path(
    seen: Problem, selector: Selector, best: Model, settings: Settings
) -> tuple[Model, Fit]:
    """Lower λ to the noise level, or until the Lasso's support is too large to mean anything."""
    path = LassoPath(seen)
    lam_per_sigma = selector.quantile * seen.design.max_column_norm
    # Entries that are not found yet count as noise, and about n/Q² of them hide each other. Where
    # so many could still be decoded, an estimated noise level is no reason to stop.
    may_hide = settings.sigma is None and seen.n < _MANY_COLUMNS * selector.quantile**2
    lam = path.lam_max
    while True:
        noise = lam_per_sigma * best.sigma
        lam = min(0.6 * lam, max(lam / 4, noise)) if may_hide else max(lam / 20, noise)
        lam = lam or selector.floor
        fit = path.solve(lam, tol=max(1e-14, 1e-4 * (lam / max(lam, path.lam_max)) ** 2))
        best = _with_support(selector, best, fit)
        crowd = max(_MANY_COLUMNS, 3 * best.support.size, 3 * (settings.s or 0))
        deepest = lam_per_sigma * best.sigma * (0.02 if may_hide else 1.05)
        explained = abs(best.residual).max() <= selector.floor
        if explained or lam <= deepest or fit.support.size >= min(crowd, selector.most_columns):
            return best, fit


def _forward(seen: Problem, selector: Selector, best: Model) -> Model:
    for _ in range(_FORWARD_STEPS):
        scan = seen.scan(best.residual / best.variances, _FORWARD_COLUMNS)
        better = selector.improve(best, scan.columns[np.argsort(-scan.sizes, kind="stable")])
        if better is best:
            break
        best = better
    return best
