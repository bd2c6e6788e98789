"""One vector of readings, with the missing ones marked and repeated rows merged."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from designs.design import Design, real_array
from designs.recovery.row_facts import row_facts
from designs.solvers.problem import measurements
from expanders.graph import Floats

# Of the largest reading: differences below this are rounding, whatever `sigma` says.
_PRECISION = 1e-10
# Fewer readings than this may take only two values by chance.
_MANY_READINGS = 6


class Readings:
    """Repeated rows may share their error, so they count as one reading: their mean."""

    def __init__(self, design: Design, y: ArrayLike) -> None:
        n = design.shape[0]
        given = with_nan_for_masked("y", y)
        self.missing = np.isnan(given).ravel()
        self.given = measurements(np.where(np.isnan(given), 0, given), n)
        """As they came, with 0 for the missing ones."""
        self.first_copy = row_facts(design).first_copy
        self.copies = np.bincount(self.first_copy, ~self.missing, n)
        """How many readings each usable row stands for."""
        self.usable = self.copies > 0
        self.y = np.bincount(self.first_copy, self.given, n) / np.maximum(self.copies, 1)
        """The mean at the first of each set of equal rows, and 0 at rows that are not usable."""
        self.count = int(self.usable.sum())
        if not self.count:
            raise ValueError("every reading is missing")
        self.floor = _PRECISION * (float(abs(self.y).max()) or 1.0)

    @cached_property
    def least_noise(self) -> float:
        """The least that an estimate of the noise may be.

        Readings with few digits can be fitted exactly by chance, which says little of their noise.
        The fewer they are, the larger a share of their last digit is taken to be noise.
        """
        share = max(1 / 30, min(1 / 3, 4 / self.count))
        differences = self.y[self.usable] - self.y[self.usable][0]
        for digits in range(7):
            scaled = differences * 10**digits
            if np.rint(scaled).any() and abs(scaled - np.rint(scaled)).max() < 1e-6:
                return max(self.floor, float(share / 10**digits))
        return self.floor

    @property
    def has_two_values(self) -> bool:
        values = self.given[~self.missing]
        return bool(values.size >= _MANY_READINGS and np.unique(values).size == 2)

    @property
    def is_zero_or_one(self) -> bool:
        return self.has_two_values and bool(np.isin(self.given, (0, 1)).all())


def with_nan_for_masked(name: str, values: ArrayLike) -> Floats:
    held: np.ma.MaskedArray[Any, Any] = np.ma.asarray(values)
    return np.where(held.mask, np.nan, real_array(name, held.data))
