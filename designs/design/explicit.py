"""Designs that can write down any column at once: graphs, and stored matrices."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designs.design.arrays import Matrix, SparseLike, has_pattern, own_copy
from designs.design.base import AS_GIVEN, Design, ScannedBlock
from designs.design.graph_rows import GraphRows
from expanders._support.arguments import choice
from expanders._support.memory import require_memory
from expanders._support.threads import in_threads, one_blas_thread
from expanders.constructions.shuffled import Shuffle, ShuffledGraph
from expanders.constructions.signed_table import SignedTable
from expanders.constructions.signs import orthogonalizing_signs
from expanders.graph import (
    BLOCK_EDGES,
    Floats,
    Graph,
    Ints,
    Recipe,
    StoredGraph,
    checked_graph,
    column_indices,
    index_dtype,
)

NORMALIZATIONS = ("l1", "l2", "binary")
# Some rows of a graph with more edges than this are read through the graph, and not copied.
_MAX_COPIED_EDGES = 2**25


class _PatternDesign(Design):
    """A left-regular matrix whose non-zeros have one size."""

    pattern: Graph

    @property
    def nnz(self) -> int:
        return self.pattern.p * self.pattern.degree

    @property
    def max_column_norm(self) -> float:
        return abs(self.scale) * sqrt(self.pattern.degree)

    @property
    def max_column_sum(self) -> float:
        return abs(self.scale) * self.pattern.degree

    @abstractmethod
    def _entries(self, columns: Ints) -> tuple[Ints, Floats]:
        """The rows and the values of these valid columns, each with a line for each column."""

    @abstractmethod
    def _correlate_vector(self, r: Floats, start: int, stop: int) -> Floats: ...

    def columns(self, indices: ArrayLike) -> Matrix:
        (n, p), degree = self.shape, self.pattern.degree
        chosen = column_indices(indices, p)
        require_memory(16 * chosen.size * degree, f"{chosen.size:,} columns")
        rows, values = self._entries(chosen)
        dtype = index_dtype(max(rows.size, n))
        starts = np.arange(0, rows.size + 1, degree, dtype=dtype)
        entries = values.ravel(), rows.ravel().astype(dtype, copy=False), starts
        return sparse.csc_array(entries, shape=(n, chosen.size))

    def _correlate(self, r: Floats, start: int, stop: int) -> Floats:
        if r.ndim == 1:
            return self._correlate_vector(r, start, stop)
        products, r = np.empty((stop - start, r.shape[1])), np.ascontiguousarray(r)
        for first in range(0, stop - start, self._block_width):
            part = products[first : first + self._block_width]
            part[:] = self.columns(start + first + np.arange(len(part))).T @ r
        return products

    def _submatrix(self, rows: Ints | None, columns: Ints | None) -> Design:
        return copied_submatrix(self, rows, columns)

    def _signed(self) -> Design:
        table = SignedTable.of(self.pattern, orthogonalizing_signs(self.pattern) > 0)
        return _SignedDesign(self.pattern, table, abs(self.scale), self.normalization)


class _GraphDesign(_PatternDesign):
    graph: Graph

    def __init__(self, graph: Graph, scale: float, normalization: str) -> None:
        recipe = graph.recipe and {**graph.recipe, "normalize": normalization}
        super().__init__(
            (graph.n, graph.p),
            normalization,
            recipe,
            nbytes=graph.nbytes,
            graph=graph,
            pattern=graph,
            scale=scale,
        )

    def _entries(self, columns: Ints) -> tuple[Ints, Floats]:
        rows = self.graph.neighbors(columns)
        return rows, np.full(rows.shape, self.scale)

    def _correlate_vector(self, r: Floats, start: int, stop: int) -> Floats:
        return self.graph.correlate(self.scale * r, start, stop)

    def _scan_block(self, r: Floats, start: int, stop: int) -> ScannedBlock:
        sums = self.graph.unshuffled.correlate(self.scale * r, start, stop)
        return ScannedBlock(sums, lambda positions: self.graph.from_unshuffled(start + positions))

    def normalized(self, normalize: str) -> Design:
        if self.scale > 0:
            return from_graph(self.graph, normalize)._labelled_like(self)
        scale = -_graph_scale(self.graph.degree, normalize)
        return _GraphDesign(self.graph, scale, AS_GIVEN)._labelled_like(self)

    def _submatrix(self, rows: Ints | None, columns: Ints | None) -> Design:
        if rows is not None and columns is None and self.nnz > _MAX_COPIED_EDGES:
            return GraphRows(self, rows)
        return super()._submatrix(rows, columns)

    def _shuffled(self, shuffle: Shuffle) -> Design:
        return _GraphDesign(ShuffledGraph(self.graph, shuffle.seed), self.scale, self.normalization)


class _SignedDesign(_PatternDesign):
    """If the pattern has a recipe, the signs must be those that `signed` chooses."""

    def __init__(
        self, pattern: Graph, table: SignedTable, scale: float, normalization: str
    ) -> None:
        recipe = pattern.recipe and {**pattern.recipe, "signed": True, "normalize": normalization}
        shape, nbytes = (pattern.n, pattern.p), table.nbytes
        super().__init__(shape, normalization, recipe, nbytes=nbytes, pattern=pattern, scale=scale)
        self._table = table

    def _entries(self, columns: Ints) -> tuple[Ints, Floats]:
        return self._table.entries(columns, self.scale)

    def _correlate_vector(self, r: Floats, start: int, stop: int) -> Floats:
        return self._table.correlate(self.scale * r, start, stop)

    def normalized(self, normalize: str) -> Design:
        scale = _graph_scale(self.pattern.degree, normalize)
        return _SignedDesign(self.pattern, self._table, scale, normalize)._labelled_like(self)

    def _shuffled(self, shuffle: Shuffle) -> Design:
        pattern = ShuffledGraph(self.pattern, shuffle.seed)
        table = self._table.take(shuffle.old_places(np.arange(pattern.p)))
        return _SignedDesign(pattern, table, self.scale, self.normalization)


class MatrixDesign(Design):
    """A design that takes over a valid matrix. Users' matrices go through `from_matrix`."""

    def __init__(
        self, matrix: Matrix, normalization: str = AS_GIVEN, recipe: Recipe | None = None
    ) -> None:
        if isinstance(matrix, np.ndarray):
            nbytes = matrix.nbytes
        else:
            nbytes = matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes
        super().__init__(matrix.shape, normalization, recipe, nbytes=nbytes)
        self._matrix = matrix

    @cached_property
    def nnz(self) -> int:
        matrix = self._matrix
        return int(np.count_nonzero(matrix) if isinstance(matrix, np.ndarray) else matrix.nnz)

    @cached_property
    def uneven_column_norms(self) -> Floats:
        norms = self._column_norms(2)
        norms.flags.writeable = False
        return norms

    @cached_property
    def max_column_norm(self) -> float:
        return float(self.uneven_column_norms.max())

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
        scaled = own_copy(self._matrix * (1 / np.where(norms > 0, norms, 1)))
        return (
            _as_pattern_design(scaled, normalize) or MatrixDesign(scaled, normalize)
        )._labelled_like(self)

    def _submatrix(self, rows: Ints | None, columns: Ints | None) -> Design:
        return copied_submatrix(self, rows, columns)

    def _shuffled(self, shuffle: Shuffle) -> Design:
        require_memory(self.nbytes, "the shuffled matrix")
        matrix = self.columns(shuffle.old_places(np.arange(self.shape[1])))
        return MatrixDesign(matrix, self.normalization, shuffle.extended(self._recipe))


