"""Name the differences between two designs."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from designs.cli.options import Reading, json_option, read_design, reading_options
from designs.cli.output import Status, print_json, print_paragraph
from designs.cli.paths import INPUT
from designs.strict_json import plain

if TYPE_CHECKING:
    from designs.design import Design
    from designs.design.differences import Differences

_SHOWN = 10


@click.command()
@click.argument("a", type=INPUT)
@click.argument("b", type=INPUT)
@reading_options
@json_option
def command(a: Path, b: Path, reading: Reading, as_json: bool) -> None:
    """Name the columns, rows and entries in which two designs differ.

    Exit 0 if the matrices are equal, and otherwise 1. Rows and columns are matched by label where
    both files have labels, and otherwise by their place, counted from 0.

    The options for reading apply to each text file or workbook or, if there is none, to B.
    """
    from designs.design.differences import differences

    is_table = [_holds_cells(path) for path in (a, b)]
    first = read_design(a, reading if is_table[0] else {})
    second = read_design(b, reading if is_table[1] or not is_table[0] else {})
    found = differences(first, second)
    if as_json:
        shapes = [first.shape, second.shape]
        print_json({"equal": found.equal, "only": found.only, "shapes": shapes} | plain(found))
    else:
        _print({"A": (a, first), "B": (b, second)}, found)
    if not found.equal:
        raise SystemExit(Status.REFUTED)


def _holds_cells(path: Path) -> bool:
    from designs.files.contents import opened
    from designs.files.formats import registry

    with opened(path) as source:
        return registry.holds_cells(source)


def _print(files: dict[str, tuple[Path, "Design"]], found: "Differences") -> None:
    for name, (path, design) in files.items():
        print_paragraph(f"{name}: {path}, {design.shape[0]:,} × {design.shape[1]:,}")
    if found.compared_columns:
        print_paragraph(f"Only the first {found.compared_columns:,} columns were compared.")
    print_paragraph("The matrices are equal." if found.equal else "The matrices differ:")
    if found.compared_columns and len({design.shape[1] for _, design in files.values()}) > 1:
        print_paragraph("  in their number of columns")
    for finding in found.findings(("A", "B"), _SHOWN):
        print_paragraph(f"  {finding}", indent="  ")
    if found.entry_count > _SHOWN:
        print_paragraph(f"  and {found.entry_count - _SHOWN:,} more entries")
    for word, side in (("row", found.rows), ("column", found.columns)):
        if side.renamed:
            (old, new), more = side.renamed[0], len(side.renamed) - 1
            others = f", and {more:,} more are renamed" * (more > 0)
            print_paragraph(f"The {word} {old!r} of A is called {new!r} in B{others}.")
