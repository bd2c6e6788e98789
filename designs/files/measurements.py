"""Readings as numbers, in the order of a design's rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike

import numpy as np

from designs.design import DesignLike, as_design, dense
from designs.files.checks import checked_matrix
from designs.files.contents import Contents, InputFile, OptionalLabels, opened
from designs.files.formats import registry
from designs.files.tables.cells import guarded, is_missing, unguarded
from designs.files.tables.edges import is_sum
from designs.files.tables.headings import heading_kind
from designs.files.tables.readings import ReadingsFinder
from designs.files.tables.sheet import Line, Sheet
from designs.files.tables.sources import read_sheets
from expanders._support.memory import require_memory
from expanders.graph import Floats, Ints

_WANTED = "a finite real number (0 if it is below the limit of detection, NaN if it is missing)"


@dataclass(frozen=True)
class Measurements:
    """The readings in a file, as `load_measurements` returns them.

    Attributes
    ----------
    values : ndarray of shape (n, m)
        A column for each vector, in the order of the design's rows. Replicates give their mean,
        and a missing reading is NaN.
    names : tuple of str or None
        The names of the m vectors, if the file has them.
    notes : tuple of str
        What a user should know of how the file was read.
    single_values : ndarray of shape (k, m) or None
        The readings before replicates were averaged, in the order of the file.
    single_rows : ndarray of shape (k,) or None
        The design's row that each line of `single_values` belongs to.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("y.csv").write_text("pool,signal\\n1,4\\n2,0\\n1,6\\n")
    >>> y = designs.load_measurements("y.csv", [[1, 1, 0], [0, 1, 1]])
    >>> y.values.tolist(), y.single_values[y.single_rows == 0].tolist()
    ([[5.0], [0.0]], [[4.0], [6.0]])
    """

    values: Floats
    names: OptionalLabels = None
    notes: tuple[str, ...] = ()
    single_values: Floats | None = None
    single_rows: Ints | None = None


def load_measurements(
    path: str | PathLike[str],
    X: DesignLike,
    names: str | None = None,
    values: str | Sequence[str] | None = None,
    encoding: str | None = None,
    where: Mapping[str, object] | None = None,
    wells: str | PathLike[str] | None = None,
) -> Measurements:
    """Read one or more vectors of readings, and give each reading to its row of the design.

    Parameters
    ----------
    path : str or path
        Text, a workbook, or a .npy, .npz, .mat or .mtx file. ``data.mat:y`` chooses one of
        several variables, sheets or sections. Each vector is a column, a row or a plate's grid.
    X : Design, graph or matrix
        The design that was measured. Named readings go to the rows of the same label, or of the
        same number if the design has no labels.
    names : str, optional
        The heading of the column that names the pools, or its number from 1. By default it is
        the column that matches the design's labels, or else the one headed "pool".
    values : str or sequence of str, optional
        The headings or numbers of the columns of readings. By default, all that hold numbers
        and are not headed as names, as "plate" and "well" are.
    encoding : str, optional
        The encoding of a text file. By default UTF-8, UTF-16 and Windows-1252 are read.
    where : mapping, optional
        Read only the lines that have these values in these columns, as in ``{"Target": "N1"}``.
    wells : str or path, optional
        A table with a pool and its well on each line, such as a plan's ``transfers.csv``. The
        readings are then matched by their plate and well.

    Returns
    -------
    Measurements
        A blank, NaN or omitted reading, and a pool that the file lacks, are NaN.

    Raises
    ------
    ValueError
        If the file cannot be read, does not fit the design, or could mean several things.

    Examples
    --------
    >>> from pathlib import Path
    >>> X = designs.from_matrix([[1, 1, 0], [0, 1, 1]], row_labels=["A1", "A2"])
    >>> _ = Path("y.csv").write_text("well;Monday\\nA02;0,25\\nA01;1,5\\n")
    >>> y = designs.load_measurements("y.csv", X)
    >>> y.values.tolist(), y.names
    ([[1.5], [0.25]], ('Monday',))
    """
    design = as_design(X)
    n = design.shape[0]
    finder = ReadingsFinder(design, names, values, where, wells, encoding)
    with opened(path, encoding=encoding, measured_by=design) as source:
        stored = None if registry.holds_cells(source) else _stored(source)
        is_named = stored and (stored.row_labels or stored.column_labels)
        if stored and not (is_named or names or values or where or wells):
            singles, notes = _oriented(dense(stored.matrix), n)
            rows, headings = np.arange(n), None
        else:
            found = finder.find(
                _as_sheets(stored, source) if stored else read_sheets(source), source
            )
            singles = found.values(lambda cell: np.nan if is_missing(cell) else None, _WANTED)
            notes, rows = found.table.notes, np.array(found.rows, int)
            headings = tuple(unguarded(found.table.heading(j)) for j in found.columns)
            is_total = not values and heading_kind(headings[-1]) == "total"
            if is_total and is_sum(singles[:, -1], singles[:, :-1].T):
                singles, headings = singles[:, :-1], headings[:-1]
                notes += ("the last column holds totals and was left out",)
            if not any(headings) or headings == tuple(map(str, range(len(headings)))):
                headings = None
        means = _means(singles, rows, n)
        if np.isnan(means).all():
            raise ValueError("holds no readings: every one is blank or NaN")
    if missing := int(np.isnan(means).sum()):
        notes += (
            f"{missing:,} of {means.size:,} readings {'are' if missing > 1 else 'is'} missing",
        )
    for array in (means, singles, rows):
        array.flags.writeable = False
    return Measurements(means, headings, tuple(f"{path}: {note}" for note in notes), singles, rows)


def sheets_of_readings(source: InputFile) -> dict[str, Sheet]:
    """The cells of a file in any format."""
    return (
        read_sheets(source) if registry.holds_cells(source) else _as_sheets(_stored(source), source)
    )


def _stored(source: InputFile) -> Contents:
    contents = registry.read(source)
    if contents.matrix is None:
        raise ValueError("holds a design's recipe, not measurements")
    matrix = checked_matrix(contents.matrix, allow_nan=True)
    matrix = matrix.reshape(matrix.shape[0], -1)
    require_memory(16 * matrix.shape[0] * matrix.shape[1], "these measurements")
    sides = zip((contents.row_labels, contents.column_labels), matrix.shape, strict=True)
    if any(labels and len(labels) != side for labels, side in sides):
        raise ValueError("its labels do not fit its values")
    return replace(contents, matrix=dense(matrix))


def _as_sheets(contents: Contents, source: InputFile) -> dict[str, Sheet]:
    """A stored matrix, as the table that `save` would write of it."""
    rows = [list(map(repr, row)) for row in dense(contents.matrix).tolist()]
    if contents.row_labels:
        rows = [[guarded(name), *row] for name, row in zip(contents.row_labels, rows, strict=True)]
    if contents.column_labels:
        rows.insert(
            0, [""] * bool(contents.row_labels) + list(map(guarded, contents.column_labels))
        )
    return {source.part or "": Sheet([Line(k, row, len(row)) for k, row in enumerate(rows, 1)])}


def _oriented(matrix: Floats, n: int) -> tuple[Floats, tuple[str, ...]]:
    rows, columns = matrix.shape
    if n not in matrix.shape:
        found = f"{matrix.size:,}" if 1 in matrix.shape else f"{rows:,} × {columns:,}"
        raise ValueError(f"has {found} values, but the design has {n:,} rows")
    notes = ("is square, and each column was taken as one vector",) * (rows == columns > 1)
    return matrix if rows == n else matrix.T, notes


def _means(singles: Floats, rows: Ints, n: int) -> Floats:
    present = ~np.isnan(singles)
    sums, replicates = np.zeros((2, n, singles.shape[1]))
    np.add.at(replicates, rows, present)
    np.add.at(sums, rows, np.where(present, singles, 0) / np.maximum(replicates[rows], 1))
    return np.where(replicates > 0, sums, np.nan)
