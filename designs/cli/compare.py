"""Compare deterministic designs with random ones and with a user's own."""

import re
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
from designs.cli.paths import INPUT, OUTPUT
from designs.cli.quoting import command_line
from designs.experiments.comparison.names import (
    BASELINES,
    DETERMINISTIC,
    ESTIMATORS,
    FAMILIES,
    RANDOM,
    SIGNED,
)
from designs.simulation.noises import NOISES
from designs.simulation.signals import SIGNALS


def _names(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    """A list with commas between its items, or the word none."""
    return None if text is None else [] if text == "none" else text.replace(",", " ").split()


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    words = _names(context, option, text)
    return None if words is None else [click.INT(word, option, context) for word in words]


@click.command()
@click.argument("files", nargs=-1, type=INPUT)
@click.option("-p", type=int, help="Columns: the number of unknowns. FILES set it too.")
@click.option("-s", type=int, help="Non-zeros that the plan must prove, where the sweep starts.")
@click.option(
    "-o", "--output", "out", type=OUTPUT, required=True, help="The folder for the results."
)
@click.option("--rows", type=int, help="Give each family its best design within this many rows.")
@click.option(
    "--family", "families", multiple=True, help=f"May be repeated: {', '.join(FAMILIES)}."
)
@click.option("--signed", is_flag=True, help="Add a greedy graph with chosen signs.")
@click.option("--baselines", callback=_names, help=f"Some of {','.join(BASELINES)}, or none.")
@click.option(
    "--estimators",
    callback=_names,
    help=f"Some of {','.join(ESTIMATORS)}; by default the first two.",
)
@click.option("--sparsities", callback=_numbers, help="Only these values of s, such as 10,20,40.")
@click.option("--signal", help=f"One of {', '.join(SIGNALS)}; by default the first.")
@click.option("--noise", help=f"One of {', '.join(NOISES)}; by default the first.")
@click.option("--sigma", type=float, help="The noise's standard deviation (0.1).")
@click.option("--lam", type=float, help="λ of lasso and dantzig; by default the noise level.")
@click.option("--amplitude", type=float, help="Entries have sizes from this (1) to twice this.")
@click.option("--nonnegative", is_flag=True, help="All entries are positive.")
@click.option("--no-sweep", is_flag=True, help="Keep to the given s and σ.")
@click.option("--budget", type=float, help="A factor on the work allowed (1); inf drops no point.")
@click.option("--trials", type=int, help="Paired trials at each point (20).")
@runner_options
@reading_options
@json_option
def command(
    files: tuple[Path, ...],
    families: tuple[str, ...],
    no_sweep: bool,
    reading: Reading,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare deterministic designs with random ones, and with FILES.

    \b
    compare -p 2000 -s 3 --signed -o report
    compare -p 2000 --rows 200 --family greedy --family guv --sparsities 5,10,20 -o report

    Writes report.html, summary.json, trials.csv, the figures, the tables and the designs into the
    folder. After an interruption, the same command resumes.
    """
    from designs.experiments.comparison import answer, tables

    names = [DETERMINISTIC, *BASELINES, *families, *[SIGNED] * options["signed"]]
    names += [file.stem for file in files]
    given = {}
    for file in files:
        is_taken = names.count(file.stem) > 1 or re.fullmatch(rf"{RANDOM}-\d+", file.stem)
        given[f"file {file}" if is_taken else file.stem] = read_design(file, reading)
    chosen = {name: value for name, value in options.items() if value is not None}
    if len(families) == 1 and "rows" not in chosen:
        chosen["family"] = families[0]  # This is still the plan, and is called deterministic.
    elif families:
        chosen["families"] = families
    with progress_bar("trials") as progress:
        result = designs.compare(
            given=given, sweep=not no_sweep, progress=progress, command=command_line(), **chosen
        )
    if as_json:
        print_json(result.summary())
    else:
        winners = tables.winners_on_a_screen(result)
        print_paragraph(tables.setting(result))
        print_table(winners.headers, winners.rows)
        notes = [*answer.signal_bounds_in_words(result), *answer.cautions(result)]
        print_paragraph("\n".join(["", *notes, f"Report: {options['out'] / 'report.html'}"]))
    exit_after_trials(result.violations, result.unconverged > 0)
