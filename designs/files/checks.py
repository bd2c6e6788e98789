"""The limits of a stored matrix, and the checks that every matrix from a file passes."""

from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from designs.design import Matrix, SparseLike, real_array
from expanders._support.memory import require_memory
from expanders.graph import Floats

MAX_SIDE = 2**31 - 1
# Empty rows and columns take memory but no room in a file, so a tiny file could need gigabytes.
MAX_EMPTY = 2**24
MAX_DEFLATE_RATIO = 1032
_LOADING_BYTES_PER_ENTRY = 32


def require_storable(shape: tuple[int, ...], entries: int) -> None:
    size = " × ".join(f"{side:,}" for side in shape)
    if len(shape) > 2 or min(shape, default=0) < 1:
        raise ValueError(f"a matrix must have rows and columns, got shape ({size})")
    if max(shape) > MAX_SIDE:
        raise ValueError(f"a stored matrix has at most {MAX_SIDE:,} rows and columns, got {size}")
    if max(shape) > entries + MAX_EMPTY:
        raise ValueError(
            f"a stored matrix has at most {MAX_EMPTY:,} more rows or columns than entries, "
            f"got {size} with {entries:,} entries"
        )


def require_loadable(shape: tuple[int, ...], entries: int, room: int) -> None:
    """Check a header before anything is allocated. The file has `room` for so many entries."""
    require_storable(shape, entries)
    require_room(entries, room)


def require_room(entries: int, room: int) -> None:
    if entries > room:
        raise ValueError(
            f"declares {entries:,} entries, more than the file could hold; is it cut short?"
        )
    require_memory(_LOADING_BYTES_PER_ENTRY * entries, f"loading {entries:,} entries")


def require_valid_indices(matrix: sparse.sparray) -> None:
    """SciPy's compiled code trusts the indices of a compressed matrix."""
    if hasattr(matrix, "check_format"):
        if (np.diff(matrix.indptr) < 0).any():
            raise ValueError("indptr must not decrease")
        matrix.check_format(full_check=True)


def require_unpackable(archive: ZipFile, file_size: int) -> None:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MAX_DEFLATE_RATIO * file_size:
        raise ValueError(f"declares {unpacked:,} bytes, more than the file could hold")
    require_memory(4 * unpacked, "unpacking it")


def checked_matrix(matrix: Matrix, allow_nan: bool = False) -> Matrix:
    """Finite float64 values: an array, or a `csc_array` with sorted indices and no zeros."""
    if not isinstance(matrix, SparseLike):
        values = real_array("the matrix", matrix)
        require_storable(values.shape, values.size)
        _require_finite(values, allow_nan)
        return values
    require_storable(matrix.shape, matrix.nnz)
    if matrix.ndim == 1:
        return checked_matrix(matrix.toarray(), allow_nan)
    matrix.data = real_array("the matrix", matrix.data)
    held = sparse.csc_array(matrix)
    if held.nnz < matrix.nnz and matrix.format == "coo":
        _refuse_repeats(matrix)
    if not held.has_canonical_format:
        _refuse_repeats(held.tocoo())
        held.sort_indices()
    _require_finite(held, allow_nan)
    held.eliminate_zeros()
    return held


def _place(*index: int) -> str:
    sides = ", ".join(f"{side} {i + 1}" for side, i in zip(("row", "column"), index, strict=False))
    return f"{sides} (counted from 1)"


def _refuse_repeats(entries: sparse.coo_array) -> None:
    rows, columns = entries.coords
    keys = np.sort(columns.astype(np.int64) * entries.shape[0] + rows)
    repeated = keys[1:][keys[1:] == keys[:-1]]
    if repeated.size:
        column, row = divmod(int(repeated[0]), entries.shape[0])
        raise ValueError(f"{_place(row, column)} is listed twice")


def _require_finite(matrix: Matrix, allow_nan: bool) -> None:
    def is_faulty(values: Floats) -> NDArray[np.bool_]:
        return np.isinf(values) if allow_nan else ~np.isfinite(values)

    if not is_faulty(matrix.data if isinstance(matrix, SparseLike) else matrix).any():
        return
    entries = sparse.coo_array(matrix)
    first = is_faulty(entries.data).argmax()
    place = _place(*(axis[first] for axis in entries.coords))
    raise ValueError(f"{place} must be a finite number, got {entries.data[first]}")
