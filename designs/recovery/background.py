"""Whether entries could stand in for a fitted background."""

from dataclasses import replace

import numpy as np

from designs.recovery import scans
from designs.recovery.model import Model
from designs.recovery.refit import Refit
from designs.recovery.runs import likeliest_runs, run_length
from designs.recovery.search import Search, search


def without_background(found: Search) -> Search | None:
    """An explanation by entries alone that is as good as the one with a background, or None.

    It counts if it has at most s entries or, without s, if it changes most of the listed ones. Any
    background can be imitated by enough entries that have nothing to do with those.
    """
    refit, model, settings = found.refit, found.refit.model, found.refit.settings
    design, count = refit.design, model.support.size
    if not model.has_background or settings.background is not None:
        return None
    if settings.s and 2 * (count + settings.s) < run_length(design):
        return None
    settings = replace(settings, background=False)
    for run in likeliest_runs(design, model.support):
        if settings.s or 2 * np.isin(model.support, run).sum() > count or not count:
            plain = Refit(design, refit.data, settings)
            plain.offer(found.suspects, together=np.append(run, model.support))
            if _stands_in(plain, model):
                return replace(found, refit=plain, suspects=np.union1d(found.suspects, run))
    if found.scanned and settings.s and settings.sigma != 0 and scans.is_small(design):
        other = search(design, refit.data, settings, found.method)
        if _stands_in(other.refit, model):
            return other
    return None


def through_a_background(found: Search) -> Search:
    """Try again for readings that have no background, by way of a fit that has one.

    The ℓ₁ norm cannot tell one run from another. The entries that are left once a constant is
    taken off show which run it is.
    """
    refit, design = found.refit, found.refit.design
    can_have_runs = 2 <= run_length(design) <= refit.data.count / 2
    if refit.settings.lam or not (found.scanned and can_have_runs):
        return found
    settings = replace(refit.settings, background=True, nonnegative=False, sigma=None)
    listed = search(design, refit.data, settings, "lasso").refit.support
    for run in likeliest_runs(design, listed):
        refit.offer([], together=np.append(run, listed))
    return replace(found, suspects=scans.complete(refit))


def _stands_in(plain: Refit, model: Model) -> bool:
    rival, settings = plain.model, plain.settings
    slack = 2 * settings.quantile(plain.design.shape[1]) ** 2
    if model.weights @ rival.residual**2 > model.misfit + slack:
        return False
    if settings.s:
        return rival.support.size <= settings.s
    if not model.support.size:
        return bool(rival.support.size)
    kept = np.isin(model.support, rival.support)
    shifts = abs(rival.values[np.isin(rival.support, model.support)] - model.values[kept])
    changed = (~kept).sum() + (shifts > 3 * model.errors[kept]).sum()
    # A single entry lies in some run, whatever the background is made of.
    return bool(2 * changed > model.support.size and (changed > 1 or not kept.all()))
