"""The restricted isometry constant in ℓ₂."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import chain, combinations, islice
from math import comb
from typing import Any

import numpy as np

from designs.constants.study.block import Block
from designs.constants.study.column_duals import ColumnDuals
from designs.constants.study.constant import WITHIN_ROUNDING, Evidence, VectorConstant
from designs.constants.study.cosines import obstacle_to_all_pairs, unit_columns
from designs.constants.study.measuring import measure
from designs.constants.study.proof import Proof
from designs.constants.study.witness import Witness
from designs.design import DesignLike
from expanders._support.arguments import integer
from expanders._support.budget import Budget
from expanders.bound import Bound, Number
from expanders.graph import Floats, Ints

_BATCH_ENTRIES = 2**17
_GREEDY_STARTS = 32
# The eigenvalues of this many supports take about a day.
_MAX_PRACTICAL_SUPPORTS = 10**10


def rip2(X: DesignLike, s: int, time_limit: float | None = None) -> Bound[Any]:
    """Bound δ₂(s), the largest |‖Xγ‖₂² − 1| over unit s-sparse γ, for columns of unit ℓ₂ norm.

    An empty column cannot be scaled, and gives at least 1.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design, scaled as it will be used. A bare graph is normalised ``l1``.
    s : int
        The largest support, from 1 to min(p, 10000).
    time_limit : float, optional
        Seconds to search. By default the work is fixed, at a few seconds' worth.

    Returns
    -------
    Bound
        Its witness attains the lower end.

    Raises
    ------
    ValueError
        If an argument is out of range.

    References
    ----------
    .. [1] E. J. Candès and T. Tao, "Decoding by linear programming", IEEE Transactions on
       Information Theory 51, 2005, Definition 1.1.

    Examples
    --------
    >>> designs.rip2(expanders.reed_solomon(5, 2), s=3).upper
    Fraction(2, 5)
    """
    return measure(Rip2, X, s, time_limit).bound()


class Rip2(VectorConstant):
    """δ₂ is the largest spectral norm of an s × s block of XᵀX − I.

    Columns are settled one by one: each by its row sum (Gershgorin), or by the eigenvalues of all
    its supports among the columns still unsettled.
    """

    name = "rip2"
    _row_sums: Floats | None = None
    _settled: tuple[int, ...] = ()
    _enumerated = 0.0

    def value_at(self, witness: Witness) -> Number:
        if len(witness.columns) > self.s:
            return 0.0
        if witness.in_kernel:
            return 1.0 if self.study.kernel.share_of(witness) else 0.0
        matrix, gamma = Block.of(self.study.design, witness.columns).matrix, witness.gamma
        image = unit_columns(matrix)[0] @ gamma
        error = self.rounding.error(4.0 * gamma.size, len(matrix) + gamma.size)
        return float(abs(image @ image / (gamma @ gamma) - 1) - error)

    def proofs(self) -> Iterator[Proof]:
        yield Proof(Fraction(max(1, self.s - 1)), "always")
        if self.study.column_lengths[0] > 0:
            exact = (self.s - 1) * self.study.coherence.upper
            is_exact = self.s == 1 or isinstance(exact, Fraction)
            yield Proof(
                exact if is_exact else self.rounding.up(exact), "(s − 1) times the coherence"
            )
        if self._row_sums is not None:
            rest = float(np.delete(self._row_sums, self._settled).max(initial=0))
            source = "eigenvalues of supports" if self._settled else "row sums of the Gram matrix"
            # Each of the s² entries of a block is off by the error of one cosine.
            error = self.rounding.error(4.0 * self.s, self.study.design.shape[0] + self.s)
            yield Proof(max(rest, self._enumerated) + error, source)

    def obstacle(self, limit: Number) -> str:
        if self.bound().tight:
            return WITHIN_ROUNDING
        p = self.study.design.shape[1]
        if self.study.is_small and comb(p, self.s) <= _MAX_PRACTICAL_SUPPORTS:
            return ""
        if not self.study.coherence.tight and not obstacle_to_all_pairs(self.study.design):
            return ""
        return f"{p:,} columns have too many supports of {self.s:,} to go through"

    def search(self, budget: Budget) -> None:
        self._grow_witnesses(budget.share(0.2))
        if self.bound().tight or not self.find_row_sums(budget):
            return
        assert self._row_sums is not None
        for column in map(int, np.argsort(-self._row_sums.round(9), kind="stable")):
            if column not in self._settled and (
                self.bound().tight or not self._settle(column, budget)
            ):
                return

    def evidence(self, stored_duals: Sequence[ColumnDuals]) -> Evidence:
        return {} if self._row_sums is None else {"enumerated_columns": self._settled}

    def restore(self, witness: Any, evidence: Evidence) -> None:
        super().restore(witness, evidence)
        unlimited = Budget(work=np.inf)
        if evidence and self.find_row_sums(unlimited):
            for column in evidence["enumerated_columns"]:
                self._settle(integer("a column", column, 0, len(self._gram) - 1), unlimited)

    @cached_property
    def _gram(self) -> Floats:
        assert self.study.whole
        return _deviation(self.study.whole.matrix)

    def find_row_sums(self, budget: Budget) -> bool:
        n, p = self.study.design.shape
        if self._row_sums is None and self.study.whole and budget.take(p * p * (20 + n / 25)):
            sizes = abs(self._gram)
            diagonal = sizes.diagonal().copy()
            np.fill_diagonal(sizes, 0)
            self._row_sums = diagonal + np.sort(sizes)[:, p - self.s + 1 :].sum(axis=1)
        return self._row_sums is not None

    @property
    def has_row_sums(self) -> bool:
        return self._row_sums is not None

    def least_eigenvalue(self, budget: Budget) -> float:
        """A lower bound on the least eigenvalue of XᵀX for unit columns, over all p columns."""
        n, p = self.study.design.shape
        if p > n or not self.study.whole or not budget.take(p * p * (200 + n / 25 + p)):
            return 0.0
        # No eigenvalue is further from the largest than the norm of the matrix shifted by it.
        shift = float(np.linalg.eigvalsh(self._gram)[-1])
        spread = self._spectral_norms((self._gram - shift * np.eye(p))[None])[0]
        return max(0.0, float(1 + shift - spread - self.rounding.error(8.0 * p, n + p)))

    def _settle(self, column: int, budget: Budget) -> bool:
        others = np.setdiff1d(np.arange(len(self._gram)), [*self._settled, column]).tolist()
        size = min(self.s - 1, len(others))
        count = comb(len(others), size)
        if count > 1e15 or not budget.take(count * (1000 + 300 * self.s**2)):
            return False
        stream, batch = combinations(others, size), max(1, _BATCH_ENTRIES // self.s**2)
        for start in range(0, count, batch):
            if not budget.seconds:
                return False
            sets = np.full((min(batch, count - start), size + 1), column)
            flat = np.fromiter(chain.from_iterable(islice(stream, batch)), np.int64)
            sets[:, 1:] = flat.reshape(len(sets), size)
            norms = self._spectral_norms(self._gram[sets[:, :, None], sets[:, None, :]])
            if norms.max() > self._enumerated:
                self._enumerated = float(norms.max())
                self._offer_support(sets[norms.argmax()])
        self._settled += (column,)
        return True

    def _spectral_norms(self, blocks: Floats) -> Floats:
        """Upper bounds, from a computed factorisation VΛVᵀ and how far it is from exact."""
        values, vectors = np.linalg.eigh(blocks)
        size = blocks.shape[-1]
        skew = np.linalg.norm(vectors.mT @ vectors - np.eye(size), axis=(1, 2))
        residual = np.linalg.norm(vectors * values[:, None, :] @ vectors.mT - blocks, axis=(1, 2))
        largest = abs(values).max(axis=1)
        error = self.rounding.error(8 * size * (1 + largest), size * size)
        return np.asarray(largest * (1 + skew) + residual + error)

    def _grow_witnesses(self, budget: Budget) -> None:
        """From several columns, add the one that most raises the extreme eigenvalue."""
        sample = self.study.sample
        unit, lengths = unit_columns(sample.matrix)
        self._offer_support(sample.columns[[lengths.argmin()]])
        size = min(self.s, sample.columns.size)
        close = np.flatnonzero(np.isin(sample.columns, self.study.closest_columns))
        for first in [*close, *range(sample.columns.size)][:_GREEDY_STARTS]:
            if not budget.take(
                size * (100_000 + unit.size + 300 * size**2 + len(unit) * size**2 / 10)
            ):
                return
            chosen = [first]
            while len(chosen) < size:
                pull = abs(unit[:, chosen] @ _extreme_vector(unit[:, chosen]) @ unit).round(9)
                pull[chosen] = -1
                chosen.append(pull.argmax())
            self._offer_support(sample.columns[chosen])

    def _offer_support(self, columns: Ints) -> None:
        gamma = _extreme_vector(Block.of(self.study.design, columns).matrix)
        self.offer(Witness.of(columns, gamma, np.ones(columns.size, bool)))


def _deviation(matrix: Floats) -> Floats:
    unit = unit_columns(matrix)[0]
    return np.asarray(unit.T @ unit - np.eye(matrix.shape[1]))


def _extreme_vector(matrix: Floats) -> Floats:
    values, vectors = np.linalg.eigh(_deviation(matrix))
    return np.asarray(vectors[:, abs(values).argmax()])
