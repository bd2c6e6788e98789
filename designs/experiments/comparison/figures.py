"""The plots of a comparison. A design has the same colour wherever it stands beside others."""

from dataclasses import replace
from pathlib import PurePath

import numpy as np

from designs.design import Design, dense
from designs.experiments.comparison.names import ESTIMATORS
from designs.experiments.comparison.results import (
    ERRORS,
    MEASURE_NAMES,
    RATES,
    Comparison,
    Entrant,
)
from designs.experiments.comparison.trials import PATTERNS
from designs.experiments.report.plots import Plot, Series, Shading

PICTURE_SIDE = 400
_PATTERN_COLOURS = 4, 5
_AXES = {"s": "non-zeros s", "sigma": "noise σ"}


def overview(result: Comparison) -> Plot:
    """The one figure of the opening, for the first estimator."""
    estimator = next(iter(result.estimators))
    if len({cell.s for cell in result.cells if cell.estimator == estimator}) == 1:
        return replace(side_by_side(result, "l1_error", estimator), name="overview")
    plot = sweep(result, "s", "ranked_support", estimator)
    series = list(plot.series)
    for colour, design in enumerate(result.designs):
        effects = result.select(result.order_effects, design=design.name, signal="runs")
        if any(effect.much_worse for effect in effects):
            rates = [effect.as_built["ranked_support"].value for effect in effects]
            series.append(
                Series(f"{design.name}, positive runs", [e.s for e in effects], rates, colour)
            )
    # Beside the dashed lines, the mark of the proof would only be in the way.
    marks = plot.marks if len(series) == len(plot.series) else []
    return replace(plot, name="overview", series=series, marks=marks)


def side_by_side(result: Comparison, measure: str, estimator: str) -> Plot:
    names = [design.name for design in result.designs]
    series = [
        Series("", [place], [result.cell(name, estimator).measures[measure]], place)
        for place, name in enumerate(names)
    ]
    title = f"{result.estimators[estimator]}, s = {result.tabulated_s}"
    name = f"{measure.replace('_', '-')}-{_stem(result, estimator)}"
    return Plot(name, title, "design", _label(measure), series, categories=names)


def sweep(result: Comparison, axis: str, measure: str, estimator: str) -> Plot:
    fixed = {"sigma": result.sigma} if axis == "s" else {"s": result.s}
    series = []
    for colour, design in enumerate(result.designs):
        cells = result.select(result.cells, design=design.name, estimator=estimator, **fixed)
        places = [getattr(cell, axis) for cell in cells]
        series.append(Series(design.name, places, [c.measures[measure] for c in cells], colour))
        if colour == 0 and measure in ERRORS:
            ideal = [cell.measures[f"least_squares_{measure}"].value for cell in cells]
            floor = Series("least squares", places, ideal)
    first, (n, *other_heights) = result.designs[0], {design.n for design in result.designs}
    shape = f"p = {result.p:,}" if other_heights else f"{n:,} × {result.p:,}"
    shows_proof = measure == "ranked_support" and 0 < first.recovery_s <= result.sparsities[-1]
    return Plot(
        f"{measure.replace('_', '-')}-by-{axis}-{_stem(result, estimator)}",
        f"{result.estimators[estimator]}, {shape}",
        _AXES[axis],
        _label(measure),
        series if measure in RATES else [*series, floor],
        log="" if measure in RATES else "xy",
        marks=[(f"proved for {first.name}, without noise", first.recovery_s)] * shows_proof,
        is_rate=measure in RATES,
    )


def signal_bounds(result: Comparison, loss: str, estimator: str) -> Plot:
    """Each design's error and its bound, wherever half of the trials or more have one."""
    series = []
    zero: dict[int, float] = {}
    for colour, design in enumerate(result.designs):
        wanted = {"design": design.name, "estimator": estimator, "sigma": result.sigma}
        tallies = {
            cell.s: tally
            for cell in result.select(result.cells, **wanted)
            if (tally := cell.bounds) and 2 * tally.proved >= tally.trials
        }
        errors = [tally.errors[loss] for tally in tallies.values()]
        bounds = [tally.bounds[loss].value for tally in tallies.values()]
        series.append(Series(design.name, list(tallies), errors, colour))
        series.append(Series("", list(tallies), bounds, colour, marker="_"))
        zero = {s: tally.zero_errors[loss].value for s, tally in tallies.items()} | zero
    places = sorted(zero)
    series.append(Series("bound for the signal", [], []))
    series.append(Series("answering zero", places, [zero[s] for s in places], None, ":", "."))
    return Plot(
        f"{loss}-bound-by-s-{_stem(result, estimator)}",
        f"{result.estimators[estimator]}, bounds for each signal",
        _AXES["s"],
        f"{_label(f'{loss}_error')} (median)",
        series,
        log="xy",
    )


def ratios(result: Comparison, estimator: str) -> Plot:
    series = []
    for colour, rival in enumerate(result.designs[1:], 1):
        wanted = {"estimator": estimator, "sigma": result.sigma, "measure": "l1_error"}
        found = result.select(result.contrasts, rival=rival.name, **wanted)
        series.append(Series(rival.name, [c.s for c in found], [c.estimate for c in found], colour))
    ylabel = f"ℓ₁ error: {result.designs[0].name} / rival"
    name, title = f"ratio-{_stem(result, estimator)}", result.estimators[estimator]
    return Plot(name, title, _AXES["s"], ylabel, series, log="y", level=1)


def order(result: Comparison, design: Entrant) -> Plot:
    series = []
    for pattern, colour in zip(PATTERNS, _PATTERN_COLOURS, strict=True):
        if effects := result.select(result.order_effects, design=design.name, signal=pattern):
            places = [effect.s for effect in effects]
            built = [effect.as_built["ranked_support"] for effect in effects]
            shuffled = [effect.shuffled["ranked_support"].value for effect in effects]
            series.append(Series(f"{pattern}, as built", places, built, colour))
            series.append(Series(f"{pattern}, shuffled", places, shuffled, colour, ":", "x"))
    name, ylabel = f"runs-and-strides-{PurePath(design.file).stem}", _label("ranked_support")
    return Plot(name, design.name, _AXES["s"], ylabel, series, is_rate=True)


def picture(entrant: Entrant, design: Design) -> Plot:
    n, p = (min(side, PICTURE_SIDE) for side in design.shape)
    corner = dense(design.columns(np.arange(p))[:n])
    top = float(abs(corner).max()) or 1.0
    palette, least = ("RdBu_r", -top) if corner.min() < 0 else ("Greys", 0.0)
    across, down = (np.linspace(-0.5, side - 0.5, side + 1, dtype=np.float64) for side in (p, n))
    shading = Shading(across, down, corner, palette=palette, limits=(least, top))
    name = f"matrix-{PurePath(entrant.file).stem}"
    return Plot(name, entrant.name, "column, from 0", "row, from 0", shading=shading)


def _label(measure: str) -> str:
    return f"{MEASURE_NAMES[measure]}{' (rate)' * (measure in RATES)}"


def _stem(result: Comparison, estimator: str) -> str:
    """An estimator's part of a file name. A user's name may hold anything, so it is numbered."""
    place = list(result.estimators).index(estimator) + 1
    return estimator if estimator in ESTIMATORS else f"estimator-{place}"
