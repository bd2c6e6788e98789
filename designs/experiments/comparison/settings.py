"""The checked arguments of a comparison, other than its designs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import erfc, inf, sqrt

from designs.experiments.comparison.estimators import Estimator, EstimatorChoice, chosen_estimators
from designs.experiments.trials import MAX_TRIALS
from designs.guarantees.covariance import moderate
from designs.guarantees.noise import union_quantile
from designs.simulation.scenario import Scenario
from expanders._support.arguments import integer, real

# With less noise beside the entries, the errors would be those of the solvers' tolerance.
_LEAST_RELATIVE_SIGMA = 1e-4
_AMPLITUDES = 1e-20, 1e20


@dataclass(frozen=True)
class Settings:
    p: int
    scenario: Scenario
    """Its s is the one that the plan and the proofs are for."""
    estimators: Mapping[str, Estimator]
    estimators_named: bool
    sparsities: tuple[int, ...] | None
    """The user's own values of s, in rising order."""
    sweep: bool
    trials: int
    seed: int
    budget: float
    lam: float | None = None
    """The user's own λ, at the scenario's σ."""

    @classmethod
    def checked(
        cls,
        p: int,
        scenario: Scenario,
        estimators: EstimatorChoice | None,
        sparsities: tuple[int, ...] | None,
        sweep: bool,
        trials: int,
        seed: int,
        budget: float,
        lam: float | None = None,
    ) -> "Settings":
        chosen = chosen_estimators(estimators)
        amplitude = real("amplitude", scenario.amplitude, positive=True)
        if not _AMPLITUDES[0] <= amplitude <= _AMPLITUDES[1]:
            raise ValueError(f"amplitude must lie between 1e-20 and 1e20, got {amplitude:g}")
        takes_lam = any(estimator.takes_lam for estimator in chosen.values())
        if lam is not None and not takes_lam:
            raise ValueError("lam is for the estimators lasso and dantzig, and neither was chosen")
        # The default λ is in proportion to σ, and so cannot do without noise.
        if scenario.sigma != 0 or (takes_lam and lam is None):
            sigma = real("sigma", scenario.sigma, positive=True)
            least = _LEAST_RELATIVE_SIGMA * amplitude
            if not least <= sigma <= 1e50:
                raise ValueError(f"sigma must lie between {least:g} and 1e50, got {sigma:g}")
        return cls(
            p,
            scenario.checked(p),
            chosen,
            estimators is not None,
            sparsities,
            bool(sweep) and sparsities is None,
            integer("trials", trials, 1, MAX_TRIALS),
            integer("seed", seed, 0),
            inf if budget == inf else real("budget", budget, positive=True),
            None if lam is None else moderate("lam", lam, positive=True),
        )

    def lam_at(self, noise_level: float, factor: float = 1) -> float:
        """λ for noise of this level, at a point of the sweep that has `factor` times the σ.

        By default it is the level of independent noise on unit columns, which needs no certificate.
        """
        return noise_level * union_quantile(self.p) if self.lam is None else factor * self.lam

    @property
    def noise_columns(self) -> float:
        """How many columns are expected to pass λ on the noise alone."""
        sigma = self.scenario.sigma
        return self.p * erfc(self.lam_at(sigma) / sigma / sqrt(2)) if sigma else 0.0

    @property
    def functions(self) -> dict[str, object]:
        """The user's own functions, by the words that name each in a message."""
        methods = {f"estimator {name}": found.method for name, found in self.estimators.items()}
        return self.scenario.functions | {k: v for k, v in methods.items() if callable(v)}


def checked_sparsities(asked: Iterable[int], p: int) -> tuple[int, ...]:
    if isinstance(asked, str) or not isinstance(asked, Iterable):
        raise ValueError(f"sparsities must be a list of integers, got {asked!r}")
    sizes = {integer(f"a sparsity, with p = {p},", size, 1, p) for size in asked}
    if not sizes:
        raise ValueError("sparsities must not be empty")
    return tuple(sorted(sizes))
