"""Bound a design's constants, and say what follows from them."""

import shlex
from collections.abc import Iterable, Iterator
from decimal import ROUND_CEILING
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import click

from designs.cli.options import Reading, json_option, read_design, reading_options
from designs.cli.output import Status, print_json, print_paragraph, print_table, progress_bar
from designs.cli.paths import INPUT, OUTPUT
from designs.guarantees.kappa import EXPANDER_EPSILON, ORACLE_KAPPA, RECOVERY_KAPPA
from designs.verification.wording import (
    in_worst_case,
    listed,
    without_rows,
    witness_columns,
    witness_rows,
)
from expanders._support.arguments import real
from expanders.bound import Verdict, interval_text, rounded

if TYPE_CHECKING:
    from designs.design import Design
    from designs.verification import Conclusions, Verification
    from designs.verification.claims import Claim

_COLUMNS_SHOWN = 8
_FAILING_COLUMNS_SHOWN = 32
# Kept back from a time limit, for starting Python, printing and exiting.
_CLOSING_SECONDS = 0.5


@click.command()
@click.argument("file", type=INPUT)
@click.option("-s", type=int, required=True, help="The most non-zeros of a signal.")
@click.option(
    "--constants",
    metavar="A,B",
    help="Of overlap, expansion, rip1, nullspace, udp, compatibility, restricted-eigenvalue, hs1, "
    "coherence and rip2.  [default: all that apply]",
)
@click.option("--set-size", type=int, help="The largest set for expansion.  [default: 2S]")
@click.option(
    "--kappa", default=str(ORACLE_KAPPA), show_default=True, metavar="X", help="κ of udp and hs1."
)
@click.option("--c0", default="1", show_default=True, metavar="X", help="c₀ of the cone.")
@click.option("--time-limit", type=float, help="Seconds to search, in place of the fixed budget.")
@click.option(
    "--require",
    multiple=True,
    metavar="CLAIM",
    help="Such as 'expansion<=1/12'. Exit 1 if it is refuted, and 3 if it is undecided.",
)
@click.option(
    "--lost-rows",
    type=int,
    default=0,
    metavar="K",
    help="Prove recovery and the oracle constants whichever K rows are lost. This leaves out "
    "expansion, rip1, coherence and rip2.",
)
@click.option("--certificate", type=OUTPUT, help="Write the claims and their evidence for `check`.")
@reading_options
@json_option
def command(
    file: Path,
    constants: str | None,
    time_limit: float | None,
    certificate: Path | None,
    reading: Reading,
    as_json: bool,
    **options: Any,
) -> None:
    """Prove up to which s every signal is recovered, and find one that is not."""
    deadline = None if time_limit is None else monotonic() + real("--time-limit", time_limit)
    from designs.files.atomic import writable_target
    from designs.verification import verify

    design = read_design(file, reading)
    if certificate:
        writable_target(certificate)  # A path that cannot be written is refused before the work.
    names = None if constants is None else constants.replace(",", " ").split()
    with progress_bar("verifying"):
        seconds = None if deadline is None else max(0.0, deadline - monotonic() - _CLOSING_SECONDS)
        result = verify(design, constants=names, time_limit=seconds, **options)
        if certificate:
            result.save_certificate(certificate)

    if as_json:
        print_json(_as_json(design, result))
    else:
        _print(design, result)
    verdicts = result.requirements.values()
    if not all(verdicts):
        raise SystemExit(Status.REFUTED if Verdict.REFUTED in verdicts else Status.UNDECIDED)


def _as_json(design: "Design", result: "Verification") -> dict[str, Any]:
    keys = "lower", "upper", "exact", "method", "witness"
    threshold = {key: getattr(result.threshold, key) for key in keys}
    entries = [claim.entry() for claim in result.constants.values()]
    if design.column_labels:
        for entry in (threshold, *entries):
            columns = witness_columns(entry["witness"])
            entry["witness_labels"] = [design.column_labels[column] for column in columns]
    if design.row_labels and result.conclusions.lost_rows:
        for entry in (threshold, *entries):
            rows = witness_rows(entry["witness"])
            entry["lost_row_labels"] = [design.row_labels[row] for row in rows]
    return {
        "n": design.shape[0],
        "p": design.shape[1],
        "s": result.s,
        "lost_rows": result.conclusions.lost_rows,
        "normalization": result.normalization,
        "recovery_threshold": threshold,
        "constants": entries,
        "conclusions": result.conclusions,
        "requirements": result.requirements,
        "obstacles": result.obstacles,
        "notes": result.notes,
    }


def _print(design: "Design", result: "Verification") -> None:
    n, p = design.shape
    print_paragraph(
        f"{n:,} × {p:,}, s = {result.s}, normalisation: {result.normalization}. "
        "Columns count from 0.\n"
    )
    if lost := result.conclusions.lost_rows:
        print_paragraph(
            f"Each result is for the worst case of up to {lost:,} lost row{'s' * (lost > 1)}, "
            "which the decoder must leave out. X and z stand for the rows that remain.\n"
        )
    for line in (*_recovery(design, result), "", *_oracle_inequalities(result.conclusions)):
        print_paragraph(line)
    if result.constants:
        print_paragraph()
        rows = [_row(claim) for claim in result.constants.values()]
        print_table(["constant", "value", "lower end; upper end"], rows)
        for line in _witnesses(design, result.constants.values()):
            print_paragraph(line, indent="  ")
    print_paragraph()
    for note in result.notes:
        print_paragraph(note)
    for text, verdict in result.requirements.items():
        advice = f". {_advice(result.obstacles[text])}" if text in result.obstacles else "."
        print_paragraph(f"Required {text}: {verdict}{advice}")
    summary = _threshold_text(result.conclusions)
    print_paragraph(f"In short{in_worst_case(lost)}, exact recovery is {summary}.")


