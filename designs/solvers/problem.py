"""A design with its measurements, and the scan that finds the columns worth working on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from designs.design import Design, DesignLike, Matrix, moderately_scaled, real_array
from designs.design.base import ScannedBlock
from designs.design.conversion import long_column_norm
from designs.design.operator import OperatorDesign
from designs.solvers.fit import dense_vector
from designs.solvers.kernels import Objective, positions_above
from designs.solvers.metric import Metric
from expanders.graph import Floats, Ints

# A prime, so that the sample does not keep step with the structure of an algebraic design.
_SAMPLE_STEP = 67
# As a share of ‖y‖₂·max‖X_j‖₂.
_ROUNDING = 1e-13
ORTHOGONAL = 1e-12
"""In showing that no β fits, a correlation below this share of ‖h‖₂·max‖X_j‖₂ counts as 0."""
# A first-order method takes a hundred products or more, for which this many columns can be had.
_FEW_COLUMNS = 100
# A gigabyte. The methods that work on columns hold a few copies of them.
_MAX_FORMED_ENTRIES = 2**27
_MAX_OPERATOR_STEPS = 10_000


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
    """y ≈ Xβ, where β may be held non-negative, and its ℓ₁ norm may weigh each column."""

    def __init__(
        self,
        design: DesignLike,
        y: ArrayLike,
        nonnegative: bool = False,
        weights: ArrayLike | None = None,
    ) -> None:
        self.design: Design = moderately_scaled(design)
        self.n, self.p = self.design.shape
        self.y = measurements(y, self.n)
        self.nonnegative = bool(nonnegative)
        self._weights = None if weights is None else _checked_weights(weights, self.p)
        self._block_factors: list[Floats] = []
        self.unpenalized: Ints = (
            np.empty(0, np.int64) if self._weights is None else np.flatnonzero(self._weights == 0)
        )
        self.column_norm = long_column_norm(self.design)
        self.rounding = _ROUNDING * float(np.linalg.norm(self.y)) * self.column_norm
        """The error with which the correlation of a column and a residual is computed."""
        self.is_operator = isinstance(self.design, OperatorDesign)
        self.matrix_free = self.is_operator and min(self.n, self.p) > _FEW_COLUMNS
        """Whether X is used through its products alone."""

    def matrix(self, columns: Ints) -> Matrix | Design:
        """The columns of a `working_set`, to be used through their products."""
        return self.design if self.matrix_free else self.design.columns(columns)

    def metric(self, columns: Ints) -> Metric:
        """For first-order steps on a `working_set`."""
        return self._operator_metric if self.matrix_free else Metric(self.matrix(columns))

    @cached_property
    def _operator_metric(self) -> Metric:
        return Metric(self.design)

    @property
    def operator_steps(self) -> int:
        """The steps after which a first-order method has cost about as much as columns would."""
        return min(2 * min(self.n, self.p), _MAX_OPERATOR_STEPS)

    def can_form(self, count: int) -> bool:
        """Whether this many columns may be held as a matrix. An operator's are dense."""
        return not self.matrix_free or self.n * count <= _MAX_FORMED_ENTRIES

    def turn_to_columns(self, count: int) -> bool:
        """Stop being `matrix_free` if this many columns can be formed, and say whether they can."""
        self.matrix_free = not self.can_form(count)
        return not self.matrix_free

    def working_set(self, needed: Ints, likely: Ints) -> Ints:
        """The columns for first-order steps. An operator's products give all at no extra cost."""
        return np.arange(self.p) if self.matrix_free else np.union1d(needed, likely)

    def objective(self, lam: float, columns: Ints) -> Objective:
        """The Lasso's, on these columns."""
        # An infinite weight times an entry of 0 must be 0.
        weights = np.minimum(self.weights_of(columns), 1e200)
        return Objective(self.y, float(lam), weights, self.nonnegative, self.rounding)

    def weights_of(self, columns: Ints) -> Floats:
        return np.ones(columns.size) if self._weights is None else self._weights[columns]

    def scan(self, r: Floats, count: int) -> Scan:
        """About the `count` largest positive entries of |Xᵀr|, or of Xᵀr if β is non-negative.

        The very largest is always among them. Each is divided by its column's weight, and columns
        of weight 0 are left out.
        """
        columns, sizes = np.empty(0, np.int64), np.empty(0)
        for block, columns_at in self._weighted_blocks(r):
            level = sizes.min() if sizes.size == count else self._rough_level(block, count)
            found = positions_above(block, level, self.nonnegative)
            columns = np.concatenate([columns, columns_at(found)])
            sizes = np.concatenate([sizes, abs(block[found])])
            if sizes.size > count:
                kept = np.argpartition(-sizes, count - 1)[:count]
                columns, sizes = columns[kept], sizes[kept]
        return Scan(columns, sizes)

    def _weighted_blocks(self, r: Floats) -> Iterator[ScannedBlock]:
        for number, (block, columns_at) in enumerate(self.design.scan(r)):
            if self._weights is not None:
                if number == len(self._block_factors):
                    weights = self._weights[columns_at(np.arange(block.size))]
                    self._block_factors.append(1 / np.where(weights > 0, weights, np.inf))
                factors = self._block_factors[number]
                # A small weight must not blow rounding error up into a violation.
                noise = np.clip(block, -self.rounding, self.rounding) * (factors > 1)
                block = (block - noise) * factors
            yield ScannedBlock(block, columns_at)

    def _rough_level(self, block: Floats, count: int) -> float:
        """Just below an entry that somewhat more than `count` others exceed, going by a sample."""
        sample = block[::_SAMPLE_STEP] if self.nonnegative else abs(block[::_SAMPLE_STEP])
        rank = 8 + 3 * count // (2 * _SAMPLE_STEP)
        if rank >= sample.size:
            return 0.0
        return max(0.0, float(np.nextafter(np.partition(sample, -rank)[-rank], 0)))

    def image(self, columns: Ints, values: Floats) -> Floats:
        """Xβ, for the β that has these values."""
        if self.matrix_free:
            return np.asarray(self.design @ dense_vector(self.p, columns, values))
        return np.asarray(self.design.columns(columns) @ values)

    def residual(self, support: Ints, values: Floats) -> Floats:
        return self.y - self.image(support, values)


