"""The tables and plots of a comparison."""

from collections.abc import Callable, Mapping
from pathlib import PurePath

import numpy as np

from designs.design import Design, dense
from designs.experiments.comparison.results import ERRORS, MEASURE_NAMES, RATES, Comparison, Entrant
from designs.experiments.report.page import Page, Section, Table
from designs.experiments.report.plots import Plot, Series, Shading
from designs.experiments.trials import ESTIMATOR_NAMES
from expanders._support.memory import format_bytes

_AXES = {"s": "non-zeros s", "sigma": "noise σ"}
_PICTURE_SIDE = 400


def proof_rows(result: Comparison) -> list[list[str]]:
    cells: dict[str, Callable[[Entrant], object]] = {
        "rows": lambda d: f"{d.n:,}",
        "non-zeros a column": lambda d: d.degree or "not a graph",
        "rank": lambda d: "not computed" if d.rank is None else f"{d.rank:,}",
        "storage": lambda d: format_bytes(d.nbytes) if d.nbytes else "none (computed)",
        "exact recovery proved": lambda d: f"s ≤ {d.recovery_s}" if d.recovery_s else "no",
        f"({2 * result.s}, 1/12)-expander": lambda d: d.expander if d.degree else "not a graph",
        f"oracle constants, s = {result.s}": _constants,
        "oracle inequalities": _oracle_verdict,
    }
    return [[name, *(str(cell(d)) for d in result.designs)] for name, cell in cells.items()]


def _constants(design: Entrant) -> str:
    pair = design.oracle.certificate
    return pair.text(3) if pair else "none proved"


def _oracle_verdict(design: Entrant) -> str:
    checks = design.oracle.checks
    if not (judged := sum(check.trials for check in checks)):
        return "not claimed"
    if violations := design.oracle.violations:
        return f"violated in {violations} of {judged}"
    return f"held in {judged}; worst {max(c.worst_ratio or 0 for c in checks):.0%} of bound"


def error_rows(result: Comparison) -> list[list[str]]:
    """Each measure at the s and σ that were asked for."""

    def row(label: str, estimator: str, measure: str, scale: float = 1) -> list[str]:
        cells = (result.cell(design.name, estimator) for design in result.designs)
        return [label, *(str(cell.measures[measure].times(scale)) for cell in cells)]

    rows = []
    for measure, label in MEASURE_NAMES.items():
        rows += [row(f"{label}, {name}", key, measure) for key, name in ESTIMATOR_NAMES.items()]
        if measure in ERRORS:
            rows.append(row(f"{label}, least squares", "lasso", f"least_squares_{measure}"))
    times = ESTIMATOR_NAMES.items()
    return rows + [row(f"ms a fit, {name}", key, "seconds", 1000) for key, name in times]


def setting(result: Comparison) -> str:
    return (
        f"p = {result.p:,}, s = {result.s}, σ = {result.sigma:g}, λ = {result.lam:.4g}, "
        f"columns of unit ℓ₂ norm (l2), {result.trials:,} trials, 95% intervals in brackets."
    )


def page(result: Comparison, designs: Mapping[str, Design]) -> Page:
    headers = ["", *designs]
    routes = [
        ["recovery proved by", *(d.recovery_route if d.recovery_s else "" for d in result.designs)],
        [
            "oracle constants by",
            *(d.oracle.certificate.route if d.oracle.certificate else "" for d in result.designs),
        ],
        ["saved as", *(design.file for design in result.designs)],
    ]
    sections = [
        Section(
            "What is proved",
            "A proof holds for every signal, and is about the saved matrix only. Where none was "
            "found, the design may still be good. The inequalities are tested at each design's "
            "own λ.",
            [Table(headers, proof_rows(result) + routes)],
        ),
        Section(
            f"Errors at s = {result.s}",
            f"{setting(result)} Least squares is told the true support. A fit has the exact "
            "support if it has no other non-zero, and ranks the support first if its s largest "
            "entries are the true ones.",
            [Table(headers, error_rows(result))],
        ),
    ]
    if len(result.sparsities) > 1:
        plots = [
            _sweep(result, "s", measure, estimator)
            for measure in ("ranked_support", "exact_support", "l1_error", "prediction_error")
            for estimator in ESTIMATOR_NAMES
        ]
        text = "Bands are 95% intervals. Least squares is that of the deterministic design."
        sections.append(Section("As s grows", text, [_numbers(result)], plots))
    if len({cell.sigma for cell in result.cells}) > 1:
        plots = [_sweep(result, "sigma", "l1_error", estimator) for estimator in ESTIMATOR_NAMES]
        text = f"At s = {result.s}, with λ in proportion to σ."
        sections.append(Section("As the noise grows", text, plots=plots))
    sections += [
        Section(
            "Paired differences",
            "The deterministic design's error over each rival's in the same trial, as a geometric "
            "mean: above 1 it is worse. Rates are subtracted. The intervals of one measure hold "
            "all at once with 95% confidence. The opening sentences first average each trial's "
            "ratios over s, which resolves smaller differences.",
            [_differences(result)],
            [_ratios(result, estimator) for estimator in ESTIMATOR_NAMES],
        ),
        Section(
            "The matrices",
            f"Up to {_PICTURE_SIDE} rows and columns of each saved matrix, from its first corner.",
            plots=[_picture(entrant, designs[entrant.name]) for entrant in result.designs],
        ),
    ]
    method = [
        "A signal has s entries at random places, of either sign and of size 1 to 2. The noise is "
        "independent and Gaussian. In each trial all designs get the same signal and noise, and "
        "the designs called random and gaussian are drawn anew.",
        "Both estimators use λ = σ·Q(0.01/2p), which the noise's correlations exceed in at most "
        "1% of trials. Neither is refitted.",
        "Errors are means with Student's intervals, rates have Clopper–Pearson intervals, and "
        "times are medians. Paired intervals are Student's on log ratios and Bonett–Price for "
        "rates, with Bonferroni's correction.",
        "trials.csv holds every trial, and summary.json every number on this page.",
    ]
    title = f"Deterministic against random designs, for p = {result.p:,} and s = {result.s}"
    return Page(title, result.answer, sections, method)


