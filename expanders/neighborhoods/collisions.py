"""What is known of a graph's collisions at each set size, and the searches that narrow it."""

from fractions import Fraction
from functools import partial
from math import comb

import numpy as np

from expanders._support.arguments import integer
from expanders._support.budget import Budget
from expanders._support.threads import in_threads
from expanders.bound import Bound
from expanders.graph import Graph, Ints
from expanders.neighborhoods import kernels
from expanders.neighborhoods.closed_form import collision_limits
from expanders.neighborhoods.exact_search import MAX_SEARCH_SIZE, ExactSearch
from expanders.neighborhoods.incidence import MAX_EDGES, Incidence

MAX_SET_SIZE = 20_000
_FIRST_ROUND_WORK = 4e6
_ROUND_WORK_PER_SIZE = 10_000
# A search is pursued until it seems to need this many times the work that is left.
_OPTIMISM = 4
_WALKS = 4
_MAX_WALK_WORK = 5e7
# Each further column multiplies the work of an exhaustive search, so in practice it ends only for
# small sets, or in a graph that has few sets.
_MAX_PRACTICAL_SIZE = 16
_MAX_PRACTICAL_SETS = 10**15


def obstacle_to_search(graph: Graph, size: int) -> str:
    """Why no time limit would let all sets of `size` columns be searched, or "" if one may."""
    if graph.p * graph.degree > MAX_EDGES or graph.degree >= kernels.MEMBER:
        return f"{graph.p:,} columns of degree {graph.degree:,} are too many edges to search"
    if size > MAX_SEARCH_SIZE or (
        size > _MAX_PRACTICAL_SIZE and comb(graph.p, size) > _MAX_PRACTICAL_SETS
    ):
        return f"{graph.p:,} columns have too many sets of {size:,} for an exhaustive search"
    return ""


