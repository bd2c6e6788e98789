"""What a comparison found, and the statistics that turn its trials into that."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from designs.experiments.oracle_checks import OracleResult
from designs.experiments.trials import LOSSES
from designs.simulation import intervals
from designs.simulation.folder import Record
from designs.simulation.intervals import RISK, Estimate
from expanders.bound import Verdict
from expanders.graph import Recipe

# A smaller difference is the solvers' rounding, however steady it is.
_SAME = 1e-6
DETERMINISTIC = "deterministic"
ERRORS = tuple(f"{loss}_error" for loss in LOSSES)
RATES = ("exact_support", "ranked_support")
MEASURE_NAMES = {
    "l1_error": "ℓ₁ error",
    "l2_error": "ℓ₂ error",
    "prediction_error": "prediction error",
    "exact_support": "exact support",
    "ranked_support": "support ranked first",
}


@dataclass(frozen=True)
class Entrant:
    """A design as saved in `file`. Its proofs and oracle checks are about that matrix alone."""

    name: str
    file: str
    n: int
    degree: int | None
    rank: int | None
    """Numerical, and None where the matrix is too large for it."""
    nbytes: int
    recipe: Recipe | None
    redrawn: bool
    """Whether each trial took a new draw from the recipe."""
    recovery_s: int
    recovery_route: str
    expander: Verdict | None
    oracle: OracleResult


@dataclass(frozen=True)
class Cell:
    """One design and estimator at one point: means, rates and the median solve time."""

    design: str
    estimator: str
    s: int
    sigma: float
    measures: dict[str, Estimate]
    unconverged: int


@dataclass(frozen=True)
class Contrast:
    """The deterministic design over a rival, for an error, or minus it, for a rate.

    The intervals of one measure hold all at once, over rivals, estimators and points.
    """

    rival: str
    estimator: str
    s: int
    sigma: float
    measure: str
    estimate: Estimate

    @property
    def outcome(self) -> str:
        """Whether the deterministic design is "better" or "worse", or that is "unresolved"."""
        level, sides = (
            (1, ("worse", "better")) if self.measure in ERRORS else (0, ("better", "worse"))
        )
        above, below = self.estimate.low > level + _SAME, self.estimate.high < level - _SAME
        return sides[0] if above else sides[1] if below else "unresolved"


@dataclass(frozen=True)
class Comparison:
    p: int
    s: int
    sigma: float
    lam: float
    trials: int
    seed: int
    designs: tuple[Entrant, ...]
    cells: tuple[Cell, ...]
    contrasts: tuple[Contrast, ...]
    overall: tuple[Contrast, ...]
    """Of the ℓ₁ error over all sparsities at once. Their `s` is the largest."""
    rows: tuple[Record, ...] = field(repr=False)
    """The lines of trials.csv."""
    answer: tuple[str, ...] = ()
    normalization: str = "l2"

    @property
    def sparsities(self) -> list[int]:
        return sorted({cell.s for cell in self.cells})

    @property
    def violations(self) -> int:
        return sum(design.oracle.violations for design in self.designs)

    @property
    def unconverged(self) -> int:
        checks = (c for design in self.designs for c in design.oracle.checks if c.loss == "l1")
        return sum(c.unconverged for c in checks) + sum(cell.unconverged for cell in self.cells)

    def summary(self) -> dict[str, Any]:
        """The contents of summary.json: everything but the rows."""
        names = ["answer", *(field.name for field in fields(self) if field.name != "rows")]
        return {name: getattr(self, name) for name in names}

    def select(self, items: Iterable[Any], **wanted: object) -> list[Any]:
        """The cells or contrasts with these attributes, by rising s and σ."""
        found = (i for i in items if all(getattr(i, key) == want for key, want in wanted.items()))
        return sorted(found, key=lambda item: (item.s, item.sigma))

    def cell(self, design: str, estimator: str) -> Cell:
        """At the s and σ that were asked for."""
        wanted = {"design": design, "estimator": estimator, "s": self.s, "sigma": self.sigma}
        cell: Cell = self.select(self.cells, **wanted)[0]
        return cell


Groups = dict[tuple[str, str, int, float], list[Record]]


def grouped(rows: Iterable[Record]) -> Groups:
    """The rows of each design, estimator and point, which keep their order by trial."""
    groups = defaultdict(list)
    for row in rows:
        groups[row["design"], row["estimator"], row["s"], row["sigma"]].append(row)
    return groups


def cells(groups: Groups) -> tuple[Cell, ...]:
    return tuple(
        Cell(*key, _measures(rows), sum(not row["converged"] for row in rows))
        for key, rows in groups.items()
    )


def _measures(rows: list[Record]) -> dict[str, Estimate]:
    errors = (*ERRORS, *(f"least_squares_{name}" for name in ERRORS))
    return {
        **{name: intervals.mean(_column(rows, name), least=0) for name in errors},
        **{name: intervals.rate(sum(_column(rows, name)), len(rows)) for name in RATES},
        "seconds": intervals.median(_column(rows, "seconds"), least=0),
    }


def contrasts(groups: Groups) -> tuple[Contrast, ...]:
    rivals = [key for key in groups if key[0] != DETERMINISTIC]
    found = []
    for key in rivals:
        for name in (*ERRORS, *RATES):
            paired = intervals.paired_ratio if name in ERRORS else intervals.paired_rate_difference
            ours, theirs = (
                _column(groups[DETERMINISTIC, *key[1:]], name),
                _column(groups[key], name),
            )
            found.append(Contrast(*key, name, paired(ours, theirs, RISK / len(rivals))))
    return tuple(found)


def overall(groups: Groups, sigma: float) -> tuple[Contrast, ...]:
    """Trials of one number share a draw of the design, so each number gives one observation."""
    logs = defaultdict(list)
    for (design, estimator, _, noise), rows in groups.items():
        if noise == sigma:
            logs[design, estimator].append(np.log(_column(rows, "l1_error")))
    means = {key: np.exp(np.mean(values, axis=0)) for key, values in logs.items()}
    rivals, last = [key for key in means if key[0] != DETERMINISTIC], max(key[2] for key in groups)
    return tuple(
        Contrast(
            *(rival, estimator, last, sigma, "l1_error"),
            intervals.paired_ratio(
                means[DETERMINISTIC, estimator], means[rival, estimator], RISK / len(rivals)
            ),
        )
        for rival, estimator in rivals
    )


def _column(rows: list[Record], name: str) -> list[Any]:
    return [row[name] for row in rows]
