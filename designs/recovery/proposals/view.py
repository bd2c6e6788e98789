"""A design as the estimators should see it, without a copy of its columns."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designs.design import Design, Matrix
from designs.design.base import ScannedBlock
from designs.design.explicit import copied_submatrix
from designs.recovery.design_facts import design_facts
from designs.recovery.fit.explanations import suspect_rows
from designs.recovery.fit.model import Model
from designs.solvers.fit import Fit
from designs.solvers.problem import Problem
from expanders.graph import Floats, Ints, Mask

# A column this much longer than the rest costs almost nothing in the ℓ₁ norm.
_SHAPE_LENGTH = 100
# A wrong reading costs more than an entry, or the many of them would crowd out true entries.
_OUTLIER_LENGTH = 0.5
_NO_ROWS = np.empty(0, np.int64)


class View(Design):
    """The usable rows of a design, with each column times its factor, and then `extra` columns."""

    def __init__(
        self, design: Design, usable: Mask, factors: Floats | None, extra: sparse.csc_array
    ) -> None:
        super().__init__((design.shape[0], design.shape[1] + extra.shape[1]), nbytes=design.nbytes)
        self._design, self._usable, self._factors, self._extra = design, usable, factors, extra
        self._extra_rows = extra.T

    @property
    def nnz(self) -> int:
        return self._design.nnz + int(self._extra.nnz)

    @property
    def scan_work(self) -> float:
        return self._design.scan_work

    @property
    def max_column_norm(self) -> float:
        return self._design.max_column_norm

    @property
    def max_column_sum(self) -> float:
        return self.max_column_norm * float(np.sqrt(self.shape[0])) * _SHAPE_LENGTH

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


def as_problem(model: Model, outliers: bool) -> Problem:
    """The readings for an estimator. A given λ is meant for the columns as they are."""
    question, readings = model.question, model.question.readings
    factors = design_facts(question.design).column_scales if question.lam is None else None
    rows = suspect_rows(model) if outliers else _NO_ROWS
    names = [name for name in model.hypothesis.shapes if name in {"constant", *model.amounts}]
    return view_problem(model, readings.y, readings.usable, names, factors, rows)


def view_problem(
    model: Model,
    y: Floats,
    usable: Mask,
    shapes: list[str],
    factors: Floats | None,
    rows: Ints = _NO_ROWS,
) -> Problem:
    """A problem with columns after the design's own: for each of these shapes, and of `rows`."""
    design, nonnegative = model.question.design, model.question.nonnegative
    vectors = np.reshape([model.hypothesis.shapes[name].vector for name in shapes], (-1, y.size))
    basis = np.linalg.qr((vectors * usable).T)[0] * usable[:, None]
    n, count = basis.shape
    lengths = np.append(_SHAPE_LENGTH * basis.T, np.full(rows.size, _OUTLIER_LENGTH))
    values = lengths * design.max_column_norm
    indices = np.append(np.tile(np.arange(n), count), rows)
    starts = np.append(n * np.arange(count), n * count + np.arange(rows.size + 1))
    extra = sparse.csc_array((values, indices, starts), shape=(n, count + rows.size))
    if nonnegative:
        extra = sparse.hstack([extra, -extra], "csc")
    y = y * usable - basis @ (basis.T @ y)
    return Problem(View(design, usable, factors, extra), y, nonnegative)


def largest_first(fit: Fit, design: Design) -> Ints:
    """Those columns of a fit on a view that are the design's own, by falling size."""
    ordered = fit.support[np.argsort(-abs(fit.values), kind="stable")]
    return ordered[ordered < design.shape[1]]
