"""Build a design, from a plan or from a family's parameters, and write it."""

from pathlib import Path
from typing import Any

import click

import designs
from designs import files
from designs.cli.convert import write_design
from designs.cli.info import recipe_line
from designs.cli.options import json_option
from designs.cli.output import print_note
from designs.cli.paths import OUTPUT

_PLANNING = ("s", "rows", "guarantee", "max_degree", "max_row_weight")


def _integers(text: str) -> list[int]:
    try:
        return [int(word) for word in text.strip("[]").replace(",", " ").split()]
    except ValueError:
        raise ValueError(f"must be integers with commas between them, got {text!r}") from None


@click.command()
@click.option("-o", "--output", type=OUTPUT, required=True, help="Its extension sets the format.")
@click.option("-p", type=int, help="Columns: the number of unknowns.")
@click.option("-s", type=int, help="Plan for signals with this many non-zeros.")
@click.option("--rows", type=int, help="Plan for the largest s within this many rows.")
@click.option("--guarantee", help="What the plan proves: oracle (default), recovery or expander.")
@click.option("--max-degree", type=int, help="Plan at most this many non-zeros in a column.")
@click.option("--max-row-weight", type=int, help="Plan at most this many non-zeros in a row.")
@click.option("--family", help="Such as reed-solomon, guv, random, greedy or gaussian.")
@click.option("-n", type=int, help="Rows: the number of measurements.")
@click.option("--degree", type=int, help="Non-zeros in each column.")
@click.option("--q", type=int, help="The order of the field, a prime power.")
@click.option("--k", type=int, help="Coefficients of each polynomial.")
@click.option("--m", type=int, help="GUV: polynomials evaluated at each seed.")
@click.option("--h", type=int, help="GUV: the power that leads from one to the next.")
@click.option("--modulus", type=_integers, metavar="A,B,…", help="GUV: constant term first.")
@click.option("--entry", type=int, help="Packing: its place in the table, as `plan` prints it.")
@click.option("--seed", type=int, help="Of a random or Gaussian design; 0 by default.")
@click.option("--normalize", help="l1 (the default for graphs), l2 or binary.")
@json_option
def command(output: Path, as_json: bool, **options: Any) -> None:
    """Build a design and write it to a file.

    \b
    The planned design:  build -p 10000 -s 10 -o x.npz
    One of a family:     build --family guv --q 16 --k 4 --m 2 --h 2 -o x.mtx

    The formats are .npz, .mtx, .mtx.gz, .mat, .npy, .csv, .tsv, .alist and .graphml. A .json file
    holds the recipe alone, for a design of any size.
    """
    given = {name: value for name, value in options.items() if value is not None}
    files.check_output(output)
    statement = None
    if "s" in given or "rows" in given:
        _refuse(given.keys() - {*_PLANNING, "p", "family", "normalize"}, "a plan chooses")
        if "p" not in given:
            raise ValueError("a plan needs -p, the number of columns")
        normalize = given.pop("normalize", "l1")
        plan = designs.plan(**given)
        design, statement = plan.build(normalize), plan.statement
    elif "family" in given:
        _refuse(given.keys() & set(_PLANNING), "only a plan, with -s or --rows, takes")
        # The families that take n hold all their entries, and may take long to build.
        n, p, degree = given.get("n", 0), given.get("p", 0), given.get("degree", given.get("n", 0))
        if p > 0 and 0 < degree <= n:
            files.check_shape(output, n, p, degree)
        design = designs.from_recipe(given)
    else:
        raise ValueError("give -p and -s for a planned design, or --family and its parameters")
    n, p = design.shape
    if n >= p:
        print_note(f"this design does not compress: it has {n:,} rows for {p:,} columns")
    if not as_json:
        click.echo(recipe_line(design))
    write_design(design, output, as_json, guarantee=statement)
    if statement and not as_json:
        click.echo(statement)


def _refuse(names: set[str], reason: str) -> None:
    if names:
        flags = ("-n" if name == "n" else f"--{name.replace('_', '-')}" for name in sorted(names))
        raise ValueError(f"{reason} {', '.join(flags)}")
