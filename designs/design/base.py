"""The interface that every design has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from copy import copy, deepcopy
from functools import cached_property, partial
from hashlib import sha256
from json import dumps
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from designs.design.arrays import Matrix, Selection, SparseLike, dense, real_array, selected_indices
from designs.design.stacks import StackingOperator, for_each_matrix
from expanders._support.memory import require_memory
from expanders._support.read_only import ReadOnly
from expanders.constructions.shuffled import Shuffle
from expanders.graph import (
    BLOCK_EDGES,
    MAX_SCANNED_COLUMNS,
    STORED_ENTRY_WORK,
    Floats,
    Graph,
    Ints,
    Recipe,
    column_range,
)

AS_GIVEN = "as given"
# A recipe states the lowest version that has all its keys, so older releases read what they can.
_VERSION_OF_KEY = {"shuffle": 2, "signed": 3}
RECIPE_VERSION = max(_VERSION_OF_KEY.values())
# Past this many non-zeros, a design with a recipe is identified by the recipe.
MAX_HASHED_ENTRIES = 2**28
_SCAN_COLUMNS = 2**20


class ScannedBlock(NamedTuple):
    """Some entries of X.T @ r."""

    correlations: Floats
    columns_at: Callable[[Ints], Ints]
    """The columns that stand at the given positions of `correlations`."""


class Design(ReadOnly, StackingOperator, ABC):
    """An n × p matrix that cannot be changed, and that may be too large to store.

    It is a SciPy `LinearOperator`, so ``X @ beta`` and ``X.T @ r`` work as for an array. `beta` may
    be a SciPy sparse vector or matrix, of which only the non-zeros cost time; the product is an
    array. ``X[rows]``, ``X[:, columns]`` and ``X[rows, columns]`` take slices, integers or masks,
    and give the submatrix as a design with its labels. ``np.asarray(X)`` is `toarray`.

    Designs come from `plan`, `load`, `from_graph`, `from_matrix`, `gaussian` and `from_recipe`.

    Attributes
    ----------
    shape : tuple of int
        The rows n and the columns p.
    normalization : str
        ``"l1"``, ``"l2"``, ``"binary"``, or how else the entries are scaled.
    graph : expanders.Graph or None
        The graph, if all non-zeros are equal and every column has as many.
    pattern : expanders.Graph or None
        The graph of the non-zeros, if they are equal up to sign and every column has as many.
        A given matrix with both signs and no zeros has none.
    scale : float
        The value of a graph's non-zeros, which in a user's matrix may be negative. With signs,
        it is their size.
    nbytes : int
        The memory that holds the entries, which is 0 for an algebraic graph. The `pattern` of a
        signed design is held apart, and is not counted.
    row_labels, column_labels : tuple of str or None
        The names of the measurements and of the unknowns.
    notes : tuple of str
        What a user should know of how the design was read.

    Examples
    --------
    >>> X = designs.from_graph(expanders.reed_solomon(3, 2), "binary")
    >>> np.asarray(X[:3, [0, 4]])
    array([[1., 0.],
           [0., 1.],
           [0., 0.]])
    >>> from scipy import sparse
    >>> X @ sparse.coo_array(([5.0], ([4],)), shape=(9,))
    array([0., 5., 0., 0., 0., 5., 5., 0., 0.])
    """

    shape: tuple[int, int]
    # Python would otherwise iterate through __getitem__, and end in an error.
    __iter__ = None

    def __init__(
        self,
        shape: tuple[int, int],
        normalization: str = AS_GIVEN,
        recipe: Recipe | None = None,
        *,
        nbytes: int = 0,
        graph: Graph | None = None,
        pattern: Graph | None = None,
        scale: float = 1.0,
    ) -> None:
        super().__init__(np.dtype(np.float64), shape)
        self.normalization, self._recipe, self.nbytes = normalization, recipe, nbytes
        self.graph, self.pattern, self.scale = graph, pattern, scale
        self.row_labels: tuple[str, ...] | None = None
        self.column_labels: tuple[str, ...] | None = None
        self.notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Design {self.shape[0]} × {self.shape[1]}, {self.normalization}>"

    @property
    def recipe(self) -> Recipe | None:
        """What `from_recipe` needs to build this very matrix, or None."""
        if not self._recipe:
            return None
        version = max(_VERSION_OF_KEY.get(key, 1) for key in self._recipe)
        return {"version": version, **deepcopy(self._recipe)}

    @property
    @abstractmethod
    def nnz(self) -> int:
        """The number of non-zero entries."""

    @property
    @abstractmethod
    def max_column_norm(self) -> float:
        """The largest ℓ₂ norm of a column."""

    @property
    @abstractmethod
    def max_column_sum(self) -> float:
        """The largest ℓ₁ norm of a column."""

    @property
    def uneven_column_norms(self) -> Floats | None:
        """The ℓ₂ norm of each column, or None if they are equal or too many to hold."""
        return None

    @abstractmethod
    def columns(self, indices: ArrayLike) -> Matrix:
        """Those columns: an array if the design is dense, or else a `csc_array`."""

    @abstractmethod
    def normalized(self, normalize: str) -> "Design":
        """The design with columns of unit `l1` or `l2` norm, or for a graph also `binary`."""

    @abstractmethod
    def _correlate(self, r: Floats, start: int, stop: int) -> Floats: ...

    @abstractmethod
    def _submatrix(self, rows: Ints | None, columns: Ints | None) -> "Design":
        """The design of these valid rows and columns, without labels. None stands for all."""

    def _signed(self) -> "Design":
        raise ValueError(
            "only a graph can be given signs: every column must have as many non-zeros, "
            "all of one size"
        )

    def _shuffled(self, shuffle: Shuffle) -> "Design":
        require_memory(16 * self.shape[1], "the new order of the columns")
        return self._submatrix(None, shuffle.old_places(np.arange(self.shape[1])))

    def __getitem__(self, key: Selection | tuple[Selection, Selection]) -> "Design":
        parts: tuple[Any, ...] = key if isinstance(key, tuple) else (key, slice(None))
        if len(parts) != 2:
            raise ValueError(f"a design has two axes, got {len(parts)} indices")
        rows, columns = map(selected_indices, ("row", "column"), parts, self.shape)
        if rows is None and columns is None:
            return self
        return self._submatrix(rows, columns).annotated(
            row_labels=_taken(self.row_labels, rows),
            column_labels=_taken(self.column_labels, columns),
        )

    def shuffled(self, seed: int = 0) -> "Design":
        """The same columns, with their labels, in a scrambled order.

        Neighbouring columns of a deterministic design are often alike, so that a run of them is
        hard to recover. After a shuffle such a support is as unlikely as any other. No constant
        changes, and a graph keeps its proofs and needs no table.

        Parameters
        ----------
        seed : int, default 0
            Decides the order, and is added to the recipe. Column 0 always keeps its place.

        Returns
        -------
        Design

        Examples
        --------
        >>> X = designs.from_graph(expanders.reed_solomon(101, 4)).shuffled(7)
        >>> X.shape, X.recipe["shuffle"], X.nbytes
        ((10201, 104060401), [7], 0)
        """
        shuffle, labels = Shuffle(self.shape[1], seed), self.column_labels
        return self._shuffled(shuffle).annotated(
            row_labels=self.row_labels,
            column_labels=labels and _taken(labels, shuffle.old_places(np.arange(len(labels)))),
        )

    def signed(self) -> "Design":
        """The same pattern and labels, with signs that make the rows nearly orthogonal.

        Signs lower the error for typical signals. Bounds from expansion still hold, but the overlap
        proves only about half the s. The signs depend on `pattern` alone, so they replace any that
        the design had, and signing, shuffling and normalising give the same matrix in any order.

        Returns
        -------
        Design
            It stores its entries, and has a `pattern` but no `graph`. Its recipe says "signed".

        Raises
        ------
        ValueError
            If the design has no `pattern`, the pattern would not fit in memory, or one pass over
            it would take more than 2^37 steps. A pass takes p·d² steps for up to 23,000 rows.

        Examples
        --------
        >>> X = designs.from_graph(expanders.reed_solomon(2, 3), "binary").signed()
        >>> X.graph, X.pattern.degree, X.recipe["signed"]
        (None, 2, True)
        >>> X.toarray() @ X.toarray().T
        array([[4., 0., 0., 0.],
               [0., 4., 0., 0.],
               [0., 0., 4., 0.],
               [0., 0., 0., 4.]])
        """
        return self._signed()._labelled_like(self)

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

    @property
    def can_scan(self) -> bool:
        """Whether there are few enough columns to read them all."""
        return self.shape[1] <= MAX_SCANNED_COLUMNS

    @property
    def scan_work(self) -> float:
        """What `scan` costs, in the units of a `Budget`: about a nanosecond of one core each."""
        return self.graph.scan_work if self.graph else STORED_ENTRY_WORK * self.nnz

    def scan(self, r: Floats) -> Iterator[ScannedBlock]:
        """All of X.T @ r, a few megabytes at a time, in whichever order is fastest."""
        p = self.shape[1]
        if not self.can_scan:
            raise ValueError(f"this reads every column, so p must be at most 10^11, got {p:,}")
        for start in range(0, p, _SCAN_COLUMNS):
            yield self._scan_block(r, start, min(start + _SCAN_COLUMNS, p))

    def _scan_block(self, r: Floats, start: int, stop: int) -> ScannedBlock:
        return ScannedBlock(self._correlate(r, start, stop), partial(np.add, start))

    def column_blocks(self) -> Iterator[Ints]:
        """The indices of consecutive blocks of columns, each of a few megabytes."""
        p, width = self.shape[1], self._block_width
        for start in range(0, p, width):
            yield start + np.arange(min(width, p - start))

    @property
    def _block_width(self) -> int:
        return max(1, BLOCK_EDGES * self.shape[1] // max(self.nnz, self.shape[1]))

    def blocks(self) -> Iterator[tuple[int, sparse.csc_array]]:
        """(first column, those columns) for each of `column_blocks`."""
        for block in self.column_blocks():
            yield int(block[0]), sparse.csc_array(self.columns(block))

    def tocsc(self) -> sparse.csc_array:
        """The whole matrix as a SciPy sparse array. Raises ValueError if it would not fit."""
        self._require_memory(20 * self.nnz + 16 * self.shape[1])
        return sparse.csc_array(self.columns(np.arange(self.shape[1])))

    def toarray(self) -> Floats:
        """The whole matrix as an array. Raises ValueError if it would not fit."""
        self._require_memory(8 * self.shape[0] * self.shape[1])
        self._require_memory(8 * self.shape[0] * self.shape[1] + 12 * self.nnz)
        return dense(self.columns(np.arange(self.shape[1])))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        if copy is False:
            raise ValueError("a design cannot be made an array without a copy")
        return np.asarray(self.toarray(), dtype)

    def annotated(
        self,
        *,
        row_labels: Sequence[str] | None = None,
        column_labels: Sequence[str] | None = None,
        notes: Sequence[str] = (),
    ) -> Self:
        """The same matrix with these labels, and with these notes added."""
        twin = copy(self)
        twin.__dict__.update(
            row_labels=_labels("row", row_labels, self.shape[0]) or self.row_labels,
            column_labels=_labels("column", column_labels, self.shape[1]) or self.column_labels,
            notes=(*self.notes, *notes),
        )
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

    def dot(self, x: Any) -> Any:
        """``X @ x``, for a vector, a matrix, a stack of matrices or another operator."""
        if isinstance(x, SparseLike):
            return self._times_sparse(x)
        # PyLops operators are not SciPy's, though they have the same methods.
        return super().dot(aslinearoperator(x) if hasattr(x, "matvec") else x)

    def _times_sparse(self, beta: SparseLike) -> Floats:
        n, p = self.shape
        if beta.ndim > 2 or beta.shape[0] != p:
            raise ValueError(f"beta must have {p:,} rows, got shape {beta.shape}")
        entries, count = beta.tocoo(), beta.shape[1] if beta.ndim == 2 else 1
        require_memory(8 * n * count, "the product")
        used, places = np.unique(entries.coords[0], return_inverse=True)
        vectors = entries.coords[1] if beta.ndim == 2 else np.zeros_like(places)
        values = real_array("beta", entries.data)
        compact = sparse.csr_array((values, (places, vectors)), shape=(used.size, count))
        product, width = np.zeros((n, count), order="F"), self._block_width
        for start in range(0, used.size, width):
            part = self.columns(used[start : start + width]) @ compact[start : start + width]
            if isinstance(part, SparseLike):
                cells = part.tocoo()
                product[cells.coords] += cells.data
            else:
                product += part
        return product if beta.ndim == 2 else product[:, 0]

    def _labelled_like(self, other: "Design") -> "Design":
        return self.annotated(row_labels=other.row_labels, column_labels=other.column_labels)

    def _require_memory(self, nbytes: int) -> None:
        what = f"the whole {self.shape[0]:,} × {self.shape[1]:,} matrix"
        require_memory(nbytes, what, "use `columns` and `correlate`")

    def _matvec(self, beta: Any) -> Floats:
        """SciPy may pass a stack of vectors here and to `_rmatvec`, and it shapes the result."""
        return self._times_matrix(np.asarray(beta).reshape(-1, self.shape[1]).T).T

    def _matmat(self, beta: Any) -> Floats:
        return for_each_matrix(self._times_matrix, beta)

    def _times_matrix(self, beta: Any) -> Floats:
        if isinstance(beta, SparseLike):
            return self._times_sparse(beta)
        beta = real_array("beta", beta)
        require_memory(16 * self.shape[0] * beta.shape[1], "the product")
        product = np.zeros((self.shape[0], beta.shape[1]))
        used, width = np.flatnonzero(beta.any(axis=1)), self._block_width
        for start in range(0, used.size, width):
            part = used[start : start + width]
            product += self.columns(part) @ beta[part]
        return product

    def _transpose(self) -> LinearOperator:
        return _Transposed(self)

    _adjoint = _transpose

    def _rmatvec(self, r: Any) -> Floats:
        vectors = np.asarray(r).reshape(-1, self.shape[0])
        return self.correlate(vectors[0] if len(vectors) == 1 else vectors.T).T

    def _rmatmat(self, r: Any) -> Floats:
        return for_each_matrix(self.correlate, dense(r))


class _Transposed(StackingOperator):
    """Unlike SciPy's own, it gives numpy its matrix."""

    def __init__(self, design: Design) -> None:
        super().__init__(design.dtype, design.shape[::-1])
        self._design = design

    def _matvec(self, r: Any) -> Floats:
        return self._design._rmatvec(r)

    def _matmat(self, r: Any) -> Floats:
        return self._design._rmatmat(r)

    def _rmatvec(self, beta: Any) -> Floats:
        return self._design._matvec(beta)

    def _transpose(self) -> Design:
        return self._design

    _adjoint = _transpose

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        return self._design.__array__(dtype, copy).T


def _labels(side: str, labels: Sequence[str] | None, count: int) -> tuple[str, ...] | None:
    if labels is not None and len(labels) != count:
        raise ValueError(f"there must be {count} {side} labels, got {len(labels)}")
    return None if labels is None else tuple(map(str, labels))


def _taken(labels: Sequence[str] | None, indices: Ints | None) -> Sequence[str] | None:
    return labels if labels is None or indices is None else [labels[index] for index in indices]
