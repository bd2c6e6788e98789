"""Errors and their bounds along one variable, as rows and as plots."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf
from statistics import fmean

from designs.experiments.inequalities.results import (
    BOUND_NAMES,
    ESTIMATOR_NAMES,
    LOSS_NAMES,
    judged,
)
from designs.experiments.inequalities.trials import SOLVERS, OracleTest
from designs.experiments.records import where
from designs.experiments.report.plots import Plot, Series
from designs.simulation import intervals
from designs.simulation.folder import Record

BOUND_COLOURS = {"corrected": 2, "printed": 4, "signal": 1}
CAPTION = (
    "A point is a mean over the judged fits, or where no fit has a bound, over the converged ones. "
    "Bars are 95% intervals."
)
_AXES = {"lam": "λ", "amplitude": "amplitude", "s": "non-zeros s"}


def curve_rows(test: OracleTest, records: Sequence[Record], variable: str) -> Iterator[Record]:
    """A row for each estimator, loss and value of the variable."""
    for estimator in SOLVERS:
        converged = where(records, estimator=estimator, converged=1)
        for value in sorted({record[variable] for record in converged}):
            point = where(converged, **{variable: value})
            bounded = judged(point)
            shown = bounded or point
            for loss in test.losses:
                error = intervals.mean([record[f"{loss}_error"] for record in shown], least=0)
                yield {
                    "against": variable,
                    **{key: point[0][key] for key in ("bounds", "holds_for", "estimator", *_AXES)},
                    "loss": loss,
                    "fits": len(point),
                    "judged": len(bounded),
                    "error": error.value,
                    "error_low": error.low,
                    "error_high": error.high,
                    "bound": fmean(r[f"{loss}_bound"] for r in bounded) if bounded else None,
                    "error_of_zero": fmean(r[f"{loss}_error_of_zero"] for r in shown),
                }


def curve_plot(
    rows: Sequence[Record], estimator: str, loss: str, marks: Mapping[str, float]
) -> Plot:
    """The error of the first row's test, each kind of bound, and the error of answering zero."""
    variable, own = rows[0]["against"], where(rows, estimator=estimator, loss=loss)
    main = where(own, bounds=rows[0]["bounds"])
    places = [row[variable] for row in main]
    errors = [intervals.Estimate(r["error"], r["error_low"], r["error_high"]) for r in main]
    series = [Series("error", places, errors, 0)]
    for kind, colour in BOUND_COLOURS.items():
        if bounded := [row for row in where(own, bounds=kind) if row["judged"]]:
            x, y = ([row[key] for row in bounded] for key in (variable, "bound"))
            series.append(Series(BOUND_NAMES[kind], x, y, colour, marker="."))
    of_zero = [row["error_of_zero"] for row in main]
    # Far above all bounds, this line would only flatten the others.
    if min(of_zero, default=inf) < 3 * max(
        (row["bound"] or row["error"] for row in own), default=0
    ):
        series.append(Series("answering zero", places, of_zero, line=":"))
    low, high = min(places, default=inf), max(places, default=0)
    return Plot(
        f"{variable}-{estimator}-{loss}",
        f"{ESTIMATOR_NAMES[estimator]}'s {LOSS_NAMES[loss]}",
        _AXES[variable],
        LOSS_NAMES[loss],
        series,
        log="xy",
        marks=[(label, place) for label, place in marks.items() if low <= place <= high],
    )
