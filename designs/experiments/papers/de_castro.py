"""de Castro's Theorems 1.1 and 1.2, as printed and corrected, on expanders of growing degree."""

from collections.abc import Iterator
from dataclasses import asdict
from decimal import ROUND_CEILING
from itertools import product

import expanders
from designs.constants.study.udp_pairs import UdpPair
from designs.design import Design, from_graph
from designs.experiments.inequalities.results import BOUND_NAMES, ESTIMATOR_NAMES, LOSS_NAMES, judge
from designs.experiments.inequalities.run import unmet_hypothesis
from designs.experiments.inequalities.trials import AMPLITUDES, SOLVERS, OracleTest, measure
from designs.experiments.papers import two_bounds
from designs.experiments.papers.findings import Findings
from designs.experiments.records import where
from designs.experiments.report.page import Page, ReportTable, Section, listed
from designs.experiments.report.plots import Plot, Series
from designs.guarantees.covariance import GaussianNoise
from designs.guarantees.oracle_bounds import error_bounds
from designs.simulation import intervals
from designs.simulation.folder import Folder, Record
from designs.simulation.portable import portable
from designs.simulation.runner import Runner
from designs.verification import conclude
from expanders._support.primes import prime_powers
from expanders.bound import rounded

_BOUNDS = ("corrected", "printed")
# The degrees of the Reed–Solomon graphs with k = 3, for each s.
DEGREES = {1: (12, 16, 24, 32, 48, 64, 96), 2: (36, 48, 64, 96)}
QUICK_DEGREES = {1: (12, 24, 64)}
_NOISE = GaussianNoise(sigma=1.0)
_MOST_COLUMNS = 30_000
_NOT_IN_CURVES = ("worst_trial", "unbounded")


def _expanders(quick: bool) -> Iterator[tuple[Design, int]]:
    """(design, s) with d ≥ 6(2s − 1)ω, which makes a (2s, 1/12)-expander, and with n < p."""
    degrees = QUICK_DEGREES if quick else DEGREES
    yield from_graph(expanders.reed_solomon(7, 2, 6)), 1
    for s, degree in ((s, degree) for s, some in degrees.items() for degree in some):
        q = next(prime_powers(degree))
        yield from_graph(expanders.reed_solomon(q, 3, degree, min(q**3, _MOST_COLUMNS))), s
    yield from_graph(expanders.guv(19, 4, 2, 2, 18, 2 * 19**3)), 1


def run(runner: Runner, folder: Folder, quick: bool, seed: int) -> Findings:
    tests: dict[str, OracleTest] = {}
    designs, cases = {}, list(_expanders(quick))
    with runner.in_background(conclude, cases) as proofs:
        pass  # The proofs share the cores. The trials need them, and so cannot start meanwhile.
    for (design, s), conclusions in zip(cases, proofs, strict=True):
        unmet = unmet_hypothesis(design, s, conclusions, "printed")
        if unmet or conclusions.udp is None:
            raise RuntimeError(f"{design.recipe} should be an expander, but {unmet}")
        for bounds in _BOUNDS:
            name = f"{bounds} {s} {design.recipe}"
            tests[name] = OracleTest.of(portable(design), s, _NOISE, bounds, seed, conclusions.udp)
            designs[name] = design, conclusions.udp
    trials = 40 if quick else 400
    records = measure(tests, trials, runner, folder)
    curves = [row for name in tests for row in _rows(*designs[name], tests[name], records[name])]
    both = two_bounds.run(runner, folder, quick, seed)
    return Findings(
        curves,
        _page(curves, trials, both),
        sum(row["violations"] for row in where(curves, bounds="corrected")) + both.violations,
        sum(row["unconverged"] for row in where(curves, loss="l1")) + both.unconverged,
    )


def _rows(
    design: Design, udp: UdpPair, test: OracleTest, records: list[Record]
) -> Iterator[Record]:
    recipe, (n, p) = design.recipe or {}, design.shape
    for check in judge(test, records).checks:
        own = where(records, estimator=check.estimator, signal="sparse")
        strong = [record for record in own if record["trial"] % AMPLITUDES == 0]
        error = intervals.mean([record[f"{check.loss}_error"] for record in strong], least=0)
        trial = test.trial(strong[0])
        corrected = error_bounds(check.estimator, udp, trial.values, trial.lam, trial.lam0)
        yield {
            "family": recipe["family"],
            "n": n,
            "p": p,
            "degree": recipe["degree"],
            "s": udp.s,
            "kappa": float(udp.kappa),
            "delta": udp.delta,
            "bounds": test.bounds,
            **{key: value for key, value in asdict(check).items() if key not in _NOT_IN_CURVES},
            "strong_error": error.value,
            "strong_low": error.low,
            "strong_high": error.high,
            # At the printed λ, neither bound depends on a strong sparse signal's entries.
            "strong_bound": strong[0][f"{check.loss}_bound"] if test.bounds == "printed" else None,
            "strong_corrected_bound": getattr(corrected, check.loss),
        }


