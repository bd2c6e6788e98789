"""Estimates from independent trials, each with a two-sided confidence interval.

`plan` must not wait for SciPy, so each function imports it when it is called. They use its special
functions, which load and run many times faster than scipy.stats.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, inf, sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

RISK = 0.05


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3g} ({self.low:.3g} to {self.high:.3g})"

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.low * factor, self.high * factor)


def rate(successes: int, trials: int, risk: float = RISK) -> Estimate:
    """Clopper and Pearson's interval, which covers at least as often as it says."""
    from scipy.special import betainccinv, betaincinv

    failures = trials - successes
    low = betaincinv(successes, failures + 1, risk / 2) if successes else 0
    high = betainccinv(successes + 1, failures, risk / 2) if failures else 1
    return Estimate(successes / trials, float(low), float(high))


def mean(values: ArrayLike, risk: float = RISK, least: float = -inf) -> Estimate:
    """Student's interval, for values of `least` or more. One value says nothing of the spread."""
    from scipy.special import stdtrit

    sample = np.asarray(values, float)
    centre, count = float(sample.mean()), sample.size
    if count < 2:
        return Estimate(centre, least, inf)
    half = float(-stdtrit(count - 1, risk / 2) * sample.std(ddof=1)) / sqrt(count)
    return Estimate(centre, max(least, centre - half), centre + half)


def median(values: Sequence[float], risk: float = RISK, least: float = -inf) -> Estimate:
    """The interval between two order statistics, which assumes nothing of the distribution."""
    from scipy.special import bdtr

    # The count of values below the median is binomial. So few values may bound neither end.
    count, ends = len(values), [least, *sorted(values), inf]
    rank = int(np.count_nonzero(bdtr(np.arange(count), count, 0.5) <= risk / 2))
    return Estimate(float(np.median(values)), float(ends[rank]), float(ends[-1 - rank]))


def paired_ratio(ours: ArrayLike, theirs: ArrayLike, risk: float = RISK) -> Estimate:
    """The geometric mean of the ratios in each trial. Errors are skewed, their logarithms less."""
    tiny = np.finfo(float).tiny
    logs = mean(np.log(np.maximum(ours, tiny)) - np.log(np.maximum(theirs, tiny)), risk)
    with np.errstate(over="ignore"):
        return Estimate(*np.exp([logs.value, logs.low, logs.high]).tolist())


def paired_rate_difference(ours: ArrayLike, theirs: ArrayLike, risk: float = RISK) -> Estimate:
    """Bonett and Price's interval: Wald's, after adding one trial that each side alone wins."""
    lead = np.asarray(ours, int) - np.asarray(theirs, int)
    padded = np.append(lead, [1, -1])
    half = NormalDist().inv_cdf(1 - risk / 2) * float(padded.std()) / sqrt(padded.size)
    value, centre = float(lead.mean()), float(padded.mean())
    low, high = min(value, centre - half), max(value, centre + half)
    return Estimate(value, max(-1.0, low), min(1.0, high))


def percent_range(low: float, high: float) -> str:
    """An interval of rates as text, rounded outward."""
    return f"{floor(1000 * low) / 10:g}% to {ceil(1000 * high) / 10:g}%"
