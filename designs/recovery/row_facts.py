"""What decoding needs to know of a design's rows. It is worked out once for each design."""

from functools import cached_property
from typing import cast
from weakref import WeakKeyDictionary, proxy

import numpy as np

from designs.design import Design
from expanders.graph import Floats, Ints

# A pass over more non-zeros than this would cost more than the decoding that it serves.
_MAX_PASS = 2**27
_SAMPLED_ENTRIES_A_ROW = 16


class RowFacts:
    def __init__(self, design: Design) -> None:
        # A strong reference would keep the design alive for as long as the cache.
        self._design = cast(Design, proxy(design))

    @cached_property
    def first_copy(self) -> Ints:
        """For each row, the first row that equals it. Empty rows are not counted as equal."""
        n, p = self._design.shape
        if self._design.nnz > _MAX_PASS:
            return np.arange(n)
        # Rows that differ in a sample of the columns differ, which is the usual case.
        count = min(p, 1 + _SAMPLED_ENTRIES_A_ROW * n * p // max(1, self._design.nnz))
        rng = np.random.default_rng(0)
        sample = self._design.columns(rng.choice(p, count, replace=False))
        first = _first_equal(sample @ rng.uniform(1, 2, count))
        if (first == np.arange(n)).all():
            return np.arange(n)
        fingerprints = self._design @ rng.uniform(1, 2, p)
        return np.where(fingerprints != 0, _first_equal(fingerprints), np.arange(n))

    @cached_property
    def sole_witness(self) -> Ints:
        """Marks the rows that are all that some column has, so that nothing can check them."""
        design, distinct = self._design, self.first_copy == np.arange(self._design.shape[0])
        marked = np.zeros(distinct.size, bool)
        if design.graph and distinct.all():
            return np.full(distinct.size, design.graph.degree == 1)
        if design.nnz <= _MAX_PASS and not isinstance(design.columns([0]), np.ndarray):
            for _, block in design.blocks():
                rows = block[distinct].tocsc()
                single = rows.indptr[:-1][np.diff(rows.indptr) == 1]
                marked[np.flatnonzero(distinct)[rows.indices[single]]] = True
        return marked

    @cached_property
    def uneven_sums(self) -> Floats | None:
        """What the same amount of every unknown adds to each row, unless that is a constant."""
        if self._design.nnz > _MAX_PASS:
            return None
        sums: Floats = self._design @ np.ones(self._design.shape[1])
        return sums if np.ptp(sums) > 1e-9 * abs(sums).max() else None


_KNOWN: WeakKeyDictionary[Design, RowFacts] = WeakKeyDictionary()


def row_facts(design: Design) -> RowFacts:
    return _KNOWN.setdefault(design, RowFacts(design))


def _first_equal(values: Floats) -> Ints:
    """For each value, the first one that equals it, but for the rounding of a long sum."""
    order = np.argsort(values)
    ordered = values[order]
    starts = np.append(True, np.diff(ordered) > 1e-14 * abs(ordered[1:]))
    first = np.empty(values.size, np.int64)
    first[order] = np.minimum.reduceat(order, np.flatnonzero(starts))[np.cumsum(starts) - 1]
    return first
