"""The facts about one design that several constants draw on."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from designs.constants import column_duals, udp_pairs
from designs.constants.block import Block
from designs.constants.column_duals import ColumnDuals
from designs.constants.cosines import Cosines, measure_cosines, pair_cosine, unit_columns
from designs.constants.rounding import CLAIMING, Rounding
from designs.constants.udp_pairs import UdpPair
from designs.design import Design, DesignLike, dense, moderately_scaled
from expanders._support.arguments import integer
from expanders._support.budget import Budget
from expanders.bound import Bound
from expanders.graph import Floats
from expanders.neighborhoods.collisions import MAX_SET_SIZE, Collisions
from expanders.neighborhoods.overlap import bound_overlap, checked_pair, with_pair

MAX_WHOLE_COLUMNS = 4096
MAX_WHOLE_ENTRIES = 2**23
_SAMPLE_ENTRIES = 2**18


@dataclass(eq=False)
class Study:
    """A design at the sparsity s. A graph has `collisions`, and any other matrix `cosines`."""

    design: Design
    s: int
    rounding: Rounding
    collisions: Collisions | None = None
    cosines: Cosines | None = None
    duals: list[ColumnDuals] = field(default_factory=list)
    solved_column_programs: bool = False
    tried_duals_with: float = 0.0

    @classmethod
    def begin(
        cls,
        X: DesignLike,
        s: int,
        budget: Budget,
        set_size: int = 1,
        rounding: Rounding = CLAIMING,
    ) -> "Study":
        """Measure how close two columns come, which every closed form needs."""
        design = moderately_scaled(X)
        p = design.shape[1]
        s = integer(f"s, with p = {p},", s, 1, min(p, MAX_SET_SIZE // 2))
        if design.graph is None:
            return cls(design, s, rounding, cosines=measure_cosines(design, budget, rounding))
        size = min(p, max(2 * s, set_size))
        collisions = Collisions(design.graph, size, bound_overlap(design.graph, budget))
        return cls(design, s, rounding, collisions)

    @property
    def double_size(self) -> int:
        return min(2 * self.s, self.design.shape[1])

    @property
    def coherence(self) -> Bound[Fraction] | Bound[float]:
        if self.collisions is None:
            assert self.cosines is not None
            return self.cosines.coherence
        overlap, d = self.collisions.overlap, self.collisions.graph.degree
        ends = Fraction(overlap.lower, d), Fraction(overlap.upper, d)
        return Bound(*ends, overlap.method, overlap.witness)

    @property
    def is_small(self) -> bool:
        """Whether LPs and enumeration may take the design as a dense matrix."""
        n, p = self.design.shape
        return p <= MAX_WHOLE_COLUMNS and min(n, self.design.nnz) * p <= MAX_WHOLE_ENTRIES

    @cached_property
    def whole(self) -> Block | None:
        return Block.of(self.design, np.arange(self.design.shape[1])) if self.is_small else None

    @property
    def closest_columns(self) -> list[int]:
        """Up to 2s distinct columns that are known to lie close together."""
        worst = self.collisions.witness(self.double_size) if self.collisions else ()
        return list(dict.fromkeys([*(self.coherence.witness or [0]), *worst]))

    @cached_property
    def sample(self) -> Block:
        """The columns among which witnesses are sought: all, or the closest and their kin."""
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

    def pairs(self, kappa: Fraction | None = None, s: int | None = None) -> list[UdpPair]:
        """Every proved UDP pair, at the study's s or a smaller one. One is aimed at `kappa`."""
        s, rounding = s or self.s, self.rounding
        pairs = [replace(d.pair, s=s, kappa=float(d.kappas[s - 1])) for d in self.duals]
        if self.collisions:
            graph, scale = self.collisions.graph, self.design.scale
            epsilon = self.collisions.expansion(min(2 * s, graph.p)).upper
            overlap = self.collisions.overlap.upper
            pairs[:0] = [
                *udp_pairs.overlap_pairs(graph, scale, overlap, s, kappa, rounding),
                *udp_pairs.expansion_pairs(graph, scale, epsilon, s, rounding),
            ]
        if self.cosines:
            lengths = self.cosines.shortest, self.cosines.longest
            pairs += udp_pairs.coherence_pairs(self.cosines.coherence.upper, *lengths, s, rounding)
        return pairs

    def adopt_pair(self, pair: Any) -> None:
        """Let these two columns, measured here, be the lower end of the coherence."""
        if self.collisions:
            self.collisions.overlap = with_pair(
                self.collisions.graph, self.collisions.overlap, pair
            )
        elif self.cosines and pair is not None:
            lower = pair_cosine(
                self.design, checked_pair(pair, self.design.shape[1]), self.rounding
            )
            self.cosines = replace(
                self.cosines, coherence=replace(self.cosines.coherence, lower=lower)
            )

    def improve_pairs(self, budget: Budget) -> None:
        """Narrow ε while it may still give κ < 1, then look for better dual vectors."""
        if self.collisions and self.collisions.expansion(self.double_size).lower < 0.25:
            self.collisions.narrow(self.double_size, budget.share(0.2 if self.is_small else 1.0))
        # A second try is worth it only with much more to spend.
        if self.solved_column_programs or budget.remaining <= 3 * self.tried_duals_with:
            return
        self.tried_duals_with = budget.remaining
        if self.whole and self.design.nnz:
            for vectors in column_duals.flattened_vectors(self.whole.matrix, budget.share(0.9)):
                self._offer(self.whole.matrix, vectors, budget)
            if (optimal := column_duals.optimal_vectors(self.whole.matrix, budget)) is not None:
                self._offer(self.whole.matrix, optimal, budget)
                self.solved_column_programs = True

    def _offer(self, matrix: Floats, vectors: Floats, budget: Budget) -> None:
        budget.spend(column_duals.evaluation_work(*matrix.shape))
        self.duals.append(ColumnDuals(matrix, vectors, self.s, self.rounding))
