"""How long a search may run: a fixed amount of work by default, or until a deadline."""

from copy import copy
from math import inf
from time import monotonic

from expanders._support.arguments import real

# A unit of work is counted from sizes and iterations, and takes roughly a nanosecond of one core.
WORK_PER_SECOND = 1e9
DEFAULT_WORK = 3e9


class Budget:
    """Without a time limit the clock is never read, so results do not depend on the machine."""

    def __init__(self, time_limit: float | None = None, work: float = DEFAULT_WORK) -> None:
        self.timed = time_limit is not None
        self._work = inf if self.timed else work
        self._deadline = monotonic() + real("time_limit", time_limit) if self.timed else inf
        self._parent: Budget | None = None

    @property
    def seconds(self) -> float:
        return max(0.0, self._deadline - monotonic()) if self.timed else inf

    @property
    def remaining(self) -> float:
        """The work that is left, or that is likely to fit in the time left."""
        return max(0.0, min(self._work, self.seconds * WORK_PER_SECOND))

    @property
    def exhausted(self) -> bool:
        return self.remaining <= 0

    def spend(self, work: float) -> None:
        self._work -= work
        if self._parent:
            self._parent.spend(work)

    def take(self, work: float) -> bool:
        """Spend `work` if that much is left."""
        affordable = work <= self.remaining
        if affordable:
            self.spend(work)
        return affordable

    def share(self, fraction: float) -> "Budget":
        """A part of what is left. What the part does not use stays here."""
        part = self.capped(fraction * self._work)
        if self.timed:
            part._deadline -= (1 - fraction) * self.seconds
        return part

    def capped(self, work: float) -> "Budget":
        """What is left, but no more than `work` of it."""
        part = copy(self)
        part._parent, part._work = self, min(work, self._work)
        return part
