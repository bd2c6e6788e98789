"""Whether entries could stand in for a fitted background."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from designs.recovery import scans
from designs.recovery.model import Model
from designs.recovery.refit import Refit
from designs.recovery.runs import are_clustered, likeliest_runs, run_length
from designs.recovery.search import Search, search


def explanations_by_entries(found: Search) -> Iterator[Search]:
    """Those without the fitted background that are as good, and have at most s entries.

    Any background can be imitated by enough entries that have nothing to do with the listed ones.
    So without s, they count only if most of the listed ones lie together, like part of a run.
    """
    refit, model, settings = found.refit, found.refit.model, found.refit.settings
    design, s = refit.design, settings.s
    if not model.has_background or settings.background is not None:
        return
    # Faint entries may be false here, as they can come from the differences within a run.
    clear = model.support[model.strengths > 2 * settings.quantile(design.shape[1])]
    if s and 2 * (model.support.size + s) < run_length(design):
        return
    if not (s or are_clustered(design, clear) or are_clustered(design, model.support)):
        return
    settings = replace(settings, background=False)
    for run in likeliest_runs(design, np.append(model.support, clear)):
        plain = Refit(design, refit.data, settings)
        plain.adopt(np.append(run, model.support))
        if not _stands_in(plain, model):
            plain.offer(np.union1d(found.suspects, run), together=np.append(run, model.support))
        if _stands_in(plain, model):
            yield replace(found, refit=plain, suspects=np.union1d(found.suspects, run))
    if found.scanned and s and settings.sigma != 0 and scans.is_small(design):
        other = search(design, refit.data, settings, found.method)
        if _stands_in(other.refit, model):
            yield other


def takes_in_listed(rival: Model, model: Model) -> bool:
    """Whether the rival drops a listed entry or changes several. Any one lies in some run."""
    kept = np.isin(model.support, rival.support)
    shifts = abs(rival.values[np.isin(rival.support, model.support)] - model.values[kept])
    return bool(not kept.all() or (shifts > 3 * model.errors[kept]).sum() > 1)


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
    fits = model.weights @ rival.residual**2 <= model.misfit + slack
    return bool(fits and 0 < rival.support.size <= (settings.s or rival.support.size))
