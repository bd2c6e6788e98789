"""Regression with an intercept, as a regression without one."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designs.design import Design, Matrix, SparseLike, from_matrix
from designs.design.explicit import copied_submatrix
from expanders.graph import Floats, Ints


def centred(X: Floats | SparseLike, Y: Floats) -> tuple[Design, Floats]:
    """A design and targets with the inner products that X and Y have without their column means.

    Those inner products are all that the Lasso and the Dantzig selector depend on.
    """
    Y = Y - Y.mean(axis=0)
    if isinstance(X, np.ndarray):
        return from_matrix(X - X.mean(axis=0)), Y
    contrasts = _haar_contrasts(len(Y))
    return _Contrasted(from_matrix(X), contrasts), contrasts @ Y


def _haar_contrasts(n: int) -> sparse.csc_array:
    """An n × n matrix T with TᵀT = I − 11ᵀ/n, and at most ⌈log₂ n⌉ non-zeros in a column.

    Subtracting its mean fills a sparse column, while T multiplies its non-zeros by log₂ n at most.
    Row i compares the means of two neighbouring blocks of samples, of which the second starts at
    sample i. Row 0 is empty.
    """
    contrasts = sparse.csc_array((n, n))
    for level in range((n - 1).bit_length()):
        width, samples = 1 << level, np.arange(n)
        middles = samples // (2 * width) * (2 * width) + width
        samples, middles = samples[middles < n], middles[middles < n]
        second_width = np.minimum(width, n - middles)
        values = np.where(samples < middles, 1 / width, -1 / second_width)
        values /= np.sqrt(1 / width + 1 / second_width)
        contrasts += sparse.csc_array((values, (middles, samples)), shape=(n, n))
    return contrasts


class _Contrasted(Design):
    """The product T·X, of which only the columns that a solver asks for are formed."""

    def __init__(self, design: Design, contrasts: sparse.csc_array) -> None:
        super().__init__(design.shape, nbytes=design.nbytes)
        self._design, self._contrasts = design, contrasts

    # The solvers use these three as scales, for which upper bounds serve.
    @property
    def nnz(self) -> int:
        n, p = self.shape
        return min(n * p, self._design.nnz * n.bit_length())

    @property
    def max_column_norm(self) -> float:
        return self._design.max_column_norm

    @property
    def max_column_sum(self) -> float:
        return self.max_column_norm * float(np.sqrt(self.shape[0]))

    def columns(self, indices: ArrayLike) -> Matrix:
        return self._contrasts @ self._design.columns(indices)

    def normalized(self, normalize: str) -> Design:
        return self._submatrix(None, None).normalized(normalize)

    def _correlate(self, r: Floats, start: int, stop: int) -> Floats:
        return self._design.correlate(self._contrasts.T @ r, start, stop)

    def _submatrix(self, rows: Ints | None, columns: Ints | None) -> Design:
        return copied_submatrix(self, rows, columns)
