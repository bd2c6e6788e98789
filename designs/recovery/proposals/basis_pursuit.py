"""Columns from the estimator's support."""

from designs.design import Design
from designs.solvers.basis_pursuit import basis_pursuit
from designs.solvers.fit import Fit
from expanders.graph import Floats


def estimate(design: Design, y: Floats, lam: float) -> Fit:
    return basis_pursuit(design, y)
