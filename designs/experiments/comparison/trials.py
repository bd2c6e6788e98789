"""One paired trial of a comparison, and the points at which trials are run."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil
from time import perf_counter
from typing import NamedTuple

from designs.experiments import trials
from designs.guarantees.noise import union_quantile
from designs.guarantees.transition import gaussian_sparsity
from designs.simulation import noises, seeds, signals
from designs.simulation.folder import Record
from designs.simulation.portable import PortableDesign, build

# A user's matrix is never redrawn, even if it came from a seed: it is the one that they have.
REDRAWN = ("random", "gaussian")
NOISE_FACTORS = (0.125, 0.25, 0.5, 2, 4)
_RUNGS = 7


class Trial(NamedTuple):
    design: str
    s: int
    sigma: float
    number: int


def common_lam(p: int, sigma: float) -> float:
    """The level of independent noise on unit columns. It needs no certificate."""
    return sigma * union_quantile(p)


def ladder(s: int, n: int, p: int) -> list[int]:
    """Sparsities from s to about where noise makes a Gaussian design fail, denser at first."""
    span = max(0.0, 0.7 * gaussian_sparsity(n, p) - s)
    return sorted({s + ceil(span * (rung / _RUNGS) ** 1.5) for rung in range(_RUNGS + 1)})


@dataclass(frozen=True)
class Trials:
    sources: Mapping[str, PortableDesign]
    seed: int

    def __call__(self, trial: Trial) -> list[Record]:
        """A row for each estimator. The signal and the noise do not depend on the design."""
        draw = seeds.seed_of(self.seed, "draw", trial.design, trial.number)
        design = build(self.sources[trial.design], draw if trial.design in REDRAWN else None)
        n, p = design.shape
        rng = seeds.stream(self.seed, "compare", trial.s, trial.number)
        truth = signals.sparse_signal(rng, p, trial.s)
        y = truth.image(design) + noises.independent_noise(rng, n, trial.sigma)
        ideal = trials.errors(design, trials.least_squares(design, y, truth), truth)
        lam, rows = common_lam(p, trial.sigma), []
        for estimator, solve in trials.ESTIMATORS.items():
            start = perf_counter()
            fit = solve(design, y, lam)
            seconds = perf_counter() - start
            estimate, errors = trials.estimate_of(fit), trials.errors(design, fit, truth)
            rows.append(
                {
                    "design": trial.design,
                    "estimator": estimator,
                    "s": trial.s,
                    "sigma": trial.sigma,
                    "trial": trial.number,
                    "lam": lam,
                    **{f"{loss}_error": error for loss, error in errors.items()},
                    "exact_support": int(trials.has_exact_support(estimate, truth)),
                    "ranked_support": int(trials.ranks_support_first(estimate, truth)),
                    "converged": int(fit.converged),
                    **{f"least_squares_{loss}_error": error for loss, error in ideal.items()},
                    "seconds": seconds,
                }
            )
        return rows
