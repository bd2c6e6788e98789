"""The facts about one design that several constants draw on."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from designs.constants.kernel.search import KernelSearch
from designs.constants.kernel.vectors import KernelVectors
from designs.constants.study import column_duals
from designs.constants.study.block import Block
from designs.constants.study.column_duals import ColumnDuals
from designs.constants.study.cosines import unit_columns
from designs.constants.study.flattening import flattened_vectors
from designs.constants.study.programs import Programs
from designs.constants.study.proof import Proof
from designs.constants.study.rounding import Rounding
from designs.constants.study.udp_pairs import UdpPair
from designs.design import Design, dense
from designs.guarantees.kappa import epsilon_for_kappa, set_size
from expanders._support.budget import Budget
from expanders.bound import Bound, Number, Verdict
from expanders.graph import Floats

MAX_WHOLE_COLUMNS = 4096
MAX_WHOLE_ENTRIES = 2**23
_SAMPLE_ENTRIES = 2**18
# The LP for each column seldom improves on the flattened dual vectors by more than this factor.
_GAIN_OF_COLUMN_PROGRAMS = 1.25


class ProvedPair(NamedTuple):
    pair: UdpPair
    duals: ColumnDuals | None = None
    """The dual vectors of the columns, if the pair comes from them."""


class Setting(NamedTuple):
    design: Design
    s: int
    rounding: Rounding
    lost_rows: int
    """Every proof must hold whichever rows, up to this many, are lost."""


COMPARISONS = ("pairs", "overlaps", "products")
"""What a study may compute of all pairs of columns: their cosines, the rows that they share, and
the products of one's pattern with the other's values."""


@dataclass(frozen=True)
class Comparisons:
    """The budget for comparing all pairs of columns, or the `COMPARISONS` to repeat at any cost."""

    source: Budget | Collection[str]

    def budget(self, name: str, share: float) -> Budget:
        if isinstance(self.source, Budget):
            return self.source.share(share)
        return Budget(work=inf if name in self.source else 0)


class Study(ABC):
    """A design at the sparsity s, with what has been proved of it so far.

    Facts are only ever added. The closed forms are those of a subclass: `GraphStudy` for a
    left-regular graph, `SignedStudy` for one with signs, `SparseStudy` for another matrix with
    zeros, and `MatrixStudy` for the rest.
    """

    def __init__(self, setting: Setting) -> None:
        self.design, self.s, self.rounding, self.lost_rows = setting
        self.duals: list[ColumnDuals] = []
        self.kernel = KernelVectors(self.design, self.rounding, self.lost_rows)
        self.programs = Programs()
        self._solved_column_programs = False
        self._tried_duals_with = 0.0

    @property
    @abstractmethod
    def coherence(self) -> Bound[Fraction] | Bound[float]: ...

    @property
    @abstractmethod
    def column_lengths(self) -> tuple[float, float]:
        """Below the least and above the largest ℓ₂ norm of a column."""

    @property
    @abstractmethod
    def comparisons(self) -> dict[str, bool]:
        """For some of the `COMPARISONS`, whether a bound rests on it."""

    @abstractmethod
    def adopt_pair(self, pair: ArrayLike | None) -> None:
        """Let these two columns, measured here, be the lower end of the coherence."""

    @abstractmethod
    def closed_form_pairs(self, s: int, kappa: Fraction | None) -> Iterator[UdpPair]:
        """The UDP pairs that need no dual vectors. One is aimed at `kappa`."""

    @abstractmethod
    def rip1_proofs(self) -> Iterator[Proof]:
        """Upper limits on δ₁(s)."""

    @abstractmethod
    def closed_forms_may_improve(self, s: int, kappa: Number) -> bool:
        """Whether more time might let the closed forms prove UDP at s with this κ."""

    @property
    def overlap(self) -> Bound[int]:
        """The most rows that two columns share."""
        n = self.design.shape[0]
        return Bound.between(0, "always", n, "always")

    def adopt_overlap(self, pair: ArrayLike | None) -> None:  # noqa: B027
        """Let these two columns, measured here, be the lower end of the overlap."""

    def recovery_proofs(self) -> Iterator[Proof]:
        """Sparsities up to which basis pursuit recovers every signal, besides those from pairs."""
        yield from ()

    def is_expander(self) -> Verdict | None:
        """The verdict on de Castro's hypothesis, or None if there is no graph or rows are lost."""
        return None

    def narrow_expansion(self, size: int, budget: Budget, below: Number = 2) -> None:  # noqa: B027
        """Narrow ε(size) of a graph, unless it is already known not to be below `below`."""

    @property
    def searches(self) -> list[tuple[int, int]]:
        """The exhaustive searches that have ended, as (set size, most collisions)."""
        return []

    def repeat_search(self, size: int, limit: int) -> bool:
        """Run one of `searches` again, and adopt its limit if it holds."""
        return False

    @property
    def double_size(self) -> int:
        return set_size(self.design.shape[1], self.s)

    @property
    def is_transitive(self) -> bool:
        """Whether a symmetry takes any column to column 0, so that every support may contain it."""
        return False

    @property
    def is_small(self) -> bool:
        """Whether LPs and enumeration may take the design as a dense matrix."""
        n, p = self.design.shape
        return p <= MAX_WHOLE_COLUMNS and min(n, self.design.nnz) * p <= MAX_WHOLE_ENTRIES

    @cached_property
    def whole(self) -> Block | None:
        return Block.of(self.design, np.arange(self.design.shape[1])) if self.is_small else None

    @property
    def irregular_columns(self) -> list[int]:
        """The few columns, if any, whose number of non-zeros is not that of all the others."""
        return []

    @property
    def closest_columns(self) -> list[int]:
        """Up to 2s distinct columns that are known to lie close together."""
        return list(self.coherence.witness or [0])

    @property
    def suspects(self) -> list[tuple[int, ...]]:
        """Sets of one or two columns that are the likeliest to be dependent."""
        pair = self.coherence.witness
        return [pair, pair[:1]] if pair else [(0,)]

    @cached_property
    def kernel_search(self) -> KernelSearch:
        return KernelSearch(self.kernel, self.suspects)

    @cached_property
    def sample(self) -> Block:
        """The columns among which witnesses are sought: all, or the closest and those near them."""
        n, p = self.design.shape
        if n * p <= _SAMPLE_ENTRIES and self.whole:
            return self.whole
        per_column = max(1, self.design.nnz // p)
        count = max(4, _SAMPLE_ENTRIES // n, int((_SAMPLE_ENTRIES / per_column) ** 0.5))
        close = self.closest_columns[:count]
        others = np.setdiff1d(
            np.arange(min(p, max(count, 4 * _SAMPLE_ENTRIES // per_column))), close
        )
        if n <= MAX_WHOLE_ENTRIES and others.size:
            profile = unit_columns(self.design.columns(close))[0].sum(axis=1)
            closeness = abs(dense(self.design.columns(others).T @ profile))
            others = others[np.argsort(-closeness.astype(np.float32), kind="stable")]
        return Block.of(self.design, np.sort(np.concatenate([close, others])[:count]))

    def pairs(self, kappa: Fraction | None = None, s: int | None = None) -> list[ProvedPair]:
        """Every proved UDP pair, at the study's s or a smaller one. One is aimed at `kappa`."""
        s = s or self.s
        if s > self.s:
            return []
        return [
            *map(ProvedPair, self.closed_form_pairs(s, kappa)),
            *(
                ProvedPair(replace(d.pair, s=s, kappa=float(d.kappas[s - 1])), d)
                for d in self.duals
            ),
        ]

    def improve_pairs(self, budget: Budget) -> None:
        """Narrow ε while it may still give κ < 1, then look for better dual vectors."""
        share = 0.2 if self.is_small else 1.0
        self.narrow_expansion(self.double_size, budget.share(share), epsilon_for_kappa(Fraction(1)))
        # A second try is worth it only with much more to spend.
        if self._solved_column_programs or budget.remaining <= 3 * self._tried_duals_with:
            return
        self._tried_duals_with = budget.remaining
        if self.whole and self.design.nnz:
            for vectors in flattened_vectors(self.whole.matrix, budget.share(0.9)):
                self._add_duals(vectors, budget)
            if (optimal := column_duals.optimal_vectors(self.whole.matrix, budget)) is not None:
                self._add_duals(optimal, budget)
                self._solved_column_programs = True

    @property
    def note_on_pairs(self) -> str:
        """What a user should know of why the closed forms were not improved."""
        if not self.is_small:
            return "too large for the LP bound"
        skipped = self._tried_duals_with and not self._solved_column_programs
        return "LP bound skipped: over budget" if skipped else ""

    def pairs_may_improve(self, s: int, kappa: Number) -> bool:
        """Whether more time might prove UDP at s with this κ, short of enumeration."""
        if self.closed_forms_may_improve(s, kappa):
            return True
        if not self.is_small or self._solved_column_programs:
            return False
        least = min((duals.kappas[s - 1] for duals in self.duals), default=0)
        return bool(least < _GAIN_OF_COLUMN_PROGRAMS * kappa)

    def adopt_duals(self, vectors: Floats) -> None:
        """Evaluate a dual vector for each column, and keep them."""
        if not self.whole:
            raise ValueError("the matrix is too large to have a dual vector for each column")
        matrix = self.whole.matrix
        self.duals.append(ColumnDuals(matrix, vectors, self.s, self.lost_rows, self.rounding))

    def _add_duals(self, vectors: Floats, budget: Budget) -> None:
        budget.spend(column_duals.evaluation_work(*vectors.T.shape))
        self.adopt_duals(vectors)
