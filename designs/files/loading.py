"""Read a design. A recipe in the file is kept only if it gives the stored matrix."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

from scipy import sparse

from designs.design import Design, from_matrix
from designs.design.differences import first_differences
from designs.files.checks import checked_matrix
from designs.files.contents import Contents, opened
from designs.files.formats import registry
from designs.files.tables.headings import LAYOUTS
from designs.offers import offer
from designs.recipes import from_recipe
from expanders._support.arguments import choice


def load(
    path: str | PathLike[str],
    transpose: bool | None = None,
    layout: str | None = None,
    encoding: str | None = None,
    columns: Sequence[str] | None = None,
) -> Design:
    """Read the design in a file.

    Parameters
    ----------
    path : str or path
        A file that `save` wrote, or a MatrixMarket, alist, .qc, MAT, NumPy, Excel or text file
        from elsewhere. ``data.mat:A`` chooses one of several variables or sheets.
    transpose : bool, optional
        Whether to exchange the file's rows and columns. A text or Excel table with more rows
        than columns needs it, either way.
    layout : {"table", "samples", "pools", "pairs"}, optional
        What a text or Excel file holds: a table of values, a line for each sample with its
        pools, a line for each pool with its samples, or one sample and one pool a line. By
        default it is the layout that the header names, or the only one that fits.
    encoding : str, optional
        The encoding of a text file. By default UTF-8, UTF-16 and Windows-1252 are read.
    columns : sequence of str, optional
        The columns that matter, by heading or by number from 1; all others are skipped. In a
        list, the sample's comes first, and pairs may have a plate and an entry as well.

    Returns
    -------
    Design
        Its `notes` say what a user should know of how it was read. It keeps a recipe from the
        file only if that recipe gives the stored matrix.

    Raises
    ------
    ValueError
        If the file is missing or faulty, or could mean several matrices. The message names the
        file, the place and the way out.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("plan.txt").write_text("1, 2\\n1, 3\\n2, 3\\n3\\n")
    >>> designs.load("plan.txt", layout="samples").toarray()
    array([[1., 1., 0., 0.],
           [1., 0., 1., 0.],
           [0., 1., 1., 1.]])
    """
    if layout is not None:
        choice("layout", layout, LAYOUTS)
    keys = tuple(columns.split(",") if isinstance(columns, str) else map(str, columns or ()))
    with opened(
        path, transpose=transpose, layout=layout, encoding=encoding, columns=keys
    ) as source:
        if (layout not in (None, "table") or keys) and not registry.holds_cells(source):
            option = offer(columns=...) if keys else offer(layout=layout)
            raise ValueError(f"holds a matrix, and {option} is for text and workbooks")
        contents = registry.read(source)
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
        note = f"has more rows than columns ({n:,} × {p:,}) and was read as stored"
        if not contents.notes:
            note += f"; if its rows are the unknowns, give {offer(transpose=True)}"
        return replace(contents, notes=(*contents.notes, note))
    return contents


def _stored_design(contents: Contents) -> tuple[Design, list[str]]:
    if contents.recipe is None:
        return from_matrix(contents.matrix), []
    try:
        return _design_of_matching_recipe(contents), []
    except ValueError as error:
        note = f"the matrix does not match its recipe, and was loaded without it ({error})"
        return from_matrix(contents.matrix), [note]


def _design_of_matching_recipe(contents: Contents) -> Design:
    matrix = sparse.csc_array(contents.matrix)
    _require_like_size(contents.recipe, matrix)
    design = from_recipe(contents.recipe)
    if (design.shape, design.nnz) == (matrix.shape, matrix.nnz) and not any(
        (block != matrix[:, start : start + block.shape[1]]).nnz for start, block in design.blocks()
    ):
        return design
    n, p = design.shape
    size = f"the recipe gives {n:,} × {p:,} with {design.nnz:,} entries"
    if not all(map(_are_alike, (n, p, design.nnz), (*matrix.shape, matrix.nnz))):
        raise ValueError(size)
    stored = from_matrix(matrix)
    with suppress(ValueError):  # Labels that do not fit are refused later.
        stored = stored.annotated(
            row_labels=contents.row_labels, column_labels=contents.column_labels
        )
    raise ValueError(first_differences(design, stored, ("the recipe", "the file")) or size)


def _are_alike(stated: object, stored: float) -> bool:
    return isinstance(stated, int | float) and stored / 2 <= stated <= 2 * stored


def _require_like_size(recipe: Any, matrix: sparse.csc_array) -> None:
    """Compare the sizes that a recipe states first, so that a far larger design is never built."""
    if not isinstance(recipe, Mapping):
        raise ValueError("a recipe must be a JSON object")
    n, p = matrix.shape
    stored = {"n": n, "p": p, "degree": matrix.nnz / p}
    for name, value in stored.items():
        if not _are_alike(recipe.get(name, value), value):
            raise ValueError(f"the recipe has {name} = {recipe[name]!r}, the matrix {value:.12g}")
    if "n" in recipe and "degree" not in recipe and 2 * matrix.nnz < n * p:
        raise ValueError("the recipe has no degree, and the matrix is sparse")
    # A field costs time and memory in proportion to its order, and each element has a row.
    if isinstance(recipe.get("q"), int) and recipe["q"] > max(n, 2**16):
        raise ValueError(f"the recipe has q = {recipe['q']}, the matrix only {n} rows")
