"""Options and arguments that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import designs
from designs.cli.output import print_note

if TYPE_CHECKING:
    from designs.design import Design

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
Reading = dict[str, Any]
"""How to read a design's file: the keyword arguments of `designs.load`."""


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options of every command that reads a matrix. It receives them as `reading`."""

    @click.option(
        "--transpose/--no-transpose",
        default=None,
        help="Whether the file has a row for each unknown, not for each measurement.",
    )
    @wraps(command)
    def gathered(transpose: bool | None, **arguments: Any) -> None:
        command(reading={"transpose": transpose}, **arguments)

    return gathered


def read_design(path: Path, reading: Reading) -> "Design":
    design = designs.load(path, **reading)
    for note in design.notes:
        print_note(note)
    return design


def runner_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options of every command that runs trials. None changes a result but the seed."""
    for option in (
        click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
        click.option("--jobs", type=int, help="Run in this many local processes."),
        click.option("--seed", type=int, default=0, show_default=True, help="Of the trials."),
    ):
        command = option(command)
    return command
