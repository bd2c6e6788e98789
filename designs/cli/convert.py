"""Write a design in another format."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from designs import files
from designs.cli.info import size_line, summary
from designs.cli.options import Reading, json_option, read_design, reading_options
from designs.cli.output import print_json, print_note, progress_bar
from designs.cli.paths import INPUT, OUTPUT

if TYPE_CHECKING:
    from designs.design import Design

_WORTH_A_WARNING = 10**8


@click.command()
@click.argument("source", metavar="IN", type=INPUT)
@click.argument("output", metavar="OUT", type=OUTPUT)
@reading_options
@json_option
def command(source: Path, output: Path, reading: Reading, as_json: bool) -> None:
    """Write a design in another format.

    The extension of OUT chooses it: .npz, .mtx, .mtx.gz, .mat, .npy, .csv, .tsv, .alist, .graphml,
    or .json for the recipe alone.
    """
    files.check_output(output)
    write_design(read_design(source, reading), output, as_json)


def write_design(design: "Design", output: Path, as_json: bool, **facts: Any) -> None:
    """State the size, then write the file."""
    from expanders._support.memory import format_bytes

    if not as_json:
        click.echo(size_line(design))
    size = files.check_output(output, design)
    if size and size > _WORTH_A_WARNING:
        print_note(f"{output} will take about {format_bytes(size)}")
    with progress_bar("writing") as progress:
        notes = files.save(design, output, progress)
    for note in notes:
        print_note(note)
    if as_json:
        print_json({**summary(design), **facts, "file": output, "notes": notes})
    else:
        click.echo(f"wrote {output} ({format_bytes(output.stat().st_size)})")
