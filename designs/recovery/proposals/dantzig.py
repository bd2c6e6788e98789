"""Columns from the estimator's support."""

from designs.design import Design
from designs.solvers.dantzig import dantzig
from designs.solvers.fit import Fit
from expanders.graph import Floats


def estimate(design: Design, y: Floats, lam: float) -> Fit:
    return dantzig(design, y, lam)