def _page(curves: list[Record], trials: int, both: two_bounds.TwoBounds) -> Page:
    pairs = list(product(SOLVERS, ("l1", "prediction")))
    groups = [where(curves, estimator=estimator, loss=loss) for estimator, loss in pairs]
    corrected = where(curves, bounds="corrected")
    answer = [
        " ".join(_where_printed_fails(where(rows, bounds="printed")) for rows in groups),
        f"The corrected bounds, which hold for every signal, were violated in "
        f"{sum(row['violations'] for row in corrected):,} "
        f"of {sum(row['trials'] for row in corrected):,} checks. At their own λ, the worst error "
        "reached "
        + listed(
            [
                f"{max(row['worst_ratio'] or 0 for row in where(rows, bounds='corrected')):.0%} "
                f"of the bound on the {_title(rows[0])}"
                for rows in groups
            ]
        )
        + ".",
        both.answer,
    ]
    certified = [
        [row["family"], *(f"{row[key]:,}" for key in ("n", "p", "degree", "s"))]
        + [rounded(row[key], ROUND_CEILING, 3) for key in ("kappa", "delta")]
        for row in where(groups[0], bounds="corrected")
    ]
    sections = [
        Section(
            "The expanders",
            "Each is proved to be a (2s, 1/12)-expander, has n < p and is normalised l1, so it "
            "meets every hypothesis of the theorems. κ and Δ give the corrected bounds.",
            [
                ReportTable(
                    ["family", "rows", "columns", "degree d", "s", "κ", "Δ"],
                    certified,
                    name="expanders",
                )
            ],
        ),
        Section(
            "Errors and bounds at the paper's λ",
            "One non-zero far above the shrinkage, with σ = 1. The error grows with the degree, "
            "as the corrected bound does. The printed bound grows only with √(log n). Crosses are "
            "the GUV graph with m = 2.",
            plots=[_errors_plot(where(rows, bounds="printed", s=1)) for rows in groups],
        ),
        Section(
            "The worst trial",
            "The largest error over its bound, among all signals and noises, with each bound at "
            "its own λ. Above 1 the bound is violated.",
            [_ratio_table(curves)],
            [_ratio_plot(rows) for rows in groups],
        ),
        both.section,
    ]
    method = [
        f"Each design has {trials} trials for each set of bounds. Signals are sparse or "
        "compressible, from below the noise to far above the shrinkage, and the Gaussian noise is "
        "independent or correlated.",
        "A trial is judged only if ‖Xᵀz‖∞ ≤ λ₀ and its fit converged. A violation is an error "
        "above the bound by more than the fit's duality gap allows. Bars are 95% intervals.",
    ]
    return Page(
        "de Castro's oracle inequalities, as printed and corrected", answer, sections, method
    )


def _title(row: Record) -> str:
    return f"{ESTIMATOR_NAMES[row['estimator']]}'s {LOSS_NAMES[row['loss']]}"


def _where_printed_fails(rows: list[Record]) -> str:
    subject = f"As printed, the bound on the {_title(rows[0])}"
    failed = [row for row in rows if row["violations"]]
    if not failed:
        return f"{subject} held on all {len(rows)} expanders."
    return (
        f"{subject} failed on {len(failed)} of {len(rows)} expanders, first at "
        f"d = {min(row['degree'] for row in failed)}, by a factor of up to "
        f"{max(row['worst_ratio'] for row in failed):.3g}."
    )


def _errors_plot(rows: list[Record]) -> Plot:
    main, guv = where(rows, family="reed-solomon"), where(rows, family="guv")
    degrees = [row["degree"] for row in main]
    errors = [
        intervals.Estimate(r["strong_error"], r["strong_low"], r["strong_high"]) for r in main
    ]
    series = [
        Series("error", degrees, errors, 0),
        Series(BOUND_NAMES["printed"], degrees, [row["strong_bound"] for row in main], 4),
        Series(
            BOUND_NAMES["corrected"], degrees, [row["strong_corrected_bound"] for row in main], 2
        ),
    ]
    series += [
        Series("", [row["degree"]], [row[key]], colour, "", "x")
        for row in guv
        for key, colour in (("strong_error", 0), ("strong_bound", 4), ("strong_corrected_bound", 2))
    ]
    row = rows[0]
    name, ylabel = f"errors-{row['estimator']}-{row['loss']}", LOSS_NAMES[row["loss"]]
    return Plot(name, _title(row), "degree d", ylabel, series, log="xy")


def _ratio_plot(rows: list[Record]) -> Plot:
    series = []
    for bounds, colour in (("printed", 4), ("corrected", 2)):
        for family, s, line, marker in (
            ("reed-solomon", 1, "-", "o"),
            ("reed-solomon", 2, ":", "s"),
            ("guv", 1, "", "x"),
        ):
            if own := where(rows, bounds=bounds, family=family, s=s):
                label = f"{bounds}, {'GUV' if family == 'guv' else f's = {s}'}"
                degrees, ratios = ([row[key] for row in own] for key in ("degree", "worst_ratio"))
                series.append(Series(label, degrees, ratios, colour, line, marker))
    name = f"worst-{rows[0]['estimator']}-{rows[0]['loss']}"
    return Plot(name, _title(rows[0]), "degree d", "worst error / bound", series, "xy", level=1)


def _ratio_table(curves: list[Record]) -> ReportTable:
    keys = ("family", "degree", "s", "bounds", "estimator", "loss", "trials", "violations")
    rows = [[*(str(row[key]) for key in keys), f"{row['worst_ratio'] or 0:.3g}"] for row in curves]
    return ReportTable([*keys, "worst error / bound"], rows, "Every check", name="checks")
