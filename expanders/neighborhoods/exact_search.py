"""The exhaustive search for a set of columns with many collisions.

Removing the least-shared column again and again orders any set so that each prefix has many
collisions. Only prefixes that meet this chain of thresholds are extended.
"""

from functools import partial

import numpy as np

from expanders._support.budget import Budget
from expanders._support.threads import in_threads
from expanders.graph import Ints
from expanders.neighborhoods import kernels
from expanders.neighborhoods.incidence import Incidence

MAX_SEARCH_SIZE = 64
# The work is split the same way on every machine, so that a budget always ends in the same place.
_LANES = 16
_MAX_QUOTA = 10**7
_WORK_PER_STEP = 2.5


class ExactSearch:
    """A resumable search of all sets of `size` ≥ 2 columns. Its target may rise as it goes."""

    def __init__(self, incidence: Incidence, size: int) -> None:
        if not incidence.complete or incidence.lists.table.shape[1] >= kernels.MEMBER:
            raise ValueError("this graph is too large for an exhaustive search")
        self._lists, self._size = incidence.lists, size
        # Symmetry saves a factor of p, but visits a set once for each way to break its ties.
        self._symmetric = incidence.transitive and 2 ** (size - 2) <= incidence.columns.size
        self._paths = {lane: np.array([0] + [-1] * (size - 1)) for lane in range(_LANES)}
        self._call_work = 30_000 + self._lists.starts.size + len(self._lists.table)
        self.target, self._spent = 0, 0.0

    @property
    def finished(self) -> bool:
        """Whether it is proved that no set has `target` collisions."""
        return not self._paths

    @property
    def work_left(self) -> float:
        """A guess, from how far the first free column has come."""
        p, place = len(self._lists.table), int(self._symmetric)
        left = sum(1 - max(0, path[place]) / p for path in self._paths.values()) / _LANES
        return float(self._spent * left / max(1 - left, 1 / p))

    def advance(self, target: int, budget: Budget) -> list[Ints]:
        """Search until the budget ends or some sets reach `target`, and return those.

        A returned set is met again unless the target rises past it.
        """
        if target < self.target:
            raise ValueError("what was searched says nothing of a lower target")
        self.target = target
        thresholds = np.zeros(self._size + 1, np.int64)
        for j in range(self._size, 1, -1):
            thresholds[j], target = target, target - 2 * target // j

        found: list[Ints] = []
        while self._paths and not found and not budget.exhausted:
            lanes = list(self._paths)
            quota = int(min(_MAX_QUOTA, budget.remaining / _WORK_PER_STEP / len(lanes))) + 1000
            results = in_threads(partial(self._run, thresholds, quota), lanes)
            for lane, (state, done) in zip(lanes, results, strict=True):
                budget.spend(work := _WORK_PER_STEP * done + self._call_work)
                self._spent += work
                if state == kernels.FOUND:
                    found.append(self._paths[lane].copy())
                elif state == kernels.FINISHED:
                    del self._paths[lane]
        return found

    def _run(self, thresholds: Ints, quota: int, lane: int) -> tuple[int, int]:
        return kernels.ordered_search(
            self._lists, thresholds, self._symmetric, lane, _LANES, self._paths[lane], quota
        )
