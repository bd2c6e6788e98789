"""What `recover` is asked, with the thresholds that follow from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from designs.design import Design
from designs.guarantees.noise import union_quantile
from designs.recovery.readings import Readings
from designs.recovery.tuning import ETA_SHARE, EXTRA_ENTRIES
from expanders.graph import Floats

# Each wrong reading is a term of the fit, and a dense fit costs the square of their number.
_MAX_OUTLIERS = 400
# Of a reading's own size: what a few operations in single precision leave wrong.
_SINGLE_PRECISION = 1e-7


@dataclass(frozen=True, eq=False)
class Question:
    """The checked arguments of `recover`."""

    design: Design
    readings: Readings
    s: int | None
    sigma: float | None
    background: bool | None
    method: str | None
    lam: float | None
    nonnegative: bool
    eta: float
    tick: Callable[[], None] = lambda: None
    """Called after each step of the work, to show progress."""

    def quantile(self, chances: int) -> float:
        """The size that any of so many standard normal errors exceeds with one share of η."""
        return union_quantile(chances, ETA_SHARE * self.eta)

    @cached_property
    def threshold(self) -> float:
        """The size, in standard errors, that an entry needs to be listed."""
        return self.quantile(self.design.shape[1])

    @cached_property
    def outlier_threshold(self) -> float:
        return self.quantile(self.readings.count)

    @property
    def margin(self) -> float:
        """The difference of scores that makes one of two models less likely than η."""
        return -2 * log(self.eta)

    @property
    def most_outliers(self) -> int:
        """How many wrong readings still count as a few."""
        return min(2 + self.readings.count // 40, self.readings.count // 4, _MAX_OUTLIERS)

    def spare_entries(self, count: int) -> int:
        """How many entries beyond `count` another explanation may have."""
        return EXTRA_ENTRIES if self.s is None else max(0, min(EXTRA_ENTRIES, self.s - count))

    @cached_property
    def float_errors(self) -> Floats:
        """How far each reading may be off through single precision."""
        sizes = abs(self.readings.y)
        if not (self.sigma == 0 or self.readings.is_single_precision):
            return 0 * sizes
        # A sum of many terms is rounded at the size of its terms, even where they cancel.
        return np.asarray(_SINGLE_PRECISION * np.maximum(sizes, 3 * np.median(sizes)))

    def name_row(self, row: int) -> str:
        return _named("reading", row, self.design.row_labels)

    def name_column(self, column: int) -> str:
        return _named("column", column, self.design.column_labels)


def _named(kind: str, index: int, labels: tuple[str, ...] | None) -> str:
    return f"{kind} {labels[index]!r}" if labels else f"{kind} {index + 1} (counted from 1)"
