"""Options and arguments that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import designs
from designs.cli.output import print_note
from designs.cli.paths import INPUT
from designs.files.tables.headings import LAYOUTS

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
    @click.option(
        "--layout",
        type=click.Choice(LAYOUTS),
        help="What a text file or workbook holds: a table of values, a line for each sample with "
        "its pools, a line for each pool with its samples, or one sample and one pool a line.",
    )
    @click.option(
        "--columns",
        "design_columns",
        metavar="A,B",
        help="The columns of the design's file that matter, by heading or number: the sample's "
        "first.",
    )
    @click.option(
        "--encoding",
        metavar="NAME",
        help="Of the text files, such as cp1251.  [default: UTF-8, UTF-16 or Windows-1252]",
    )
    @wraps(command)
    def gathered(design_columns: str | None, **arguments: Any) -> None:
        reading = {name: arguments.pop(name) for name in ("transpose", "layout", "encoding")}
        command(reading=reading | {"columns": design_columns}, **arguments)

    return gathered


def column_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options of every command that takes readings. It receives them as `columns`."""

    @click.option("--names", metavar="COLUMN", help="The column that names the pools.")
    @click.option(
        "--values",
        metavar="COLUMN",
        multiple=True,
        help="A column that holds readings; repeat it for several.  [default: all that do]",
    )
    @click.option(
        "--where",
        metavar="COLUMN=VALUE",
        multiple=True,
        callback=_conditions,
        help="Read only the lines with this value, such as Target=N1. It may be repeated.",
    )
    @click.option(
        "--wells",
        type=INPUT,
        metavar="FILE",
        help="A table of the pools and their wells, such as a plan's readings.csv, for readings "
        "that name only wells.",
    )
    @wraps(command)
    def gathered(**arguments: Any) -> None:
        columns = {
            name: arguments.pop(name) or None for name in ("names", "values", "where", "wells")
        }
        command(columns=columns, **arguments)

    return gathered


def _conditions(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    conditions: dict[str, str] = {}
    for text in texts:
        column, sign, value = map(str.strip, text.partition("="))
        if not (column and sign) or conditions.setdefault(column, value) != value:
            raise click.BadParameter(f"must give a column one value, as in Target=N1, got {text!r}")
    return conditions


def read_design(path: Path, reading: Reading) -> "Design":
    design = designs.load(path, **reading)
    for note in design.notes:
        print_note(note)
    return design


def runner_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options of every command that runs trials. Only the seed changes a result."""
    for option in (
        click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
        click.option("--jobs", type=int, help="Run in this many local processes."),
        click.option("--seed", type=int, default=0, show_default=True, help="Of the trials."),
    ):
        command = option(command)
    return command
