"""The fewest neighbours N_j of any j columns, and the expansion constant ε."""

from fractions import Fraction

from expanders._support.arguments import integer
from expanders._support.budget import Budget
from expanders.bound import Bound
from expanders.graph import Graph, checked_graph
from expanders.neighborhoods.collisions import Collisions
from expanders.neighborhoods.overlap import bound_overlap


def min_neighbors(graph: Graph, size: int, time_limit: float | None = None) -> Bound[int]:
    """Bound the fewest rows that `size` columns touch. The witness is the worst set found."""
    return _narrowed(graph, size, time_limit, every_size=False).min_neighbors()


def expansion(graph: Graph, size: int, time_limit: float | None = None) -> Bound[Fraction]:
    """Bound ε(size): the largest share of its edges that a set of up to `size` columns wastes.

    Every such set S has at least (1 − ε)·d·|S| neighbours. The witness is the worst set found.
    """
    size = min(integer("size", size), checked_graph(graph).p)
    return _narrowed(graph, size, time_limit, every_size=True).expansion(size)


def _narrowed(graph: Graph, size: int, time_limit: float | None, every_size: bool) -> Collisions:
    size = integer("size", size, 1, checked_graph(graph).p)
    budget = Budget(time_limit)
    collisions = Collisions(graph, size, bound_overlap(graph, budget.share(0.7)))
    collisions.narrow(size, budget, every_size)
    return collisions
