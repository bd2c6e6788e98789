"""Test a design's oracle inequalities by simulation."""

from pathlib import Path
from typing import Any

import click

import designs
from designs.cli.options import Reading, json_option, read_design, reading_options, runner_options
from designs.cli.output import (
    exit_after_trials,
    print_json,
    print_paragraph,
    print_table,
    progress_bar,
)
from designs.cli.paths import INPUT
from designs.guarantees.kappa import EXPANDER_EPSILON


@click.command()
@click.argument("file", type=INPUT)
@click.option("-s", type=int, required=True, help="Large entries in each signal.")
@click.option("--sigma", type=float, required=True, help="The noise's standard deviation.")
@click.option("--trials", type=int, default=100, show_default=True, help="Signals to draw.")
@click.option(
    "--bounds",
    type=click.Choice(["corrected", "printed"]),
    default="corrected",
    show_default=True,
    help="printed: de Castro's Theorems 1.1 and 1.2 as published, with his λ.",
)
@runner_options
@reading_options
@json_option
def command(file: Path, reading: Reading, as_json: bool, **options: Any) -> None:
    """Test the errors of the Lasso and Dantzig against their bounds.

    Exits 1 if a bound is violated, and 3 if the design has no certificate or a fit did not
    converge.
    """
    design = read_design(file, reading)
    with progress_bar("oracle trials") as progress:
        result = designs.oracle(design, progress=progress, **options)
    if as_json:
        print_json(result)
    elif pair := result.certificate:
        print_paragraph(
            f"{design.shape[0]:,} × {design.shape[1]:,}, normalisation {result.normalization}, "
            f"s = {result.s}, σ = {result.sigma:g}"
        )
        expander = f"({2 * result.s}, {EXPANDER_EPSILON})-expander"
        print_paragraph(
            f"bounds as printed by de Castro, for a proved {expander}"
            if result.bounds == "printed"
            else f"certificate: {pair.text(4)} ({pair.route})"
        )
        counts = ("estimator", "loss", "trials", "violations", "off_event", "unconverged")
        worst = ("worst_error", "worst_bound", "worst_ratio", "worst_tolerance")
        rows = [
            [getattr(check, name) for name in counts]
            + [f"{getattr(check, name):.3g}" if check.trials else "" for name in worst]
            for check in result.checks
        ]
        headers = [name.replace("_", " ") for name in counts]
        print_table([*headers, "worst", "bound", "ratio", "tolerance"], rows, keys=2)
    if not as_json:
        print_paragraph(result.verdict)
    exit_after_trials(result.violations, not result.complete)
