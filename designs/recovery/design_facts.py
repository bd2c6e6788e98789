"""What decoding needs to know of a design. It is worked out once for each design."""

from functools import cached_property
from typing import cast
from weakref import WeakKeyDictionary, proxy

import numpy as np

from designs.design import Design, Matrix
from designs.recovery.fit import stepwise
from expanders._support.jit import kernel
from expanders.graph import BLOCK_EDGES, Floats, Ints, Mask

# A pass over more non-zeros than this would cost more than the decoding that it serves.
_MAX_PASS = 2**27
_SAMPLED_ENTRIES_A_ROW = 16
# All pairs of columns are compared if that takes no more products than this, or BLAS 50 times it.
_MAX_PRODUCTS = 3e8
_CLOSEST_PAIRS = 32


class DesignFacts:
    def __init__(self, design: Design) -> None:
        # A strong reference would keep the design alive for as long as the cache.
        self._design = cast(Design, proxy(design))

    @cached_property
    def matrix(self) -> Matrix:
        """All the columns. Only a small design is asked for them."""
        return self._design.columns(np.arange(self._design.shape[1]))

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
    def unchecked_rows(self) -> Mask:
        """Marks the rows that are all that some column has, so that nothing can check them."""
        design, distinct = self._design, self.first_copy == np.arange(self._design.shape[0])
        marked = np.zeros(distinct.size, bool)
        if design.pattern and distinct.all():
            return np.full(distinct.size, design.pattern.degree == 1)
        if design.nnz <= _MAX_PASS and not isinstance(design.columns([0]), np.ndarray):
            for _, block in design.blocks():
                rows = block[distinct].tocsc()
                single = rows.indptr[:-1][np.diff(rows.indptr) == 1]
                marked[np.flatnonzero(distinct)[rows.indices[single]]] = True
        return marked

    @cached_property
    def uneven_row_sums(self) -> Floats | None:
        """What the same amount of every unknown adds to each row, unless that is a constant."""
        if self._design.nnz > _MAX_PASS or self._design.shape[0] >= self._design.shape[1]:
            return None
        sums: Floats = self._design @ np.ones(self._design.shape[1])
        return sums if np.ptp(sums) > 1e-9 * abs(sums).max() else None

    @cached_property
    def column_scales(self) -> Floats | None:
        """What gives all columns the same length, or None if they have it."""
        norms, longest = self._design.uneven_column_norms, self._design.max_column_norm
        if norms is None or norms.min() > longest * (1 - 1e-9):
            return None
        return longest / np.where(norms > 0, norms, np.inf)

    @cached_property
    def has_constant_column(self) -> bool:
        design, norms = self._design, self._design.uneven_column_norms
        if norms is None:
            return False
        sums = abs(design.correlate(np.ones(design.shape[0])))
        return bool((sums > (1 - 1e-12) * np.sqrt(design.shape[0]) * norms).any())

    @cached_property
    def closest_columns(self) -> Ints:
        """Those of the pairs with the largest cosines, or none if comparing all costs too much."""
        design, (n, p) = self._design, self._design.shape
        is_dense = isinstance(design.columns([0]), np.ndarray)
        if design.nnz**2 / n > _MAX_PRODUCTS * (50 if is_dense else 1) or design.nnz > _MAX_PASS:
            return np.empty(0, np.int64)
        matrix = design.columns(np.arange(p))
        partners, cosines = np.zeros(p, np.int64), np.zeros(p)
        if isinstance(matrix, np.ndarray):
            unit = matrix / np.maximum(np.linalg.norm(matrix, axis=0), 1e-300)
            for block in np.array_split(np.arange(p), 1 + p * p // BLOCK_EDGES):
                earlier = np.tril(abs(unit[:, block].T @ unit[:, : block[-1] + 1]), block[0] - 1)
                partners[block], cosines[block] = earlier.argmax(axis=1), earlier.max(axis=1)
        else:
            parts = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data
            stepwise.normalize(*parts, np.ones(n))
            _closest_earlier(*parts, *stepwise.transpose(*parts, n), partners, cosines)
        closest = np.argsort(-cosines, kind="stable")[:_CLOSEST_PAIRS]
        return np.union1d(closest, partners[closest])


_KNOWN: WeakKeyDictionary[Design, DesignFacts] = WeakKeyDictionary()


def design_facts(design: Design) -> DesignFacts:
    return _KNOWN.get(design) or _KNOWN.setdefault(design, DesignFacts(design))


def _first_equal(values: Floats) -> Ints:
    """For each value, the first one that equals it, but for the rounding of a long sum."""
    order = np.argsort(values)
    ordered = values[order]
    starts = np.append(True, np.diff(ordered) > 1e-14 * abs(ordered[1:]))
    first = np.empty(values.size, np.int64)
    first[order] = np.minimum.reduceat(order, np.flatnonzero(starts))[np.cumsum(starts) - 1]
    return first


@kernel
def _closest_earlier(
    starts: Ints,
    rows: Ints,
    values: Floats,
    row_starts: Ints,
    columns: Ints,
    row_values: Floats,
    partners: Ints,
    cosines: Floats,
) -> None:
    """For each column of unit length, the closest earlier one and the size of their cosine."""
    count = starts.size - 1
    products = np.zeros(count)
    for j in range(count):
        for is_summed in (False, True):
            for entry in range(starts[j], starts[j + 1]):
                at = np.uint64(row_starts[rows[entry]])
                while columns[at] < j:
                    i = np.uint64(columns[at])
                    if is_summed and abs(products[i]) > cosines[j]:
                        partners[j], cosines[j] = i, abs(products[i])
                    products[i] = 0.0 if is_summed else products[i] + values[entry] * row_values[at]
                    at += np.uint64(1)
