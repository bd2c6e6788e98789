"""Which of some candidate columns the measurements support.

A model is y = Xβ + background + noise, whose variance may grow with |Xβ|. Its score is −2 times the
log-likelihood, plus for each column the gain that the best of p false ones exceeds with chance η.
So in the best model every entry exceeds Q(η/2p) standard errors.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import stdtrit

from designs.design import Design, dense
from designs.guarantees.noise import union_quantile
from expanders.graph import Floats, Ints

# Of the readings' size: differences below this are rounding, whatever `sigma` says.
PRECISION = 1e-10
_GROWTH_PENALTY = 8.0
_GROWTH_FACTORS = 3.0 ** np.arange(17)
_MAX_RELATIVE_NOISE = 0.4
_REWEIGHTINGS = 4


@dataclass(frozen=True, eq=False)
class Model:
    support: Ints
    values: Floats
    errors: Floats
    """The standard errors of the values."""
    background: float | None
    signal: Floats
    residual: Floats
    sigma: float
    variances: Floats
    """Of each reading, in units of sigma²."""
    score: float

    @property
    def freedom(self) -> int:
        return int(self.residual.size - self.support.size - (self.background is not None))

    @property
    def noise_grows(self) -> bool:
        return bool(self.variances.max() > 1)


class Selector:
    def __init__(
        self,
        design: Design,
        y: Floats,
        sigma: float | None,
        eta: float,
        nonnegative: bool,
        background: bool,
    ) -> None:
        self.design, self.y, self.nonnegative = design, y, nonnegative
        n, p = design.shape
        self.floor = PRECISION * (float(abs(y).max()) or 1.0)
        self._sigma = None if sigma is None else max(sigma, self.floor)
        self._exact = sigma == 0
        self._fixed = np.ones((n, int(background)))
        self.quantile = union_quantile(p, eta)
        free = n - self._fixed.shape[1]
        # An unknown noise level needs readings to spare, and Student's quantile for Q.
        self.most_columns = free if sigma is not None else 3 * free // 4
        if sigma is None:
            freedom = free - 1 - np.arange(min(self.most_columns, 10**5))
            steps = n * np.log1p(stdtrit(freedom, eta / (2 * p)) ** 2 / freedom)
        else:
            steps = np.full(min(self.most_columns, 10**5), self.quantile**2)
        self._penalties = np.concatenate([[0], np.cumsum(steps)])

    def improve(self, best: Model, candidates: Ints) -> Model:
        """The best model among the columns of `best` and the candidates, likeliest first."""
        columns = np.concatenate([best.support, candidates[~np.isin(candidates, best.support)]])
        matrix = dense(self.design.columns(columns))
        kept = _independent(np.hstack([self._fixed, matrix]))[self._fixed.shape[1] :]
        kept = np.flatnonzero(kept)[: self.most_columns]
        columns, matrix, latest = columns[kept], matrix[:, kept], best
        for _ in range(_REWEIGHTINGS):
            chosen = np.sort(columns[self._best_subset(matrix, latest)])
            if np.array_equal(chosen, latest.support):
                break
            latest = self.fit(chosen)
            allowed = not (self.nonnegative and (latest.values < 0).any())
            best = latest if allowed and latest.score < best.score else best
        return best

    def fit(self, support: Ints) -> Model:
        """Least squares on these columns, weighted if the noise is seen to grow with the signal."""
        matrix = np.hstack([self._fixed, dense(self.design.columns(support))])
        first, (n, count) = self._fixed.shape[1], matrix.shape
        variances = np.ones(n)
        for remaining in (2, 1, 0):
            weights = variances**-0.5
            q, r = np.linalg.qr(matrix * weights[:, None])
            inverse = np.linalg.inv(r)
            values = inverse @ (q.T @ (self.y * weights))
            residual, signal = self.y - matrix @ values, matrix[:, first:] @ values[first:]
            shapes, scores = self._scores(residual[:, None], signal)
            if not remaining or np.array_equal(shapes[scores.argmin()], variances):
                break
            variances = shapes[scores.argmin()]
        spread = sqrt((residual**2 / variances).sum() / max(1, n - count))
        sigma = self._sigma or max(spread, self.floor)
        return Model(
            support,
            values[first:],
            sigma * np.linalg.norm(inverse[first:], axis=1),
            float(values[0]) if first else None,
            signal,
            residual,
            sigma,
            variances,
            float(scores.min() + self._penalties[support.size]),
        )

    def _best_subset(self, matrix: Floats, guide: Model) -> Ints:
        """Drop the least significant column until none is left, and return the best stage."""
        first, weights = self._fixed.shape[1], guide.variances**-0.5
        weighted = np.hstack([self._fixed, matrix]) * weights[:, None]
        order, allowed = _elimination_order(weighted, self.y * weights, first, self.nonnegative)
        q = np.linalg.qr(weighted[:, [*range(first), *(first + order)]])[0]
        fitted = np.cumsum(q * (q.T @ (self.y * weights)), axis=1) / weights[:, None]
        residuals = self.y[:, None] - np.hstack([np.zeros((self.y.size, 1)), fitted])[:, first:]
        scores = self._scores(residuals, guide.signal)[1].min(axis=0)
        scores += self._penalties[: order.size + 1]
        return order[: np.where(allowed, scores, np.inf).argmin()]

    def _scores(self, residuals: Floats, signal: Floats) -> tuple[Floats, Floats]:
        """Shapes of the variance, constant first, and each one's score for each residual."""
        n, peak = signal.size, abs(signal).max()
        factors = _GROWTH_FACTORS[: 0 if self._exact or not peak else None]
        level = abs(signal) / (peak or 1)
        # The variance of a count grows as the signal, and that of a gain error as its square.
        shapes = 1 + np.vstack([np.zeros(n), np.outer(factors, level), np.outer(factors, level**2)])
        squares = (1 / shapes) @ residuals**2
        if self._sigma:
            noise, scores = np.full_like(squares, self._sigma**2), squares / self._sigma**2
        else:
            noise = np.maximum(squares / n, self.floor**2)
            scores = n * np.log(noise)
        scores += np.log(shapes).sum(axis=1, keepdims=True)
        believable = (
            noise * (shapes.max(axis=1, keepdims=True) - 1) <= (_MAX_RELATIVE_NOISE * peak) ** 2
        )
        scores[1:] += np.where(believable[1:], _GROWTH_PENALTY, np.inf)
        return shapes, scores


