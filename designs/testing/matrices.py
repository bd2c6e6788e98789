"""Hypothesis strategies for small graphs and matrices."""

from typing import TYPE_CHECKING

import numpy as np

import designs
import expanders
from designs.design import NORMALIZATIONS, Design
from expanders.graph import Graph

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn, SearchStrategy


def graphs(
    max_rows: int = 10, max_columns: int = 10, max_degree: int = 4
) -> "SearchStrategy[Graph]":
    """Small left-regular graphs, including repeated columns, empty rows and degree 1.

    Parameters
    ----------
    max_rows, max_columns : int, default 10
        The most rows and columns.
    max_degree : int, default 4
        The most rows of one column.

    Returns
    -------
    SearchStrategy of Graph

    Examples
    --------
    >>> from hypothesis import find
    >>> find(designs.testing.graphs(), lambda graph: graph.degree == 2)
    <Graph given, n=2, p=1, degree=2>
    """
    from hypothesis import strategies as st

    @st.composite
    def graph(draw: "DrawFn") -> Graph:
        n = draw(st.integers(1, max_rows))
        degree = draw(st.integers(1, min(n, max_degree)))
        column = st.permutations(range(n)).map(lambda rows: rows[:degree])
        p = draw(st.integers(1, max_columns))
        return expanders.from_neighbors(draw(st.lists(column, min_size=p, max_size=p)), n)

    return graph()


def design_matrices(max_rows: int = 10, max_columns: int = 10) -> "SearchStrategy[Design]":
    """Graphs in each normalisation, Gaussian matrices, and matrices of small integers.

    Parameters
    ----------
    max_rows, max_columns : int, default 10
        The most rows and columns.

    Returns
    -------
    SearchStrategy of Design

    Examples
    --------
    >>> from hypothesis import find
    >>> find(designs.testing.design_matrices(), lambda X: X.shape[1] == 2).shape
    (1, 2)
    """
    from hypothesis import strategies as st
    from hypothesis.extra.numpy import arrays

    rows, columns = st.integers(1, max_rows), st.integers(1, max_columns)
    integers = arrays(
        np.int8, st.tuples(rows, columns), elements=st.integers(-2, 2), fill=st.nothing()
    )
    return st.one_of(
        st.builds(
            designs.from_graph, graphs(max_rows, max_columns), st.sampled_from(NORMALIZATIONS)
        ),
        st.builds(designs.gaussian, rows, columns, st.integers(0, 2**32)),
        integers.map(designs.from_matrix),
    )
