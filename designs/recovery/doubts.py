"""Reasons not to trust a model."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from designs.design import Design, dense
from designs.guarantees.error_bars import separation
from designs.guarantees.transition import gaussian_transition
from designs.recovery.search import Outcome, Settings
from designs.recovery.selection import PRECISION, Model
from designs.recovery.views import View, evened
from designs.solvers.basis_pursuit import basis_pursuit
from expanders.graph import Floats

# How often a test of the residuals may doubt a right answer.
_FALSE_ALARMS = 1e-4
# Above this many standard errors, an entry dwarfs whatever the estimated noise may hide.
_DOMINANT = 30
# Below this many, from few readings, it is no larger than entries that could pass for noise.
_CLEAR, _FEW_READINGS = 10, 100
_MAX_TWIN_WORK = 10**9


def doubts(design: Design, y: Floats, outcome: Outcome, settings: Settings) -> Iterator[str]:
    model, n = outcome.model, design.shape[0]
    count, standardized = model.support.size, model.residual / np.sqrt(model.variances)
    if not outcome.converged:
        yield "the solver did not converge"
    if settings.s is not None and count > settings.s:
        yield f"it takes {count} entries to explain the readings, more than s = {settings.s}"
    elif _too_many(model, n, design.shape[1]):
        yield f"{count} entries are too many to identify from {n} readings"
    else:
        yield from _rivals(design, model, settings.nonnegative)

    if abs(model.residual).max() <= PRECISION * abs(y).max():
        return
    if settings.sigma is not None:
        misfit = float(standardized @ standardized) / model.sigma**2
        if chdtrc(max(1, model.freedom), misfit) < _FALSE_ALARMS:
            spread = model.sigma * (misfit / max(1, model.freedom)) ** 0.5
            yield (
                f"the readings scatter by {spread:.3g} around the fit, more than sigma = "
                f"{settings.sigma:g} allows: the noise is larger, or there are too many non-zeros"
            )
    elif not count:
        yield (
            "nothing stands out from the estimated noise, and too many non-zeros would look the "
            "same as none: give sigma to tell them apart"
        )
    elif _may_hide_entries(model, standardized):
        yield "what was taken for noise or background may be further entries: give sigma"


def _too_many(model: Model, n: int, p: int) -> bool:
    """Past n/2 nothing is unique. Growing noise excuses much misfit, so it must stop earlier."""
    count = model.support.size
    return n < p and (2 * count > n or (model.noise_grows and gaussian_transition(p, count) > n))


def _may_hide_entries(model: Model, standardized: Floats) -> bool:
    """Entries that were missed swell the estimated noise, skew it and lift the background."""
    from scipy.stats import shapiro

    weakest = abs(model.values / model.errors).min()
    if weakest >= _DOMINANT:
        return False
    if weakest < _CLEAR and model.freedom < _FEW_READINGS:
        return True
    if model.background is not None and abs(model.background) < 4 * model.sigma:
        return True
    return bool(shapiro(standardized[:5000] / abs(standardized).max()).pvalue < _FALSE_ALARMS)


def _rivals(design: Design, model: Model, nonnegative: bool) -> Iterator[str]:
    """Look for another explanation, unless the overlap proves that none is as sparse."""
    count, has_background = model.support.size, model.background is not None
    if not count or (design.graph and separation(design.graph, 2 * count, has_background) > 0):
        return
    rivals = _twins(design, model)
    if not rivals:
        # With its columns made a little dearer, the answer loses to any other of the same ℓ₁ norm.
        view = View(evened(design), has_background, dict.fromkeys(model.support.tolist(), 0.999))
        signal = view.columns(model.support) @ np.sign(model.values)
        fit = basis_pursuit(view, signal, nonnegative=nonnegative)
        if not fit.converged:
            yield "the solver did not converge in its search for another explanation"
            return
        rivals = np.setdiff1d(fit.support[abs(fit.values) > 1e-6], model.support).tolist()
    if rivals:
        yield f"other entries explain the readings as well, such as column {rivals[0]} (from 0)"


def _twins(design: Design, model: Model) -> list[int]:
    """Another column in the span of the support, such as a repeat of one of its columns."""
    if design.nnz * model.support.size > _MAX_TWIN_WORK:
        return []
    basis = np.linalg.qr(dense(design.columns(model.support)))[0]
    for columns in design.column_blocks():
        block = design.columns(columns)
        inside, whole = ((block.T @ basis) ** 2).sum(axis=1), (block**2).sum(axis=0)
        twins = np.setdiff1d(columns[inside > (1 - 1e-10) * whole], model.support)
        if twins.size:
            return [int(twins[0])]
    return []