def copied_submatrix(design: Design, rows: Ints | None, columns: Ints | None) -> Design:
    matrix = design.columns(np.arange(design.shape[1]) if columns is None else columns)
    return from_matrix(matrix if rows is None else matrix[rows])


def _graph_scale(degree: int, normalize: str) -> float:
    scales = {"l1": 1 / degree, "l2": 1 / sqrt(degree), "binary": 1.0}
    return scales[choice("normalize", normalize, NORMALIZATIONS)]


def from_graph(graph: Graph, normalize: str = "l1") -> Design:
    """The adjacency matrix Φ of a graph of degree d, as a design.

    Parameters
    ----------
    graph : expanders.Graph
        Its left vertices become the columns.
    normalize : {"l1", "l2", "binary"}, default "l1"
        Φ/d, Φ/√d or Φ itself.

    Returns
    -------
    Design
        It stores no more than the graph does.

    Raises
    ------
    ValueError
        If `graph` is not a graph, or the normalisation is unknown.

    Examples
    --------
    >>> designs.from_graph(expanders.reed_solomon(5, 2), "binary")
    <Design 25 × 25, binary>
    """
    return _GraphDesign(graph, _graph_scale(checked_graph(graph).degree, normalize), normalize)


def from_matrix(
    matrix: ArrayLike | SparseLike,
    *,
    row_labels: Sequence[str] | None = None,
    column_labels: Sequence[str] | None = None,
) -> Design:
    """A design that holds a copy of a matrix, with its values kept.

    Parameters
    ----------
    matrix : array_like or SciPy sparse matrix, of shape (n, p)
        A row for each measurement, and a column for each unknown.
    row_labels, column_labels : sequence of str, optional
        The names of the n rows and of the p columns.

    Returns
    -------
    Design
        It has a `graph` if all non-zeros are equal and every column has as many, and a
        `pattern` if they are equal up to sign.

    Raises
    ------
    ValueError
        If the matrix is empty or not real and finite, or the labels do not fit it.

    Examples
    --------
    >>> X = designs.from_matrix([[1, 1, 0], [0, 1, 1], [1, 0, 1]], column_labels=["a", "b", "c"])
    >>> X.graph.degree, X[:, 1:].column_labels
    (2, ('b', 'c'))
    """
    held = own_copy(matrix)
    return (_as_pattern_design(held) or MatrixDesign(held)).annotated(
        row_labels=row_labels, column_labels=column_labels
    )


def _as_pattern_design(matrix: Matrix, normalization: str | None = None) -> Design | None:
    if isinstance(matrix, np.ndarray) or not has_pattern(matrix):
        return None
    (n, p), is_positive = matrix.shape, matrix.data > 0
    graph = StoredGraph(matrix.indices.reshape(p, -1), n)
    has_signs = is_positive.any() and not is_positive.all()
    scale = float(abs(matrix.data[0]) if has_signs else matrix.data[0])
    names = (name for name in NORMALIZATIONS if _graph_scale(graph.degree, name) == scale)
    normalization = normalization or next(names, AS_GIVEN)
    if not has_signs:
        return _GraphDesign(graph, scale, normalization)
    table = SignedTable.of(graph, is_positive.reshape(p, -1))
    return _SignedDesign(graph, table, scale, normalization)