def measurements(y: ArrayLike, n: int) -> Floats:
    vector = real_array("y", y)
    if vector.shape not in ((n,), (n, 1), (1, n)):
        raise ValueError(
            f"y must have one value for each of the {n} rows, got shape {vector.shape}"
        )
    vector = np.array(vector).ravel()
    if not np.isfinite(vector).all():
        row = int(np.isfinite(vector).argmin())
        hint = "; only `recover` leaves missing readings out" if np.isnan(vector[row]) else ""
        raise ValueError(f"y must be finite, got {vector[row]} at index {row}{hint}")
    # Beyond this range, squares overflow or vanish.
    if vector.any() and not 1e-100 < abs(vector).max() < 1e100:
        raise ValueError(f"y must be of size 1e-100 to 1e100, got {abs(vector).max():g}")
    return vector


def _checked_weights(weights: ArrayLike, p: int) -> Floats:
    vector = np.array(real_array("weights", weights))
    if vector.shape != (p,):
        hint = "" if vector.ndim else "; a tolerance is given as tol="
        raise ValueError(
            f"weights must have one value for each of the {p:,} columns, got shape "
            f"{vector.shape}{hint}"
        )
    valid = (vector == 0) | np.isposinf(vector) | ((vector > 1e-100) & (vector < 1e100))
    if not valid.all():
        column = int(valid.argmin())
        raise ValueError(
            "weights must be 0, from 1e-100 to 1e100, or infinite, "
            f"got {vector[column]:g} at index {column}"
        )
    return vector
