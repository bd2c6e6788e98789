"""Least squares for the systems on a support that finish a fit."""

import numpy as np
from scipy.linalg import blas, lapack, lstsq

from designs.design import Matrix, dense
from expanders.graph import Floats

# With a smaller reciprocal condition number, refinement cannot repair the normal equations.
_LEAST_RECIPROCAL_CONDITION = 1e-12
_REFINEMENTS = 3
SMALL_SUPPORT = 1000
"""Up to this size, least squares on a support costs less than another round of a solver."""


def dense_if_small(matrix: Matrix) -> Matrix:
    """Each sparse operation has a fixed cost of a tenth of a millisecond, which this avoids."""
    return dense(matrix) if matrix.shape[0] * matrix.shape[1] <= 2**15 else matrix


class LeastSquares:
    """Shortest least-squares solutions for a matrix and its transpose, from one factorisation.

    Columns that are clearly independent go through the normal equations, which are many times
    faster than the rank-revealing QR factorisation that the others need.
    """

    def __init__(self, matrix: Matrix) -> None:
        self._matrix = matrix = dense_if_small(matrix)
        self._factor: Floats | None = None
        if 0 < matrix.shape[1] <= matrix.shape[0]:
            gram = dense(matrix.T @ matrix)
            # It is symmetric, so whichever of the two is column-major saves LAPACK a copy.
            gram, norm = gram if gram.flags.f_contiguous else gram.T, gram.diagonal().max()
            factor, failed = lapack.dpotrf(gram, lower=True, overwrite_a=True, clean=False)
            if not failed and lapack.dpocon(factor, norm, "L")[0] > _LEAST_RECIPROCAL_CONDITION:
                self._factor = factor

    @property
    def clearly_independent(self) -> bool:
        """Whether the columns are far from having a linear relation."""
        return self._factor is not None

    def solve(self, target: Floats) -> Floats:
        """The shortest x that minimises ‖matrix·x − target‖₂."""
        if self._factor is None:
            return _by_pivoted_qr(self._matrix, target)
        x = np.zeros(self._matrix.shape[1])
        for _ in range(_REFINEMENTS):
            x += solve_cholesky(self._factor, self._matrix.T @ (target - self._matrix @ x))
        return x

    def solve_transposed(self, target: Floats) -> Floats:
        """The shortest h that minimises ‖matrixᵀ·h − target‖₂."""
        if self._factor is None:
            return _by_pivoted_qr(self._matrix.T, target)
        h = np.zeros(self._matrix.shape[0])
        for _ in range(_REFINEMENTS):
            h += self._matrix @ solve_cholesky(self._factor, target - self._matrix.T @ h)
        return h


def solve_cholesky(factor: Floats, target: Floats) -> Floats:
    """Solve L·Lᵀ·x = target, where L is the lower triangle of the column-major `factor`."""
    # For a single vector this is several times faster than LAPACK's routine for many.
    halfway = blas.dtrsv(factor, target, lower=True)
    return np.asarray(blas.dtrsv(factor, halfway, lower=True, trans=True, overwrite_x=True))


def _by_pivoted_qr(matrix: Matrix, target: Floats) -> Floats:
    solution = lstsq(dense(matrix), target, 1e-11, check_finite=False, lapack_driver="gelsy")[0]
    return np.asarray(solution)
