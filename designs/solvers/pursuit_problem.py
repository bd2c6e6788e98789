"""Basis pursuit's constraint and gap, and the evidence that nothing meets that constraint.

By Farkas's lemma no β has ‖y − Xβ‖₂ ≤ ε if some vector h has ⟨h, y⟩ > ε‖h‖₂ and Xᵀh = 0, or for
β ≥ 0, Xᵀh ≤ 0. Any method may propose h. It counts only once it is evaluated over all p columns.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import lsqr

from designs.design import DesignLike
from designs.solvers.fit import Fit
from designs.solvers.problem import ORTHOGONAL, Problem, Scan
from expanders.graph import Floats, Ints

_SHORT = 1e-2
_MAX_ITERATIONS = 1000
# Rounding keeps a residual from being known better than this share of ‖y‖₂.
_RESIDUAL_FLOOR = 1e-13


class NoisyDataError(ValueError):
    """No β meets the constraint of basis pursuit, or no non-negative one if that was asked for."""


class PursuitCandidate(NamedTuple):
    """An estimate, with a vector h for the dual: maximise ⟨h, y⟩ − ε‖h‖₂ subject to ‖Xᵀh‖∞ ≤ 1."""

    support: Ints
    values: Floats
    h: Floats
    scan: Scan
    """Of h, over all p columns."""


class PursuitProblem(Problem):
    """Minimise ‖β‖₁ subject to ‖y − Xβ‖₂ ≤ epsilon, to a gap of `tol`."""

    def __init__(
        self, design: DesignLike, y: ArrayLike, nonnegative: bool, epsilon: float, tol: float
    ) -> None:
        super().__init__(design, y, nonnegative)
        self.epsilon, self.tol, self.y_norm = epsilon, tol, float(np.linalg.norm(self.y))
        self.allowed = max(epsilon, _RESIDUAL_FLOOR * self.y_norm) if epsilon else tol * self.y_norm
        """The longest residual that counts as meeting the constraint."""
        if self.matrix_free:
            # With no least squares to finish on, the gap needs all that the Lasso can resolve.
            self.rounding /= 100

    def is_within(self, residual: Floats) -> bool:
        return bool(np.linalg.norm(residual) <= self.allowed)

    def aim(self, values: Floats, h: Floats) -> float:
        """A radius so far inside epsilon that it costs a quarter of the gap, near this β and h.

        A method that aims at it meets the constraint outright, though it stops at a tolerance.
        """
        margin = self.tol / 4 * float(abs(values).sum() / (np.linalg.norm(h) or np.inf))
        return max(0.0, self.epsilon - margin)

    def evaluate(self, candidate: PursuitCandidate) -> tuple[Fit, float]:
        """The fit, and by how much its residual is too long."""
        support, values, h, scan = candidate
        self.refuse_if_separated(h, scan)
        residual, norm = self.residual(support, values), abs(values).sum()
        # h must bound the norm for Xβ too, or a long h could turn a tiny residual into a proof.
        bound = h @ self.y - max(self.epsilon * float(np.linalg.norm(h)), float(h @ residual))
        ratio = bound / scan.largest / norm if norm * scan.largest else 0.0
        gap = float(np.maximum(0.0, 1 - ratio))
        excess = max(0.0, float(np.linalg.norm(residual)) - self.allowed)
        return Fit(self.p, support, values, 0.0, gap, gap <= self.tol and not excess), excess

    def refuse_if_separated(self, h: Floats, scan: Scan) -> None:
        """Raise if h, whose `scan` is given, shows that every allowed β leaves too much of y."""
        length = float(np.linalg.norm(h))
        if not length or scan.largest > ORTHOGONAL * length * self.column_norm:
            return
        if (distance := float(h @ self.y) / length) <= self.allowed:
            return
        # A very short column has a small correlation even if it points straight along h.
        norms = self.design.uneven_column_norms
        if norms is not None and norms.min() < _SHORT * norms.max():
            products = self.design.correlate(h)
            sizes = products if self.nonnegative else abs(products)
            # An operator's columns of zeros come out as rounding error.
            lengths = np.maximum(norms, self.is_operator * _SHORT**2 * norms.max())
            if (sizes > ORTHOGONAL / _SHORT * length * lengths).any():
                return
        raise NoisyDataError(self._refusal(distance))

    def _refusal(self, distance: float) -> str:
        if self.epsilon:
            return (
                f"no {'non-negative ' * self.nonnegative}β has ‖y − Xβ‖₂ ≤ epsilon = "
                f"{self.epsilon:g}: each leaves at least {distance:.4g}, so epsilon must be larger"
            )
        way_out = "use `recover` without sigma = 0, the Lasso, the Dantzig selector or `epsilon`"
        share = distance / self.y_norm
        if self.nonnegative:
            return (
                f"no non-negative solution of Xβ = y exists: y lies at least {share:.1e} of its "
                "norm from all that non-negative entries can give. If entries may be negative, "
                f"leave out `nonnegative`; if the data are noisy or rounded, {way_out}"
            )
        return (
            f"the data are noisy or rounded (y lies outside the range of X by {share:.1e} of its "
            f"norm), so Xβ = y has no solution: {way_out}"
        )

    def spanning_columns(self, columns: Ints) -> tuple[Ints, Floats]:
        """Add columns until y is near enough their span. Return them, with its point nearest to y.

        Raises NoisyDataError if y turns out to be too far from the range of X.
        """
        while True:
            a = self.matrix(columns) / self.column_norm
            rest = self.y
            # The second pass removes the rounding error of the first, which is relative to y.
            for _ in range(2):
                length = np.linalg.norm(rest)
                x, reason, *_ = lsqr(a, rest / length, atol=1e-14, btol=0, iter_lim=_MAX_ITERATIONS)
                rest = rest - a @ x * length
                if self.is_within(10 * rest):
                    return columns, self.y - rest
                if reason in (3, 6, 7):  # The columns are too ill-conditioned for this to tell.
                    return columns, self.y
            scan = self.scan(rest, self.n)
            self.refuse_if_separated(rest, scan)
            useful = scan.above(ORTHOGONAL * float(np.linalg.norm(rest)) * self.column_norm)
            grown = np.union1d(columns, useful)
            if grown.size == columns.size:
                return columns, self.y - rest
            columns = grown
