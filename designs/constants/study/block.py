"""Some columns of a design, without the rows that are empty in all of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designs.design import Design, dense
from expanders._support.memory import require_memory
from expanders.graph import Floats, Ints


def compact_columns(
    design: Design, columns: ArrayLike, lost_rows: tuple[int, ...] = ()
) -> sparse.csc_array:
    """These columns without their empty rows and the lost ones. One row remains if none would."""
    entries = sparse.csc_array(design.columns(columns), copy=bool(lost_rows))
    if lost_rows:
        entries.data[np.isin(entries.indices, lost_rows)] = 0
        entries.eliminate_zeros()
    if entries.shape[0] <= entries.nnz:  # Then marking the rows is far quicker than sorting.
        is_used = np.bincount(entries.indices) > 0
        used, rows = np.flatnonzero(is_used), (is_used.cumsum() - 1)[entries.indices]
    else:
        used, rows = np.unique(entries.indices, return_inverse=True)
    shape = max(1, used.size), entries.shape[1]
    return sparse.csc_array((entries.data, rows, entries.indptr), shape=shape)


@dataclass(frozen=True, eq=False)
class Block:
    """`matrix` holds the design's `columns` as a dense array, without empty or lost rows."""

    columns: Ints
    matrix: Floats
    lost_rows: tuple[int, ...] = ()

    @classmethod
    def of(cls, design: Design, columns: ArrayLike, lost_rows: tuple[int, ...] = ()) -> "Block":
        entries = compact_columns(design, columns, lost_rows)
        n, count = entries.shape
        require_memory(8 * n * count, f"{count:,} columns as a dense matrix")
        return cls(np.asarray(columns), np.ascontiguousarray(dense(entries)), lost_rows)
