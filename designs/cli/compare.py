"""Compare deterministic designs with random ones and with a user's own."""

import shlex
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
from designs.experiments.comparison.names import BASELINES, DETERMINISTIC, ESTIMATORS, FAMILIES
from designs.simulation.noises import NOISES
from designs.simulation.signals import SIGNALS

# These change how a comparison is run or shown, and none of its results.
_NOT_QUOTED = ("jobs", "cluster", "as_json")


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
    compare -p 2000 -s 3 -o report
    compare -p 2000 --rows 200 --family greedy --family guv --sparsities 5,10,20 -o report

    Writes report.html, summary.json, trials.csv, the figures and the designs into the folder.
    After an interruption, the same command resumes.
    """
    from designs.experiments.comparison import tables

    stems = [DETERMINISTIC, *BASELINES, *families, *(file.stem for file in files)]
    given = {
        file.stem if stems.count(file.stem) == 1 else f"file {file}": read_design(file, reading)
        for file in files
    }
    chosen = {name: value for name, value in options.items() if value is not None}
    if len(families) == 1 and "rows" not in chosen:
        chosen["family"] = families[0]  # This is still the plan, and is called deterministic.
    elif families:
        chosen["families"] = families
    with progress_bar("trials") as progress:
        result = designs.compare(
            given=given, sweep=not no_sweep, progress=progress, command=_command_line(), **chosen
        )
    if as_json:
        print_json(result.summary())
    else:
        winners, proofs = tables.winners(result), tables.proofs(result)
        print_table(winners.headers, winners.rows)
        print_paragraph(f"\n{tables.setting(result)}")
        print_table(proofs.headers, [*proofs.rows, *tables.errors(result).rows])
        print_paragraph(
            "\n".join(["", *result.answer, f"Report: {options['out'] / 'report.html'}"])
        )
    exit_after_trials(result.violations, result.unconverged > 0)


def _command_line() -> str:
    """The arguments that decide the results, as a command that repeats them."""
    context = click.get_current_context()
    words: list[object] = ["expander-designs", "compare", *context.params["files"]]
    for option in context.command.params:
        name = option.name or ""
        is_given = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        if not isinstance(option, click.Option) or not is_given or name in _NOT_QUOTED:
            continue
        value = context.params[name]
        if option.is_flag:
            words.append((option.opts if value else option.secondary_opts)[0])
            continue
        for item in value if option.multiple else [value]:
            text = (",".join(map(str, item)) or "none") if isinstance(item, list) else item
            words += [option.opts[0], text]
    return shlex.join(map(str, words))
