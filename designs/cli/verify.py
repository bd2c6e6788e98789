"""Bound a design's constants, and say what follows from them."""

from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import click

from designs.cli.options import Reading, json_option, read_design, reading_options
from designs.cli.output import Status, print_json, print_table, progress_bar
from designs.cli.paths import INPUT, OUTPUT
from expanders._support.arguments import real
from expanders.bound import Verdict, rounded

if TYPE_CHECKING:
    from designs.design import Design
    from designs.verification import Conclusions, Verification
    from designs.verification.claims import Claim

_COLUMNS_SHOWN = 8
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
@click.option("--kappa", default="1/5", show_default=True, metavar="X", help="κ of udp and hs1.")
@click.option("--c0", default="1", show_default=True, metavar="X", help="c₀ of the cone.")
@click.option("--time-limit", type=float, help="Seconds to search, in place of the fixed budget.")
@click.option(
    "--require",
    multiple=True,
    metavar="CLAIM",
    help="Such as 'expansion<=1/12'. Exit 1 if it is refuted, and 3 if it is undecided.",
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
    """Bound a design's constants, and say what is proved."""
    deadline = None if time_limit is None else monotonic() + real("--time-limit", time_limit)
    from designs.files.atomic import writable_target
    from designs.verification import verify

    design = read_design(file, reading)
    if certificate and writable_target(certificate) == file.resolve():
        raise ValueError(f"{certificate}: the certificate would replace the design")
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
    entries = [claim.entry() for claim in result.constants.values()]
    if design.column_labels:
        for entry in entries:
            columns = _witness_columns(entry["witness"])
            entry["witness_labels"] = [design.column_labels[column] for column in columns]
    return {
        "n": design.shape[0],
        "p": design.shape[1],
        "s": result.s,
        "normalization": result.normalization,
        "constants": entries,
        "conclusions": result.conclusions,
        "requirements": result.requirements,
    }


def _print(design: "Design", result: "Verification") -> None:
    n, p = design.shape
    click.echo(
        f"{n:,} × {p:,}, s = {result.s}, normalisation: {result.normalization}. "
        "Columns count from 0.\n"
    )
    rows = [_row(design, claim) for claim in result.constants.values()]
    print_table(["constant", "value", "method", "witness"], rows)
    click.echo()
    for line in _sentences(result.conclusions):
        click.echo(line)
    for text, verdict in result.requirements.items():
        hint = "; a longer --time-limit may decide it" * (verdict is Verdict.UNDECIDED)
        click.echo(f"Required {text}: {verdict}{hint}.")


def _row(design: "Design", claim: "Claim") -> list[str]:
    values = [f"{name} = {value}" for name, value in claim.parameters.items() if name != "set_size"]
    lower, upper = rounded(claim.lower, ROUND_FLOOR), rounded(claim.upper, ROUND_CEILING)
    value = f"{upper}, exact" if claim.exact else f"[{lower}, {upper}]{', tight' * claim.tight}"
    columns = _witness_columns(claim.witness)
    shown = [
        f"{column} ({design.column_labels[column]})" if design.column_labels else str(column)
        for column in columns[:_COLUMNS_SHOWN]
    ]
    witness = ", ".join(shown) + ", …" * (len(columns) > _COLUMNS_SHOWN)
    return [f"{claim.name}({', '.join([str(claim.order), *values])})", value, claim.method, witness]


def _witness_columns(witness: Any) -> tuple[int, ...]:
    return tuple(getattr(witness, "support", witness) or ())


def _sentences(conclusions: "Conclusions") -> Iterator[str]:
    from designs.guarantees.oracle_bounds import default_lam, sparse_bounds

    s, pair = conclusions.s, conclusions.oracle_pair
    reach = f"proved up to s = {conclusions.recovery_s:,}, by {conclusions.recovery_route}"
    at_s = "" if conclusions.recovery else f" At s = {s} it is {conclusions.recovery}."
    yield (
        "Exact recovery by basis pursuit is "
        f"{reach if conclusions.recovery_s else 'not proved for any s'}.{at_s}"
    )
    verdict = conclusions.expander
    status = "does not apply: this is no left-regular graph" if verdict is None else f"is {verdict}"
    yield f"de Castro's hypothesis, a ({2 * s}, 1/12)-expander, {status}."
    if conclusions.udp is None:
        yield f"No oracle inequality is proved at s = {s}: that needs UDP with κ < 1/2."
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
