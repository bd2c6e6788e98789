"""The search along a ladder of designs, and the confirmation that alone counts as evidence.

Rungs run from the hardest task to the easiest. Short tests find about where decoding starts to
succeed. A confirmation then runs a fixed number of trials that no choice has depended on. If it
fails, an easier rung gets one of its own, with half the risk of the one before. So all lower
limits hold together with a probability above 95%, whichever rung is taken in the end.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, sqrt

from designs.simulation import intervals

_CONFIRMATIONS = 7
# A confirmation is so long that a design at the wanted rate would fail this often in it.
_EXPECTED_FAILURES = 20
_LEAST_TRIALS = 120
# From this s on, failures vanish within a few per cent of the rows, so half the trials lose little.
_SHARP_TRANSITION = 100
_PILOT_SHARE, _SCREEN_SHARE = 4, 20


@dataclass(frozen=True)
class Test:
    """A design passes if at most `allowed` of these trials fail. Its `name` seeds them."""

    name: str
    trials: int
    allowed: int
    risk: float = intervals.RISK
    """Of the two-sided interval, so the lower limit alone errs half as often."""
    allowed_share: float = 1.0
    """The share of each kind of signal that may fail, so that a good mean hides no bad kind."""

    def is_lost(self, trials: int, failures: int) -> bool:
        """Whether to give up after so many trials. Giving up early never lets a bad design pass."""
        on_course = self.allowed * trials / self.trials + sqrt(self.allowed) + 1
        return failures > min(self.allowed, on_course)


def confirmation_trials(success: float, s: int) -> int:
    """A multiple of three, so that each default kind of signal has as many."""
    failures = _EXPECTED_FAILURES / (2 if s >= _SHARP_TRANSITION else 1)
    return 3 * ceil(max(_LEAST_TRIALS, failures / (1 - success)) / 3)


def confirmation(success: float, trials: int, attempt: int) -> Test:
    """The test that shows a lower limit of at least `success`, for attempts 0, 1, 2 and so on."""
    risk = intervals.RISK / 2**attempt

    def falls_short(failures: int) -> bool:
        return intervals.rate(trials - failures, trials, risk).low < success

    allowed = bisect_left(range(trials + 1), True, key=falls_short) - 1
    return Test(f"confirmation {attempt}", trials, allowed, risk, 1 - success)


def climb(
    rungs: Sequence[object],
    start: int,
    success: float,
    trials: int,
    passes: Callable[[int, Test], bool],
) -> tuple[int, Test] | None:
    """The rung that is confirmed and its test, or None. Neighbouring rungs may be equal.

    Each confirmation has so many `trials`.
    """
    first = confirmation(success, trials, 0)
    screen = Test(
        "search", max(6, first.trials // _SCREEN_SHARE), first.allowed // _SCREEN_SHARE + 1
    )
    pilot = Test("search", first.trials // _PILOT_SHARE, first.allowed // _PILOT_SHARE)
    end = len(rungs)
    rung = _lowest(lambda rung: passes(rung, screen), 0, start, end, stride=4)
    if 0 < rung < end - 1:
        # The rung just above a failed screen is seldom good enough, and would cost many trials.
        rung += 1
    rung = _lowest(lambda rung: passes(rung, pilot), rung, rung, end, stride=1)
    for attempt in range(_CONFIRMATIONS):
        if rung >= end:
            break
        test = confirmation(success, trials, attempt)
        if passes(rung, test):
            return rung, test
        others = (easier for easier in range(rung, end) if rungs[easier] != rungs[rung])
        rung = max(next(others, end), min(rung + 2 ** (attempt + 1), end - 1))
    return None


def _lowest(passes: Callable[[int], bool], low: int, start: int, end: int, stride: int) -> int:
    """The first of low … end − 1 that passes, or `end`. The strides from `start` double."""
    high, probe = end, min(start, end - 1)
    has_failed = False
    while low < high:
        if passes(probe):
            high = probe
        else:
            low, has_failed = probe + 1, True
        if high == end:
            probe = min(probe + stride, end - 1)
        else:
            probe = (low + high) // 2 if has_failed else max(low, probe - stride)
        stride *= 2
    return low
