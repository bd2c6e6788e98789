"""Describe the design in a file."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from designs.cli.options import Reading, json_option, read_design, reading_options
from designs.cli.output import print_json
from designs.cli.paths import INPUT

if TYPE_CHECKING:
    from designs.design import Design

_LABELS_SHOWN = 3


@click.command()
@click.argument("file", type=INPUT)
@reading_options
@json_option
def command(file: Path, reading: Reading, as_json: bool) -> None:
    """Show a design's size, weights, recipe and hash."""
    design = read_design(file, reading)
    facts = {**summary(design), **_weights(design)}
    if as_json:
        print_json(
            {**facts, "row_labels": design.row_labels, "column_labels": design.column_labels}
        )
        return
    lines = {
        "design": size_line(design),
        "column weights": _span(facts["column_weights"]),
        "row weights": _span(facts["row_weights"]),
        "non-zero value": design.pattern and "±" * (not design.graph) + repr(design.scale),
        "row labels": _first(design.row_labels),
        "column labels": _first(design.column_labels),
        "recipe": recipe_line(design),
        "sha256": design.sha256,
    }
    for name, text in lines.items():
        if text:
            click.echo(f"{name:<16}{text}")


def summary(design: "Design") -> dict[str, Any]:
    """The keys that `info`, `build` and `convert` share."""
    return {
        "n": design.shape[0],
        "p": design.shape[1],
        "degree": design.pattern and design.pattern.degree,
        "nnz": design.nnz,
        "normalization": design.normalization,
        "sha256": design.sha256,
        "recipe": design.recipe,
    }


def size_line(design: "Design") -> str:
    n, p = design.shape
    kind = "not a left-regular graph"
    if design.pattern:
        kind = f"left degree {design.pattern.degree}" + ", with signs" * (not design.graph)
    return (
        f"{n:,} rows × {p:,} columns, {kind}, {design.nnz:,} non-zeros, "
        f"normalisation: {design.normalization}"
    )


def recipe_line(design: "Design") -> str:
    recipe = design.recipe or {"family": "none"}
    shown = (name for name in recipe if name not in ("version", "family", "normalize"))
    return ", ".join([recipe["family"], *(f"{name} = {recipe[name]}" for name in shown)])


def _weights(design: "Design") -> dict[str, list[int] | None]:
    """The least and the most non-zeros of a column and of a row, where counting is quick."""
    import numpy as np

    from designs.design import MAX_HASHED_ENTRIES
    from designs.files.checks import MAX_EMPTY

    n = design.shape[0]
    if design.pattern and (design.nnz > MAX_HASHED_ENTRIES or n > MAX_EMPTY):
        return {"column_weights": [design.pattern.degree] * 2, "row_weights": None}
    rows, columns = np.zeros(n, np.int64), set()
    for _, block in design.blocks():
        rows += np.bincount(block.indices, minlength=n)
        counts = np.diff(block.indptr)
        columns |= {counts.min(), counts.max()}
    return {"column_weights": [min(columns), max(columns)], "row_weights": [rows.min(), rows.max()]}


def _span(ends: list[int] | None) -> str | None:
    return " to ".join(f"{end:,}" for end in sorted(set(ends))) if ends else None


def _first(labels: tuple[str, ...] | None) -> str | None:
    if labels is None:
        return None
    return ", ".join(map(repr, labels[:_LABELS_SHOWN])) + ", …" * (len(labels) > _LABELS_SHOWN)
