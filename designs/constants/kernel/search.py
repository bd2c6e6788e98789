"""Where to look for kernel vectors, and how a budget is shared among the places.

The sparsity that a caller asks about decides only where the search stops. So the vectors that are
found for one s are found for every larger s too, and the lower end of α(s) cannot fall as s grows.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from designs.constants.kernel.ascent import ColumnPool, KernelGuess, PoolShape
from designs.constants.kernel.circuits import (
    LocalKernel,
    estimated_failing_size,
    prove,
    refining_work,
)
from designs.constants.kernel.lost_rows import harmful_rows
from designs.constants.kernel.vectors import KernelVectors
from designs.constants.study.block import Block, compact_columns
from designs.design import Design
from expanders._support.budget import DEFAULT_WORK, Budget
from expanders.graph import Floats, Ints
from expanders.neighborhoods.cancellation import cancelling_sets, subcode_columns

MAX_POOL_ROWS = 6000
_MAX_POOL_COLUMNS = 2**20
_MAX_POOL_ENTRIES = 2**25
_SMALLEST_POOL = 64
# A design with thousands of rows gets up to this much work by default, about half a minute's.
_MAX_DEFAULT_WORK = 3e10
_RESTARTS, _TIMED_RESTARTS = 5, 200
# A rough share this high may reach ½ once the vector is refined.
_PROMISING_SHARE = 0.485
_LAST_SHARE = 0.9
# The vectors for sizes up to this come first, so that a small s need not wait for the others.
_FIRST_SIZES = 4


class _Choice(NamedTuple):
    """Columns that may become a pool."""

    columns: Ints
    matrix: sparse.csc_array
    shape: PoolShape


def _expected_shape(design: Design, columns: int) -> PoolShape:
    n, p = design.shape
    entries = columns * design.nnz // p
    return PoolShape(max(1, min(n, entries)), columns, entries)


def _round_work(shape: PoolShape) -> float:
    """The work of setting up a pool, one ascent and one proof, or infinity if it is too large."""
    entries = shape.rows * shape.columns if shape.is_dense else shape.entries
    if shape.rank > MAX_POOL_ROWS or entries > 2 * _MAX_POOL_ENTRIES:
        return np.inf
    proof = refining_work(shape.rows, shape.kept_columns(shape.rank))
    return shape.setup_work + shape.ascent_work + proof


def _affordable_columns(shape: PoolShape, most: int, work: float) -> int:
    """How many columns a pool may have for this work, if its rows stay as they are."""

    def work_with(columns: int) -> float:
        return _round_work(PoolShape(shape.rows, columns, shape.entries * columns // shape.columns))

    return shape.rows + bisect_left(range(shape.rows + 1, most + 1), work, key=work_with)


class KernelSearch:
    """Adds vectors to `known`. `suspects` are small sets of columns that may be dependent.

    Where rows may be lost, the search runs again without those that set two suspects apart.
    """

    def __init__(self, known: KernelVectors, suspects: Sequence[Sequence[int]]) -> None:
        self._known, self._design, self._suspects = known, known.design, suspects
        self._lost_rows: tuple[int, ...] = ()
        self._pool: ColumnPool | None = None
        """The pool that has shown the smallest failure."""
        self._pool_failure = np.inf
        self._estimates: dict[int, KernelGuess] = {}
        """The best estimate of each size."""

    def budget_from(self, budget: Budget, share: float, thorough: bool = False) -> Budget:
        """A share of a time limit, or else work of its own that depends on the design alone.

        A search among thousands of rows needs more than the usual work. A stored design gets it.
        An algebraic one is expected to be verified at once, and gets it only if `thorough`.
        """
        if budget.timed:
            return budget.share(share)
        n, p = self._design.shape
        needed = 1.5 * _round_work(_expected_shape(self._design, min(p, 10 * n)))
        is_granted = (thorough or not self._is_algebraic) and needed < 3 * _MAX_DEFAULT_WORK
        return Budget(work=max(DEFAULT_WORK, min(needed, _MAX_DEFAULT_WORK) * is_granted))

    @property
    def _is_algebraic(self) -> bool:
        return self._design.graph is not None and not self._design.nbytes

    @property
    def needs_more_time(self) -> bool:
        """Whether the budget covered no pool with a kernel, although a longer one could."""
        n, p = self._design.shape
        return not self._pool and n < p and _expected_shape(self._design, p).rows <= MAX_POOL_ROWS

    def seek_failure(self, budget: Budget, settled: Callable[[], bool]) -> None:
        """Look for the smallest signal that fails, until `settled` says that enough is known."""
        if settled():
            return
        self._try_small_sets(budget)
        harmful = self._harmful_rows(max(self._suspects, key=len))
        if harmful and not self._lost_rows:
            self._search_pools(budget.share(0.5), settled)
            self._lost_rows, self._pool_failure = harmful, np.inf
        self._search_pools(budget, settled)

    def _search_pools(self, budget: Budget, settled: Callable[[], bool]) -> None:
        pools, before = self._pools(budget), self._known.failing_size
        # What the algebra shows is seldom beaten, so by default it gets no extra work or restarts.
        relies_on_algebra = self._is_algebraic and not budget.timed
        while not settled() and self._known.failing_size != 1:
            if relies_on_algebra and self._known.failing_size:
                budget.spend(max(0, budget.remaining - DEFAULT_WORK))
            if (pool := next(pools, None)) is None:
                break
            self._ascend_to_failure(pool, 0, budget)
        if relies_on_algebra and before and before == self._known.failing_size:
            return
        # The restarts leave something for `seek_shares`.
        budget = budget.share(0.8) if budget.timed else budget.capped(DEFAULT_WORK / 2)
        for turn in range(1, 1 + (_TIMED_RESTARTS if budget.timed else _RESTARTS)):
            pool = self._pool
            if not pool or settled() or self._known.failing_size == 1:
                return
            has_new_starts = turn * pool.shape.chains < pool.columns.size
            if not has_new_starts or budget.remaining < _round_work(pool.shape):
                return
            self._ascend_to_failure(pool, turn, budget)

    def seek_shares(self, s: int, budget: Budget, settled: Callable[[], bool]) -> None:
        """After `seek_failure`, prove a good vector for each size, below and above the failure."""
        if settled():
            return
        pool = self._pool or next(self._pools(budget.share(0.5)), None)
        if not pool or budget.remaining < refining_work(pool.shape.rows, pool.rank):
            return
        last_size = s if s <= _FIRST_SIZES else pool.rank + 1
        for estimate in pool.ascend(self._starts(pool, 0), budget.share(0.4), last_size):
            self._remember(estimate)
            if estimate.share >= _LAST_SHARE:
                break
        # Powers of two come next, so that a short budget still covers the whole range.
        for size in sorted(
            self._estimates, key=lambda j: (j > _FIRST_SIZES and j.bit_count() > 1, j)
        ):
            if (s <= _FIRST_SIZES and size > s) or settled():
                return
            estimate, best = self._estimates[size], self._known.best(size)
            if not best or best.share(size) < min(estimate.share * 1.001, 1):
                self._refine(estimate, budget, size)

    def adopt(self, block: Block, gamma: Floats, size: int, budget: Budget) -> None:
        """Prove a vector on a block that a solver has put in the kernel, up to its tolerance."""
        used = abs(gamma) > 1e-11 * abs(gamma).max()
        if (kernel := LocalKernel(block.matrix[:, used])).dimension:
            on_used, gamma = kernel.circuit(gamma[used], size), np.zeros(gamma.size)
            gamma[used] = on_used
        prove(self._known, block, gamma, size, budget)

    def _harmful_rows(self, columns: Sequence[int]) -> tuple[int, ...]:
        count = self._known.most_lost
        return harmful_rows(self._design, columns, count) if count else ()

    def _try_small_sets(self, budget: Budget) -> None:
        for columns in self._suspects:
            block = Block.of(self._design, columns, self._harmful_rows(columns))
            if (kernel := LocalKernel(block.matrix)).dimension:
                prove(self._known, block, kernel.circuit(np.eye(len(columns))[0], 1), 1, budget)
        if self._design.graph and (halves := cancelling_sets(self._design.graph, budget)):
            entries = sorted([*((j, 1) for j in halves[0]), *((j, -1) for j in halves[1])])
            self._known.add(*zip(*entries, strict=True))

    def _pools(self, budget: Budget) -> Iterator[ColumnPool]:
        """Pools that have a kernel, for as long as the budget covers them.

        Deterministic designs hide their sparsest kernel vectors among few columns that touch few
        rows: a subcode of a linear code, or the first columns in the family's own order.
        """
        p, graph = self._design.shape[1], self._design.graph
        most = min(p, _MAX_POOL_COLUMNS, max(2, _MAX_POOL_ENTRIES * p // max(1, self._design.nnz)))
        if graph is None:
            yield from self._growing_pools(np.arange, most, budget)
            return
        if p >= 4 * _SMALLEST_POOL:
            subcode = partial(subcode_columns, graph)
            yield from self._growing_pools(subcode, min(most, p // 4), budget, share=0.5)
        yield from self._growing_pools(lambda n: graph.from_unshuffled(np.arange(n)), most, budget)

    def _growing_pools(
        self, first_columns: Callable[[int], Ints], most: int, budget: Budget, share: float = 1.0
    ) -> Iterator[ColumnPool]:
        """Pools of the first 64, 256, … columns of some order, within `share` of the budget."""
        p, kept_back = self._design.shape[1], (1 - share) * budget.remaining
        size, is_last = _SMALLEST_POOL // 4, False
        while not is_last:
            smaller, size = size, min(4 * size, most)
            chosen = self._choose(first_columns, size, budget)
            if chosen is None or min(chosen.shape.rows, p) > MAX_POOL_ROWS:
                return
            is_last = size == most or chosen.columns.size < size
            available = budget.remaining - kept_back
            if chosen.shape.rows > 2 * size and size < p:
                continue  # So few columns among so many rows are most likely independent.
            if 5 * _round_work(chosen.shape) > available:
                # No more than one further pool fits, so it is made as large as can be.
                largest = _affordable_columns(chosen.shape, most, available / 1.2)
                other = smaller < largest <= most and self._choose(first_columns, largest, budget)
                if other and _round_work(other.shape) <= available:
                    chosen = other
                if _round_work(chosen.shape) > available:
                    return
                is_last = True
            budget.spend(chosen.shape.setup_work)
            if (pool := ColumnPool(chosen.columns, chosen.matrix)).has_kernel:
                yield pool

    def _choose(
        self, first_columns: Callable[[int], Ints], size: int, budget: Budget
    ) -> _Choice | None:
        if not budget.take(50 * _expected_shape(self._design, size).entries + 1):
            return None
        if not (columns := first_columns(size)).size:
            return None
        matrix = compact_columns(self._design, columns, self._lost_rows)
        return _Choice(columns, matrix, PoolShape.of(matrix))

    def _starts(self, pool: ColumnPool, turn: int) -> Ints:
        """Where the chains of this turn begin: at the suspects first, then all over the pool."""
        suspects = np.flatnonzero(np.isin(pool.columns, [j for js in self._suspects for j in js]))
        chains = pool.shape.chains
        spread = np.arange((turn + 1) * chains) * 1_000_003 % pool.columns.size
        return np.array(list(dict.fromkeys([*suspects, *spread]))[turn * chains :][:chains])

    def _ascend_to_failure(self, pool: ColumnPool, turn: int, budget: Budget) -> None:
        known = self._known.failing_size
        reserve = refining_work(pool.shape.rows, pool.shape.kept_columns(pool.rank))
        spare = max(0.0, 1 - reserve / max(budget.remaining, 1))
        last_size, estimate = (known or pool.rank + 2) - 1, None
        for estimate in pool.ascend(self._starts(pool, turn), budget.share(0.9 * spare), last_size):
            self._remember(estimate)
            if estimate.share >= 0.5:
                break
        if estimate is None:
            return
        failure = estimated_failing_size(estimate.values)
        if failure <= self._pool_failure:
            self._pool, self._pool_failure = pool, failure
        if known is None or failure < known or estimate.share >= _PROMISING_SHARE:
            # The reserve is meant for this step, so a slow machine must not lose it.
            budget.spend(reserve)
            self._refine(estimate, Budget(work=3 * reserve), None)

    def _remember(self, estimate: KernelGuess) -> None:
        earlier = self._estimates.get(estimate.size)
        if not earlier or estimate.share > earlier.share:
            self._estimates[estimate.size] = estimate

    def _refine(self, estimate: KernelGuess, budget: Budget, size: int | None) -> None:
        """Prove the best vector near an estimate: for `size`, or with None for a small failure."""
        block = Block.of(self._design, estimate.columns, self._lost_rows)
        if not budget.take(refining_work(*block.matrix.shape)):
            return
        kernel = LocalKernel(block.matrix)
        if not kernel.dimension:
            return
        if size is None:
            gamma = kernel.sparsest_failure(estimate.values)
            size = estimated_failing_size(gamma)
        else:
            gamma = kernel.concentrate(estimate.values, size)
        prove(self._known, block, kernel.circuit(gamma, size), size, budget)
