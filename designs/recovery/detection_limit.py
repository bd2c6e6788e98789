"""How large an entry can be and still have been missed."""

from math import inf, sqrt

import numpy as np
from scipy import sparse
from scipy.special import chdtri

from designs.recovery.model import ETA_SHARE
from designs.recovery.refit import Refit
from designs.recovery.stepwise import Stepwise


def sigma_upper_bound(refit: Refit) -> float:
    """The given noise level, or one that an estimated level is below but for one share of η."""
    if refit.settings.sigma is not None:
        return refit.sigma
    freedom = max(1, refit.model.freedom)
    return refit.sigma * sqrt(freedom / chdtri(freedom, 1 - ETA_SHARE * refit.settings.eta))


def scanned_limit(refit: Refit, suspects: Stepwise) -> tuple[float, int | None]:
    """The limit from the suspects' standard errors, and a column that nothing shows, if any."""
    columns, values, errors = suspects.unlisted(refit.model)
    if np.isinf(errors).any():
        return inf, int(columns[errors.argmax()])
    if not columns.size:
        values, errors = np.zeros(refit.support.size), refit.model.errors
    settings = refit.settings
    errors = errors * sigma_upper_bound(refit) / refit.sigma
    seen = values if settings.nonnegative else abs(values)
    threshold = np.maximum(seen, settings.quantile(refit.design.shape[1]) * errors)
    return _with_own_noise(refit, float((threshold + settings.quantile(2) * errors).max())), None


def unscanned_limit(refit: Refit) -> float:
    """The limit for a graph from the residuals alone, which holds for any number of columns.

    No column's sum of the residuals exceeds `Graph.largest_sum` of them, and the overlap bounds
    how much of a column the listed ones can absorb. All rows are given the largest variance.
    """
    model, graph = refit.model, refit.design.graph
    assert graph is not None
    used, count, scale = model.used, model.support.size, abs(refit.design.scale)
    listed = sparse.csc_array(refit.design.columns(model.support))[used] / refit.design.scale
    degree = graph.degree - graph.most_rows_among(np.flatnonzero(~used))
    rows, residual = used.sum(), model.residual[used]
    gram, overlap = (listed.T @ listed).toarray(), float(graph.overlap_bound)
    weights, shared = listed.sum(axis=0), 0.0
    if model.has_background:
        shared = graph.degree**2 / rows
        gram -= np.outer(weights, weights) / rows
        residual, overlap = residual - residual.mean(), max(overlap, shared)
    free = degree - shared
    if count:
        free -= count * overlap**2 / max(float(np.linalg.eigvalsh(gram)[0]), 1e-9)
    if not model.has_background:
        # The rows that no listed column has are the column's own.
        free = max(free, degree - count * overlap)
    if free <= 0 or model.background_terms.any():
        return inf
    if count:
        values = np.linalg.lstsq(gram, listed.T @ residual)[0]
        residual = residual - listed @ values + model.has_background * weights @ values / rows
    spread = np.zeros(used.size)
    spread[used] = residual
    seen = max(graph.largest_sum(spread), graph.largest_sum(-spread))
    noise = refit.settings.quantile(2) * sigma_upper_bound(refit) * sqrt(model.shape[used].max())
    return _with_own_noise(refit, float(seen / free + noise / sqrt(free)) / scale)


def _with_own_noise(refit: Refit, limit: float) -> float:
    """Where the noise grows with the signal, an entry brings noise that may hide it."""
    design, growth, total = refit.design, refit.model.growth, limit
    for _ in range(8 if growth.factor else 0):
        reading = total * design.max_column_norm**2 / design.max_column_sum
        spread = refit.sigma * sqrt(growth.factor * reading**growth.power) / design.max_column_norm
        total = limit + refit.settings.quantile(2) * spread
    return total
