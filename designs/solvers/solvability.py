"""Evidence that Xβ = y has no solution.

By Farkas's lemma there is none if some vector h has ⟨h, y⟩ > 0 and Xᵀh = 0, or for β ≥ 0, Xᵀh ≤ 0.
Any method may propose h. It counts only once both conditions are evaluated, over all p columns.
"""

import numpy as np
from scipy.sparse.linalg import lsqr

from designs.solvers.problem import Problem, Scan
from expanders.graph import Floats, Ints

# A correlation below this share of ‖h‖₂·max‖X_j‖₂ is rounding error.
_ORTHOGONAL = 1e-12
_SHORT = 1e-2
_MAX_ITERATIONS = 1000


class NoisyDataError(ValueError):
    """No β gives Xβ = y, or no non-negative one if that was asked for."""


def refuse_if_separated(problem: Problem, h: Floats, scan: Scan, tol: float) -> None:
    """Raise if h, whose `scan` is given, shows that ‖y − Xβ‖₂ > tol·‖y‖₂ for every allowed β."""
    length = float(np.linalg.norm(h))
    if not length or scan.largest > _ORTHOGONAL * length * problem.design.max_column_norm:
        return
    # A very short column has a small correlation even if it points straight along h.
    norms = problem.design.uneven_column_norms
    if norms is not None and norms.min() < _SHORT * norms.max():
        products = problem.design.correlate(h)
        if (
            (products if problem.nonnegative else abs(products))
            > _ORTHOGONAL / _SHORT * length * norms
        ).any():
            return
    distance = h @ problem.y / length / np.linalg.norm(problem.y)
    if distance <= tol:
        return
    way_out = "use `recover` without sigma = 0, or the Lasso or the Dantzig selector"
    if problem.nonnegative:
        raise NoisyDataError(
            f"no non-negative solution of Xβ = y exists: y lies at least {distance:.1e} of its "
            "norm from all that non-negative entries can give. If entries may be negative, leave "
            f"out `nonnegative`; if the data are noisy or rounded, {way_out}"
        )
    raise NoisyDataError(
        f"the data are noisy or rounded (y lies outside the range of X by {distance:.1e} of its "
        f"norm), so Xβ = y has no solution: {way_out}"
    )


def spanning_columns(problem: Problem, columns: Ints, tol: float) -> tuple[Ints, Floats]:
    """Add columns until y is in their span. Return them, with the point of it nearest to y.

    Raises NoisyDataError if y turns out to be outside the range of X.
    """
    y_norm = np.linalg.norm(problem.y)
    while True:
        a = problem.design.columns(columns) / problem.design.max_column_norm
        rest = problem.y
        # The second pass removes the rounding error of the first, which is relative to y.
        for _ in range(2):
            length = np.linalg.norm(rest)
            x, reason, *_ = lsqr(a, rest / length, atol=1e-14, btol=0, iter_lim=_MAX_ITERATIONS)
            rest = rest - a @ x * length
            if np.linalg.norm(rest) <= tol / 10 * y_norm:
                return columns, problem.y - rest
            if reason in (3, 6, 7):  # The columns are too ill-conditioned for this method to tell.
                return columns, problem.y
        scan = problem.scan(rest, problem.n)
        refuse_if_separated(problem, rest, scan, tol)
        useful = scan.above(
            _ORTHOGONAL * float(np.linalg.norm(rest)) * problem.design.max_column_norm
        )
        grown = np.union1d(columns, useful)
        if grown.size == columns.size:
            return columns, problem.y - rest
        columns = grown
