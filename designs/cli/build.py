"""Build a design, from a plan or from a family's parameters, and write it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import designs
from designs import files
from designs.cli.convert import write_design
from designs.cli.info import recipe_line
from designs.cli.options import json_option
from designs.cli.output import print_note, print_paragraph, progress_bar
from designs.cli.paths import OUTPUT
from designs.cli.plan_options import flag, plan_options, size_text
from designs.guarantees.table import EXPANDER, TYPICAL
from expanders._support.arguments import integer, real

if TYPE_CHECKING:
    from designs.design import Design
    from designs.planning import Plan

_OF_A_PLAN = {
    "s",
    "rows",
    "guarantee",
    "max_degree",
    "max_row_weight",
    "success",
    "nonnegative",
    "signal",
    "noise",
    "spread",
    "measure",
    "lost_rows",
    "jobs",
    "cluster",
}
_OF_A_FAMILY = {"n", "degree", "q", "k", "m", "h", "modulus", "entry"}


def _integers(text: str) -> list[int]:
    try:
        return [int(word) for word in text.strip("[]").replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter(
            f"must be integers with commas between them, got {text!r}"
        ) from None


@click.command()
@click.option("-o", "--output", type=OUTPUT, required=True, help="Its extension sets the format.")
@click.option("-p", type=int, help="Columns: the number of unknowns.")
@plan_options
@click.option("--family", help="Such as reed-solomon, guv, random, greedy or gaussian.")
@click.option("-n", type=int, help="Rows: the number of measurements.")
@click.option("--degree", type=int, help="Non-zeros in each column.")
@click.option("--q", type=int, help="The order of the field, a prime power.")
@click.option("--k", type=int, help="Coefficients of each polynomial.")
@click.option("--m", type=int, help="GUV: polynomials evaluated at each seed.")
@click.option("--h", type=int, help="GUV: the power that leads from one to the next.")
@click.option("--modulus", type=_integers, metavar="A,B,…", help="GUV: constant term first.")
@click.option("--entry", type=int, help="Packing: its place in the table, as `plan` prints it.")
@click.option("--seed", type=int, help="Of a random design, or of a plan's trials; 0 by default.")
@click.option("--signed", is_flag=True, help="Give the entries signs, which suit typical signals.")
@json_option
def command(output: Path, signed: bool, as_json: bool, **options: Any) -> None:
    """Build a design and write it to a file.

    \b
    The planned design:  build -p 10000 -s 10 -o x.npz
    A typical plan:      build -p 384 -s 4 --guarantee typical --sigma 1 --amplitude 5 -o x.npz
    One of a family:     build --family guv --q 16 --k 4 --m 2 --h 2 -o x.mtx

    A plan proves the oracle guarantee, unless --guarantee names another.

    The formats are .npz, .mtx, .mtx.gz, .mat, .npy, .csv, .tsv, .alist and .graphml. A .json file
    holds the recipe alone, for a design of any size, and a .h file is a C header for firmware.
    """
    from designs.planning import TypicalPlan
    from designs.planning.strength import entry_size

    given = {name: value for name, value in options.items() if value is not None}
    files.check_output(output)
    sigma, amplitude = given.get("sigma"), given.get("amplitude")
    if given.get("guarantee") != TYPICAL.name:
        # Only a typical plan depends on these. For other designs they ask for the entry size.
        _check_sizes(given.pop("sigma", None), given.pop("amplitude", None))
    plan = _plan(given) if "s" in given or "rows" in given else None
    design = plan.build() if plan else _from_family(given, output)
    n, p = design.shape
    if signed:
        # Signing can take minutes, and a format may hold the graph but not its signs.
        files.check_shape(output, n, p, design.nnz // p)
        design = design.signed()
    if n >= p:
        print_note(f"this design does not compress: it has {n:,} rows for {p:,} columns")
    size = None if sigma is None else entry_size(p, design.max_column_norm, sigma)
    if size and amplitude and amplitude < size and given.get("guarantee") != TYPICAL.name:
        hint = ": try --normalize binary" * (design.pattern is not None and design.scale < 1)
        print_note(f"entries of {amplitude:g} will often be missed in this design{hint}")
    if not as_json:
        print_paragraph(recipe_line(design))
    statement = plan and (_statement_with_signs(plan) if signed else plan.statement)
    facts: dict[str, Any] = {"guarantee": statement, "entry_size": size}
    if isinstance(plan, TypicalPlan):
        facts |= {"s": plan.s, "success": plan.success, "proved_s": plan.proved_s}
        if signed:
            facts |= {"success": None, "proved_s": plan.proved_s // 2}
    write_design(design, output, as_json, **facts)
    if as_json:
        return
    if statement:
        print_paragraph(statement)
    if size:
        whole = " and no row lost" * bool(plan and plan.lost_rows)
        print_paragraph(
            f"With σ = {sigma:g}{whole}, in the normalisation {design.normalization}, an entry "
            f"must be about {size_text(size)} or larger to be found."
        )
    if plan and "guarantee" not in given:
        print_paragraph("Other guarantees may need far fewer rows: `plan` compares them.")


def _statement_with_signs(plan: "Plan") -> str:
    """Signs keep the expansion, and turn the overlap's κ = sω/2d into sω/(d + ω).

    That is below the κ of 2s non-zeros without signs, so the plan's κ still holds for half its s.
    """
    if plan.guarantee == EXPANDER.name:
        return plan.statement
    if plan.guarantee == TYPICAL.name:
        return "The plan was made without signs: `assess` measures the success rate with them."
    halved = "Signs halve the s that a plan proves, so ask for twice the s that you need."
    if plan.s == 1:
        return f"{halved} This plan proves nothing of the signed design."
    return f"{halved} {replace(plan, s=plan.s // 2).statement}"


def _check_sizes(sigma: float | None, amplitude: float | None) -> None:
    if sigma is not None:
        real("sigma", sigma)
    elif amplitude is not None:
        raise ValueError("--amplitude needs --sigma, the noise to compare it with")


def _plan(given: dict[str, Any]) -> "Plan":
    _refuse(given.keys() & _OF_A_FAMILY, "a plan chooses")
    if "p" not in given:
        raise ValueError("a plan needs -p, the number of columns")
    if given.get("guarantee") != TYPICAL.name:
        return designs.plan(**given)
    with progress_bar("decoding trials") as progress:
        return designs.plan(**given, progress=progress)


def _from_family(given: dict[str, Any], output: Path) -> "Design":
    if "family" not in given:
        raise ValueError("give -p and -s for a planned design, or --family and its parameters")
    _refuse(given.keys() & _OF_A_PLAN, "only a plan, with -s or --rows, takes")
    # The families that take n hold all their entries, and may take long to build.
    n, p, degree = given.get("n", 0), given.get("p", 0), given.get("degree", given.get("n", 0))
    if p > 0 and 0 < degree <= n:
        files.check_shape(output, n, p, degree)
    if "shuffle" in given:
        given = {**given, "shuffle": [integer("shuffle", given["shuffle"], 0)]}
    return designs.from_recipe(given)


def _refuse(names: set[str], reason: str) -> None:
    if names:
        raise ValueError(f"{reason} {', '.join(map(flag, sorted(names)))}")
