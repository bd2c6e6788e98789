"""Left-regular bipartite graphs: the interface, and graphs held as a table."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from expanders._support.arguments import integer
from expanders._support.memory import require_memory
from expanders._support.read_only import ReadOnly
from expanders._support.threads import split_range

if TYPE_CHECKING:
    import networkx

Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Recipe = dict[str, Any]

BLOCK_EDGES = 2**21
MAX_SCANNED_COLUMNS = 10**11
STORED_ENTRY_WORK = 0.35
"""What a scan costs for each stored non-zero, in the units of a `Budget`."""
_NETWORKX_BYTES_PER_EDGE = 300


class Graph(ReadOnly, ABC):
    """`p` columns (left vertices), each joined to `degree` distinct rows out of `n`.

    A family overrides the hooks that state what its construction proves. They are trusted, so
    only a graph that computes its own columns may override them. A graph cannot be changed.

    Attributes
    ----------
    n, p, degree : int
        The rows, the columns, and the rows of each column.
    recipe : dict or None
        The family and its parameters, from which `from_recipe` rebuilds the graph.

    Examples
    --------
    >>> graph = expanders.reed_solomon(3, 2)
    >>> graph.neighbors([0, 4]).tolist()
    [[0, 3, 6], [1, 5, 6]]
    >>> graph.correlate(np.arange(9.0), 0, 2).tolist()
    [9.0, 12.0]
    """

    def __init__(self, n: int, p: int, degree: int, recipe: Recipe | None = None) -> None:
        self.n = integer("the number of rows n", n)
        self.p = integer("p", p)
        self.degree = integer("degree", degree, 1, self.n)
        self._recipe = recipe

    def __repr__(self) -> str:
        family = self._recipe["family"] if self._recipe else "given"
        return f"<Graph {family}, n={self.n}, p={self.p}, degree={self.degree}>"

    @property
    def recipe(self) -> Recipe | None:
        """The family and its resolved parameters, from which `from_recipe` rebuilds the graph."""
        return deepcopy(self._recipe)

    @property
    def index_dtype(self) -> np.dtype[Any]:
        return index_dtype(self.n)

    @property
    def nbytes(self) -> int:
        """The size of the neighbour table that the graph keeps, which is 0 if it is algebraic."""
        return 0

    @property
    def scan_work(self) -> float:
        """What Φᵀr costs for all columns, in the units of a `Budget`."""
        return (STORED_ENTRY_WORK if self.nbytes else 3.0) * self.p * self.degree

    @property
    def overlap_bound(self) -> int:
        """By construction, two columns share at most this many rows."""
        return self.degree

    @property
    def expansion_theorem(self) -> tuple[int, int]:
        """(K, A): by construction, any j ≤ K columns have at least j·A neighbours."""
        return 1, self.degree

    @property
    def is_transitive(self) -> bool:
        """Whether the construction has a symmetry that takes any column to column 0."""
        return False

    @property
    def unshuffled(self) -> "Graph":
        """The graph with its columns in the family's own order, on which its algebra rests."""
        return self

    def from_unshuffled(self, columns: Ints) -> Ints:
        """Where these columns of `unshuffled` stand in this graph."""
        return columns

    def columns_near_first(self) -> list[int]:
        """Distinct columns that may share many rows with column 0: hints, which get measured."""
        return []

    @abstractmethod
    def _fill(self, columns: Ints, rows: Ints) -> None:
        """Write the ascending neighbours of valid `columns` into `rows`."""

    def neighbors(self, columns: ArrayLike | None = None) -> Ints:
        """One ascending row of `degree` integers for each of `columns`, by default for all."""
        chosen = None if columns is None else column_indices(columns, self.p)
        count = self.p if chosen is None else chosen.size
        require_memory(
            count * (self.degree * self.index_dtype.itemsize + 8),
            f"the neighbours of {count:,} columns",
            "ask for fewer columns",
        )
        rows = np.empty((count, self.degree), self.index_dtype)

        def fill(start: int, stop: int) -> None:
            part = np.arange(start, stop) if chosen is None else chosen[start:stop]
            self._fill(part, rows[start:stop])

        split_range(fill, count, self.degree)
        return rows

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, Ints]]:
        """(first column, neighbours) for consecutive blocks of a few megabytes."""
        stop = self.p if stop is None else stop
        width = max(1, BLOCK_EDGES // self.degree)
        for first in range(start, stop, width):
            yield first, self.neighbors(first + np.arange(min(width, stop - first)))

    def correlate(self, r: ArrayLike, start: int = 0, stop: int | None = None) -> Floats:
        """Entries start to stop of Φᵀr: for each column, the sum of `r` over its rows."""
        start, stop = column_range(start, stop, self.p)
        weights = np.ascontiguousarray(r, np.float64)
        if weights.shape != (self.n,):
            raise ValueError(f"r must have shape ({self.n},), got {weights.shape}")
        require_memory(8 * (stop - start), f"{stop - start:,} sums", "ask for a shorter slice")
        sums = np.empty(stop - start)
        self._correlate(weights, start, sums)
        return sums

    def largest_sum(self, r: Floats) -> float:
        """A bound on every entry of Φᵀr that takes no scan. Rows in seeds give a better one."""
        return float(np.partition(r, self.n - self.degree)[self.n - self.degree :].sum())

    def most_rows_among(self, rows: Ints) -> int:
        """A bound on how many of these distinct rows any one column has, which takes no scan."""
        marked = np.zeros(self.n)
        marked[rows] = 1
        return round(self.largest_sum(marked))

    def _correlate(self, r: Floats, start: int, sums: Floats) -> None:
        """Fill `sums` from column `start` on. Families with a faster product override this."""
        for first, rows in self.blocks(start, start + sums.size):
            _gather_sums(rows, r, sums[first - start : first - start + len(rows)])

    def to_networkx(self) -> "networkx.Graph":
        """Nodes 0 … p−1 are the columns (`bipartite=0`), and p … p+n−1 the rows (`bipartite=1`)."""
        import networkx

        size = self.p * self.degree + self.n
        require_memory(size * _NETWORKX_BYTES_PER_EDGE, "this graph in networkx")
        graph = networkx.Graph()
        graph.add_nodes_from(range(self.p), bipartite=0)
        graph.add_nodes_from(range(self.p, self.p + self.n), bipartite=1)
        for column, rows in enumerate(self.neighbors().tolist()):
            graph.add_edges_from((column, self.p + row) for row in rows)
        return graph


class StoredGraph(Graph):
    """A graph that takes over a valid table. Users' tables go through `from_neighbors`."""

    def __init__(self, table: Ints, n: int, recipe: Recipe | None = None) -> None:
        super().__init__(n, table.shape[0], table.shape[1], recipe)
        self._table = np.ascontiguousarray(table, self.index_dtype)
        self._table.flags.writeable = False

    @property
    def nbytes(self) -> int:
        return self._table.nbytes

    def _fill(self, columns: Ints, rows: Ints) -> None:
        # The indices are valid, and any mode but "raise" spares numpy a buffer.
        np.take(self._table, columns, axis=0, out=rows, mode="clip")

    def _correlate(self, r: Floats, start: int, sums: Floats) -> None:
        _gather_sums(self._table[start : start + sums.size], r, sums)


def _gather_sums(table: Ints, r: Floats, sums: Floats) -> None:
    from expanders._support.table_kernels import gather_sums

    split_range(lambda a, b: gather_sums(table[a:b], r, sums[a:b]), *table.shape)


def checked_graph(graph: object) -> Graph:
    if not isinstance(graph, Graph):
        raise ValueError(f"graph must be an expanders.Graph, got {type(graph).__name__}")
    return graph


def index_dtype(count: int) -> np.dtype[Any]:
    """The narrower of int32 and int64 that holds `count`."""
    return np.dtype(np.int32 if count < 2**31 else np.int64)


def column_indices(columns: ArrayLike, p: int) -> Ints:
    """Return `columns` as a checked vector of int64."""
    indices = np.asarray(columns)
    if indices.ndim != 1 or (indices.size and indices.dtype.kind not in "iu"):
        raise ValueError(f"columns must be a list of integers from 0 to {p - 1}")
    if indices.size:
        integer("a column index", int(indices.min()), 0)
        integer("a column index", int(indices.max()), 0, p - 1)
    return np.ascontiguousarray(indices, np.int64)


def column_range(start: int, stop: int | None, p: int) -> tuple[int, int]:
    start = integer("start", start, 0, p)
    return start, p if stop is None else integer("stop", stop, start, p)


def from_neighbors(table: ArrayLike, n: int | None = None) -> Graph:
    """The graph whose column j has the rows ``table[j]``.

    Parameters
    ----------
    table : array_like of int, of shape (p, degree)
        The distinct rows of each column, counted from 0, in any order.
    n : int, optional
        The number of rows. By default, the last row that is used plus 1.

    Returns
    -------
    Graph

    Raises
    ------
    ValueError
        If the columns differ in degree, or a row is repeated or out of range.

    Examples
    --------
    >>> expanders.from_neighbors([[0, 1], [2, 1], [0, 2]])
    <Graph given, n=3, p=3, degree=2>
    """
    rule = "table must hold integers, with the same number for every column"
    try:
        rows = np.asarray(table)
    except ValueError:
        raise ValueError(rule) from None
    if rows.ndim != 2 or rows.size == 0 or rows.dtype.kind not in "iu":
        raise ValueError(f"{rule}, got shape {rows.shape} of {rows.dtype}")
    n = integer("n", int(rows.max()) + 1 if n is None else n)
    integer("a row index", int(rows.min()), 0)
    integer("a row index", int(rows.max()), 0, n - 1)
    rows = np.sort(rows, axis=1)
    repeats = np.argwhere(rows[:, 1:] == rows[:, :-1])
    if repeats.size:
        column, place = repeats[0]
        raise ValueError(f"column {column} lists row {rows[column, place]} twice")
    return StoredGraph(rows, n)


def from_networkx(graph: "networkx.Graph") -> Graph:
    """A left-regular graph from a bipartite graph of networkx.

    Parameters
    ----------
    graph : networkx.Graph
        Nodes with ``bipartite=0`` become the columns, and those with 1 the rows, each in the
        graph's own order.

    Returns
    -------
    Graph

    Raises
    ------
    ValueError
        If a node has no side, an edge stays on one side, or the columns differ in degree.

    Examples
    --------
    >>> import networkx
    >>> expanders.from_networkx(networkx.complete_bipartite_graph(5, 2))
    <Graph given, n=2, p=5, degree=2>
    """
    sides = dict(graph.nodes(data="bipartite"))
    for node, side in sides.items():
        if side not in (0, 1):
            raise ValueError(f"node {node!r} needs bipartite=0 (a column) or bipartite=1 (a row)")
    rows = {node: i for i, node in enumerate(node for node in sides if sides[node] == 1)}
    table: dict[Any, list[int]] = {node: [] for node in sides if sides[node] == 0}
    for one, other in graph.edges():
        if sides[one] == sides[other]:
            raise ValueError(f"the edge ({one!r}, {other!r}) does not join a column to a row")
        column, row = (one, other) if sides[one] == 0 else (other, one)
        table[column].append(rows[row])
    degrees = sorted({len(neighbors) for neighbors in table.values()})
    if len(degrees) != 1:
        raise ValueError(f"all columns must have the same degree, got degrees {degrees}")
    return from_neighbors(list(table.values()), len(rows))
