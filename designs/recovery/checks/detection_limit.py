"""How large an entry can be and still have been missed, alone or hidden by one other."""

from math import inf, sqrt
from typing import NamedTuple

import numpy as np
from scipy import sparse

from designs.recovery.checks.kernels import pair_limit
from designs.recovery.checks.windows import Window
from designs.recovery.design_facts import design_facts
from designs.recovery.fit.model import Model
from designs.recovery.fit.stepwise import DEPENDENT

# Pairs are tried with one column among so many of the most correlated, or of the most hidden.
_FIRSTS = 64


class Limit(NamedTuple):
    size: float
    columns: tuple[int, ...] = ()
    """The column or the pair that sets it."""


def window_limit(window: Window, model: Model) -> Limit:
    """From the value and the standard error that each unlisted column would get in the fit."""
    question, (pool, fit, _, places) = model.question, window
    if not places.size:
        return Limit(0.0)
    free, lengths = fit.free[places], pool.lengths[places]
    if free.min() <= DEPENDENT:
        return Limit(inf, (int(pool.columns[places[free.argmin()]]),))
    caution = model.sigma_bound / pool.unit
    scores = fit.correlations[places] / np.sqrt(free)
    scores = scores if question.nonnegative else abs(scores)
    reach = np.maximum(scores, caution * question.threshold) + caution * question.quantile(2)
    limit = Limit(float((reach / np.sqrt(free) / lengths).max()))
    if not model.may_miss_a_pair:
        return limit
    is_first = np.isin(pool.columns[places], design_facts(question.design).closest_columns)
    is_first[np.argsort(-scores)[:_FIRSTS]] = is_first[np.argsort(free)[:_FIRSTS]] = True
    errors = caution * question.quantile(2)
    size, *pair = pair_limit(pool.terms, fit, places[is_first], pool.lengths, errors)
    return max(limit, Limit(size, tuple(sorted(pool.columns[pair].tolist()))))


def unscanned_limit(model: Model, partners: int) -> float:
    """The limit for a graph from the residuals alone, which holds for any number of columns.

    No column's sum of the residuals exceeds `Graph.largest_sum` of them, and the overlap bounds
    how much of a column the listed ones can absorb. All rows are given the largest variance. The
    entry may have 0 or 1 `partners` that were missed too.
    """
    question, design = model.question, model.question.design
    graph = design.graph
    assert graph is not None
    used, count, scale = model.used, model.count, abs(design.scale)
    listed = sparse.csc_array(design.columns(model.support))[used] / design.scale
    degree = graph.degree - graph.most_rows_among(np.flatnonzero(~used))
    rows, residual = used.sum(), model.residual[used]
    gram, overlap = (listed.T @ listed).toarray(), float(graph.overlap_bound)
    weights, shared = listed.sum(axis=0), 0.0
    if model.has_background:
        shared = graph.degree**2 / rows
        gram -= np.outer(weights, weights) / rows
        residual, overlap = residual - residual.mean(), max(overlap, shared)
    absorbed = count * overlap**2 / max(float(np.linalg.eigvalsh(gram)[0]), 1e-9) if count else 0
    # A second missed entry, which is no larger, takes at most the product of their free parts.
    hidden = absorbed + shared if question.nonnegative else overlap + absorbed
    free = degree - shared - absorbed - partners * hidden
    if not model.has_background:
        # The rows that no listed column has are the column's own.
        free = max(free, degree - (count + partners * (not question.nonnegative)) * overlap)
    if free <= 0 or model.amounts.keys() - {"constant"}:
        return inf
    if count:
        values = np.linalg.lstsq(gram, listed.T @ residual)[0]
        residual = residual - listed @ values + model.has_background * weights @ values / rows
    spread = np.zeros(used.size)
    spread[used] = residual
    seen = max(graph.largest_sum(spread), graph.largest_sum(-spread))
    noise = question.quantile(2) * model.sigma_bound * sqrt(model.hypothesis.variances[used].max())
    return float(seen / free + noise / sqrt(free)) / scale


def widened(limit: float, model: Model) -> float:
    """The limit, with what growing noise, rounding and readings cut off at 0 can hide."""
    question, design, growth = model.question, model.question.design, model.hypothesis.growth
    # What an entry of 1 adds to a typical one of its readings.
    reading, total = design.max_column_norm**2 / (design.max_column_sum or 1) or 1, limit
    for _ in range(8 if growth.factor else 0):
        spread = model.sigma * sqrt(growth.factor * (total * reading) ** growth.power)
        total = limit + question.quantile(2) * spread / design.max_column_norm
    total += 2 * model.rounding_bound / reading
    sizes = abs(question.readings.y[question.readings.usable])
    if question.sigma is None and not model.is_exact and 5 * (sizes == 0).sum() >= sizes.size:
        # So many zeros may stand for "below some level", and make the noise look too low.
        total = max(total, sizes[sizes > 0].min() / reading)
    return float(total)
