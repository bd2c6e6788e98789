"""A design as the solvers should see it, without a copy of its columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designs.design import Design, Matrix, dense
from expanders.graph import Floats


def centre(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=0))


def evened(design: Design) -> Design:
    """Columns of one length, so that the ℓ₁ norm favours none of them."""
    return design if design.graph else design.normalized("l2")


class View(Design):
    """If `centred`, columns lose their mean, which hides a constant background.

    The few columns in `shrunk` are multiplied by their factors, which are at most 1.
    """

    def __init__(
        self, design: Design, centred: bool, shrunk: Mapping[int, float] | None = None
    ) -> None:
        super().__init__(design.shape, design.normalization, nbytes=design.nbytes)
        self._design, self._centred, self._shrunk = design, centred, shrunk or {}

    @property
    def nnz(self) -> int:
        return self.shape[0] * self.shape[1] if self._centred else self._design.nnz

    def _submatrix(self, rows: Any, columns: Any) -> Design:
        raise NotImplementedError

    @property
    def max_column_norm(self) -> float:
        return self._design.max_column_norm

    @property
    def max_column_sum(self) -> float:
        return (1 + self._centred) * self._design.max_column_sum

    def columns(self, indices: ArrayLike) -> Matrix:
        matrix = self._design.columns(indices)
        if self._shrunk:
            factors = [self._shrunk.get(column, 1.0) for column in np.asarray(indices).tolist()]
            matrix = matrix @ sparse.diags_array(factors, shape=(len(factors),) * 2, format="csc")
        return centre(dense(matrix)) if self._centred else matrix

    def normalized(self, normalize: str) -> Design:
        return View(self._design.normalized(normalize), self._centred, self._shrunk)

    def _correlate(self, r: Floats, start: int, stop: int) -> Floats:
        products = self._design.correlate(centre(r) if self._centred else r, start, stop)
        for column, factor in self._shrunk.items():
            if start <= column < stop:
                products[column - start] *= factor
        return products

    def _matmat(self, beta: Any) -> Floats:
        beta = np.array(beta, float)
        for column, factor in self._shrunk.items():
            beta[column] *= factor
        product: Floats = self._design @ beta
        return centre(product) if self._centred else product
