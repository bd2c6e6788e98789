"""A design with its measurements, and the scan that finds the columns worth working on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from designs.design import Design, DesignLike, moderately_scaled, real_array
from designs.solvers.kernels import positions_above
from expanders.graph import Floats, Ints

_SAMPLE_STEP = 67


@dataclass(frozen=True)
class Scan:
    """The columns that correlate most with a vector, with the size of their correlations."""

    columns: Ints
    sizes: Floats

    @property
    def largest(self) -> float:
        """The largest size over all p columns."""
        return float(self.sizes.max(initial=0.0))

    def above(self, level: float) -> Ints:
        return self.columns[self.sizes > level]


class Problem:
    """y ≈ Xβ, where β may be held non-negative."""

    def __init__(self, design: DesignLike, y: ArrayLike, nonnegative: bool = False) -> None:
        self.design: Design = moderately_scaled(design)
        self.n, self.p = self.design.shape
        self.y = measurements(y, self.n)
        self.nonnegative = bool(nonnegative)

    def scan(self, r: Floats, count: int) -> Scan:
        """About the `count` largest positive entries of |Xᵀr|, or of Xᵀr if β is non-negative.

        The very largest is always among them.
        """
        columns, sizes = np.empty(0, np.int64), np.empty(0)
        for block, columns_at in self.design.scan(r):
            level = sizes.min() if sizes.size == count else self._rough_level(block, count)
            found = positions_above(block, level, self.nonnegative)
            columns = np.concatenate([columns, columns_at(found)])
            sizes = np.concatenate([sizes, abs(block[found])])
            if sizes.size > count:
                kept = np.argpartition(-sizes, count - 1)[:count]
                columns, sizes = columns[kept], sizes[kept]
        return Scan(columns, sizes)

    def _rough_level(self, block: Floats, count: int) -> float:
        """Just below an entry that somewhat more than `count` others exceed, going by a sample."""
        sample = block[::_SAMPLE_STEP] if self.nonnegative else abs(block[::_SAMPLE_STEP])
        rank = 8 + 3 * count // (2 * _SAMPLE_STEP)
        if rank >= sample.size:
            return 0.0
        return max(0.0, float(np.nextafter(np.partition(sample, -rank)[-rank], 0)))

    def residual(self, support: Ints, values: Floats) -> Floats:
        return np.asarray(self.y - self.design.columns(support) @ values)


def measurements(y: ArrayLike, n: int) -> Floats:
    vector = real_array("y", y)
    if vector.shape not in ((n,), (n, 1), (1, n)):
        raise ValueError(
            f"y must have one value for each of the {n} rows, got shape {vector.shape}"
        )
    vector = np.array(vector).ravel()
    if not np.isfinite(vector).all():
        row = int(np.isfinite(vector).argmin())
        raise ValueError(f"y must be finite, got {vector[row]} at index {row}")
    # Beyond this range, squares overflow or vanish.
    if vector.any() and not 1e-100 < abs(vector).max() < 1e100:
        raise ValueError(f"y must be of size 1e-100 to 1e100, got {abs(vector).max():g}")
    return vector
