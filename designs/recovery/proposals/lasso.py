"""Columns from the estimator's support."""

from designs.design import Design
from designs.solvers.fit import Fit
from designs.solvers.lasso import lasso
from expanders.graph import Floats


def estimate(design: Design, y: Floats, lam: float) -> Fit:
    # The gap is relative to ‖y‖², which for a strong signal dwarfs the error.
    return lasso(design, y, lam, tol=1e-11)
