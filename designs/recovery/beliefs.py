"""Belief propagation on a graph: for each column, the probability of each value on a grid.

A reading near 0 is strong evidence against every column of its row, and the ℓ₁ norm makes no use of
that. Here each row weighs the whole distribution of its sum, held as a characteristic function. The
few likely columns of a row enter it exactly, and the many unlikely ones as a Poisson process.
It only proposes columns, so its approximations can cost a success and never make an answer wrong.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from expanders.graph import Floats, Graph, Ints

# The values of each sign that an entry may take.
_STEPS = 9
# With less damping, all the beliefs swing up and down together.
_DAMPING = 0.7
# A column with more than this probability gets messages of its own.
_LIKELY = 0.03
_SAMPLED_COLUMNS = 1000
# The chance that a reading has nothing to do with its columns.
_WRONG_READING = 1e-4


class Beliefs:
    """Only the columns of a `pool` are followed one by one. A random sample stands for the rest."""

    def __init__(
        self, graph: Graph, y: Floats, sigma: float, usable: Ints, s: int, nonnegative: bool
    ) -> None:
        """The readings and their noise are in units of the largest likely entry."""
        self._graph, self._s = graph, s
        steps = np.arange(1, _STEPS + 1) / _STEPS
        self.values = steps if nonnegative else np.append(-steps[::-1], steps)
        # The distance from an entry to the grid acts as further noise.
        noise = max(0.7 / _STEPS, float(np.hypot(sigma, 0.3 / _STEPS)))
        usable = usable & (abs(y) < 4)
        period = 2 * abs(y[usable]).max() + 2
        frequencies = np.arange(0, 3.2 / noise, 2 * np.pi / period)
        self._moves = (np.exp(1j * np.outer(self.values, frequencies)) - 1).astype(np.complex64)
        self._inverse = np.exp(1j * np.outer(frequencies, [0, *self.values])).astype(np.complex64)
        smoothing = np.exp(-((noise * frequencies) ** 2) / 2) * np.where(frequencies, 2, 1)
        evidence = smoothing * np.exp(-1j * np.outer(y, frequencies)) * usable[:, None]
        self._evidence = (evidence / smoothing.sum()).astype(np.complex64)
        self._prior = np.full(self.values.size, s / self.values.size / graph.p, np.float32)
        rates = np.tile(self._prior * graph.p * graph.degree / graph.n, (graph.n, 1))
        self.messages = self._log_ratios(self._sums(rates))
        """For each row and value, the log of the odds that it gives to an unlikely column."""
        self._likely: Ints = np.empty(0, np.int64)
        self._likely_messages: NDArray[np.floating] = np.empty(
            (0, graph.degree, self.values.size), np.float32
        )
        self._sample = np.random.default_rng(0).integers(graph.p, size=_SAMPLED_COLUMNS)
        self.follow(self._likely)

    def votes(self) -> list[Floats]:
        """For each sign, numbers for the rows whose sum over a column ranks it as a candidate."""
        signs = [self.values > 0, self.values < 0][: 1 + (self.values[0] < 0)]
        ratios = np.exp(self.messages, dtype=np.float64)
        return [np.log(ratios[:, sign] @ self._prior[sign]) for sign in signs]

    def follow(self, columns: Ints) -> None:
        """Make these columns, and those that are likely already, the pool."""
        graph = self._graph
        self.pool = np.union1d(columns, self._likely)
        sample = self._sample[~np.isin(self._sample, self.pool)]
        self._table = graph.neighbors(np.append(self.pool, sample))
        starts = np.arange(0, self._table.size + 1, graph.degree)
        ones = np.ones(self._table.size, np.float32)
        shape = len(self._table), graph.n
        self._incidence = sparse.csr_array((ones, self._table.ravel(), starts), shape=shape)
        self._transposed = self._incidence.T
        self._stands_for = np.ones(len(self._table), np.float32)
        self._stands_for[self.pool.size :] = (graph.p - self.pool.size) / max(1, sample.size)

    def update(self) -> Floats:
        """Pass the messages once each way. Returns the pool's probabilities of being non-zero."""
        graph, size = self._graph, self.pool.size
        log_odds = self._incidence @ self.messages
        log_odds[self.pool.searchsorted(self._likely)] = self._likely_messages.sum(axis=1)
        odds = np.exp(np.minimum(log_odds, 50)) * self._prior
        # A sampled column that turns out likely must not be taken for thousands like it.
        odds[size:] = np.minimum(odds[size:], odds[:size].mean(axis=0) if size else np.inf)
        # Scale the prior so that the beliefs add up to s entries.
        totals, factor = odds.sum(axis=1), 1.0
        for _ in range(3):
            expected = self._stands_for @ (factor * totals / (1 + factor * totals))
            factor *= float(np.clip(self._s / (expected + 1e-30), 0.2, 5))
        beliefs = odds * (factor / (1 + factor * totals))[:, None]
        chances = beliefs[:size].sum(axis=1)

        likely = np.flatnonzero(chances > _LIKELY)
        rows, incoming = self._table[likely], self.messages[self._table[likely]]
        was_likely = np.isin(self.pool[likely], self._likely)
        incoming[was_likely] = self._likely_messages[np.isin(self._likely, self.pool[likely])]
        # What a column tells a row leaves out what that row told it.
        outgoing = factor * odds[likely, None] * np.exp(-incoming)
        outgoing /= 1 + outgoing.sum(axis=2, keepdims=True)
        factors = 1 + outgoing.reshape(rows.size, self.values.size) @ self._moves

        # The prior learns the sizes of the entries from the beliefs.
        shares, rest = self._stands_for @ beliefs, self._stands_for[size:] @ beliefs[size:]
        self._prior = (factor * self._prior + (shares + 0.02 * shares.mean()) / graph.p) / 2
        # The unlikely columns enter each row as a Poisson rate for each value.
        beliefs[likely], beliefs[size:], ratios = 0, 0, np.exp(self.messages)
        rates = self._transposed @ beliefs / ratios + graph.degree * rest / ratios.sum(axis=0)
        sums = self._sums(np.minimum(rates, 3))
        order = np.argsort(rows, axis=None)
        touched, starts = np.unique(rows.ravel()[order], return_index=True)
        sums[touched] *= np.multiply.reduceat(factors[order], starts)

        fresh = self._log_ratios(sums[rows.ravel()] / factors).reshape(incoming.shape)
        self._likely = self.pool[likely]
        self._likely_messages = _DAMPING * incoming + (1 - _DAMPING) * fresh
        self.messages = _DAMPING * self.messages + (1 - _DAMPING) * self._log_ratios(sums)
        return np.asarray(chances)

    def _sums(self, rates: Floats) -> Floats:
        """The characteristic function of each row's noise and Poisson entries, less its reading."""
        return np.asarray(self._evidence * np.exp(rates @ self._moves))

    def _log_ratios(self, sums: Floats) -> Floats:
        densities = np.maximum((sums @ self._inverse).real, 0) + _WRONG_READING
        return np.asarray(np.log(densities[:, 1:] / densities[:, :1]))
