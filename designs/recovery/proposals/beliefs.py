"""Belief propagation on a graph with signs: for each column, the probability of each grid value.

A reading near 0 is strong evidence against every column of its row, and the ℓ₁ norm makes no use of
that. Here each row weighs the whole distribution of its sum, held as a characteristic function. The
few likely columns of a row enter it exactly, and the many unlikely ones as a Poisson process.
It only proposes columns, so its approximations can cost a success and never make an answer wrong.

The constants were chosen for the fewest rows at which 30 entries of 5 to 10 in 20,000 decode.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from designs.design import Design
from designs.design.arrays import compressed
from expanders._support.jit import kernel
from expanders._support.threads import split_range
from expanders.graph import Floats, Ints, Mask

Singles = NDArray[Any]
"""Of single precision, which halves the memory that each update goes through."""

# The values of each sign that an entry may take.
_STEPS = 8
# An update moves the messages this share of the way, and above that degree a smaller one by the
# power 1.5. With more, all the beliefs swing up and down together.
_STEP, _USUAL_DEGREE = 0.3, 8
# A column with more than this probability gets messages of its own.
_LIKELY = 0.03
_SAMPLED_COLUMNS = 1000
# The chance that a reading has nothing to do with its columns.
_WRONG_READING = 1e-4
# Readings beyond this many times the largest value are left out.
_REACH = 4


class Beliefs:
    """Only the columns of a `pool` are followed one by one. A random sample stands for the rest.

    The grid is symmetric, so a negative entry of the matrix sees its row's messages in reverse.
    A *slot* is 2i for such an entry in row i, and 2i + 1 for a positive one.
    """

    def __init__(
        self, design: Design, y: Floats, sigma: float, usable: Mask, s: int, nonnegative: bool
    ) -> None:
        """The readings and their noise are in units of the largest likely entry."""
        self._design, self._s, (n, p) = design, s, design.shape
        self._degree, steps = design.nnz // p, np.arange(1, _STEPS + 1) / _STEPS
        self._step = _STEP * min(1, _USUAL_DEGREE / self._degree) ** 1.5
        values = np.append(-steps[::-1], steps)
        # The distance from an entry to the grid acts as further noise.
        noise = max(0.7 / _STEPS, float(np.hypot(sigma, 0.3 / _STEPS)))
        usable = usable & (abs(y) < _REACH)
        period = 2 * abs(y[usable]).max(initial=1) + 2
        frequencies = np.arange(0, 3.2 / noise, 2 * np.pi / period)
        self._moves = _pairs(np.exp(1j * np.outer(values, frequencies)) - 1)
        self._inverse = _pairs(np.exp(-1j * np.outer([0, *values], frequencies))).T.copy()
        smoothing = np.exp(-((noise * frequencies) ** 2) / 2) * np.where(frequencies, 2, 1)
        self._smoothing = (smoothing / smoothing.sum()).astype(np.float32)
        self._phases = np.outer(-y * usable, frequencies).astype(np.float32)
        self._usable = usable[:, None]
        self._allowed = ((values > 0) | (not nonnegative)).astype(np.float32)
        self._prior = self._allowed * np.float32(s / self._allowed.sum() / p)
        self._likely: Ints = np.empty(0, np.int64)
        self._likely_messages: Singles = np.empty((0, self._degree, values.size), np.float32)
        self._sample = np.random.default_rng(0).integers(p, size=_SAMPLED_COLUMNS)
        self.follow(self._likely)
        self._positive_share = float((self._slots & 1).mean())
        rates = np.tile(self._as_rows_see(self._prior * (p * self._degree / n)), (n, 1))
        self._messages = self._log_ratios(self._sums(rates))
        """For each row and value, the log of the odds that it gives to an unlikely column."""

    def votes(self) -> Floats:
        """For each sign that an entry may have, and each slot, what it adds to a column's rank."""
        signs = np.repeat(np.eye(2, dtype=np.float32), _STEPS, axis=1) * self._prior
        signs = signs[signs.any(axis=1)]
        return np.asarray(np.log(signs @ _by_slot(np.exp(self._messages)).T), np.float64)

    def follow(self, columns: Ints) -> None:
        """Make these columns, and those that are likely already, the pool."""
        self.pool = np.unique(np.append(columns, self._likely))
        sample = self._sample[~np.isin(self._sample, self.pool)]
        matrix = compressed(self._design.columns(np.append(self.pool, sample)))
        slots = 2 * matrix.indices.astype(np.int64) + (matrix.data > 0)
        self._slots = slots.reshape(-1, self._degree)
        self._stands_for = np.ones(len(self._slots), np.float32)
        rest = self._design.shape[1] - self.pool.size
        self._stands_for[self.pool.size :] = rest / max(1, sample.size)

    def update(self) -> Floats:
        """Pass the messages once each way. Returns the pool's probabilities of being non-zero."""
        size, messages, slots = self.pool.size, _by_slot(self._messages), self._slots
        odds = np.empty((len(slots), self._prior.size), np.float32)
        split_range(
            lambda a, b: _gather(slots[a:b], messages, odds[a:b]), len(odds), 4 * self._degree
        )
        own = self._likely_messages.sum(axis=1)
        # Odds that would overflow come down together, so that the best value stays the best.
        own -= np.maximum(own.max(axis=1, keepdims=True) - 50, 0)
        odds[self.pool.searchsorted(self._likely)] = own
        np.exp(np.clip(odds, -50, 50, out=odds), out=odds)
        # A sampled column that turns out likely must not be taken for thousands like it.
        odds[size:] = np.minimum(odds[size:], self._stands_for[:size] @ odds[:size] / max(1, size))
        # Scale the prior so that the beliefs add up to s entries.
        totals, factor = odds @ self._prior, 1.0
        for _ in range(3):
            expected = self._stands_for @ (factor * totals / (1 + factor * totals))
            factor *= min(5.0, max(0.2, self._s / (float(expected) + 1e-30)))
        prior, absent = factor * self._prior, 1 / (1 + factor * totals)
        chances = (factor * totals * absent)[:size]

        likely = np.flatnonzero(chances > _LIKELY)
        incoming = messages[slots[likely]]
        was_likely = np.isin(self.pool[likely], self._likely, assume_unique=True)
        still_likely = np.isin(self._likely, self.pool[likely], assume_unique=True)
        incoming[was_likely] = self._likely_messages[still_likely]
        # What a column tells a row leaves out what that row told it.
        outgoing = (prior * odds[likely])[:, None] * np.exp(-incoming)
        outgoing = outgoing.reshape(-1, prior.size)
        outgoing /= 1 + (outgoing @ self._allowed)[:, None]
        edges = slots[likely].ravel()
        factors = (_reversed_at(outgoing, edges) @ self._moves).view(np.complex64) + 1

        # The prior learns the sizes of the entries from the beliefs.
        weights = self._stands_for * absent
        shares, rest = prior * (weights @ odds), prior * (weights[size:] @ odds[size:])
        learnt = (shares + 0.02 * self._allowed * shares.mean()) / self._design.shape[1]
        self._prior = (prior + learnt) / 2
        # The unlikely columns enter each row as a Poisson rate for each value.
        weights[likely], by_slot = 0, np.zeros_like(messages)
        _scatter(slots[:size], odds, weights, by_slot)
        by_slot *= prior
        ratios = np.exp(self._messages)
        rates = (by_slot[1::2] + by_slot[::2, ::-1]) / ratios
        rates += self._degree * self._as_rows_see(rest) / ratios.sum(axis=0)
        sums = self._sums(np.minimum(rates, 3))
        _leave_one_out(sums, edges >> 1, factors)

        fresh = _reversed_at(self._log_ratios(factors), edges).reshape(incoming.shape)
        self._likely = self.pool[likely]
        self._likely_messages = incoming + self._step * (fresh - incoming)
        self._messages += self._step * (self._log_ratios(sums) - self._messages)
        return np.asarray(chances)

    def _as_rows_see(self, rates: Singles) -> Singles:
        return self._positive_share * rates + (1 - self._positive_share) * rates[::-1]

    def _sums(self, rates: Singles) -> NDArray[np.complex64]:
        """The characteristic function of each row's noise and Poisson entries, less its reading."""
        # NumPy's real functions are several times faster than its complex exponential.
        sums = rates @ self._moves
        sizes = np.exp(sums[:, ::2]) * self._smoothing * self._usable
        angles = sums[:, 1::2] + self._phases
        sums[:, ::2], sums[:, 1::2] = sizes * np.cos(angles), sizes * np.sin(angles)
        return sums.view(np.complex64)

    def _log_ratios(self, sums: NDArray[np.complex64]) -> Singles:
        logs = np.log(np.maximum(sums.view(np.float32) @ self._inverse, 0) + _WRONG_READING)
        return np.asarray(logs[:, 1:] - logs[:, :1])


