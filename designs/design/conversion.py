"""Everything that may stand where a design is expected."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from designs.design.arrays import SparseLike
from designs.design.base import Design
from designs.design.explicit import from_graph, from_matrix
from designs.design.graph_rows import GraphRows
from designs.design.operator import OperatorDesign
from expanders.graph import Graph

DesignLike: TypeAlias = Design | Graph | LinearOperator | SparseLike | ArrayLike


def as_design(design: DesignLike) -> Design:
    """Accept a design, a graph (normalised `l1`), an array, a sparse matrix or an operator."""
    if isinstance(design, Design):
        return design
    if isinstance(design, Graph):
        return from_graph(design)
    if hasattr(design, "matvec"):
        return OperatorDesign(aslinearoperator(design))
    return from_matrix(design)


def with_exact_entries(design: DesignLike) -> Design:
    """`as_design`, for proofs, which must know each entry exactly and whether they form a graph."""
    held = as_design(design)
    if isinstance(held, OperatorDesign):
        raise ValueError(
            "nothing can be proved of an operator, because the rounding of its products is "
            "unknown: pass its matrix, such as A @ np.eye(A.shape[1])"
        )
    return from_matrix(held.tocsc())._labelled_like(held) if isinstance(held, GraphRows) else held


def long_column_norm(design: Design) -> float:
    """The largest norm of a column, or for an operator, that of one of the longest."""
    is_operator = isinstance(design, OperatorDesign)
    return design.probed_column_norm if is_operator else design.max_column_norm


def moderately_scaled(design: DesignLike) -> Design:
    """`as_design`, for computations whose squares would overflow or vanish at extreme scales."""
    held = as_design(design)
    with np.errstate(over="ignore"):
        if held.nnz and not 1e-100 < long_column_norm(held) < 1e100:
            raise ValueError("the design's longest column must have a norm from 1e-100 to 1e100")
    return held
