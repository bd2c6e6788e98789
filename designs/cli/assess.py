"""Measure how often a design decodes."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import designs
from designs.cli.info import size_line
from designs.cli.options import Reading, json_option, read_design, reading_options, runner_options
from designs.cli.output import print_json, print_paragraph, print_table, progress_bar
from designs.cli.paths import INPUT, OUTPUT
from designs.cli.scenario_options import scenario_options

if TYPE_CHECKING:
    from designs.simulation.assessment import Assessment


@click.command()
@click.argument("file", type=INPUT)
@click.option("-s", type=int, required=True, help="Non-zeros in each signal.")
@click.option("--sigma", type=float, required=True, help="The noise's standard deviation.")
@scenario_options
@click.option("--trials", type=int, default=200, show_default=True, help="Signals to draw.")
@click.option("--eta", type=float, help="As for recover: its accepted chance of a false entry.")
@click.option("-o", "--output", "folder", type=OUTPUT, help="A folder, from which a run resumes.")
@runner_options
@reading_options
@json_option
def command(file: Path, reading: Reading, as_json: bool, **options: Any) -> None:
    """Measure how often recover is right and reliable.

    \b
    assess design.npz -s 10 --sigma 1 --amplitude 5

    The result is a simulation's, with its 95% interval, and proves nothing.
    """
    design = read_design(file, reading)
    given = {name: value for name, value in options.items() if value is not None}
    with progress_bar("decoding trials") as progress:
        measured = designs.assess(design, progress=progress, **given)
    if as_json:
        print_json({**vars(measured), "rate": measured.rate, "statement": measured.statement})
        return
    print_paragraph(size_line(design))
    print_paragraph(f"{measured.statement}\n")
    _print_tallies(measured)


def _print_tallies(measured: "Assessment") -> None:
    from designs.simulation.decoding_trials import FAILURES
    from designs.simulation.intervals import percent_range

    columns = [*measured.by_signal.items()] + [("all", measured)] * (len(measured.by_signal) > 1)
    tallies = [tally for _, tally in columns]
    rows = [
        ["trials", *(f"{tally.trials:,}" for tally in tallies)],
        ["right and reliable", *(f"{tally.successes:,}" for tally in tallies)],
        ["95% interval", *(percent_range(tally.lower, tally.upper) for tally in tallies)],
        *(
            [meaning, *(f"{tally.failures[name]:,}" for tally in tallies)]
            for name, meaning in FAILURES.items()
        ),
    ]
    print_table(["signal", *(name for name, _ in columns)], rows)
