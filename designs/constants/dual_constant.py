"""Constants that are one convex program for each sign pattern v.

A program's solution γ is a witness, and its dual solution h limits the value at that v. The other
end therefore needs an h for every v. Most get a guess, and the worst guesses are then solved.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from designs.constants.block import Block, Witness
from designs.constants.column_duals import ColumnDuals
from designs.constants.constant import Evidence, VectorConstant
from designs.constants.cosines import unit_columns
from designs.constants.kernel_program import KernelProgram
from designs.constants.kernel_vectors import kernel_witness
from designs.constants.sign_patterns import MAX_PATTERNS, SignPatterns, pattern_count
from designs.constants.study import Study
from expanders._support.arguments import integer
from expanders._support.budget import Budget
from expanders.bound import Number
from expanders.graph import Floats

_BATCH_ENTRIES = 2**18
_CLOSE_ENOUGH = 1e-7
_EVERY_PATTERN = "a dual vector for each sign pattern"
_STARTS = 12
_CLIMB_STEPS = 6


@dataclass(frozen=True)
class Candidate:
    """A solver's word on one pattern. `estimate` only steers the search."""

    gamma: Floats
    h: Floats
    estimate: float
    near_kernel: bool = False


class DualConstant(VectorConstant):
    def __init__(self, study: Study, value: Fraction = Fraction(0)) -> None:
        super().__init__(study, value)
        self._patterns: SignPatterns | None = None
        self.guessed_from: ColumnDuals | None = None
        self._limits = np.empty(0)
        self._solved: dict[int, Floats] = {}
        self._best: tuple[Block, Floats, Candidate] | None = None
        self._programs: dict[Block, KernelProgram] = {}
        self._reached = -np.inf  # The worst estimate so far, times `sign`.
        self._starts = 0

    @property
    def sizes(self) -> Sequence[int]:
        """The sizes of support at which the extreme may lie."""
        return range(1, self.s + 1)

    @abstractmethod
    def closed_forms(self) -> Iterator[tuple[Number, str]]: ...

    @abstractmethod
    def limits_from(self, matrix: Floats, v: Floats, h: Floats) -> Floats:
        """What each row of h proves of the value at that row of v."""

    @abstractmethod
    def solve(self, block: Block, v: Floats, budget: Budget) -> Candidate | None: ...

    def guess(self, matrix: Floats, v: Floats) -> Floats:
        """Dual vectors that cost no program: Σ vᵢhᵢ from the columns' own, or else Xv."""
        return v @ (self.guessed_from.vectors if self.guessed_from else matrix.T)

    def improve_facts(self, budget: Budget) -> None:
        self.study.improve_pairs(budget)

    def proof_note(self) -> str:
        """What a user should know of why the closed forms were not improved."""
        if not self.study.is_small:
            return " (too large for the LP bound)"
        skipped = self.study.tried_duals_with and not self.study.solved_column_programs
        return " (LP bound skipped: over budget)" if skipped else ""

    def proofs(self) -> Iterator[tuple[Number, str]]:
        note = self.proof_note()
        for limit, source in self.closed_forms():
            yield limit, source + note
        if self._limits.size:
            worst = self.sign * float((self.sign * self._limits).max())
            yield worst, _EVERY_PATTERN

    def search(self, budget: Budget) -> None:
        sample = self.study.sample
        shortest = np.eye(1, sample.columns.size, int((sample.matrix**2).sum(axis=0).argmin()))[0]
        self.offer(Witness.of(sample.columns, shortest, shortest != 0))
        for phase, share in (
            (self._climb, 0.1),
            (self.improve_facts, 0.6),
            (self._enumerate, 0.9),
            (self._climb, 0.8),
        ):
            if not self.bound().tight:
                phase(budget.share(share))
                self._adopt_best(budget)

    def rests_on(self, duals: ColumnDuals) -> bool:
        return self.guessed_from is duals and _EVERY_PATTERN in self.bound().method

    def evidence(self) -> Evidence:
        if _EVERY_PATTERN not in self.bound().method:
            return {}
        source = self.guessed_from and self.study.duals.index(self.guessed_from)
        return {"guessed_from": source, "solved": list(self._solved.items())}

    def restore(self, witness: Any, evidence: Evidence) -> None:
        super().restore(witness, evidence)
        if not evidence:
            return
        source = evidence["guessed_from"]
        if source is not None:
            index = integer("guessed_from", source, 0, len(self.study.duals) - 1)
            self.guessed_from = self.study.duals[index]
        if not self._guess_all(Budget(work=np.inf)):
            raise ValueError("the design has too many sign patterns to list")
        for index, h in evidence["solved"]:
            self._take_dual(
                integer("a pattern", index, 0, self._limits.size - 1), np.array(h, float)
            )

    def kernel_program(self, block: Block) -> KernelProgram:
        if block not in self._programs:
            self._programs[block] = KernelProgram(block.matrix)
        return self._programs[block]

    def _safe_limits(self, matrix: Floats, v: Floats, h: Floats) -> Floats:
        with np.errstate(all="ignore"):
            limits = self.limits_from(matrix, v, h)
        useless = np.inf if self.sign > 0 else 0.0
        return np.where(np.isfinite(limits) & (abs(h).max(axis=1) < 1e120), limits, useless)

    def _guess_all(self, budget: Budget) -> bool:
        whole, graph = self.study.whole, self.study.design.graph
        if whole is None:
            return False
        (n, p), symmetric = whole.matrix.shape, bool(graph and graph.is_transitive)
        count = pattern_count(p, self.sizes, symmetric)
        if count > MAX_PATTERNS or not budget.take(count * (200 + 10 * n + p * (n / 12 + 12))):
            return False
        patterns, limits = SignPatterns(p, self.sizes, symmetric), np.empty(count)
        batch = max(1, _BATCH_ENTRIES // max(n, p))
        for start in range(0, count, batch):
            if not budget.seconds:
                return False
            v = patterns.vectors(np.arange(start, min(count, start + batch)))
            h = self.guess(whole.matrix, v)
            limits[start : start + batch] = self._safe_limits(whole.matrix, v, h)
        self._patterns, self._limits = patterns, limits
        return True

    def _take_dual(self, index: int, h: Floats) -> None:
        assert self._patterns
        assert self.study.whole
        v = self._patterns.vectors(np.array([index]))
        limit = self._safe_limits(self.study.whole.matrix, v, h[None, :])[0]
        if self.sign * limit < self.sign * self._limits[index]:
            self._limits[index], self._solved[index] = limit, h

    def _enumerate(self, budget: Budget) -> None:
        if not self._patterns:
            self.guessed_from = min(self.study.duals, key=lambda d: d.pair.kappa, default=None)
            self._guess_all(budget.share(0.7))
        if not (self._patterns and self.study.whole):
            return
        for index in map(int, np.argsort(-self.sign * self._limits, kind="stable")):
            if self.sign * self._limits[index] * (1 - self.sign * _CLOSE_ENOUGH) <= self._reached:
                return
            v = self._patterns.vectors(np.array([index]))[0]
            candidate = self._try(self.study.whole, v, budget)
            if candidate is None:
                return
            self._take_dual(index, candidate.h)

    def _climb(self, budget: Budget) -> None:
        """Local search for a witness: a solution's largest entries give the next pattern."""
        sample = self.study.sample
        unit, count = unit_columns(sample.matrix)[0], sample.columns.size
        close = np.flatnonzero(np.isin(sample.columns, self.study.closest_columns))
        seen = set()
        for _ in range(_STARTS if self._starts == 0 else 10 * _STARTS):
            start, self._starts = self._starts, self._starts + 1
            size = min(count, self.sizes[0 if start % 4 == 3 else -1])
            first = close[start] if start < close.size else start * 7919 % count
            if not budget.take(size * (20_000 + unit.size)):
                return
            v = _cancelling_pattern(unit, first, size)
            for _ in range(_CLIMB_STEPS):
                if v.tobytes() in seen:
                    break
                seen.add(v.tobytes())
                if not (candidate := self._try(sample, v, budget)):
                    return
                largest = np.argsort(-abs(candidate.gamma).astype(np.float32), kind="stable")[:size]
                v = np.zeros(count)
                v[largest] = np.where(candidate.gamma[largest] < 0, -1, 1)

    def _try(self, block: Block, v: Floats, budget: Budget) -> Candidate | None:
        candidate = self.solve(block, v, budget)
        if candidate and candidate.gamma.any() and self.sign * candidate.estimate > self._reached:
            self._best, self._reached = (block, v, candidate), self.sign * candidate.estimate
        return candidate

    def _adopt_best(self, budget: Budget) -> None:
        """Evaluate the best candidate. This may take exact arithmetic, so the others are spared."""
        if self._best is None:
            return
        (block, v, candidate), self._best = self._best, None
        self.offer(Witness.of(block.columns, candidate.gamma, v != 0))
        if candidate.near_kernel:
            gamma = self.kernel_vector(block, v, candidate, budget)
            self.offer(kernel_witness(block, gamma, self.s, budget))

    def kernel_vector(self, block: Block, v: Floats, near: Candidate, budget: Budget) -> Floats:
        """The kernel vector that weighs most on v, where the candidate nearly vanishes."""
        solution = self.kernel_program(block).good_vector(v, budget)
        return solution[0] if solution and solution[0].any() else near.gamma


def _cancelling_pattern(unit: Floats, first: int, size: int) -> Floats:
    """From one column, add the signed column that cancels most of the sum, up to `size`."""
    v, total = np.zeros(unit.shape[1]), unit[:, first].copy()
    v[first] = 1
    for _ in range(size - 1):
        cosines = (total @ unit).round(9)
        column = np.where(v == 0, abs(cosines), -1).argmax()
        v[column] = -1 if cosines[column] >= 0 else 1
        total += v[column] * unit[:, column]
    return v
