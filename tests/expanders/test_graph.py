import networkx
import numpy as np
import pytest

import expanders

TABLE = [[3, 0], [1, 2], [0, 1]]


def test_a_table_is_sorted_and_copied():
    table = np.array(TABLE, np.uint8)
    graph = expanders.from_neighbors(table)
    table[0] = 1
    graph.neighbors()[1] = 0
    assert (graph.n, graph.p, graph.degree, graph.recipe) == (4, 3, 2, None)
    assert graph.neighbors().tolist() == [[0, 3], [1, 2], [0, 1]]


def test_a_table_claims_no_theorem():
    graph = expanders.from_neighbors(expanders.reed_solomon(5, 2).neighbors())
    assert (graph.overlap_bound, graph.expansion_theorem, graph.is_transitive) == (5, (1, 5), False)


def test_rows_past_32_bits_do_not_wrap():
    assert expanders.from_neighbors([[2**40, 1]]).neighbors().tolist() == [[1, 2**40]]


@pytest.mark.parametrize(
    ("table", "n", "message"),
    [
        ([[0, 1], [2]], None, "same number for every column"),
        ([[0.0, 1.0]], None, "must hold integers"),
        ([0, 1], None, r"shape \(2,\)"),
        ([[]], None, r"shape \(1, 0\)"),
        ([[0, 1], [2, 2]], None, "column 1 lists row 2 twice"),
        ([[-1, 1]], None, "at least 0, got -1"),
        ([[0, 4]], 4, "at most 3, got 4"),
        (np.array([[2**63]], np.uint64), None, "at most"),
    ],
)
def test_bad_tables(table, n, message):
    with pytest.raises(ValueError, match=message):
        expanders.from_neighbors(table, n)


@pytest.mark.parametrize("columns", [[3], [-1], [0.0], [[0]], 0, [True], [2**70]])
def test_bad_columns(columns):
    with pytest.raises(ValueError, match="column"):
        expanders.from_neighbors(TABLE).neighbors(columns)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones(3),), r"shape \(4,\)"),
        ((np.ones(4), 2, 1), "stop must be at least 2"),
        ((np.ones(4), 0, 4), "stop must be at most 3"),
    ],
)
def test_bad_products(arguments, message):
    with pytest.raises(ValueError, match=message):
        expanders.from_neighbors(TABLE).correlate(*arguments)


def test_what_cannot_fit_the_memory_is_refused():
    graph = expanders.reed_solomon(1009, 6)
    for call in (graph.neighbors, graph.to_networkx, lambda: graph.correlate(np.ones(graph.n))):
        with pytest.raises(ValueError, match="of memory"):
            call()


def test_blocks_cover_a_range_once():
    graph = expanders.reed_solomon(101, 3)
    blocks = list(graph.blocks(5, 50_000))
    assert [first for first, _ in blocks[1:]] == [first + len(rows) for first, rows in blocks[:-1]]
    whole = np.concatenate([rows for _, rows in blocks])
    assert len(blocks) > 1
    assert np.array_equal(whole, graph.neighbors(range(5, 50_000)))


def test_networkx_sees_the_same_matrix_and_returns_it_with_its_empty_rows():
    graph = expanders.from_neighbors(TABLE, n=6)
    exported = graph.to_networkx()
    matrix = networkx.bipartite.biadjacency_matrix(exported, range(3), range(3, 9)).toarray()
    assert matrix.tolist() == [[1, 0, 0, 1, 0, 0], [0, 1, 1, 0, 0, 0], [1, 1, 0, 0, 0, 0]]
    back = expanders.from_networkx(exported)
    assert (back.n, back.neighbors().tolist()) == (6, graph.neighbors().tolist())


def sided(edges, kind=networkx.Graph):
    """Capital letters are columns."""
    graph = kind([tuple(edge) for edge in edges.split()])
    networkx.set_node_attributes(graph, {node: int(node.islower()) for node in graph}, "bipartite")
    return graph


@pytest.mark.parametrize("kind", [networkx.Graph, networkx.DiGraph, networkx.MultiGraph])
def test_named_nodes_keep_their_order(kind):
    graph = expanders.from_networkx(sided("zB By Ax Az", kind))
    assert graph.neighbors().tolist() == [[0, 1], [0, 2]]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (networkx.path_graph(2), "node 0 needs bipartite"),
        (sided("Ax AB"), "does not join a column to a row"),
        (sided("Ax Ay Bx"), r"got degrees \[1, 2\]"),
        (sided("Ax Ax", networkx.MultiGraph), "twice"),
        (networkx.Graph(), "same degree"),
    ],
)
def test_bad_networkx_graphs(graph, message):
    with pytest.raises(ValueError, match=message):
        expanders.from_networkx(graph)
