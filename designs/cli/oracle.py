"""Test a design's oracle inequalities by simulation."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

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
from designs.cli.paths import INPUT, OUTPUT
from designs.cli.quoting import command_line
from designs.simulation.signals import SIGNALS

if TYPE_CHECKING:
    from designs.design import Design
    from designs.experiments import OracleResult


def _lams(context: click.Context, option: click.Parameter, text: str | None) -> list[float] | None:
    return None if text is None else [click.FLOAT(lam, option, context) for lam in text.split(",")]


@click.command()
@click.argument("file", type=INPUT)
@click.option("-s", type=int, required=True, help="Large entries in each signal.")
@click.option("--sigma", type=float, required=True, help="The noise's standard deviation.")
@click.option("--trials", type=int, default=100, show_default=True, help="Signals to draw.")
@click.option(
    "--bounds",
    type=click.Choice(["corrected", "signal", "printed"]),
    default="corrected",
    show_default=True,
    help="corrected: for every signal. signal: for each trial's own, up to the phase transition. "
    "printed: de Castro's Theorems 1.1 and 1.2 as published, with his λ.",
)
@click.option(
    "--lam", "lams", callback=_lams, metavar="A,B,…", help="Fit each trial at each of these λ."
)
@click.option(
    "--signal", help=f"One of {', '.join(SIGNALS)}; by default the first and last in turn."
)
@click.option(
    "--amplitude",
    type=float,
    help="Entries have sizes from this to twice this; by default it varies from trial to trial.",
)
@click.option(
    "--covariance", type=INPUT, help="An n × n matrix. The noise's covariance is σ² times it."
)
@click.option("-o", "--output", "out", type=OUTPUT, help="A folder for the trials and a report.")
@runner_options
@reading_options
@json_option
def command(
    file: Path, covariance: Path | None, reading: Reading, as_json: bool, **options: Any
) -> None:
    """Test the errors of the Lasso and Dantzig against their bounds.

    \b
    oracle design.npz -s 3 --sigma 0.1
    oracle design.npz -s 25 --sigma 0.01 --bounds signal --lam 0.01,0.02,0.05 -o report

    Exits 1 if a bound is violated, and 3 if an inequality could not be tested or a fit did not
    converge.
    """
    design = read_design(file, reading)
    as_table = {"layout": "table", "transpose": False, "encoding": reading["encoding"]}
    matrix = None if covariance is None else read_design(covariance, as_table).toarray()
    with progress_bar("oracle trials") as progress:
        result = designs.oracle(
            design, covariance=matrix, progress=progress, command=command_line(), **options
        )
    if as_json:
        print_json(result)
    else:
        _print_result(design, result, by_lam=options["lams"] is not None)
    if result.bounds != "signal" and (not result.checks or result.checks[0].unbounded):
        # A folder holds one experiment, so the command cannot name one that has been written.
        out = None if result.report else options["out"]
        advice = "Bounds for the signal at hand reach larger s and lower λ:"
        click.echo(f"{advice}\n  {command_line(bounds='signal', out=out)}", err=as_json)
    exit_after_trials(result.violations, not result.complete)


def _print_result(design: "Design", result: "OracleResult", by_lam: bool) -> None:
    from designs.experiments.inequalities import tables

    if result.checks:
        print_paragraph(tables.setting(design, result))
        table = tables.checks(result)
        print_table(table.headers, table.rows)
        if by_lam:
            signal, noise = result.by_lam[0]["signal"], result.by_lam[0]["noise"]
            rows = [r for r in result.by_lam if (r["signal"], r["noise"]) == (signal, noise)]
            print_paragraph(
                f"\nMedians for {signal} signals and {noise} noise (ratio: error / bound):"
            )
            table = tables.by_lam(rows, ["estimator"])
            print_table(table.headers, table.rows)
    print_paragraph("\n".join(tables.conclusion(result)))
    if result.report:
        print_paragraph(f"Report: {result.report}")