def _independent(matrix: Floats) -> Ints:
    """Marks the columns that are not in the span of those before them."""
    basis, count = np.empty((min(matrix.shape), len(matrix))), 0
    kept = np.zeros(matrix.shape[1], bool)
    for index, column in enumerate(matrix.T):
        rest = column - basis[:count] @ column @ basis[:count]
        rest -= basis[:count] @ rest @ basis[:count]
        if count < len(basis) and rest @ rest > 1e-10 * (column @ column):
            basis[count], kept[index], count = rest / sqrt(rest @ rest), True, count + 1
    return kept


def _elimination_order(
    matrix: Floats, y: Floats, fixed: int, nonnegative: bool
) -> tuple[Ints, Ints]:
    """The free columns, last dropped first, and whether each stage has valid signs."""
    count = matrix.shape[1] - fixed
    if not count:
        return np.empty(0, int), np.ones(1, bool)
    q, r = np.linalg.qr(matrix)
    root = solve_triangular(r, np.eye(len(r)), check_finite=False)[fixed:]
    values = root @ (q.T @ y)
    order, allowed = np.arange(count), np.ones(count + 1, bool)
    for size in range(count, 0, -1):
        # root·rootᵀ is the covariance of the values, and stays so when a row is projected out.
        lengths = np.sqrt(np.einsum("ij,ij->i", root[:size], root[:size]))
        strengths = (values[:size] if nonnegative else abs(values[:size])) / lengths
        weakest, last = strengths.argmin(), size - 1
        allowed[size] = strengths[weakest] >= 0
        shares = root[:size] @ root[weakest] / lengths[weakest] ** 2
        values[:size] -= shares * values[weakest]
        root[:size] -= np.outer(shares, root[weakest])
        root[weakest], values[weakest] = root[last], values[last]
        order[[weakest, last]] = order[[last, weakest]]
    return order, allowed
