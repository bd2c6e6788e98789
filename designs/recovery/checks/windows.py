"""Small exact fits around the columns that a check is about.

A model of few entries is one window. A larger one is cut into many, each of some columns and those
that resemble them. The entries outside a window enter it as the noise that their uncertainty adds
to their rows, so that all windows together take time in proportion to the edges.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtr, stdtrit

from designs.recovery.fit import stepwise
from designs.recovery.fit.batch import cavity_variances
from designs.recovery.fit.model import Model
from designs.recovery.fit.pool import Candidates, Pool, is_few
from designs.recovery.tuning import EXTRA_ENTRIES, LOOKAHEAD
from expanders.graph import Floats, Ints

_FOCUS_COLUMNS = 128
_MOST_NEIGHBOURS = 384
# Columns with a smaller cosine change each other's standard errors by less than 2%.
_ALIKE = 0.2


class Window(NamedTuple):
    pool: Pool
    fit: stepwise.Sweep
    listed: Ints
    """The places in the pool of the model's entries that this window is about."""
    unlisted: Ints
    """The same for the other columns."""

    def standard_errors(self, model: Model) -> tuple[Ints, Floats]:
        """The places in the model of the entries that the window holds, and their errors."""
        chosen = self.fit.chosen[: self.fit.size[0]]
        own = np.flatnonzero(chosen < self.pool.terms.first_shape)
        spreads = np.sqrt(self.fit.covariance[own, own]) / self.pool.lengths[chosen[own]]
        places = model.support.searchsorted(self.pool.columns[chosen[own]])
        return places, spreads * model.sigma / self.pool.unit


def windows(model: Model, suspects: Ints) -> Iterator[Window]:
    """Each of the suspects, which include the model's entries, is the subject of just one."""
    question, sigma = model.question, model.sigma
    if question.sigma is None:
        # At this level the normal threshold is Student's.
        sigma *= -stdtrit(model.freedom, ndtr(-question.threshold)) / question.threshold
    candidates = Candidates.of(question.design, suspects)
    is_listed = np.isin(suspects, model.support)

    def window(pool: Pool, places: Ints, members: Ints, focus: Ints) -> Window:
        room = len(pool.hypothesis.shapes) + EXTRA_ENTRIES + 2 * LOOKAHEAD
        fit = stepwise.fitted(pool.terms, places, places.size + room)
        at = members.searchsorted(focus)
        return Window(pool, fit, at[is_listed[focus]], at[~is_listed[focus]])

    if is_few(question.design, model.count):
        everything = np.arange(suspects.size)
        pool = Pool(question, candidates, model.hypothesis, sigma)
        yield window(pool, pool.places_of(model), everything, everything)
        return
    matrix = sparse.csc_array(candidates.matrix)
    cosines, values = _large_cosines(matrix), np.zeros(suspects.size)
    values[is_listed] = model.values
    weighted = sparse.csc_array(sparse.diags_array(np.sqrt(model.weights)) @ matrix[:, is_listed])
    noise = weighted.copy()
    weighted.data /= np.repeat(np.sqrt((weighted * weighted).sum(axis=0)), np.diff(weighted.indptr))
    noise.data = cavity_variances(weighted)[1]
    total, numbers = 1 + noise.sum(axis=1), np.cumsum(is_listed) - 1
    usual = model.hypothesis._replace(shapes={}, suspect_rows=np.empty(0, np.int64))
    variances = np.where(model.used, usual.variances, np.inf)
    for first in range(0, suspects.size, _FOCUS_COLUMNS):
        focus = np.arange(first, min(first + _FOCUS_COLUMNS, suspects.size))
        span = slice(*cosines.indptr[[focus[0], focus[-1] + 1]])
        nearest = np.argsort(-cosines.data[span])[: focus.size + _MOST_NEIGHBOURS]
        members = np.union1d(focus, cosines.indices[span][nearest])
        part, inside = matrix[:, members], noise[:, numbers[members[is_listed[members]]]]
        rows, renumbered = np.unique(part.indices, return_inverse=True)
        part = sparse.csc_array((part.data, renumbered, part.indptr), (rows.size, members.size))
        own_noise = np.bincount(rows.searchsorted(inside.indices), inside.data, rows.size)
        factors = np.maximum(total[rows] - own_noise, 1)
        # With the residual scaled like the variance, every column keeps its correlation with it.
        y = part @ values[members] + factors * model.residual[rows]
        hypothesis = usual._replace(variances=variances[rows] * factors)
        pool = Pool(question, Candidates(suspects[members], part), hypothesis, sigma, y)
        yield window(pool, np.flatnonzero(is_listed[members]), members, focus)


def _large_cosines(matrix: sparse.csc_array) -> sparse.csr_array:
    lengths = np.maximum(np.sqrt((matrix * matrix).sum(axis=0)), 1e-300)
    unit = matrix @ sparse.diags_array(1 / lengths)
    cosines = abs(sparse.csr_array(unit.T @ unit))
    cosines.data[cosines.data < _ALIKE] = 0
    cosines.eliminate_zeros()
    return cosines
