"""Read a design, and let a recipe stand only once the stored matrix bears it out."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
from scipy import sparse

from designs.design import Design, from_matrix
from designs.files import formats
from designs.files.checks import checked_matrix
from designs.files.contents import Contents, opened
from designs.recipes import from_recipe


def load(path: str | PathLike[str], transpose: bool | None = None) -> Design:
    """The design in a file. Its `notes` say what a user should know of how it was read.

    `transpose` says whether to exchange the file's rows and columns. A table with more rows than
    columns needs it, either way. `data.mat:A` chooses one of several variables or sheets.
    """
    with opened(path, transpose=transpose) as source:
        contents = formats.read(source)
        if contents.matrix is not None:
            contents = _oriented(contents, transpose)
            design, remarks = _stored_design(contents)
        elif transpose:
            raise ValueError("holds a recipe, which cannot be transposed")
        else:
            design, remarks = from_recipe(contents.recipe), []
        notes = [f"{path}: {note}" for note in (*contents.notes, *remarks)]
        return design.annotated(
            row_labels=contents.row_labels, column_labels=contents.column_labels, notes=notes
        )


def _oriented(contents: Contents, transpose: bool | None) -> Contents:
    contents = replace(contents, matrix=checked_matrix(contents.matrix))
    if contents.matrix.ndim != 2:
        raise ValueError(f"holds a vector of {contents.matrix.size:,} values, not a matrix")
    if transpose:
        return contents.transposed()
    n, p = contents.matrix.shape
    if transpose is None and n > p and contents.recipe is None:
        shape = f"has more rows than columns ({n:,} × {p:,})"
        if contents.is_table:
            raise ValueError(
                f"{shape}: give --transpose if each row is an unknown, such as a sample, "
                "or --no-transpose if each is a measurement"
            )
        note = f"{shape} and was read as stored; --transpose exchanges them"
        return replace(contents, notes=(*contents.notes, note))
    return contents


def _stored_design(contents: Contents) -> tuple[Design, list[str]]:
    if contents.recipe is None:
        return from_matrix(contents.matrix), []
    try:
        return _borne_out(contents.recipe, sparse.csc_array(contents.matrix)), []
    except ValueError as error:
        note = f"the matrix does not match its recipe, and was loaded without it ({error})"
        return from_matrix(contents.matrix), [note]


def _borne_out(recipe: Any, matrix: sparse.csc_array) -> Design:
    _require_same_size(recipe, matrix)
    design = from_recipe(recipe)
    if (design.shape, design.nnz) != (matrix.shape, matrix.nnz):
        n, p = design.shape
        raise ValueError(f"the recipe gives {n:,} × {p:,} with {design.nnz:,} entries")
    for start, block in design.blocks():
        differences = block != matrix[:, start : start + block.shape[1]]
        if differences.nnz:
            column = start + np.flatnonzero(np.diff(differences.indptr))[0]
            raise ValueError(f"they differ in column {column}, counted from 0")
    return design


def _require_same_size(recipe: Any, matrix: sparse.csc_array) -> None:
    """Families that store their entries state their size, so a lie shows before they are built."""
    if not isinstance(recipe, Mapping):
        raise ValueError("a recipe must be a JSON object")
    n, p = matrix.shape
    stored = {"n": n, "p": p, "degree": matrix.nnz / p}
    for name, value in stored.items():
        if recipe.get(name, value) != value:
            raise ValueError(f"the recipe has {name} = {recipe[name]!r}, the matrix {value:.12g}")
    if "n" in recipe and "degree" not in recipe and 2 * matrix.nnz < n * p:
        raise ValueError("the recipe has no degree, and the matrix is sparse")
    # A field costs time and memory in proportion to its order, and each element has a row.
    if isinstance(recipe.get("q"), int) and recipe["q"] > max(n, 2**16):
        raise ValueError(f"the recipe has q = {recipe['q']}, the matrix only {n} rows")
