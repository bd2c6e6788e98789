"""The statistics that turn the trials of a comparison into means, rates and paired differences."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from designs.experiments.comparison.results import (
    BOUNDED_LOSSES,
    ERRORS,
    RATES,
    BoundTally,
    Cell,
    Contrast,
    OrderEffect,
)
from designs.simulation import intervals
from designs.simulation.folder import Record
from designs.simulation.intervals import RISK, Estimate
from expanders.graph import Floats

# A smaller error, beside the size of the entries, is rounding. It must not decide a ratio.
_EXACT = 1e-7
_CELL = ("design", "estimator", "s", "sigma")

Groups = dict[tuple[Any, ...], list[Record]]


def grouped(records: Iterable[Record], keys: Sequence[str] = _CELL) -> Groups:
    """The records that share these columns, which keep their order by trial."""
    groups = defaultdict(list)
    for record in records:
        groups[tuple(record[key] for key in keys)].append(record)
    return dict(groups)


@dataclass(frozen=True)
class Statistics:
    records: Sequence[Record]
    designs: Sequence[str]
    """The first is compared with each of the others."""
    sigma: float
    amplitude: float

    @cached_property
    def _groups(self) -> Groups:
        return grouped(self.records)

    @cached_property
    def estimators(self) -> list[str]:
        """Those that ran."""
        return list(dict.fromkeys(record["estimator"] for record in self.records))

    @property
    def sweep_risk(self) -> float:
        """The risk of each interval over a whole sweep, so that all of them hold at once."""
        return RISK / max(1, (len(self.designs) - 1) * len(self.estimators))

    def cells(self) -> tuple[Cell, ...]:
        return tuple(
            Cell(design, estimator, s, sigma, _measures(own), _unconverged(own), _bound_tally(own))
            for (design, estimator, s, sigma), own in self._groups.items()
        )

    def contrasts(self) -> tuple[Contrast, ...]:
        first = self.designs[0]
        rivals = [key for key in self._groups if key[0] != first]
        found = []
        for rival, estimator, s, sigma in rivals:
            pair = [self._groups[name, estimator, s, sigma] for name in (first, rival)]
            for name in (*ERRORS, *RATES):
                ours, theirs = (self._column(own, name) for own in pair)
                paired = (
                    intervals.paired_ratio if name in ERRORS else intervals.paired_rate_difference
                )
                estimate = paired(ours, theirs, RISK / len(rivals))
                found.append(Contrast(rival, estimator, s, sigma, name, estimate, first))
        return tuple(found)

    def overall(self, pairs: Sequence[tuple[str, str]]) -> tuple[Contrast, ...]:
        """The ℓ₁ error of each design over its rival's, in intervals that hold all at once."""
        cases, found = list(product(pairs, self.estimators)), []
        for (design, rival), estimator in cases:
            ours, theirs = (self.mean_errors(name, estimator) for name in (design, rival))
            ratio = intervals.paired_ratio(ours, theirs, RISK / len(cases))
            last = self.sparsities(estimator)[-1]
            found.append(Contrast(rival, estimator, last, self.sigma, "l1_error", ratio, design))
        return tuple(found)

    def sparsities(self, estimator: str) -> list[int]:
        keys = self._groups
        return sorted({s for _, name, s, sigma in keys if (name, sigma) == (estimator, self.sigma)})

    def sweep(self, design: str, estimator: str, measure: str) -> Floats:
        """The measure at the given σ, with a row for each s and a column for each trial."""
        groups = (
            self._groups[design, estimator, s, self.sigma] for s in self.sparsities(estimator)
        )
        return np.array([self._column(own, measure) for own in groups])

    def mean_errors(self, design: str, estimator: str) -> Floats:
        """Each trial's geometric mean of the ℓ₁ errors over the sweep.

        The points of one trial share a draw of the design, so together they are one observation.
        """
        return np.asarray(np.exp(np.log(self.sweep(design, estimator, "l1_error")).mean(axis=0)))

    def order_effects(self, records: Iterable[Record]) -> tuple[OrderEffect, ...]:
        """From the trials on runs and strides."""
        groups = grouped(records, ("design", "estimator", "signal", "s", "sigma"))
        found = []
        for (design, estimator, signal, s, sigma), both in groups.items():
            built, shuffled = ([r for r in both if r["shuffled"] == order] for order in (0, 1))
            ours, theirs = (self._column(own, "l1_error") for own in (built, shuffled))
            ratio = intervals.paired_ratio(ours, theirs, RISK / len(groups))
            measures = _measures(built, brief=True), _measures(shuffled, brief=True)
            found.append(
                OrderEffect(
                    design, estimator, signal, s, sigma, *measures, ratio, _unconverged(both)
                )
            )
        return tuple(found)

    def _column(self, records: list[Record], name: str) -> Floats:
        values = np.array([record[name] for record in records], float)
        return np.maximum(values, _EXACT * self.amplitude) if name in ERRORS else values


def _measures(records: list[Record], brief: bool = False) -> dict[str, Estimate]:
    def column(name: str) -> list[Any]:
        return [record[name] for record in records]

    errors = ["l1_error"] if brief else [*ERRORS, *(f"least_squares_{name}" for name in ERRORS)]
    rates = ["ranked_support"] if brief else [*RATES]
    if None not in column("reliable"):
        rates.append("reliable")
    found = {name: intervals.mean(column(name), least=0) for name in errors}
    found |= {name: intervals.rate(sum(column(name)), len(records)) for name in rates}
    return found if brief else found | {"seconds": intervals.median(column("seconds"), least=0)}


def _bound_tally(records: list[Record]) -> BoundTally | None:
    if records[0]["bound_found"] is None:
        return None
    proved = [record for record in records if record["bound_found"]]

    def medians(value: Callable[[Record, str], float]) -> dict[str, Estimate]:
        return {
            loss: intervals.median([value(record, loss) for record in proved], least=0)
            for loss in BOUNDED_LOSSES
            if proved
        }

    return BoundTally(
        trials=len(records),
        proved=len(proved),
        judged=sum(record["violation"] is not None for record in proved),
        violations=sum(record["violation"] or 0 for record in proved),
        errors=medians(lambda record, loss: record[f"{loss}_error"]),
        bounds=medians(lambda record, loss: record[f"{loss}_bound"]),
        zero_errors=medians(lambda record, loss: record[f"zero_{loss}_error"]),
        ratios=medians(lambda record, loss: record[f"{loss}_error"] / record[f"{loss}_bound"]),
    )


def _unconverged(records: list[Record]) -> int:
    return sum(not record["converged"] for record in records)
