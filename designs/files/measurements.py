"""Readings as numbers, in the order of a design's rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

import numpy as np

from designs.design import DesignLike, as_design, dense
from designs.files.contents import Contents, OptionalLabels, opened
from designs.files.tables.cells import TOTAL, is_missing, is_number, numbers
from designs.files.tables.edges import SUM_TOLERANCE
from designs.files.tables.readings import Readings, find_readings, read_stored
from expanders.graph import Floats, Ints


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
) -> Measurements:
    """Read one or more vectors of readings, and give each reading to its row of the design.

    Parameters
    ----------
    path : str or path
        Text, a workbook, or a .npy, .npz, .mat or .mtx file. ``data.mat:y`` chooses one of
        several variables or sheets. Each vector is a column or a row.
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

    Returns
    -------
    Measurements
        A blank or NaN reading, and a pool that the file lacks, are NaN.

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
    with opened(path, encoding=encoding, measured_by=design) as source:
        stored = read_stored(source)
        if isinstance(stored, Contents) and not (
            stored.row_labels or stored.column_labels or names or values
        ):
            singles, notes = _oriented(dense(stored.matrix), n)
            rows, headings = np.arange(n), None
        else:
            found = find_readings(stored, design, names, values, is_number)
            singles, notes = _numbers(found), found.notes
            rows, headings = np.array(found.rows), found.names
            if headings and not values and _ends_with_totals(singles, headings):
                singles, headings = singles[:, :-1], headings[:-1]
                notes += ("the last column holds totals and was left out",)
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


def _oriented(matrix: Floats, n: int) -> tuple[Floats, tuple[str, ...]]:
    rows, columns = matrix.shape
    if n not in matrix.shape:
        found = f"{matrix.size:,}" if 1 in matrix.shape else f"{rows:,} × {columns:,}"
        raise ValueError(f"has {found} values, but the design has {n:,} rows")
    notes = ("is square, and each column was taken as one vector",) * (rows == columns > 1)
    return matrix if rows == n else matrix.T, notes


def _numbers(found: Readings) -> Floats:
    k = len(found.rows)
    cells = [cell for vector in found.vectors for cell in vector]
    present = [i for i, cell in enumerate(cells) if not is_missing(cell)]
    singles = np.full(len(cells), np.nan)
    singles[present] = numbers(
        [cells[i] for i in present],
        lambda i: found.place(present[i] % k, present[i] // k),
        found.decimal_mark,
        advice="; leave a missing reading blank, or choose the columns with --values",
    )
    return singles.reshape(-1, k).T


def _ends_with_totals(singles: Floats, headings: tuple[str, ...]) -> bool:
    if len(headings) < 2 or not TOTAL.fullmatch(headings[-1]):
        return False
    return np.allclose(singles[:, -1], np.nansum(singles[:, :-1], axis=1), SUM_TOLERANCE, 0)


def _means(singles: Floats, rows: Ints, n: int) -> Floats:
    present = ~np.isnan(singles)
    sums, replicates = np.zeros((2, n, singles.shape[1]))
    np.add.at(replicates, rows, present)
    np.add.at(sums, rows, np.where(present, singles, 0) / np.maximum(replicates[rows], 1))
    return np.where(replicates > 0, sums, np.nan)
