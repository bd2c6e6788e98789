"""What the fits of a comparison cost, counted from their sizes and never timed.

The unit is roughly a second of one core. A count gives the same points, and so the same results,
on every machine. scripts/benchmark_budget.py prints the counts beside measured times.
"""

from dataclasses import dataclass

from designs.design import Design
from designs.experiments.comparison.estimators import Estimator
from designs.experiments.comparison.names import RECOVER
from designs.guarantees.one_signal.certificate import certificate_work
from designs.guarantees.transition import gaussian_sparsity

_SECONDS_A_BUDGET_UNIT = 1e-9
# This is for each non-zero of the matrix.
_DRAW = 4e-8
_FIT_OVERHEAD = 1e-3


@dataclass(frozen=True)
class Costs:
    """The costs of working with one design."""

    design: Design
    transition: float
    """The s at which a Gaussian matrix of this shape starts to fail without noise."""
    scan: float
    draw: float
    noise_columns: float
    """How many columns enter a fit on the noise alone, as many do at a small λ."""

    @classmethod
    def of(cls, design: Design, noise_columns: float = 0) -> "Costs":
        scan = _SECONDS_A_BUDGET_UNIT * design.scan_work
        transition = max(1.0, gaussian_sparsity(*design.shape))
        return cls(design, transition, scan, _DRAW * design.nnz, noise_columns)

    @property
    def n(self) -> int:
        return self.design.shape[0]

    def bounds(self, s: int) -> float:
        # Near the transition, the search for a dual vector takes many more and larger steps.
        search = 2.4e-7 * min(s, self.n) ** 3 * min(1.0, s / self.transition / 0.7) ** 12
        return _SECONDS_A_BUDGET_UNIT * certificate_work(self.design, s) + search + 2 * self.scan

    def fit(self, estimator: Estimator, s: int, noisy: bool) -> float:
        """A user's function counts as nothing, since its cost is unknown."""
        if callable(estimator.method):
            return 0.0
        if estimator.method == "dantzig":
            return self.dantzig(s)
        if estimator.method == "basis-pursuit":
            return self._basis_pursuit(s, noisy)
        return self._recover(s) if estimator.method == RECOVER else self.lasso(s)

    def lasso(self, s: int) -> float:
        scans = 3 + 12 * min(1.0, s / self.transition)
        return _FIT_OVERHEAD + scans * self.scan + 1e-5 * self._support(s)

    def dantzig(self, s: int) -> float:
        # Far from the transition the Lasso's solution is nearly optimal, and little is left to do.
        k = self._support(s)
        difficulty = min(1.0, (s / self.transition / 0.55) ** 4 + self.noise_columns / k)
        # A large program is solved by some thousands of products with the support's columns.
        by_products = 0.3 + 1e-5 * k * self.design.nnz / self.design.shape[1] + 30 * self.scan
        program = min(3e-6 * k**2 + 1.2e-8 * k**3, by_products)
        return self.lasso(s) + 3 * self.scan + difficulty * program

    def _basis_pursuit(self, s: int, noisy: bool) -> float:
        # With noise, or past the transition, the solution has a non-zero for every row.
        is_full = noisy or s > 0.85 * self.transition
        # The interior-point method factorises an n × n matrix in each of some twenty steps.
        whole_program = 0.03 + 8e-10 * self.n**3 + 30 * self.scan
        return 3 * self.lasso(s) + is_full * whole_program

    def _recover(self, s: int) -> float:
        share = min(1.2, s / self.transition)
        return 10 * _FIT_OVERHEAD + (10 + 100 * share) * self.scan + 1e-3 * self.n * share**2

    def _support(self, s: int) -> float:
        """About how many non-zeros the Lasso finds. False ones multiply near the transition."""
        return min(0.75 * self.n, s * (1 + 4 * (s / self.transition) ** 2) + self.noise_columns)
