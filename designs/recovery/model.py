"""What the user has said of the signal, and one explanation of the readings.

A model is y = Xβ + background + noise, but for a few wrong readings. Its score is −2 times the
log-likelihood, plus a penalty for each entry and each wrong reading: the gain that the best of all
the false ones rarely exceeds.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from designs.guarantees.noise import union_quantile
from expanders.graph import Floats, Ints

# Five things can each make a reliable answer wrong, so each may take this share of η: a false
# entry, a missed one, a wrong column in place of the right one, a sound reading that is set
# aside, and an estimate of the noise that is too low.
ETA_SHARE = 0.2
BACKGROUND_PENALTY = 12.0
"""A background that is not there gains this much once in 2,000 times."""
GROWTH_PENALTY = 10.0
"""Constant noise gains this much from a growth about once in 1,000 times."""


@dataclass(frozen=True)
class Settings:
    s: int | None
    sigma: float | None
    lam: float | None
    nonnegative: bool
    background: bool | None
    eta: float

    def quantile(self, chances: int) -> float:
        """The size that any of so many standard normal errors exceeds with one share of η."""
        return union_quantile(chances, ETA_SHARE * self.eta)


@dataclass(frozen=True)
class Growth:
    """The variance of a reading is σ²·(1 + factor·|signal|**power), or just σ² by default."""

    power: int = 1
    factor: float = 0.0

    def at(self, signal: Floats) -> Floats:
        return 1 + self.factor * abs(signal) ** self.power


class Noise(NamedTuple):
    growth: Growth
    shape: Floats
    """The variance of each reading, in units of σ²."""


@dataclass(frozen=True, eq=False)
class Model:
    support: Ints
    values: Floats
    errors: Floats
    """The standard errors of the values."""
    background_terms: Ints
    """Which of the possible shapes of a background are in use."""
    background_values: Floats
    outliers: Ints
    """The rows that were set aside."""
    used: Ints
    """Marks the usable rows that were not set aside."""
    signal: Floats
    background: Floats
    residual: Floats
    """Of every usable row, those set aside included, and 0 elsewhere."""
    noise: Noise
    sigma: float
    score: float

    @property
    def growth(self) -> Growth:
        return self.noise.growth

    @property
    def shape(self) -> Floats:
        return self.noise.shape

    @property
    def freedom(self) -> int:
        return int(self.used.sum() - self.support.size - self.background_terms.size)

    @property
    def has_background(self) -> bool:
        return bool(self.background_terms.size)

    @property
    def noise_grows(self) -> bool:
        return self.growth.factor > 0

    @cached_property
    def weights(self) -> Floats:
        """The inverse variances, with 0 for the rows that were not used."""
        return np.asarray(self.used / self.shape / self.sigma**2)

    @cached_property
    def misfit(self) -> float:
        return float(self.weights @ self.residual**2)

    @property
    def scatter(self) -> float:
        """The noise level that the residuals show."""
        return float(self.sigma * np.sqrt(self.misfit / max(1, self.freedom)))

    @property
    def strengths(self) -> Floats:
        """The size of each entry in standard errors."""
        return abs(self.values) / self.errors