def _sweep(result: Comparison, axis: str, measure: str, estimator: str) -> Plot:
    fixed = {"sigma": result.sigma} if axis == "s" else {"s": result.s}
    series = []
    for colour, design in enumerate(result.designs):
        cells = result.select(result.cells, design=design.name, estimator=estimator, **fixed)
        places = [getattr(cell, axis) for cell in cells]
        series.append(Series(design.name, places, [c.measures[measure] for c in cells], colour))
        if colour == 0 and measure in ERRORS:
            ideal = [cell.measures[f"least_squares_{measure}"].value for cell in cells]
            floor = Series("least squares", places, ideal)
    proved, (n, *other_heights) = result.designs[0].recovery_s, {d.n for d in result.designs}
    shape = f"p = {result.p:,}" if other_heights else f"{n:,} × {result.p:,}"
    return Plot(
        f"{measure.replace('_', '-')}-by-{axis}-{estimator}",
        f"{ESTIMATOR_NAMES[estimator]}, {shape}",
        _AXES[axis],
        f"{MEASURE_NAMES[measure]}{' (rate)' * (measure in RATES)}",
        series if measure in RATES else [*series, floor],
        log="" if measure in RATES else "xy",
        marks=[("proved for deterministic, without noise", proved)]
        if measure == "ranked_support"
        else [],
    )


def _ratios(result: Comparison, estimator: str) -> Plot:
    series = []
    for colour, rival in enumerate(result.designs[1:], 1):
        wanted = {"estimator": estimator, "sigma": result.sigma, "measure": "l1_error"}
        found = result.select(result.contrasts, rival=rival.name, **wanted)
        series.append(Series(rival.name, [c.s for c in found], [c.estimate for c in found], colour))
    ylabel = "ℓ₁ error: deterministic / rival"
    name, title = f"ratio-{estimator}", ESTIMATOR_NAMES[estimator]
    return Plot(name, title, _AXES["s"], ylabel, series, log="y", level=1)


def _numbers(result: Comparison) -> Table:
    rows = [
        [cell.design, cell.estimator, f"{cell.s}, {cell.sigma:g}"]
        + [str(cell.measures[measure]) for measure in MEASURE_NAMES]
        + [str(cell.measures["seconds"].times(1000))]
        for cell in result.select(result.cells)
    ]
    headers = ["design", "estimator", "s, σ", *MEASURE_NAMES.values(), "ms a fit"]
    return Table(headers, rows, "Both sweeps in numbers")


def _differences(result: Comparison) -> Table:
    rows: dict[tuple[str, str, str], list[str]] = {}
    for contrast in result.select(result.contrasts):
        key = contrast.rival, contrast.estimator, f"{contrast.s}, {contrast.sigma:g}"
        outcome = "" if contrast.outcome == "unresolved" else f", {contrast.outcome}"
        rows.setdefault(key, []).append(f"{contrast.estimate}{outcome}")
    headers = ["rival", "estimator", "s, σ", *MEASURE_NAMES.values()]
    return Table(headers, [[*key, *cells] for key, cells in rows.items()], "Every difference")


def _picture(entrant: Entrant, design: Design) -> Plot:
    n, p = (min(side, _PICTURE_SIDE) for side in design.shape)
    corner = dense(design.columns(np.arange(p))[:n])
    top = float(abs(corner).max()) or 1.0
    palette, least = ("RdBu_r", -top) if corner.min() < 0 else ("Greys", 0.0)
    across, down = (np.linspace(-0.5, side - 0.5, side + 1, dtype=np.float64) for side in (p, n))
    shading = Shading(across, down, corner, palette=palette, limits=(least, top))
    name = f"matrix-{PurePath(entrant.file).stem}"
    return Plot(name, entrant.name, "column, from 0", "row, from 0", shading=shading)