def _threshold_text(conclusions: "Conclusions") -> str:
    proved, failing = conclusions.recovery_s, conclusions.failing_s
    text = f"proved up to s = {proved:,}" if proved else "not proved for any s"
    return f"{text}; fails at s = {failing:,}" if failing else text


def _recovery(design: "Design", result: "Verification") -> Iterator[str]:
    conclusions, witness = result.conclusions, result.threshold.witness
    opening = f"Exact recovery by basis pursuit is {_threshold_text(conclusions)}"
    if witness:
        signs = ["-" if value < 0 else "+" for value in witness.support_values]
        yield f"{opening}, on these columns:"
        yield f"  {listed(design, witness.support, _FAILING_COLUMNS_SHOWN)}"
        yield f"  with the signs {' '.join(signs[:_FAILING_COLUMNS_SHOWN])}"
        if witness.lost_rows:
            yield f"  {without_rows(design, witness.lost_rows)}"
        elif conclusions.lost_rows:
            yield "  whichever rows are lost, and also if none is"
    elif conclusions.failing_s:
        kept_rows = design.shape[0] - conclusions.lost_rows
        yield f"{opening}, as any {kept_rows + 1:,} columns are dependent."
    else:
        yield f"{opening}."
    if conclusions.recovery_s:
        yield f"The proof is by {conclusions.recovery_route}."
    verdict = f"At s = {result.s:,}, recovery of every signal is {conclusions.recovery}."
    obstacle = result.obstacles.get("recovery")
    yield verdict if obstacle is None else f"{verdict} {_advice(obstacle)}"
    if not conclusions.recovery:
        file = shlex.quote(str(click.get_current_context().params["file"]))
        whole = " with no row lost" * (conclusions.lost_rows > 0)
        yield (
            f"Typical signals may be recovered all the same. To measure how often{whole}, run:"
            f"\n  expander-designs assess {file} -s {result.s} --sigma 0"
        )


def _advice(obstacle: str) -> str:
    if obstacle:
        return f"More time is unlikely to help: {obstacle}."
    return "A longer --time-limit may decide it."


def _oracle_inequalities(conclusions: "Conclusions") -> Iterator[str]:
    from designs.guarantees.oracle_bounds import default_lam, sparse_bounds

    s, pair, verdict = conclusions.s, conclusions.oracle_pair, conclusions.expander
    status = "does not apply: this is no left-regular graph" if verdict is None else f"is {verdict}"
    if not conclusions.lost_rows:
        yield f"de Castro's hypothesis, a ({2 * s}, {EXPANDER_EPSILON})-expander, {status}."
    if conclusions.udp is None:
        yield f"No oracle inequality is proved at s = {s}: it needs UDP with κ < {RECOVERY_KAPPA}."
    if pair:
        yield f"UDP holds at s = {pair.s} with {pair.text(7)}, by {pair.route}."
        yield f"So for any {pair.s}-sparse signal, and noise z with ‖Xᵀz‖∞ ≤ λ₀:"
        for estimator, name in (("lasso", "Lasso"), ("dantzig", "Dantzig selector")):
            bounds, lam = sparse_bounds(estimator, pair), default_lam(estimator, pair, 1.0)
            l1, prediction = (rounded(x, ROUND_CEILING) for x in (bounds.l1, bounds.prediction))
            yield (
                f"  {name} at λ = {lam:.7g}·λ₀: "
                f"ℓ₁ error ≤ {l1}·λ₀, prediction error ≤ {prediction}·λ₀"
            )


def _row(claim: "Claim") -> list[str]:
    values = [f"{name} = {value}" for name, value in claim.parameters.items() if name != "set_size"]
    value = interval_text(claim) + ", tight" * claim.tight
    if claim.exact:
        value = f"{rounded(claim.upper, ROUND_CEILING)}, exact"
    name = f"{claim.name}({', '.join([str(claim.order), *values])})"
    return [name, value, f"{claim.lower_source}; {claim.upper_source}"]


def _witnesses(design: "Design", claims: Iterable["Claim"]) -> Iterator[str]:
    users: dict[tuple[tuple[int, ...], tuple[int, ...]], list[str]] = {}
    for claim in claims:
        if columns := witness_columns(claim.witness):
            users.setdefault((columns, witness_rows(claim.witness)), []).append(claim.name)
    if users:
        yield "\nThe witnesses are on these columns:"
    for (columns, rows), names in users.items():
        loss = f", {without_rows(design, rows)}" if rows else ""
        yield f"  {', '.join(names)}: {listed(design, columns, _COLUMNS_SHOWN)}{loss}"
