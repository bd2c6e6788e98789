"""Outward rounding, from the standard bound on floating-point error.

A sum or product of k terms, in any order, is off by at most about k·2⁻⁵³ of the sum of their sizes.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from expanders.graph import Floats

# More than all that underflow can lose in a sum of squares, and far below any size that matters.
_UNDERFLOW = 1e-290
# Every bound also allows for this many operations around the sum itself, and for a scale such as
# 1/d that is stored rounded.
_SPARE_OPERATIONS = 8


@dataclass(frozen=True)
class Rounding:
    unit: float

    def error(self, size: Any, terms: int = 0) -> Any:
        """A bound on the error of a sum of `terms` products whose sizes add up to `size`."""
        return (terms + _SPARE_OPERATIONS) * self.unit * abs(size) + _UNDERFLOW

    def up(self, value: Any, terms: int = 0) -> Any:
        """Above the truth, for a `value` whose computation involved no cancellation."""
        return value + self.error(value, terms)

    def down(self, value: Any, terms: int = 0) -> Any:
        return value - self.error(value, terms)

    def norm_up(self, vectors: Floats, order: int = 2) -> Any:
        """Above the ℓ₁ or ℓ₂ norm along the last axis."""
        return self.up((abs(vectors) ** order).sum(axis=-1), vectors.shape[-1]) ** (1 / order)

    def norm_down(self, vectors: Floats, order: int = 2) -> Any:
        total = self.down((abs(vectors) ** order).sum(axis=-1), vectors.shape[-1])
        return np.maximum(total, 0) ** (1 / order)

    def product_up(self, matrix: Floats, other: Floats) -> Any:
        """Above |matrix @ other|, entry by entry."""
        return abs(matrix @ other) + self.error(abs(matrix) @ abs(other), matrix.shape[-1])


CHECKING = Rounding(2.0**-52)
# Claims are rounded further out than checks, so they still check where sums run in another order.
CLAIMING = Rounding(2.0**-50)
