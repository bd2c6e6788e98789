"""Least squares for the small dense systems that finish a fit."""

import numpy as np
from scipy.linalg import lstsq

from expanders.graph import Floats


def shortest_solution(matrix: Floats, target: Floats) -> Floats:
    """The shortest x that minimises ‖matrix·x − target‖₂. Columns may be dependent."""
    return np.asarray(lstsq(matrix, target, 1e-11, check_finite=False, lapack_driver="gelsy")[0])
