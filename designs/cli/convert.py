"""Write a design in another format."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from designs import files
from designs.cli.info import size_line, summary
from designs.cli.options import Reading, json_option, read_design, reading_options
from designs.cli.output import print_json, print_note, print_paragraph, progress_bar
from designs.cli.paths import OUTPUT
from designs.files.atomic import same_file, split_part

if TYPE_CHECKING:
    from designs.design import Design

_WORTH_A_WARNING = 10**8


# IN is not of the type INPUT, because this command alone may replace the file that it reads.
@click.command()
@click.argument("source", metavar="IN", type=click.Path(path_type=Path))
@click.argument("output", metavar="OUT", type=OUTPUT)
@reading_options
@json_option
def command(source: Path, output: Path, reading: Reading, as_json: bool) -> None:
    """Write a design in another format.

    The extension of OUT chooses it: .npz, .mtx, .mtx.gz, .mat, .npy, .csv, .tsv, .alist, .graphml,
    .h for a C header, or .json for the recipe alone. OUT may be IN only if nothing in the file
    would be lost.
    """
    files.check_output(output)
    design = read_design(source, reading)
    if same_file(source, output):
        _require_nothing_lost(split_part(source)[0], design, output)
    write_design(design, output, as_json)


def _require_nothing_lost(source: Path, design: "Design", output: Path) -> None:
    from designs.files.losses import refuse_lossy_rewrite

    # Through a link, one file can have two extensions, and so be written in the wrong format.
    if source.suffix.lower() != output.suffix.lower():
        raise ValueError(
            f"{output}: the output would replace an input, {source}; choose another name"
        )
    with TemporaryDirectory(dir=output.parent) as folder:
        trial = Path(folder, output.name)
        files.save(design, trial)
        refuse_lossy_rewrite(source, trial)


def write_design(design: "Design", output: Path, as_json: bool, **facts: Any) -> None:
    """State the size, then write the file."""
    from expanders._support.memory import format_bytes

    if not as_json:
        print_paragraph(size_line(design))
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