class Collisions:
    """found[j] ≤ c_j ≤ limits[j] for j ≤ size, where c_j = d·j − N_j."""

    def __init__(self, graph: Graph, size: int, overlap: Bound[int]) -> None:
        self.graph, self.overlap = graph, overlap
        self.size = integer("the set size", size, 1, min(graph.p, MAX_SET_SIZE))
        self.searched: dict[int, int] = {}
        """The limits that exhaustive searches have proved, by size."""
        self.limits = collision_limits(graph, overlap.upper, self.size, self.searched)
        self._expansions: dict[int, Bound[Fraction]] = {}
        self.found = np.full(self.size + 1, -1)
        self._witnesses: list[Ints] = [np.empty(0, np.int64)] * (self.size + 1)
        pair = list(overlap.witness or ())
        self.record(np.array(pair + [j for j in range(self.size) if j not in pair]))
        self._searches: dict[tuple[int, bool], ExactSearch] = {}
        self._walks = 0

    def min_neighbors(self) -> Bound[int]:
        edges, (limit, source) = self.graph.degree * self.size, self.limits[self.size]
        upper, witness = edges - int(self.found[-1]), self.witness(self.size)
        return Bound.between(edges - limit, source, upper, "a set of columns", witness)

    def expansion(self, size: int) -> Bound[Fraction]:
        if size not in self._expansions:
            self._expansions[size] = self._expansion(size)
        return self._expansions[size]

    def _expansion(self, size: int) -> Bound[Fraction]:
        sizes = range(1, size + 1)
        worst = max(sizes, key=lambda j: Fraction(int(self.found[j]), j))
        widest = max(sizes, key=lambda j: (Fraction(self.limits[j][0], j), j))
        limit, source = self.limits[widest]
        return Bound.between(
            Fraction(int(self.found[worst]), self.graph.degree * worst),
            "a set of columns",
            Fraction(limit, self.graph.degree * widest),
            source,
            self.witness(worst),
        )

    def narrow(self, size: int, budget: Budget, every_size: bool = True) -> None:
        """Close ε(size), or if not `every_size` then N_size, as far as the budget goes."""
        if (
            budget.exhausted
            or not self._goals(size, every_size)
            or self.graph.degree >= kernels.MEMBER
        ):
            return
        incidence = Incidence(self.graph, budget, size)
        work = _FIRST_ROUND_WORK
        while (goals := self._goals(size, every_size)) and not budget.exhausted:
            self._walk(incidence, list(goals), work / 8, budget)
            sizes = range(2, min(max(goals), MAX_SEARCH_SIZE) + 1 if incidence.complete else 0)
            first = min(goals)
            closing = self._searches.get((first, False))
            hopeless = closing is not None and closing.work_left > _OPTIMISM * budget.remaining
            # Higher targets are far cheaper to rule out, so they narrow what cannot be closed.
            for j in sizes:
                share = (1 / len(sizes) + (j == first)) / (2 if hopeless else 16)
                self._search(incidence, j, None, budget.capped(share * work))
            if first in sizes and (goal := self._goals(size, every_size).get(first)):
                self._search(incidence, first, goal, budget.capped(work / (8 if hopeless else 1)))
            if not (sizes or budget.timed or work < 1e8):
                return  # Local search alone closes nothing, and seldom improves from here on.
            budget.spend(_ROUND_WORK_PER_SIZE * self.size)
            work = min(2 * work, 2e9)

    def repeat_search(self, size: int, limit: int) -> bool:
        """Adopt c_size ≤ limit if an exhaustive search, run anew, bears it out."""
        budget = Budget(work=np.inf)
        size = integer("the size of a search", size, 2, min(self.size, MAX_SEARCH_SIZE))
        limit = integer("the limit of a search", limit, 0, size * self.graph.degree)
        search = ExactSearch(Incidence(self.graph, budget), size)
        search.advance(limit + 1, budget)
        if search.finished:
            self._accept(size, limit)
        return search.finished

    def _goals(self, size: int, every_size: bool) -> dict[int, int]:
        """For each size that is not settled, the fewest collisions that would raise the bound."""
        goals = {size: int(self.found[size]) + 1}
        if every_size:
            worst = self.expansion(size).lower * self.graph.degree
            goals = {j: worst.numerator * j // worst.denominator + 1 for j in range(2, size + 1)}
        return {j: goal for j, goal in goals.items() if goal <= self.limits[j][0]}

    def _search(self, incidence: Incidence, size: int, goal: int | None, budget: Budget) -> None:
        """Go on ruling out `goal` collisions, or with None, the current limit and those below."""
        key = size, goal is None
        while not budget.exhausted:
            limit = self.limits[size][0]
            search = self._searches.get(key) or ExactSearch(incidence, size)
            target = max(goal or limit, int(self.found[size]) + 1)
            if target > limit:
                return
            if target < search.target:
                search = ExactSearch(incidence, size)
            self._searches[key] = search
            for columns in search.advance(target, budget):
                self.record(incidence.columns[columns])
            if search.finished:
                del self._searches[key]
                self._accept(size, target - 1)

    def _accept(self, size: int, limit: int) -> None:
        self._expansions.clear()
        self.searched[size] = limit
        self.limits = collision_limits(self.graph, self.overlap.upper, self.size, self.searched)

    def _walk(self, incidence: Incidence, sizes: list[int], work: float, budget: Budget) -> None:
        """Local search, which only ever moves the witnesses."""
        p, degree = incidence.lists.table.shape
        spread = sorted({sizes[i * (len(sizes) - 1) // 7] for i in range(8)})
        for size in spread:
            step_work = 200 + p / 4 + 2 * incidence.column_work + min(size, 256) * degree
            allowed = min(_MAX_WALK_WORK, min(work, budget.remaining) / len(spread) / _WALKS)
            steps = int(allowed / step_work) if size <= 256 else 0
            walk_work = (size + steps) * step_work + 4 * p
            if walk_work > 40 * _MAX_WALK_WORK or not budget.take(_WALKS * walk_work):
                continue
            seeds = range(self._walks, self._walks + _WALKS)
            self._walks += _WALKS
            for columns in in_threads(partial(_walk_from, incidence, size, steps), seeds):
                self.record(incidence.columns[columns])

    def record(self, columns: Ints) -> None:
        """Count the collisions of each prefix from the graph itself, and keep the new records."""
        self._expansions.clear()
        columns = columns[: self.size]
        if np.unique(columns).size < columns.size:
            raise ValueError("a set of columns must not repeat one")
        table = self.graph.neighbors(columns)
        first_seen = np.unique(table, return_index=True)[1] // self.graph.degree
        new_rows = np.bincount(first_seen, minlength=columns.size)
        collisions = np.concatenate([[0], np.cumsum(self.graph.degree - new_rows)])
        for j in np.flatnonzero(collisions > self.found[: collisions.size]):
            self.found[j], self._witnesses[j] = collisions[j], columns[:j]

    def witness(self, size: int) -> tuple[int, ...]:
        return tuple(sorted(self._witnesses[size].tolist()))


def _walk_from(incidence: Incidence, size: int, steps: int, seed: int) -> Ints:
    columns = np.empty(size, np.int64)
    columns[0] = seed * 2654435761 % incidence.columns.size
    kernels.tabu_walk(incidence.lists, columns, steps, seed)
    return columns
