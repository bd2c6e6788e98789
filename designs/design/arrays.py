"""Checked conversions of the arrays that users hand over."""

from types import EllipsisType
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from expanders._support.memory import require_memory
from expanders.graph import Floats, Ints, index_dtype

Matrix: TypeAlias = Floats | sparse.csc_array
SparseLike: TypeAlias = sparse.sparray | sparse.spmatrix
Selection: TypeAlias = slice | EllipsisType | ArrayLike
"""Which rows or columns to take: a slice, integers, or a mask."""


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if isinstance(matrix, SparseLike) else matrix)


def compressed(matrix: Matrix) -> sparse.csc_array:
    """The matrix by columns. A dense one keeps its zeros, which takes no search."""
    if not isinstance(matrix, np.ndarray):
        return matrix
    n, count = matrix.shape
    rows, starts = np.tile(np.arange(n), count), n * np.arange(count + 1)
    return sparse.csc_array((matrix.ravel("F"), rows, starts), shape=matrix.shape)


def real_array(name: str, values: ArrayLike) -> Floats:
    """Return `values` as float64. Complex numbers, text and masked values are refused."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} must have no masked values; only `recover` leaves such out")
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        kind = "complex numbers" if array.dtype.kind == "c" else f"values of type {array.dtype}"
        raise ValueError(f"{name} must hold real numbers, got {kind}")
    return array.astype(np.float64, copy=False)


def selected_indices(side: str, selection: Selection, count: int) -> Ints | None:
    """The indices that `selection` takes out of `count`, or None if that is all, in order."""
    if isinstance(selection, EllipsisType):
        return None
    if isinstance(selection, slice):
        taken = range(count)[selection]
        if taken == range(count):
            return None
        require_memory(8 * len(taken), f"{len(taken):,} {side}s")
        indices = taken.start + taken.step * np.arange(len(taken))
    else:
        indices = np.atleast_1d(selection)
        if indices.dtype.kind == "b":
            if indices.shape != (count,):
                raise ValueError(f"a mask needs one value for each of the {count:,} {side}s")
            indices = np.flatnonzero(indices)
    if not indices.size:
        raise ValueError(f"a design must have rows and columns, and no {side} was chosen")
    if indices.ndim != 1 or indices.dtype.kind not in "iu":
        raise ValueError(f"{side}s are chosen by a slice, a list of integers or a mask")
    for index in (int(indices.min()), int(indices.max())):
        if not -count <= index < count:
            raise ValueError(f"there is no {side} {index}: they count from 0 to {count - 1}")
    return indices.astype(np.int64) % count


def has_pattern(matrix: Matrix) -> bool:
    """Whether every column has as many non-zeros, and those are equal up to sign.

    A full matrix of two signs does not count: its graph says nothing, and it is faster held dense.
    """
    counts = (matrix != 0).sum(axis=0) if isinstance(matrix, np.ndarray) else np.diff(matrix.indptr)
    if not counts[0] or (counts != counts[0]).any():
        return False
    if counts[0] == matrix.shape[0]:
        return bool(matrix.min() == matrix.max())
    sizes = abs(matrix[matrix != 0] if isinstance(matrix, np.ndarray) else matrix.data)
    return bool(sizes.min() == sizes.max())


def own_copy(matrix: ArrayLike | SparseLike) -> Matrix:
    """A checked float64 copy: canonical CSC if it is sparse or a pattern, else column-major."""
    given = matrix if isinstance(matrix, SparseLike) else real_array("a design", matrix)
    if given.ndim != 2 or 0 in given.shape:
        raise ValueError(f"a design must have rows and columns, got shape {given.shape}")
    if isinstance(given, np.ndarray):
        present = given != 0
        first = given.flat[present.argmax()]
        is_crowded = 4 * np.count_nonzero(present) > given.size
        if is_crowded and (present & (given != first)).any() and not has_pattern(given):
            _require_finite(given)
            return np.array(given, order="F")
    elif hasattr(given, "check_format"):
        given = given.copy()
        given.check_format()
    # Repeated entries are summed after widening, or small integers would wrap.
    entries = sparse.coo_array(given)
    values = real_array("a design", entries.data)
    held = sparse.csc_array((values, entries.coords), shape=entries.shape)
    held.eliminate_zeros()
    _require_finite(held.data)
    dtype = index_dtype(max(held.nnz, *held.shape))
    held.indices, held.indptr = sparse.safely_cast_index_arrays(held, dtype)
    return held


def _require_finite(values: Floats) -> None:
    if not np.isfinite(values).all():
        raise ValueError(f"a design must be finite, got {values[~np.isfinite(values)][0]}")
