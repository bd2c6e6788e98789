"""Compare the deterministic design with random ones and with a user's own."""

import shlex
from pathlib import Path
from typing import Any

import click

import designs
from designs.cli.options import Reading, json_option, read_design, reading_options, runner_options
from designs.cli.output import exit_after_trials, print_json, print_table, progress_bar
from designs.cli.paths import INPUT, OUTPUT


@click.command()
@click.argument("files", nargs=-1, type=INPUT)
@click.option("-p", type=int, help="Columns: the number of unknowns. FILES set it too.")
@click.option("-s", type=int, required=True, help="Non-zeros that the plan must prove.")
@click.option(
    "-o", "--output", "out", type=OUTPUT, required=True, help="The folder for the results."
)
@click.option("--family", help="Of the deterministic design, such as reed-solomon or guv.")
@click.option("--sigma", type=float, help="The noise, beside entries of size 1 to 2 (0.1).")
@click.option("--no-sweep", is_flag=True, help="Keep to the given s and σ.")
@click.option("--trials", type=int, help="Paired trials at each point (20).")
@runner_options
@reading_options
@json_option
def command(
    files: tuple[Path, ...], no_sweep: bool, reading: Reading, as_json: bool, **options: Any
) -> None:
    """Compare the planned design with random ones, and with FILES.

    Writes report.html, summary.json, trials.csv, the figures and the designs into the folder.
    After an interruption, the same command resumes.
    """
    from designs.experiments.comparison import page
    from designs.experiments.comparison.run import BUILT_IN

    stems = [*BUILT_IN, *(file.stem for file in files)]
    given = {
        file.stem if stems.count(file.stem) == 1 else f"file {file}": read_design(file, reading)
        for file in files
    }
    chosen = {name: value for name, value in options.items() if value is not None}
    with progress_bar("trials") as progress:
        result = designs.compare(
            given=given, sweep=not no_sweep, progress=progress, command=_command_line(), **chosen
        )
    if as_json:
        print_json(result.summary())
    else:
        click.echo(page.setting(result))
        rows = page.proof_rows(result) + page.error_rows(result)
        print_table(["", *(design.name for design in result.designs)], rows)
        click.echo("\n".join(["", *result.answer, f"Report: {options['out'] / 'report.html'}"]))
    exit_after_trials(result.violations, result.unconverged > 0)


def _command_line() -> str:
    """The arguments that decide the results, so without --jobs and --cluster."""
    given = click.get_current_context().params
    words = ["expander-designs", "compare", *given["files"]]
    for name in ("p", "s", "family", "sigma", "trials", "seed"):
        if given[name] is not None:
            words += [f"-{name}" if len(name) == 1 else f"--{name}", given[name]]
    words += ["--no-sweep"] * given["no_sweep"]
    if given["transpose"] is not None:
        words.append("--transpose" if given["transpose"] else "--no-transpose")
    return shlex.join(map(str, [*words, "-o", given["out"]]))
