"""One fit, and how far it is from the truth."""

import numpy as np
from scipy.sparse.linalg import lsqr

from designs.design import Design, dense
from designs.simulation.signals import Signal
from designs.solvers.fit import Fit
from expanders.graph import Floats

LOSSES = ("l1", "l2", "prediction")
# An LP leaves entries of this relative size where its vertex is degenerate.
_ROUNDING = 1e-9
MAX_TRIALS = 100_000
_LARGEST_RANKED_SIDE = 4000
# A factorisation costs n·s². Past this much, the few dozen products of LSQR are quicker.
_LARGEST_FACTORISATION = 10**7


def numerical_rank(design: Design) -> int | None:
    """The rank, from the smaller Gram matrix, or None if that is too large."""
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


def without_rounding(estimate: Signal) -> Signal:
    kept = abs(estimate.values) > _ROUNDING * abs(estimate.values).max(initial=0)
    return Signal(estimate.support[kept], estimate.values[kept])


def least_squares(design: Design, y: Floats, truth: Signal) -> Signal:
    """The fit of an oracle that knows the support, to the readings that are not missing."""
    read = ~np.isnan(y)
    columns = design.columns(truth.support)[read]
    if y.size * truth.support.size**2 <= _LARGEST_FACTORISATION:
        values = np.linalg.lstsq(dense(columns), y[read])[0]
    else:
        values = lsqr(columns, y[read], atol=1e-13, btol=1e-13)[0]
    return Signal(truth.support, values.astype(np.float64))


def errors(design: Design, estimate: Signal | Fit, truth: Signal) -> dict[str, float]:
    """‖γ‖₁, ‖γ‖₂ and ‖Xγ‖₂ for γ = estimate − truth, by the names in `LOSSES`."""
    error = Signal(estimate.support, estimate.values).minus(truth)
    norms = abs(error.values).sum(), np.linalg.norm(error.values)
    return dict(zip(LOSSES, map(float, (*norms, np.linalg.norm(error.image(design)))), strict=True))
