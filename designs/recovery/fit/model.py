"""A hypothesis about the readings, and the model that results from fitting it.

A model is y = Xβ + some shapes + noise, but for a few wrong readings. Its score is −2 times the
log-likelihood, plus a penalty for each term: the gain that the best false one rarely exceeds.
"""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, chdtri

from designs.guarantees.error_bars import proves_uniqueness
from designs.recovery.question import Question
from designs.recovery.tuning import CLEAR, ETA_SHARE, FAINT, FALSE_ALARMS
from expanders.graph import Floats, Ints, Mask

BACKGROUNDS = ("constant", "baseline")
# The overlap of a graph with more columns can take longer to measure than the decoding.
_QUICKLY_MEASURED = 5000
_FEWEST_TIES = 3


class Growth(NamedTuple):
    """The variance of a reading is σ²·(1 + factor·|signal|**power), or just σ² by default."""

    power: int = 1
    factor: float = 0.0


class Shape(NamedTuple):
    """A vector that the readings may hold in any amount, besides the entries."""

    vector: Floats
    penalty: float
    nonnegative: bool = False


class Hypothesis(NamedTuple):
    """What may be in the readings besides the entries. The fit decides which terms are."""

    shapes: dict[str, Shape]
    suspect_rows: Ints
    """The ascending rows that may be set aside."""
    growth: Growth
    variances: Floats
    """Of each reading, in units of σ²."""
    least_sigma: float
    """The least that an estimate of the noise may be."""


@dataclass(frozen=True, eq=False)
class Model:
    question: Question
    hypothesis: Hypothesis
    support: Ints
    values: Floats
    errors: Floats
    """The standard errors of the values."""
    amounts: dict[str, float]
    """How much the readings hold of each shape that is in use."""
    outliers: Ints
    used: Mask
    """Marks the usable rows that were not set aside."""
    signal: Floats
    residual: Floats
    """Of every usable row, those set aside included, and 0 elsewhere."""
    sigma: float
    """The noise level of a reading that holds no signal, and never 0."""
    score: float

    @property
    def count(self) -> int:
        return self.support.size

    @cached_property
    def strengths(self) -> Floats:
        """The size of each entry in standard errors."""
        return abs(self.values) / self.errors

    @property
    def may_miss_a_pair(self) -> bool:
        """Whether s leaves room for two entries beside those that are more than faint."""
        sure = int((self.strengths >= FAINT * self.question.threshold).sum())
        return self.question.spare_entries(sure) >= 2

    @property
    def is_clear(self) -> bool:
        """Whether nine in ten entries are well above the threshold."""
        return bool(10 * (self.strengths <= CLEAR * self.question.threshold).sum() <= self.count)

    @cached_property
    def strongest_first(self) -> Ints:
        return self.support[np.argsort(-self.strengths, kind="stable")]

    @property
    def freedom(self) -> int:
        """The degrees of freedom of the residuals, and at least 1."""
        terms = self.count + len(self.amounts) + self.outliers.size
        return max(1, self.question.readings.count - terms)

    @property
    def has_background(self) -> bool:
        return any(name in self.amounts for name in BACKGROUNDS)

    @cached_property
    def background(self) -> Floats:
        shapes = self.hypothesis.shapes
        parts = (self.amounts[n] * shapes[n].vector for n in BACKGROUNDS if n in self.amounts)
        return sum(parts, np.zeros_like(self.signal))

    @property
    def noise_grows(self) -> bool:
        return self.hypothesis.growth.factor > 0

    @cached_property
    def quiet(self) -> Mask:
        """Marks the used rows whose noise has hardly grown."""
        return self.used & (self.hypothesis.variances <= 2)

    @cached_property
    def weights(self) -> Floats:
        """The inverse variances, with 0 for the rows that were not used."""
        return np.asarray(self.used / self.hypothesis.variances / self.sigma**2)

    @cached_property
    def misfit(self) -> float:
        """The weighted residual sum of squares."""
        return float(self.weights @ self.residual**2)

    @property
    def scatter(self) -> float:
        """The noise level that the residuals show."""
        return self.sigma * sqrt(self.misfit / self.freedom)

    @cached_property
    def sigma_bound(self) -> float:
        """The given noise level, or one that an estimated level is below but for a share of η."""
        if self.question.sigma is not None:
            return self.sigma
        lowest = chdtri(self.freedom, 1 - ETA_SHARE * self.question.eta)
        return self.sigma * sqrt(self.freedom / lowest)

    @cached_property
    def is_exact(self) -> bool:
        return is_exact(self.question, self.residual, self.used)

    @cached_property
    def fits_sigma(self) -> bool:
        """Whether all the readings keep to sigma, and those without signal do so on their own."""
        quiet_misfit = self.weights[self.quiet] @ self.residual[self.quiet] ** 2
        chances = chdtrc([self.freedom, max(1, self.quiet.sum())], [self.misfit, quiet_misfit])
        return bool(self.is_exact or chances.min() >= FALSE_ALARMS)

    @cached_property
    def is_unique(self) -> bool:
        """Whether the overlap proves that no other signal as sparse as s reads the same."""
        graph, size = self.question.design.graph, self.count + max(self.count, self.question.s or 0)
        if graph is None or (graph.overlap_bound == graph.degree and graph.p > _QUICKLY_MEASURED):
            return False
        return proves_uniqueness(graph, size, self.has_background, self.used)

    @property
    def rounding_bound(self) -> float:
        """How far rounding may have moved the readings all one way. Larger noise prevents that."""
        bound = self.question.readings.rounding_bound
        return bound if self.question.sigma != 0 and self.sigma < bound else 0.0

    @cached_property
    def saturated(self) -> Mask:
        """Marks the largest readings, if they are equal far more often than the noise allows."""
        readings = self.question.readings
        sizes = abs(readings.y)
        top: Mask = sizes == sizes.max()
        # Two noisy readings are rounded to the same value with about this chance.
        tie = min(1.0, readings.rounding_bound / max(self.scatter, readings.floor))
        if top.sum() < _FEWEST_TIES or self.is_exact or tie ** (top.sum() - 1) > FALSE_ALARMS:
            return top & False
        ties = np.unique(sizes[~top & (2 * sizes > sizes.max())], return_counts=True)[1]
        return top & bool(top.sum() > 2 * ties.max(initial=0))

    def has_terms_of(self, other: "Model") -> bool:
        return (
            np.array_equal(self.support, other.support)
            and np.array_equal(self.outliers, other.outliers)
            and self.amounts.keys() == other.amounts.keys()
            and self.noise_grows == other.noise_grows
        )


def is_exact(question: Question, residual: Floats, used: Mask) -> bool:
    """Whether these readings are fitted but for the errors of floating-point numbers."""
    allowed = 4 * (question.readings.floor + question.float_errors)
    return bool((abs(residual) <= allowed)[used].all())
