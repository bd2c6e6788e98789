"""A design matrix, whether a graph, a sparse matrix or a dense one, behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy, deepcopy
from functools import cached_property
from hashlib import sha256
from json import dumps
from math import sqrt
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from expanders.arguments import choice
from expanders.graph import (
    BLOCK_EDGES,
    Floats,
    Graph,
    Ints,
    Recipe,
    StoredGraph,
    checked_graph,
    column_indices,
    column_range,
    index_dtype,
)
from expanders.machine import in_threads, one_blas_thread, require_memory

Matrix: TypeAlias = Any
"""A numpy array or a SciPy `csc_array`."""
DesignLike: TypeAlias = Any
"""A `Design`, a graph, an array or a SciPy sparse matrix."""

NORMALIZATIONS = ("l1", "l2", "binary")
AS_GIVEN = "as given"
RECIPE_VERSION = 1
# Past this many non-zeros, a design with a recipe is identified by the recipe.
MAX_HASHED_ENTRIES = 2**28


class Design(LinearOperator, ABC):  # type: ignore[misc]
    """An n × p matrix that does not change. `X @ beta` and `X.T @ r` work as for an array."""

    shape: tuple[int, int]
    nnz: int
    nbytes: int
    """The memory that holds the entries, which is 0 for an algebraic graph."""
    graph: Graph | None = None
    """The graph, if all non-zeros are equal and every column has as many."""
    scale: float = 1.0
    """The value of a graph's non-zeros. In a user's matrix it may be negative."""
    row_labels: tuple[str, ...] | None = None
    column_labels: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()
    """What a user should know of how the design was read."""

    def __init__(self, shape: tuple[int, int], normalization: str, recipe: Recipe | None) -> None:
        super().__init__(np.dtype(np.float64), shape)
        self.normalization = normalization
        self._recipe = recipe

    def __repr__(self) -> str:
        return f"<Design {self.shape[0]} × {self.shape[1]}, {self.normalization}>"

    @property
    def recipe(self) -> Recipe | None:
        """What `from_recipe` needs to build this very matrix, or None."""
        return self._recipe and {"version": RECIPE_VERSION, **deepcopy(self._recipe)}

    @property
    @abstractmethod
    def max_column_norm(self) -> float:
        """The largest ℓ₂ norm of a column."""

    @property
    @abstractmethod
    def max_column_sum(self) -> float:
        """The largest ℓ₁ norm of a column."""

    @abstractmethod
    def columns(self, indices: ArrayLike) -> Matrix:
        """Those columns: an array if the design is dense, or else a `csc_array`."""

    @abstractmethod
    def _correlate(self, r: Floats, start: int, stop: int) -> Floats: ...

    @abstractmethod
    def normalized(self, normalize: str) -> "Design":
        """The design with columns of unit `l1` or `l2` norm, or for a graph also `binary`."""

    def correlate(self, r: ArrayLike, start: int = 0, stop: int | None = None) -> Floats:
        """Rows start to stop of X.T @ r, for a vector or a matrix `r`."""
        n, p = self.shape
        start, stop = column_range(start, stop, p)
        weights = real_array("r", r)
        if weights.ndim not in (1, 2) or len(weights) != n:
            raise ValueError(f"r must have {n} rows, got shape {weights.shape}")
        count = (stop - start) * (weights.size // n)
        require_memory(8 * count, f"{count:,} correlations", "ask `correlate` for a shorter slice")
        return self._correlate(weights, start, stop)

    def column_blocks(self) -> Iterator[Ints]:
        """The indices of consecutive blocks of columns, each of a few megabytes."""
        p = self.shape[1]
        width = max(1, BLOCK_EDGES * p // max(self.nnz, p))
        for start in range(0, p, width):
            yield start + np.arange(min(width, p - start))

    def blocks(self) -> Iterator[tuple[int, sparse.csc_array]]:
        """(first column, those columns) for each of `column_blocks`."""
        for block in self.column_blocks():
            yield int(block[0]), sparse.csc_array(self.columns(block))

    def tocsc(self) -> sparse.csc_array:
        self._require_memory(20 * self.nnz + 16 * self.shape[1])
        return sparse.csc_array(self.columns(np.arange(self.shape[1])))

    def toarray(self) -> Floats:
        self._require_memory(8 * self.shape[0] * self.shape[1] + 12 * self.nnz)
        return dense(self.columns(np.arange(self.shape[1])))

    def annotated(
        self,
        *,
        row_labels: Sequence[str] | None = None,
        column_labels: Sequence[str] | None = None,
        notes: Sequence[str] = (),
    ) -> "Design":
        """The same matrix with these labels, and with these notes added."""
        twin = copy(self)
        twin.row_labels = _labels("row", row_labels, self.shape[0]) or self.row_labels
        twin.column_labels = _labels("column", column_labels, self.shape[1]) or self.column_labels
        twin.notes = (*self.notes, *notes)
        return twin

    @cached_property
    def sha256(self) -> str:
        """A digest of the shape, the positions and the values, however they are held."""
        if self._recipe and self.nnz > MAX_HASHED_ENTRIES:
            return sha256(dumps(self.recipe, sort_keys=True).encode()).hexdigest()
        counts, rows, values = sha256(), sha256(), sha256()
        for _, block in self.blocks():
            counts.update(np.diff(block.indptr).astype("<i8").data)
            rows.update(block.indices.astype("<i8").data)
            values.update(block.data.astype("<f8", copy=False).data)
        shape = np.array(self.shape, "<i8").tobytes()
        return sha256(shape + counts.digest() + rows.digest() + values.digest()).hexdigest()

    def _labelled_like(self, other: "Design") -> "Design":
        return self.annotated(row_labels=other.row_labels, column_labels=other.column_labels)

    def _require_memory(self, nbytes: int) -> None:
        what = f"the whole {self.shape[0]:,} × {self.shape[1]:,} matrix"
        require_memory(nbytes, what, "use `columns` and `correlate`")

    def _matmat(self, beta: Any) -> Floats:
        beta = real_array("beta", dense(beta))
        require_memory(16 * self.shape[0] * beta.shape[1], "the product")
        product = np.zeros((self.shape[0], beta.shape[1]))
        used = np.flatnonzero(beta.any(axis=1))
        width = max(1, BLOCK_EDGES * self.shape[1] // max(self.nnz, 1))
        for start in range(0, used.size, width):
            part = used[start : start + width]
            product += self.columns(part) @ beta[part]
        return product

    def _rmatvec(self, r: Any) -> Floats:
        return self.correlate(np.ravel(r))

    def _rmatmat(self, r: Any) -> Floats:
        return self.correlate(dense(r))


class _GraphDesign(Design):
    graph: Graph

    def __init__(self, graph: Graph, scale: float, normalization: str) -> None:
        recipe = graph.recipe and {**graph.recipe, "normalize": normalization}
        super().__init__((graph.n, graph.p), normalization, recipe)
        self.graph, self.scale = graph, scale
        self.nnz, self.nbytes = graph.p * graph.degree, graph.nbytes

    @property
    def max_column_norm(self) -> float:
        return abs(self.scale) * sqrt(self.graph.degree)

    @property
    def max_column_sum(self) -> float:
        return abs(self.scale) * self.graph.degree

    def columns(self, indices: ArrayLike) -> Matrix:
        chosen = column_indices(indices, self.graph.p)
        require_memory(16 * chosen.size * self.graph.degree, f"{chosen.size:,} columns")
        return self._from_table(self.graph.neighbors(chosen))

    def _from_table(self, table: Ints) -> Matrix:
        dtype = index_dtype(max(table.size, self.graph.n))
        starts = np.arange(0, table.size + 1, self.graph.degree, dtype=dtype)
        entries = np.full(table.size, self.scale), table.ravel().astype(dtype, copy=False), starts
        return sparse.csc_array(entries, shape=(self.graph.n, len(table)))

    def _correlate(self, r: Floats, start: int, stop: int) -> Floats:
        if r.ndim == 1:
            return self.graph.correlate(self.scale * r, start, stop)
        products, r = np.empty((stop - start, r.shape[1])), np.ascontiguousarray(r)
        for first, table in self.graph.blocks(start, stop):
            products[first - start : first - start + len(table)] = self._from_table(table).T @ r
        return products

    def normalized(self, normalize: str) -> Design:
        if self.scale > 0:
            return from_graph(self.graph, normalize)._labelled_like(self)
        scale = -_graph_scale(self.graph.degree, normalize)
        return _GraphDesign(self.graph, scale, AS_GIVEN)._labelled_like(self)


class MatrixDesign(Design):
    """A design that takes over a valid matrix. Users' matrices go through `from_matrix`."""

    def __init__(
        self, matrix: Matrix, normalization: str = AS_GIVEN, recipe: Recipe | None = None
    ) -> None:
        super().__init__(matrix.shape, normalization, recipe)
        self._matrix = matrix
        if sparse.issparse(matrix):
            self.nnz = int(matrix.nnz)
            self.nbytes = matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes
        else:
            self.nnz, self.nbytes = int(np.count_nonzero(matrix)), matrix.nbytes

    @cached_property
    def max_column_norm(self) -> float:
        return float(self._column_norms(2).max())

    @cached_property
    def max_column_sum(self) -> float:
        return float(self._column_norms(1).max())

    def _column_norms(self, order: int) -> Floats:
        sums = [(abs(self.columns(block)) ** order).sum(axis=0) for block in self.column_blocks()]
        return np.asarray(np.concatenate(sums) ** (1 / order))

    def columns(self, indices: ArrayLike) -> Matrix:
        return self._matrix[:, column_indices(indices, self.shape[1])]

    def _correlate(self, r: Floats, start: int, stop: int) -> Floats:
        n = self.shape[0]
        if r.ndim == 1 and not sparse.issparse(self._matrix) and n * (stop - start) > BLOCK_EDGES:
            # The solvers hold BLAS to one thread, so the cores share fixed slices here.
            width = max(1, BLOCK_EDGES // 4 // n)
            slices = [self._matrix[:, a : min(stop, a + width)] for a in range(start, stop, width)]
            with one_blas_thread():
                return np.concatenate(in_threads(r.dot, slices))
        # Slicing copies a sparse matrix, so the whole is not sliced.
        whole = stop - start == self.shape[1]
        return np.asarray((self._matrix if whole else self._matrix[:, start:stop]).T @ r)

    def normalized(self, normalize: str) -> Design:
        choice("normalize, for a matrix that is not a graph,", normalize, ("l1", "l2"))
        if normalize == self.normalization:
            return self
        norms = self._column_norms(1 if normalize == "l1" else 2)
        scaled = from_matrix(self._matrix * (1 / np.where(norms > 0, norms, 1)))
        scaled.normalization = normalize
        return scaled._labelled_like(self)


def _graph_scale(degree: int, normalize: str) -> float:
    scales = {"l1": 1 / degree, "l2": 1 / sqrt(degree), "binary": 1.0}
    return scales[choice("normalize", normalize, NORMALIZATIONS)]


def _labels(side: str, labels: Sequence[str] | None, count: int) -> tuple[str, ...] | None:
    if labels is not None and len(labels) != count:
        raise ValueError(f"there must be {count} {side} labels, got {len(labels)}")
    return None if labels is None else tuple(map(str, labels))


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def real_array(name: str, values: ArrayLike) -> Floats:
    """Return `values` as float64. Complex numbers and text are refused, not cast."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        kind = "complex numbers" if array.dtype.kind == "c" else f"values of type {array.dtype}"
        raise ValueError(f"{name} must hold real numbers, got {kind}")
    return array.astype(np.float64, copy=False)


def from_graph(graph: Graph, normalize: str = "l1") -> Design:
    """The adjacency matrix Φ as Φ/d (`l1`), Φ/√d (`l2`) or Φ (`binary`)."""
    return _GraphDesign(graph, _graph_scale(checked_graph(graph).degree, normalize), normalize)


def from_matrix(
    matrix: Matrix,
    *,
    row_labels: Sequence[str] | None = None,
    column_labels: Sequence[str] | None = None,
) -> Design:
    """A copy of an array or a sparse matrix, with its values kept.

    It is a graph if all its non-zeros are equal and every column has as many.
    """
    held = _own_copy(matrix)
    design = _as_graph_design(held) if sparse.issparse(held) else None
    return (design or MatrixDesign(held)).annotated(
        row_labels=row_labels, column_labels=column_labels
    )


def as_design(design: DesignLike) -> Design:
    """Accept a design, a graph (normalised `l1`), an array or a sparse matrix."""
    if isinstance(design, Design):
        return design
    return from_graph(design) if isinstance(design, Graph) else from_matrix(design)


def moderately_scaled(design: DesignLike) -> Design:
    """`as_design`, for computations whose squares would overflow or vanish at extreme scales."""
    held = as_design(design)
    with np.errstate(over="ignore"):
        if held.nnz and not 1e-100 < held.max_column_norm < 1e100:
            raise ValueError("the design's longest column must have a norm from 1e-100 to 1e100")
    return held


def _own_copy(matrix: Matrix) -> Matrix:
    """A checked float64 copy: canonical CSC if it is sparse or a pattern, else column-major."""
    if not sparse.issparse(matrix):
        matrix = real_array("a design", matrix)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise ValueError(f"a design must have rows and columns, got shape {matrix.shape}")
    if not sparse.issparse(matrix):
        present = matrix != 0
        first = matrix.flat[present.argmax()]
        if 4 * np.count_nonzero(present) > matrix.size and (present & (matrix != first)).any():
            _require_finite(matrix)
            return np.array(matrix, order="F")
    elif hasattr(matrix, "check_format"):
        matrix = matrix.copy()
        matrix.check_format()
    # Repeated entries are summed after widening, or small integers would wrap.
    entries = sparse.coo_array(matrix)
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


def _as_graph_design(matrix: sparse.csc_array) -> Design | None:
    counts = np.diff(matrix.indptr)
    if not matrix.nnz or (counts != counts[0]).any() or (matrix.data != matrix.data[0]).any():
        return None
    graph = StoredGraph(matrix.indices.reshape(matrix.shape[1], -1), matrix.shape[0])
    scale = float(matrix.data[0])
    names = (name for name in NORMALIZATIONS if _graph_scale(graph.degree, name) == scale)
    return _GraphDesign(graph, scale, next(names, AS_GIVEN))
