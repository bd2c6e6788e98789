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

from designs.constants.study.base import Study
from designs.constants.study.block import Block
from designs.constants.study.column_duals import ColumnDuals
from designs.constants.study.constant import WITHIN_ROUNDING, Evidence, VectorConstant
from designs.constants.study.cosines import unit_columns
from designs.constants.study.proof import Proof
from designs.constants.study.sign_patterns import MAX_PATTERNS, SignPatterns, pattern_count
from designs.constants.study.witness import Witness
from expanders._support.arguments import integer
from expanders._support.budget import Budget
from expanders.bound import Number
from expanders.graph import Floats

_BATCH_ENTRIES = 2**18
_CLOSE_ENOUGH = 1e-7
# This many patterns take a small part of a second.
_FEW_PATTERNS = 5000
_STARTS = 12
_CLIMB_STEPS = 6
# In a sample of the columns, the first starts are the closest columns and are seldom beaten. So
# without a time limit, the search ends after this many starts that gain nothing.
_FRUITLESS_STARTS = 6


@dataclass(frozen=True)
class PatternSolution:
    """What a solver says of one pattern, which proves nothing. `estimate` steers the search."""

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
        self._best: tuple[Block, Floats, PatternSolution] | None = None
        self._reached = -np.inf  # The worst estimate so far, times `sign`.
        self._starts = self._fruitful_start = 0
        self.has_closed_enumeration = False

    @property
    def sizes(self) -> Sequence[int]:
        """The sizes of support at which the extreme may lie."""
        return range(1, self.s + 1)

    @abstractmethod
    def closed_forms(self) -> Iterator[Proof]: ...

    @abstractmethod
    def closed_forms_may_reach(self, limit: Number) -> bool:
        """Whether more time might let the closed forms prove `limit`."""

    @abstractmethod
    def limits_from(self, matrix: Floats, v: Floats, h: Floats) -> Floats:
        """What each row of h proves of the value at that row of v."""

    @abstractmethod
    def solve(self, block: Block, v: Floats, budget: Budget) -> PatternSolution | None: ...

    def guess(self, matrix: Floats, v: Floats) -> Floats:
        """Dual vectors that cost no program: Σ vᵢhᵢ from the columns' own, or else Xv."""
        return v @ (self.guessed_from.vectors if self.guessed_from else matrix.T)

    def improve_facts(self, budget: Budget) -> None:
        self.study.improve_pairs(budget)

    def note_on(self, proof: Proof) -> str:
        return "" if proof.enumerated else self.study.note_on_pairs

    def proofs(self) -> Iterator[Proof]:
        yield from self.closed_forms()
        if self._limits.size:
            worst = self.sign * float((self.sign * self._limits).max())
            yield Proof(worst, "a dual vector for each sign pattern", self.guessed_from, True)

    @property
    def pattern_count(self) -> int:
        """How many patterns an enumeration has, or a number above MAX_PATTERNS if it cannot run."""
        # A pattern's dual vector would prove nothing of the design without some of its rows.
        if self.study.lost_rows or not self.study.is_small:
            return MAX_PATTERNS + 1
        return pattern_count(self.study.design.shape[1], self.sizes, self.study.is_transitive)

    @property
    def closes_quickly(self) -> bool:
        return self.pattern_count <= _FEW_PATTERNS and self.study.design.shape[1] <= 128

    def obstacle(self, limit: Number) -> str:
        if self.has_closed_enumeration or self.bound().tight:
            return WITHIN_ROUNDING
        may_find_witness = self.needs_kernel_vector() and self.study.kernel_search.needs_more_time
        if self.pattern_count <= MAX_PATTERNS or may_find_witness:
            return ""
        if self.closed_forms_may_reach(limit):
            return ""
        if self.study.lost_rows:
            return "no bound that covers every set of lost rows is strong enough"
        n, p = self.study.design.shape
        return (
            f"at s = {self.s:,} a {n:,} × {p:,} design has too many sign patterns to go through, "
            "and no bound that avoids them is strong enough"
        )

    def search(self, budget: Budget) -> None:
        sample = self.study.sample
        shortest = np.eye(1, sample.columns.size, int((sample.matrix**2).sum(axis=0).argmin()))[0]
        self.offer(Witness.of(sample.columns, shortest, shortest != 0))
        for phase, share in (
            (self.climb, 0.1),
            (self.improve_facts, 0.6),
            (self._enumerate, 0.9),
            (self.climb, 0.8),
        ):
            self.take_kernel_vector()
            if not self.bound().tight:
                phase(budget.share(share))
                self._adopt_best(budget)

    def compare_with(self, limit: Number, budget: Budget) -> None:
        """Enumerate only until the constant is known to lie on one side of `limit`."""
        self._enumerate(budget, float(limit))
        self._adopt_best(budget)

    def evidence(self, stored_duals: Sequence[ColumnDuals]) -> Evidence:
        if not self.best_proof().enumerated:
            return {}
        index = self.guessed_from and stored_duals.index(self.guessed_from)
        return {"guessed_from": index, "solved": list(self._solved.items())}

    def restore(self, witness: Any, evidence: Evidence) -> None:
        super().restore(witness, evidence)
        if "solved" not in evidence:
            return
        if evidence["guessed_from"] is not None:
            index = integer("guessed_from", evidence["guessed_from"], 0, len(self.study.duals) - 1)
            self.guessed_from = self.study.duals[index]
        if not self._guess_all(Budget(work=np.inf)):
            raise ValueError("the design has too many sign patterns to list")
        for index, h in evidence["solved"]:
            self._take_dual(
                integer("a pattern", index, 0, self._limits.size - 1), np.array(h, float)
            )

    def _safe_limits(self, matrix: Floats, v: Floats, h: Floats) -> Floats:
        with np.errstate(all="ignore"):
            limits = self.limits_from(matrix, v, h)
        useless = np.inf if self.sign > 0 else 0.0
        return np.where(np.isfinite(limits) & (abs(h).max(axis=1) < 1e120), limits, useless)

    def _guess_all(self, budget: Budget) -> bool:
        count = self.pattern_count
        if count > MAX_PATTERNS or (whole := self.study.whole) is None:
            return False
        n, p = whole.matrix.shape
        if not budget.take(count * (200 + 10 * n + p * (n / 12 + 12))):
            return False
        patterns, limits = SignPatterns(p, self.sizes, self.study.is_transitive), np.empty(count)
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

    def _enumerate(self, budget: Budget, limit: float | None = None) -> None:
        """Solve the patterns with the worst limits, until none is worse than a solved one.

        With `limit`, stop once all patterns are within it, or one has reached it.
        """
        if not self._patterns:
            self.guessed_from = min(self.study.duals, key=lambda d: d.pair.kappa, default=None)
            self._guess_all(budget.share(0.7))
        if not (self._patterns and self.study.whole):
            return
        for index in map(int, np.argsort(-self.sign * self._limits, kind="stable")):
            worst = self.sign * self._limits[index]
            if limit is not None:
                if worst < self.sign * limit or self._reached >= self.sign * limit - 1e-12:
                    return
            elif worst * (1 - self.sign * _CLOSE_ENOUGH) <= self._reached:
                break
            v = self._patterns.vectors(np.array([index]))[0]
            solution = self._try(self.study.whole, v, budget)
            if solution is None:
                return
            self._take_dual(index, solution.h)
        self.has_closed_enumeration = True

    def climb(self, budget: Budget) -> None:
        """Local search for a witness: a solution's largest entries give the next pattern."""
        sample = self.study.sample
        unit, count = unit_columns(sample.matrix)[0], sample.columns.size
        close = np.flatnonzero(np.isin(sample.columns, self.study.closest_columns))
        seen, is_patient = set(), budget.timed or sample is self.study.whole
        for _ in range(_STARTS if self._starts == 0 else 10 * _STARTS):
            if not is_patient and self._starts >= self._fruitful_start + _FRUITLESS_STARTS:
                return
            start, self._starts = self._starts, self._starts + 1
            size = min(count, self.sizes[0 if start % 4 == 3 else -1])
            first = close[start] if start < close.size else start * 7919 % count
            if not budget.take(size * (20_000 + unit.size)):
                return
            v = cancelling_pattern(unit, first, size)
            for _ in range(_CLIMB_STEPS):
                if v.tobytes() in seen:
                    break
                seen.add(v.tobytes())
                if not (solution := self._try(sample, v, budget)):
                    return
                largest = np.argsort(-abs(solution.gamma).astype(np.float32), kind="stable")[:size]
                v = np.zeros(count)
                v[largest] = np.where(solution.gamma[largest] < 0, -1, 1)

    def _try(self, block: Block, v: Floats, budget: Budget) -> PatternSolution | None:
        solution = self.solve(block, v, budget)
        if solution and solution.gamma.any() and self.sign * solution.estimate > self._reached:
            self._best, self._reached = (block, v, solution), self.sign * solution.estimate
            self._fruitful_start = self._starts
        return solution

    def _adopt_best(self, budget: Budget) -> None:
        """Evaluate the best solution alone, as an evaluation may take exact arithmetic."""
        if self._best is None:
            return
        (block, v, solution), self._best = self._best, None
        self.offer(Witness.of(block.columns, solution.gamma, v != 0))
        if solution.near_kernel:
            gamma = self.kernel_vector(block, v, solution, budget)
            self.study.kernel_search.adopt(block, gamma, self.s, budget)
            self.take_kernel_vector()

    def kernel_vector(
        self, block: Block, v: Floats, near: PatternSolution, budget: Budget
    ) -> Floats:
        """The kernel vector that weighs most on v, where the solution nearly vanishes."""
        solution = self.study.programs.linear(block).solve(v, budget)
        return solution[0] if solution and solution[0].any() else near.gamma


def cancelling_pattern(unit: Floats, first: int, size: int) -> Floats:
    """Signs on `size` columns: from `first`, add the column and sign that cancel the most."""
    v, total = np.zeros(unit.shape[1]), unit[:, first].copy()
    v[first] = 1
    for _ in range(size - 1):
        cosines = (total @ unit).round(9)
        column = np.where(v == 0, abs(cosines), -1).argmax()
        v[column] = -1 if cosines[column] >= 0 else 1
        total += v[column] * unit[:, column]
    return v
