"""A neighbour table with a sign for each edge, and the products of its matrix."""

from typing import Self

import numpy as np

from expanders._support.arguments import MAX_INDEX, integer
from expanders._support.threads import split_range
from expanders.graph import Floats, Graph, Ints, Mask, index_dtype

# Reading from r and −r side by side spares a multiplication, but takes twice the cache. Timed on
# random graphs, it was faster at 3,000 rows, about equal at 5,000, and slower at 12,000.
_MAX_DOUBLED_ROWS = 4096


class SignedTable:
    """A negative entry in row i is held as 2i and a positive one as 2i + 1, so signs are free."""

    def __init__(self, edges: Ints) -> None:
        edges.flags.writeable = False
        self._edges, self.nbytes = edges, edges.nbytes

    @classmethod
    def of(cls, pattern: Graph, is_positive: Mask) -> Self:
        n = integer("the number of rows, with signs,", pattern.n, 1, MAX_INDEX // 2)
        return cls(2 * pattern.neighbors().astype(index_dtype(2 * n), copy=False) + is_positive)

    def take(self, columns: Ints) -> "SignedTable":
        return SignedTable(self._edges[columns])

    def entries(self, columns: Ints, size: float) -> tuple[Ints, Floats]:
        """The rows of these valid columns, and their values ±size."""
        from expanders.constructions.sign_kernels import split_off_signs

        rows = self._edges.take(columns, axis=0)
        values = np.empty(rows.shape)
        split_off_signs(rows.ravel(), size, values.ravel())
        return rows, values

    def correlate(self, r: Floats, start: int, stop: int) -> Floats:
        """For each column from start to stop, the signed sum of a contiguous `r` over its rows."""
        from expanders._support.table_kernels import gather_sums
        from expanders.constructions.sign_kernels import signed_sums

        edges, sums, add = self._edges[start:stop], np.empty(stop - start), signed_sums
        if r.size <= _MAX_DOUBLED_ROWS:
            r, add = np.repeat(r, 2), gather_sums
            r[::2] *= -1
        split_range(lambda a, b: add(edges[a:b], r, sums[a:b]), *edges.shape)
        return sums
