"""A design as the estimators should see it, without a copy of its columns."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designs.design import Design, Matrix
from designs.design.base import ScannedBlock
from designs.design.explicit import copied_submatrix
from designs.recovery.refit import Refit
from designs.recovery.row_facts import row_facts
from designs.solvers.problem import Problem
from expanders.graph import Floats, Ints

# A column this much longer than the rest costs almost nothing in the ℓ₁ norm.
_BACKGROUND_LENGTH = 100
# A wrong reading costs more than an entry, or the many of them would crowd out true entries.
_OUTLIER_LENGTH = 0.5
_NO_ROWS = np.empty(0, np.int64)


class View(Design):
    """The usable rows of a design, with each column times its factor, and then `extra` columns."""

    def __init__(
        self, design: Design, usable: Ints, factors: Floats | None, extra: sparse.csc_array
    ) -> None:
        super().__init__((design.shape[0], design.shape[1] + extra.shape[1]), nbytes=design.nbytes)
        self._design, self._usable, self._factors, self._extra = design, usable, factors, extra
        self._extra_rows = extra.T

    @property
    def nnz(self) -> int:
        return self._design.nnz + int(self._extra.nnz)

    @property
    def max_column_norm(self) -> float:
        return self._design.max_column_norm

    @property
    def max_column_sum(self) -> float:
        return self.max_column_norm * float(np.sqrt(self.shape[0])) * _BACKGROUND_LENGTH

    def columns(self, indices: ArrayLike) -> Matrix:
        chosen, p = np.asarray(indices, np.int64), self._design.shape[1]
        own = chosen[chosen < p]
        matrix, factors = self._design.columns(own), self._factors_of(own)
        if isinstance(matrix, np.ndarray):
            matrix = matrix * factors * self._usable[:, None]
            matrix = np.hstack([matrix, self._extra[:, chosen[chosen >= p] - p].toarray()])
        else:
            matrix.data *= np.repeat(factors, np.diff(matrix.indptr)) * self._usable[matrix.indices]
            if own.size < chosen.size:
                matrix = sparse.hstack([matrix, self._extra[:, chosen[chosen >= p] - p]], "csc")
        order = np.argsort(chosen >= p, kind="stable")
        return matrix if (np.diff(order) > 0).all() else matrix[:, np.argsort(order)]

    def _factors_of(self, columns: Ints) -> Floats:
        return np.ones(columns.size) if self._factors is None else self._factors[columns]

    def scan(self, r: Floats) -> Iterator[ScannedBlock]:
        if self._factors is None:
            yield from self._design.scan(r * self._usable)
        else:
            products = self._design.correlate(r * self._usable) * self._factors
            yield ScannedBlock(products, partial(np.add, 0))
        if self._extra.shape[1]:
            yield ScannedBlock(self._extra_rows @ r, partial(np.add, self._design.shape[1]))

    def _correlate(self, r: Floats, start: int, stop: int) -> Floats:
        products = self._design.correlate((r.T * self._usable).T)
        products = products if self._factors is None else (products.T * self._factors).T
        return np.concatenate([products, self._extra_rows @ r])[start:stop]

    def normalized(self, normalize: str) -> Design:
        return self._submatrix(None, None).normalized(normalize)

    def _submatrix(self, rows: Ints | None, columns: Ints | None) -> Design:
        return copied_submatrix(self, rows, columns)


def evening_factors(design: Design) -> Floats | None:
    """What gives all columns the same length, so that the ℓ₁ norm favours none of them."""
    norms = design.uneven_column_norms
    return None if norms is None else design.max_column_norm / np.where(norms > 0, norms, np.inf)


def as_problem(refit: Refit, outliers: bool) -> Problem:
    """The refit's readings for an estimator. A given λ is meant for the columns as they are."""
    design, usable, settings = refit.design, refit.usable, refit.settings
    factors = evening_factors(design) if settings.lam is None else None
    rows = np.flatnonzero(usable & ~row_facts(design).sole_witness & outliers)
    shapes, nonnegative = refit.backgrounds, settings.nonnegative
    return view_problem(design, refit.readings, usable, shapes, factors, nonnegative, rows)


def view_problem(
    design: Design,
    y: Floats,
    usable: Ints,
    backgrounds: Floats,
    factors: Floats | None,
    nonnegative: bool,
    rows: Ints = _NO_ROWS,
) -> Problem:
    """A problem with columns after the design's own: for each background, and each of `rows`."""
    basis = np.linalg.qr((backgrounds * usable).T)[0] * usable[:, None]
    n, count = basis.shape
    lengths = np.append(_BACKGROUND_LENGTH * basis.T, np.full(rows.size, _OUTLIER_LENGTH))
    values = lengths * design.max_column_norm
    indices = np.append(np.tile(np.arange(n), count), rows)
    starts = np.append(n * np.arange(count), n * count + np.arange(rows.size + 1))
    extra = sparse.csc_array((values, indices, starts), shape=(n, count + rows.size))
    if nonnegative:
        extra = sparse.hstack([extra, -extra], "csc")
    y = y * usable - basis @ (basis.T @ y)
    return Problem(View(design, usable, factors, extra), y, nonnegative)


def strongest_first(refit: Refit, columns: Ints, sizes: Floats) -> Ints:
    """Those of a view's columns that are the design's own, by falling size."""
    ordered = columns[np.argsort(-abs(sizes), kind="stable")]
    return ordered[ordered < refit.design.shape[1]]
