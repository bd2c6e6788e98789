"""Reproduce the experiments of the papers."""

from typing import Any

import click

import designs
from designs.cli.options import json_option, runner_options
from designs.cli.output import exit_after_trials, print_json, print_paragraph, progress_bar
from designs.cli.paths import OUTPUT


@click.command()
@click.argument("paper", type=click.Choice(["de-castro", "dossal", "phase-transition"]))
@click.option(
    "-o", "--output", "out", type=OUTPUT, required=True, help="The folder for the results."
)
@click.option("--quick", is_flag=True, help="Small sizes and few trials.")
@runner_options
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Reproduce a paper's experiments, with deterministic designs beside them.

    \b
    de-castro         the oracle inequalities, as printed, corrected and for one signal
    dossal            support recovery by the Lasso: Figures 1 to 3
    phase-transition  basis pursuit against the Donoho–Tanner curve

    Writes report.html, summary.json, curves.csv and the figures into the folder. After an
    interruption, the same command resumes.
    """
    with progress_bar("trials") as progress:
        result = designs.reproduce(progress=progress, **options)
    if as_json:
        print_json(result)
    else:
        print_paragraph("\n".join([*result.answer, f"Report: {result.report}"]))
    exit_after_trials(result.violations, result.unconverged > 0)
