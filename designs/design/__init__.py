"""A design matrix, whether a graph, a stored matrix or an operator, behind one interface."""

from designs.design.arrays import Matrix, SparseLike, dense, real_array
from designs.design.base import MAX_HASHED_ENTRIES, RECIPE_VERSION, Design
from designs.design.conversion import DesignLike, as_design, moderately_scaled, with_exact_entries
from designs.design.explicit import NORMALIZATIONS, MatrixDesign, from_graph, from_matrix

__all__ = [
    "MAX_HASHED_ENTRIES",
    "NORMALIZATIONS",
    "RECIPE_VERSION",
    "Design",
    "DesignLike",
    "Matrix",
    "MatrixDesign",
    "SparseLike",
    "as_design",
    "dense",
    "from_graph",
    "from_matrix",
    "moderately_scaled",
    "real_array",
    "with_exact_entries",
]
