"""Both kinds of oracle bound on one expander, from s = 1 to past the phase transition."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

import expanders
from designs.design import Design, from_graph
from designs.experiments.inequalities.curves import CAPTION, curve_plot, curve_rows
from designs.experiments.inequalities.results import (
    BOUND_NAMES,
    MAIN_LOSSES,
    count_violations,
    judged,
)
from designs.experiments.inequalities.trials import SOLVERS, OracleTest, measure
from designs.experiments.records import where
from designs.experiments.report.page import ReportTable, Section
from designs.guarantees.covariance import GaussianNoise
from designs.guarantees.transition import gaussian_sparsity
from designs.simulation.folder import Folder, Record
from designs.simulation.portable import portable
from designs.simulation.runner import Runner
from designs.verification import conclude

CURVES = "two-bounds.csv"
# The field of the Reed–Solomon graph, and the trials at each s.
SIZE, QUICK_SIZE = (23, 20), (7, 8)
_NOISE = GaussianNoise(sigma=0.01)
# The Lasso's bound for every signal needs λ > λ₀/(1 − 2κ), so this reaches up to κ = 1/3.
_LAMS_OVER_LAM0 = {"lasso": 3, "dantzig": 1}
_AMPLITUDE = 100
_SPARSITIES = 12


class TwoBounds(NamedTuple):
    section: Section
    answer: str
    violations: int
    unconverged: int


def run(runner: Runner, folder: Folder, quick: bool, seed: int) -> TwoBounds:
    q, trials = QUICK_SIZE if quick else SIZE
    design = from_graph(expanders.reed_solomon(q, 3))
    # The rows of each seed sum to the same vector, which takes d − 1 from the rank.
    transition = gaussian_sparsity(design.shape[0] - q + 1, design.shape[1])
    tests = {f"{t.bounds} at {t.s}": t for t in _tests(design, q, transition, seed)}
    records = measure(tests, trials, runner, folder)
    rows = [row for name, test in tests.items() for row in curve_rows(test, records[name], "s")]
    folder.write_csv(CURVES, rows)
    fits = [record for found in records.values() for record in found]
    violations = sum(count_violations(test, records[name]) for name, test in tests.items())
    mostly_bounded = [row for row in rows if 2 * row["judged"] > row["fits"]]
    reach = {
        kind: max((row["s"] for row in where(mostly_bounded, bounds=kind)), default=0)
        for kind in ("corrected", "signal")
    }
    # The mean of a single fit has no interval.
    plotted = [row for row in rows if row["judged"] != 1]
    n, p = design.shape
    answer = (
        f"On a Reed–Solomon graph of {n:,} × {p:,}, the bounds for every signal end at "
        f"s = {reach['corrected']}. Most signals have bounds of their own up to "
        f"s = {reach['signal']}, and the phase transition of a Gaussian matrix of that rank is at "
        f"s = {transition:.0f}. The two kinds were violated {violations:,} times in "
        f"{len(judged(fits)):,} fits."
    )
    section = Section(
        "Both kinds of bound, up to the phase transition",
        f"Sparse signals of amplitude {_AMPLITUDE:g} under independent noise with "
        f"σ = {_NOISE.sigma}, {trials} at each s. The Lasso has λ = {_LAMS_OVER_LAM0['lasso']}λ₀, "
        f"and the Dantzig selector λ = λ₀. {CAPTION} The points are in {CURVES}.",
        [_table(rows)],
        [
            curve_plot(plotted, *pair, {"transition": transition})
            for pair in product(SOLVERS, MAIN_LOSSES)
        ],
    )
    return TwoBounds(section, answer, violations, len(where(fits, on_event=1, converged=0)))


def _tests(design: Design, degree: int, transition: float, seed: int) -> Iterator[OracleTest]:
    # The overlap is 2, so κ = s/d, which must stay below 1/2.
    last = (degree - 1) // 2
    grid = np.geomspace(1, 0.8 * transition, _SPARSITIES)
    sizes = {last, *map(round, [*grid, *(share * transition for share in (0.9, 1, 1.1))])}
    for s in sorted(sizes):
        test = OracleTest.of(portable(design), s, _NOISE, "signal", seed).first_kinds()
        [lam0] = test.levels.values()
        test = replace(
            test,
            lams={estimator: [factor * lam0] for estimator, factor in _LAMS_OVER_LAM0.items()},
            amplitudes=dict.fromkeys(SOLVERS, (_AMPLITUDE,)),
        )
        yield test
        if s <= last and (udp := conclude(design, s).udp):
            yield replace(test, bounds="corrected", udp=udp)


def _table(rows: list[Record]) -> ReportTable:
    def ratio(s: int, kind: str, estimator: str) -> str:
        own = where(rows, s=s, bounds=kind, estimator=estimator, loss="prediction")
        return "".join(f"{row['error'] / row['bound']:.2f}" for row in own if row["judged"])

    columns = list(product(("corrected", "signal"), SOLVERS))
    cells = [
        [str(row["s"]), f"{row['judged']} of {row['fits']}"]
        + [ratio(row["s"], *column) for column in columns]
        for row in where(rows, bounds="signal", estimator="lasso", loss="prediction")
    ]
    headers = [f"{estimator}, {BOUND_NAMES[kind]}" for kind, estimator in columns]
    folded = "The prediction error over its bound"
    return ReportTable(["s", "signals judged", *headers], cells, folded, name="two-bounds")
