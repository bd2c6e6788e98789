"""Check a certificate against a design."""

from pathlib import Path

import click

import designs
from designs.cli.options import Reading, json_option, read_design, reading_options
from designs.cli.output import Status, print_json, print_paragraph, progress_bar
from designs.cli.paths import INPUT
from designs.strict_json import plain


@click.command()
@click.argument("file", type=INPUT)
@click.argument("certificate", type=INPUT)
@reading_options
@json_option
def command(file: Path, certificate: Path, reading: Reading, as_json: bool) -> None:
    """Prove a certificate's claims again from the matrix."""
    design = read_design(file, reading)
    with progress_bar("checking"):
        result = designs.check(design, certificate)
    if as_json:
        print_json(
            {"accepted": result.accepted, "normalization": design.normalization} | plain(result)
        )
    else:
        for claim in (*result.recovery, *result.confirmed):
            print_paragraph(f"confirmed: {claim}", "  ")
        if result.repeated:
            searches = "; ".join(result.repeated)
            print_paragraph(
                f"An exhaustive search has no short proof, so these were repeated: {searches}."
            )
        for problem in result.problems:
            print_paragraph(f"not confirmed: {problem}", "  ")
        verdict = "accepted" if result else "rejected"
        print_paragraph(f"The certificate is {verdict} (normalisation: {design.normalization}).")
    if not result:
        raise SystemExit(Status.REFUTED)
