"""The steps that read every column, apart from the estimators."""

from math import ceil

import numpy as np
from scipy import sparse

from designs.design import Design
from designs.recovery.refit import Refit
from designs.recovery.view import View, evening_factors
from designs.solvers.problem import Problem
from expanders.constructions.linear_code import LinearCodeGraph
from expanders.graph import Floats, Ints

_KEPT_COLUMNS = 96
_ROUNDS = 12
_MOST_GROUPS = 8
# A scan finds the columns that resemble any one of a group, if there are this many rows for each.
_ROWS_PER_GROUPED_COLUMN = 40


def estimated_seconds(design: Design) -> float:
    """Roughly how long the three scans take that an easy decoding needs."""
    graph = design.graph and design.graph.unshuffled
    per_entry = 5e-11 if isinstance(graph, LinearCodeGraph) else 4e-10 if design.nbytes else 3e-9
    return 3 * per_entry * design.nnz


def is_small(design: Design) -> bool:
    """Whether a refit can consider all the columns at once."""
    return design.shape[1] <= 2500 and design.nnz <= 50_000


def complete(refit: Refit) -> Ints:
    """Look for weaker entries until there are none, and return the columns to check the answer on.

    Those are the likeliest to have been missed, and the hardest to tell from the listed ones.
    """
    may_add = refit.settings.lam is None
    if is_small(refit.design):
        everything = np.arange(refit.design.shape[1])
        if may_add and refit.offered.size < everything.size:
            refit.offer(everything)
        return everything
    for _ in range(_ROUNDS):
        weighted = refit.model.weights * refit.residual
        missed = refit.support if refit.is_exact else _most_correlated(refit, weighted)
        if may_add and refit.offer(missed):
            continue
        suspects = np.union1d(missed, _hardest_to_see(refit))
        if not (may_add and refit.offer(suspects)):
            return np.union1d(suspects, refit.support)
    refit.converged = False
    return refit.support


def _hardest_to_see(refit: Refit) -> Ints:
    """The columns whose rows are mostly taken by listed entries, set aside or noisy."""
    design, model, count = refit.design, refit.model, refit.support.size
    found = [np.empty(0, np.int64)]
    if count:
        listed = design.columns(model.support)
        lengths = np.sqrt((listed * listed).sum(axis=0))
        groups = min(count, ceil(_ROWS_PER_GROUPED_COLUMN * count / refit.data.count), _MOST_GROUPS)
        for group in range(groups):
            together = listed @ ((np.arange(count) % groups == group) / lengths)
            found.append(_most_correlated(refit, together - together.mean()))
    lost = 1 - model.weights / model.weights.max()
    if lost.max() > 0.1:
        found.append(_most_correlated(refit, lost))
    if (norms := design.uneven_column_norms) is not None:
        found.append(np.argsort(norms)[: _kept_columns(design)])
    return np.concatenate(found)


def _kept_columns(design: Design) -> int:
    """How many columns of a scan go to the refit. Long columns cost it more, and are less alike."""
    return _KEPT_COLUMNS if design.nnz < 64 * design.shape[1] else _KEPT_COLUMNS // 6


def _most_correlated(refit: Refit, r: Floats) -> Ints:
    design, n = refit.design, r.size
    if (factors := evening_factors(design)) is not None:
        design = View(design, np.ones(n, bool), factors, sparse.csc_array((n, 0)))
    scan = Problem(design, refit.readings).scan(r, _kept_columns(refit.design) + refit.support.size)
    return scan.columns if scan.columns.size else np.zeros(1, np.int64)
