"""Least squares for the small dense systems that finish a fit."""

import numpy as np
from scipy.linalg import lstsq

from designs.design import Matrix, dense
from expanders.graph import Floats


def handy(matrix: Matrix) -> Matrix:
    """Dense if it is small: each sparse operation has a fixed cost of a tenth of a millisecond."""
    return dense(matrix) if matrix.shape[0] * matrix.shape[1] <= 2**15 else matrix


def shortest_solution(matrix: Floats, target: Floats) -> Floats:
    """The shortest x that minimises ‖matrix·x − target‖₂. Columns may be dependent."""
    return np.asarray(lstsq(matrix, target, 1e-11, check_finite=False, lapack_driver="gelsy")[0])
