"""The choice among thousands of sparse terms, in time that grows with their entries.

Least squares is iterative, variances come from messages along the entries, and terms enter and
leave many at a time. As in `stepwise`, the terms have unit length and the noise unit variance.
"""

from math import sqrt

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr
from scipy.special import ndtri

from designs.recovery.fit.stepwise import DEPENDENT, Terms
from expanders.graph import Floats, Ints

_ROUNDS = 40
_LSQR_STEPS = 200
_MESSAGE_ROUNDS = 10
# While entries are missing, noise alone may bring in one false term for this many readings.
_READINGS_A_FALSE_TERM = 100


def as_matrix(terms: Terms) -> sparse.csc_array:
    shape = terms.y.size, terms.penalties.size
    return sparse.csc_array((terms.values, terms.rows, terms.starts), shape=shape)


def select(
    terms: Terms, start: Ints, most: int, rows_a_column: float
) -> tuple[Ints, Floats, Floats]:
    """Ascending terms that are each worth their penalty, with their values and variances.

    Entries that are still missing act as noise, and would hide the true ones from the final
    threshold. So the search first settles at a lower one, relative to the residuals' own scatter.
    """
    matrix = as_matrix(terms)
    squares = sparse.csc_array((terms.values**2, terms.rows, terms.starts), shape=matrix.shape)
    final = np.sqrt(np.maximum(terms.penalties, 0))
    lenient = np.minimum(final, -ndtri(min(1.0, rows_a_column) / _READINGS_A_FALSE_TERM / 2))
    lenient[terms.first_shape :] = final[terms.first_shape :]
    chosen, values = np.unique(start), np.zeros(final.size)
    dropped, is_last_phase = np.zeros(final.size, np.int64), False
    for remaining in range(_ROUNDS, -1, -1):
        part = matrix[:, chosen]
        beta, residual = least_squares(part, terms.y, values[chosen])
        variances, entry_noise = cavity_variances(part)
        values[:] = 0
        values[chosen] = beta
        scatter = max(1.0, sqrt(residual @ residual / max(1, terms.readings - chosen.size)))
        free = squares.T @ (1 / (1 + np.bincount(part.indices, entry_noise, terms.y.size)))
        sizes = (matrix.T @ residual) / np.sqrt(np.maximum(free, DEPENDENT))
        sizes[chosen] = beta / np.sqrt(variances)
        sizes = np.where(terms.nonnegative, sizes, abs(sizes))
        is_last_phase |= remaining < _ROUNDS // 4
        while True:
            needed = np.maximum(lenient * scatter, final)
            if is_last_phase and terms.estimates_noise:
                needed = final * scatter
            weak = sizes[chosen] < needed[chosen]
            # A term that has left twice would go on coming and going.
            wanted = (sizes > needed) & (dropped < 2) & (not is_last_phase)
            wanted[chosen] = False
            new = _without_neighbours(terms, matrix, np.flatnonzero(wanted), sizes, residual)
            new = _within_limits(terms, chosen[~weak], new, most)
            if weak.any() or new.size or is_last_phase:
                break
            is_last_phase = True
        if not (remaining and (weak.any() or new.size)):
            break
        dropped[chosen[weak]] += 1
        chosen = np.union1d(chosen[~weak], new)
    return chosen, beta, variances


def least_squares(matrix: sparse.csc_array, y: Floats, guess: Floats) -> tuple[Floats, Floats]:
    """The values, to a thousandth of the noise in all, and their residual."""
    beta, residual = guess, y - matrix @ guess
    # Exact readings need more digits than one pass can give.
    for _ in range(2):
        size = float(np.linalg.norm(residual))
        if np.linalg.norm(matrix.T @ residual) < 1e-2:
            break
        tolerance = max(1e-9, 1e-3 / size / sqrt(beta.size))
        beta = beta + lsqr(matrix, residual, atol=tolerance, btol=0, iter_lim=_LSQR_STEPS)[0]
        residual = y - matrix @ beta
    return beta, residual


def cavity_variances(matrix: sparse.csc_array) -> tuple[Floats, Floats]:
    """The variance of each fitted value, and what each entry's uncertainty adds to its row's noise.

    A row tells a column the less, the more its other columns are in doubt from their other rows.
    These are the messages of Gaussian belief propagation. They are exact on a tree, and close to
    exact where columns share few rows.
    """
    (n, count), squares = matrix.shape, matrix.data**2
    owners, noise = np.repeat(np.arange(count), np.diff(matrix.indptr)), np.zeros(squares.size)
    for _ in range(_MESSAGE_ROUNDS):
        others = np.bincount(matrix.indices, noise, n)[matrix.indices] - noise
        information = squares / (1 + others)
        precisions = np.bincount(owners, information, count)
        noise = squares / np.maximum(precisions[owners] - information, DEPENDENT)
    return 1 / np.maximum(precisions, DEPENDENT), noise


def _without_neighbours(
    terms: Terms, matrix: sparse.csc_array, wanted: Ints, sizes: Floats, residual: Floats
) -> Ints:
    """Those that owe most of their size to rows in which no larger one lies, largest first."""
    part = matrix[:, wanted]
    owners = np.repeat(np.arange(wanted.size), np.diff(part.indptr))
    gains, best = sizes[wanted] ** 2 - terms.penalties[wanted], np.full(residual.size, -np.inf)
    np.maximum.at(best, part.indices, gains[owners])
    shares = part.data * residual[part.indices]
    own = np.bincount(owners, shares * (gains[owners] >= best[part.indices]), wanted.size)
    kept = 2 * abs(own) > abs(np.bincount(owners, shares, wanted.size))
    return wanted[kept][np.argsort(-gains[kept], kind="stable")]


def _within_limits(terms: Terms, chosen: Ints, new: Ints, most: int) -> Ints:
    is_outlier = new >= terms.first_outlier
    room = terms.most_outliers - (chosen >= terms.first_outlier).sum()
    allowed: Ints = new[~is_outlier | (np.cumsum(is_outlier) <= room)]
    return allowed[: max(0, most - chosen.size)]
