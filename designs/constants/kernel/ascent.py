"""A local search for kernel vectors whose few largest entries hold much of the ℓ₁ norm.

For signs v on k columns, the best such vector minimises the ℓ₁ norm of the other entries subject to
Xγ = 0 and ⟨v, γ⟩ = 1. Its largest entries give the signs for a larger k, and so on. The programs
are solved only roughly, by Douglas–Rachford splitting, each starting from the last solution.
Several chains advance together, and after each size the better half of them replace the others.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, qr

from designs.constants.kernel.circuits import estimated_failing_size, largest_entries, largest_first
from designs.design import dense
from expanders._support.budget import Budget
from expanders.graph import Floats, Ints

_ITERATIONS = 36
_RELAXATION = 1.7
_GROWTH = 1.15
_MIN_SPARE_COLUMNS = 32


@dataclass(frozen=True)
class KernelGuess:
    """A vector near the kernel, with `values` at `columns`. It proves nothing yet."""

    columns: Ints
    values: Floats
    size: int
    share: float
    """The part of the ℓ₁ norm that the `size` largest entries hold."""


@dataclass(frozen=True)
class PoolShape:
    """The sizes that decide the work of a search among some columns."""

    rows: int
    columns: int
    entries: int

    @classmethod
    def of(cls, matrix: sparse.csc_array) -> "PoolShape":
        return cls(matrix.shape[0], matrix.shape[1], matrix.nnz)

    @property
    def rank(self) -> int:
        """The most that the rank can be."""
        return min(self.rows, self.columns)

    @property
    def is_dense(self) -> bool:
        return self.rows > self.columns or 5 * self.entries > self.rows * self.columns

    @property
    def chains(self) -> int:
        return min(self.columns, 16 if self.entries + self.rank**2 < 2**19 else 8)

    @property
    def setup_work(self) -> float:
        gram = self.rows * self.columns * self.rank / 15 * self.is_dense
        return 1e6 + 100 * self.entries + gram + self.rank**2 * (20 + self.rank / 15)

    @property
    def step_work(self) -> float:
        """The work of one size."""
        products = self.entries * (3 + 0.15 * self.chains)
        if self.is_dense:
            products = self.rank * self.columns * (0.5 + 0.04 * self.chains)
        iteration = 30_000 + products + 0.4 * self.rank**2 + 3 * self.columns * self.chains
        return _ITERATIONS * iteration + 50 * self.columns * self.chains

    @property
    def ascent_work(self) -> float:
        """The work up to a size that is typical of a failure."""
        size = 1 + self.rank / 8
        return (min(size, 14) + log(max(1, size / 14), _GROWTH)) * self.step_work

    def kept_columns(self, rank: int) -> int:
        """How many columns an estimate has: enough for a circuit, and some to choose from."""
        return min(self.columns, rank + max(_MIN_SPARE_COLUMNS, rank // 6))


class ColumnPool:
    """Columns among which kernel vectors are sought, with the projection onto their kernel."""

    def __init__(self, columns: Ints, matrix: sparse.csc_array) -> None:
        self.columns, self.shape = columns, PoolShape.of(matrix)
        # Scaling the rows keeps the kernel, and brings all entries into single precision's range.
        sizes = np.maximum(dense(abs(matrix).max(axis=1)).ravel(), 1e-300)
        rows = sparse.csr_array(matrix * (1 / sizes)[:, None])
        if self.shape.rows > columns.size:
            rows = qr(dense(rows), mode="r", check_finite=False)[0][: columns.size]
        elif self.shape.is_dense:
            rows = dense(rows)
        gram = dense(rows @ rows.T)
        factor, order, rank, _ = lapack.dpstrf(gram, tol=1e-10 * gram.diagonal().max())
        self.rank = int(rank)
        inverse = np.triu(lapack.dpotri(factor[:rank, :rank])[0]) if rank else np.empty((0, 0))
        # Single precision is twice as fast, but its rounding errors grow with the condition number.
        is_mild = gram.diagonal().max() * inverse.max(initial=0) < 1e4
        self._dtype = np.float32 if is_mild else np.float64
        self._inverse = (inverse + np.triu(inverse, 1).T).astype(self._dtype)
        rows = rows[order[:rank] - 1].astype(self._dtype)
        self._rows = rows.tocsc() if sparse.issparse(rows) else rows

    @property
    def has_kernel(self) -> bool:
        return self.rank < self.columns.size

    def ascend(self, starts: Ints, budget: Budget, last_size: int) -> Iterator[KernelGuess]:
        """The best chain at each size, for chains that begin at these places in the pool."""
        chains = np.arange(starts.size)
        heads, signs = starts[None, :], np.ones((1, starts.size), self._dtype)
        state = np.zeros((self.columns.size, starts.size), self._dtype)
        state[heads, chains] = 1
        while budget.take(self.shape.step_work):
            size, (thresholded, projected) = len(heads), self._iterate(state, heads, signs)
            # A chain whose signs no kernel vector has must not score on its rounding errors.
            sizes = np.partition(abs(projected), -size, axis=0)
            scores = sizes[-size:].sum(axis=0) / (sizes.sum(axis=0) + 1e-3)
            ranking = np.argsort(-scores.round(5), kind="stable")
            best = ranking[0]
            # Thresholding leaves out the dust of an unfinished iteration, so it predicts the
            # limit better, but only if it stays near the kernel.
            is_near = (
                abs(thresholded[:, best] - projected[:, best]).sum() < 0.3 * sizes[:, best].sum()
            )
            gamma = (thresholded if is_near else projected)[:, best].astype(float)
            kept = np.sort(largest_entries(state[:, best], self.shape.kept_columns(self.rank)))
            if gamma[kept].any():
                share = abs(gamma[largest_entries(gamma, size)]).sum() / (abs(gamma).sum() + 1e-4)
                yield KernelGuess(self.columns[kept], gamma[kept], size, float(share))
            if size >= min(last_size, self.columns.size):
                return
            failing, grown = estimated_failing_size(gamma), int(size * _GROWTH)
            grown = min(grown, failing) if failing > size else int(1.5 * size)
            grown = min(max(size + 1, grown), last_size, self.columns.size)
            parents = ranking[chains % -(-chains.size // 2)]
            # Indexing would give column-major arrays, which every product would have to copy.
            state, guide = state.take(parents, axis=1), projected[:, parents]
            heads = np.column_stack([largest_first(abs(chain), grown + 1) for chain in guide.T])
            # The second child of a chain tries the next largest entry in its last place.
            heads[grown - 1, -(-chains.size // 2) :] = heads[-1, -(-chains.size // 2) :]
            heads = heads[:grown]
            signs = np.where(guide[heads, chains] < 0, -1, 1).astype(self._dtype)
            state /= np.maximum(abs(guide[heads, chains]).sum(axis=0), 1)

    def _iterate(self, state: Floats, heads: Ints, signs: Floats) -> tuple[Floats, Floats]:
        """Advance `state` in place. Returns the two iterates, which meet in the limit."""
        chains, level = np.arange(state.shape[1]), 0.6 / max(self.rank, 2)
        for _ in range(_ITERATIONS):
            thresholded, head = state - state.clip(-level, level), state[heads, chains]
            thresholded[heads, chains] = head + signs * (1 - (signs * head).sum(axis=0)) / len(
                heads
            )
            projected = 2 * thresholded - state
            projected -= self._rows.T @ (self._inverse @ (self._rows @ projected))
            state += _RELAXATION * (projected - thresholded)
        return thresholded, projected
