"""One vector of readings, with the missing ones marked and repeated rows merged."""

from bisect import bisect_left
from fractions import Fraction
from functools import cached_property
from math import ceil, gcd, inf, log2
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from designs.design import Design, real_array
from designs.recovery.design_facts import design_facts
from designs.solvers.problem import measurements
from expanders.graph import Floats, Mask

# Of the largest reading: differences below this are rounding, whatever `sigma` says.
_PRECISION = 1e-10
# Fewer readings than this may take only two values by chance.
_MANY_READINGS = 6
# So few readings, that are this many times larger than all the rest, are taken for overflows.
_OVERFLOW_RATIO = 1e3
_MOST_OVERFLOWS = 4
_MOST_DIGITS = 9
_LEVELS = 4
# Single precision has 7 digits, or 24 bits. Its numbers are rarely this short by chance.
_SHORT_DIGITS, _SHORT_BITS = 5, 16


class Readings:
    """Repeated rows may share their error, so they count as one reading: their mean."""

    def __init__(self, design: Design, y: ArrayLike, clip: bool = True) -> None:
        n = design.shape[0]
        given = with_nan_for_masked("y", y)
        self.missing = np.isnan(given).ravel()
        self.given = measurements(np.where(np.isnan(given), 0, given), n)
        """As they came, with 0 for the missing ones."""
        self.first_copy = design_facts(design).first_copy
        self.copies = np.bincount(self.first_copy, ~self.missing, n)
        """How many readings each usable row stands for."""
        self.usable = self.copies > 0
        self.y = np.bincount(self.first_copy, self.given, n) / np.maximum(self.copies, 1)
        """The mean at the first of each set of equal rows, and 0 at rows that are not usable."""
        self.count = int(self.usable.sum())
        if not self.count:
            raise ValueError("every reading is missing")
        means = self.y
        if clip:
            self._clip_overflows(design)
        self.clipped = self.y != means
        """Marks the rows whose value in `y` is not the true one, so that no answer may use them."""
        self.floor = _PRECISION * (float(abs(self.y).max()) or 1.0)
        step = _last_decimal(self.y[self.usable])
        # Fewer than three digits are more often a sign of round numbers than of rounding.
        self.rounding_bound = max(step, _last_significant_digit(self.given, fewest=3)) / 2
        """How far rounding to the digits that are shown can have moved any reading."""
        self.rounding_noise = step / 3
        """About the standard deviation of that rounding."""
        # Readings with few digits can be fitted exactly by chance, which says little of their
        # noise. The fewer they are, the larger a share of their last digit is taken to be noise.
        self.least_noise = max(self.floor, step * max(1 / 30, min(1 / 3, 4 / self.count)))
        """The least that an estimate of the noise may be."""

    def _clip_overflows(self, design: Design) -> None:
        """Bring down a few readings that dwarf all the rest, and would drown them in rounding.

        They are mostly too few to be an entry's, and stay large enough to be set aside.
        """
        sizes = np.sort(abs(self.y))[::-1]
        most = min(
            design.pattern.degree - 1 if design.pattern else 1, self.count // 4, _MOST_OVERFLOWS
        )
        for count in range(most, 0, -1):
            if sizes[count - 1] > _OVERFLOW_RATIO * sizes[count] > 0:
                limits = np.where(
                    design_facts(design).unchecked_rows, np.inf, _OVERFLOW_RATIO * sizes[count]
                )
                self.y = np.clip(self.y, -limits, limits)
                return

    @cached_property
    def is_single_precision(self) -> bool:
        with np.errstate(over="ignore"):
            return bool((self.y == self.y.astype(np.float32)).all())

    @property
    def fills_single_precision(self) -> bool:
        """Whether the largest readings need nearly all its digits, so that no step could show."""
        if not self.is_single_precision:
            return False
        largest = np.unique(abs(self.y))[-_LEVELS:]
        in_decimal = np.array([f"{level:.{_SHORT_DIGITS}g}" for level in largest], np.float32)
        in_binary = np.frexp(largest)[0] * 2**_SHORT_BITS
        return bool((in_decimal != largest).any() and (in_binary % 1).any())

    def coarsest_step(self, rows: Mask, floating: bool = False) -> float:
        """The largest step to which these readings can have been rounded, if they repeat.

        A step divides any two readings, so it is at most the larger one over the denominator of
        their ratio. That needs no digits, and holds for a converter's levels too. With
        `floating`, larger readings may have coarser steps, as significant digits do on any scale.
        Those are coarser by powers of 2 or 10, which then show as factors of the denominator.
        """
        sizes = abs(self.given[rows & (self.given != 0)])
        levels = np.unique(sizes)
        if 4 * levels.size >= 3 * sizes.size:
            return 0.0
        tolerance = 4 * float(np.finfo(np.float32 if self.is_single_precision else float).eps)
        ratios = np.maximum(levels[-_LEVELS:-1] / levels[-1], tolerance)
        denominators = []
        for ratio in ratios[ratios < 1 - tolerance]:
            denominator, doublings = _least_denominator(ratio, tolerance), ceil(-log2(ratio))
            denominators.append(denominator // gcd(denominator, 10 ** (doublings * floating)))
        step = float(levels[-1]) / max(denominators) if denominators else inf
        return max(step, _last_significant_digit(levels, fewest=2))

    @property
    def has_two_values(self) -> bool:
        values = self.given[~self.missing]
        return bool(values.size >= _MANY_READINGS and np.unique(values).size == 2)

    @property
    def is_zero_or_one(self) -> bool:
        return self.has_two_values and bool(np.isin(self.given, (0, 1)).all())


def _least_denominator(ratio: float, tolerance: float) -> int:
    exact = Fraction(ratio)

    def suffices(most: int) -> bool:
        return abs(exact.limit_denominator(most) - exact) <= tolerance

    return 1 + bisect_left(range(1, 2**32), True, key=suffices)


def _last_decimal(values: Floats) -> float:
    """The largest of 1, 0.1, … 10⁻⁶ that divides all the differences, or else 0."""
    for digits in range(7):
        scaled = (values - values[0]) * 10**digits
        if np.rint(scaled).any() and abs(scaled - np.rint(scaled)).max() < 1e-6:
            return float(10**-digits)
    return 0.0


def _last_significant_digit(values: Floats, fewest: int) -> float:
    """Its unit in the largest value, if all are written with a few digits, or else 0."""
    sizes = abs(values[abs(values) > 1e-200])
    units = 10 ** np.floor(np.log10(sizes) + 1)
    for digits in range(fewest, _MOST_DIGITS + 1) if sizes.size else ():
        scaled = sizes / units * 10**digits
        if abs(scaled - np.rint(scaled)).max() < 1e-14 * 10**digits:
            return float(units.max() / 10**digits)
    return 0.0


def with_nan_for_masked(name: str, values: ArrayLike) -> Floats:
    held: np.ma.MaskedArray[Any, Any] = np.ma.asarray(values)
    return np.where(held.mask, np.nan, real_array(name, held.data))
