"""Products of all pairs of sparse columns, in time that grows with the rows that they share."""

import numpy as np
from scipy import sparse

from expanders._support.threads import split_range
from expanders.graph import Floats, Ints

MAX_PRODUCT_ENTRIES = 2**32 - 1


def product_work(matrix: sparse.csc_array) -> float:
    """The work of `largest_products` for matrices with this pattern."""
    weights = np.bincount(matrix.indices).astype(float)
    return float(2 * weights @ weights + 60 * matrix.nnz)


def largest_products(left: sparse.csc_array, right: sparse.csc_array) -> tuple[Floats, Ints]:
    """For each column i, the largest |⟨left_i, right_j⟩| over j ≠ i, and a j that gives it."""
    from designs.constants.study.product_kernels import largest_in_rows

    p = left.shape[1]
    sizes, partners = np.zeros(p), (np.arange(p) + 1) % p
    # Unsigned indices spare the compiled code its test for negative ones.
    by_columns, by_rows = (
        (matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data)
        for matrix in (left, right.tocsr())
    )
    split_range(
        lambda start, stop: largest_in_rows(by_columns, by_rows, start, stop, sizes, partners),
        p,
        1 + int(product_work(left) / p),
    )
    return sizes, partners
