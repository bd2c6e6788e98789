"""The tables and sentences that the terminal and the report share."""

from collections.abc import Iterable, Sequence
from math import inf

from designs.design import Design
from designs.experiments.inequalities.results import LOSS_NAMES, MAIN_LOSSES, OracleResult
from designs.experiments.report.page import ReportTable
from designs.guarantees.kappa import EXPANDER_EPSILON
from designs.simulation.folder import Record


def setting(design: Design, result: OracleResult) -> str:
    """The design and the noise, and on a second line the kind of bound."""
    kind = "bounds for the signal at hand, from a certificate for each trial"
    if result.bounds == "printed":
        expander = f"({2 * result.s}, {EXPANDER_EPSILON})-expander"
        kind = f"bounds for every signal as printed by de Castro, for a proved {expander}"
    elif pair := result.certificate:
        kind = f"bounds for every signal, from the certificate {pair.text(4)} ({pair.route})"
    return (
        f"{design.shape[0]:,} × {design.shape[1]:,}, normalisation {result.normalization}, "
        f"s = {result.s}, σ = {result.sigma:g}\n{kind}"
    )


def conclusion(result: OracleResult) -> list[str]:
    plots = f"The further fits of the plots violated a bound {result.plot_violations:,} times."
    return list(
        filter(None, [result.verdict, plots * bool(result.plot_violations), result.usefulness])
    )


def checks(result: OracleResult) -> ReportTable:
    counts = ["estimator", "loss", "trials", "violations", "off_event", "unconverged"]
    worst = ("worst_error", "worst_bound", "worst_ratio")
    rows = [
        [str(getattr(check, name)) for name in counts]
        + [_number(getattr(check, name)) for name in worst]
        for check in result.checks
    ]
    headers = ["estimator", "loss", "judged", "violations", "off event", "unconverged"]
    return ReportTable([*headers, "worst error", "bound", "ratio"], rows, name="checks")


def by_lam(rows: Iterable[Record], labels: Sequence[str]) -> ReportTable:
    measures = {
        f"{loss}_{key}": f"{LOSS_NAMES[loss].removesuffix(' error')} {heading}"
        for key, heading in (("ratio", "ratio"), ("beats_zero_from", "beats zero from"))
        for loss in MAIN_LOSSES
    }
    cells = [
        [
            *(row[label] for label in labels),
            _number(row["lam"]),
            f"{row['judged']} of {row['fits']}",
        ]
        + [_number(row[key]) for key in measures]
        for row in sorted(rows, key=lambda row: row["estimator"] != "lasso")
    ]
    return ReportTable([*labels, "λ", "judged", *measures.values()], cells, name="by-lam")


def _number(value: float | None) -> str:
    return "" if value is None else "never" if value == inf else f"{value:.3g}"