def _pairs(numbers: NDArray[np.complex128]) -> Singles:
    """Real and imaginary parts side by side, so that products with them are real ones."""
    return numbers.astype(np.complex64).view(np.float32)


def _by_slot(by_row: Singles) -> Singles:
    return np.hstack([by_row[:, ::-1], by_row]).reshape(2 * len(by_row), -1)


def _reversed_at(by_edge: Singles, slots: Ints) -> Singles:
    negative = np.flatnonzero(~slots & 1)
    by_edge[negative] = by_edge[negative, ::-1]
    return by_edge


@kernel
def _gather(slots: Ints, messages: Singles, sums: Singles) -> None:
    for j in range(len(slots)):
        total = sums[j]
        for value in range(2 * _STEPS):
            total[value] = 0
        for slot in slots[j]:
            message = messages[np.uint64(slot)]
            for value in range(2 * _STEPS):
                total[value] += message[value]


@kernel
def _scatter(slots: Ints, odds: Singles, weights: Singles, sums: Singles) -> None:
    for j in range(len(slots)):
        own, weight = odds[j], weights[j]
        for slot in slots[j]:
            total = sums[np.uint64(slot)]
            for value in range(own.size):
                total[value] += weight * own[value]


@kernel
def _leave_one_out(sums: NDArray[np.complex64], rows: Ints, factors: NDArray[np.complex64]) -> None:
    """Multiply the factors into their rows, and replace each by its row's product without it."""
    for edge in range(rows.size):
        total, factor = sums[rows[edge]], factors[edge]
        for at in range(total.size):
            total[at] *= factor[at]
    for edge in range(rows.size):
        total, factor = sums[rows[edge]], factors[edge]
        for at in range(total.size):
            own = factor[at]
            scale = np.float32(1) / (own.real * own.real + own.imag * own.imag + np.float32(1e-20))
            factor[at] = total[at] * own.conjugate() * scale
