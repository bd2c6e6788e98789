"""One fit, and how far it is from the truth."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from designs.design import Design, dense
from designs.simulation.signals import Signal
from designs.solvers.dantzig import dantzig
from designs.solvers.fit import Fit
from designs.solvers.lasso import lasso
from expanders._support.arguments import real
from expanders.graph import Floats

# The Lasso's gap is relative to ‖y‖², which for a strong signal dwarfs the error.
ESTIMATORS: dict[str, Callable[[Design, Floats, float], Fit]] = {
    "lasso": partial(lasso, tol=1e-11),
    "dantzig": dantzig,
}
ESTIMATOR_NAMES = {"lasso": "Lasso", "dantzig": "Dantzig selector"}
LOSSES = ("l1", "l2", "prediction")
# An LP leaves entries of this relative size where its vertex is degenerate.
_ROUNDING = 1e-9
MAX_TRIALS = 100_000
_LARGEST_RANKED_SIDE = 4000


def noise_scale(sigma: float, least: float = 1e-50) -> float:
    """The checked σ. The limits keep squares of signals within the solvers' range."""
    if not least <= real("sigma", sigma, positive=True) <= 1e50:
        raise ValueError(f"sigma must lie between {least:g} and 1e50, got {sigma:g}")
    return float(sigma)


def numerical_rank(design: Design) -> int | None:
    """From the smaller Gram matrix, or None if that is too large."""
    n, p = design.shape
    if min(n, p) > _LARGEST_RANKED_SIDE:
        return None
    if n > p:
        whole = design.columns(np.arange(p))
        gram = dense(whole.T @ whole)
    else:
        blocks = map(design.columns, design.column_blocks())
        gram = sum((dense(block @ block.T) for block in blocks), np.zeros((n, n)))
    return int(np.linalg.matrix_rank(gram, hermitian=True))


def warm_up(designs: Iterable[Design]) -> None:
    """Compile the solvers for these designs before workers start, as numba's cache has no lock."""
    for design in designs:
        dantzig(design, dense(design.columns([0])), design.max_column_norm**2 / 2 or 1)


def estimate_of(fit: Fit) -> Signal:
    kept = abs(fit.values) > _ROUNDING * abs(fit.values).max(initial=0)
    return Signal(fit.support[kept], fit.values[kept])


def least_squares(design: Design, y: Floats, truth: Signal) -> Signal:
    """The fit of an oracle that knows the support."""
    values = np.linalg.lstsq(dense(design.columns(truth.support)), y)[0]
    return Signal(truth.support, values.astype(np.float64))


def errors(design: Design, estimate: Signal | Fit, truth: Signal) -> dict[str, float]:
    """‖γ‖₁, ‖γ‖₂ and ‖Xγ‖₂ for γ = estimate − truth, by the names in `LOSSES`."""
    error = Signal(estimate.support, estimate.values).minus(truth)
    norms = abs(error.values).sum(), np.linalg.norm(error.values)
    return dict(zip(LOSSES, map(float, (*norms, np.linalg.norm(error.image(design)))), strict=True))


def has_exact_support(estimate: Signal, truth: Signal) -> bool:
    return set(estimate.support.tolist()) == set(truth.support.tolist())


def ranks_support_first(estimate: Signal, truth: Signal) -> bool:
    """Whether the s largest entries of the estimate are the s true ones."""
    largest = np.argsort(-abs(estimate.values), kind="stable")[: truth.support.size]
    return has_exact_support(Signal(estimate.support[largest], estimate.values[largest]), truth)
