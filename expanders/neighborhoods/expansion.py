"""The fewest neighbours N_j of any j columns, and the expansion constant ε."""

from fractions import Fraction

from expanders._support.arguments import integer
from expanders._support.budget import Budget
from expanders.bound import Bound
from expanders.graph import Graph, checked_graph
from expanders.neighborhoods.collisions import Collisions
from expanders.neighborhoods.overlap import bound_overlap


def min_neighbors(graph: Graph, size: int, time_limit: float | None = None) -> Bound[int]:
    """Bound the fewest rows that any `size` columns touch.

    Parameters
    ----------
    graph : Graph
        A left-regular graph.
    size : int
        The number of columns, from 1 to min(p, 20000).
    time_limit : float, optional
        Seconds to search. By default the work is fixed, at a few seconds' worth.

    Returns
    -------
    Bound of int
        The witness is the set with the fewest neighbours that was found.

    Raises
    ------
    ValueError
        If `graph` is not a graph, or an argument is out of range.

    Examples
    --------
    >>> bound = expanders.min_neighbors(expanders.reed_solomon(5, 2), 3)
    >>> bound.lower, bound.exact
    (12, True)
    """
    return _narrowed(graph, size, time_limit, every_size=False).min_neighbors()


def expansion(graph: Graph, size: int, time_limit: float | None = None) -> Bound[Fraction]:
    """Bound ε(size), the largest share of its edges that a set of up to `size` columns wastes.

    Every such set S has at least (1 − ε)·d·|S| neighbours. The upper end comes from the overlap,
    from the theorem of [1]_ for a GUV graph, or from an exhaustive search.

    Parameters
    ----------
    graph : Graph
        A left-regular graph.
    size : int
        The largest set, at most 20000. A size above p stands for p.
    time_limit : float, optional
        Seconds to search. By default the work is fixed, at a few seconds' worth.

    Returns
    -------
    Bound of Fraction
        The witness is the worst set of columns found.

    Raises
    ------
    ValueError
        If `graph` is not a graph, or an argument is out of range.

    References
    ----------
    .. [1] V. Guruswami, C. Umans and S. Vadhan, "Unbalanced expanders and randomness extractors
       from Parvaresh–Vardy codes", Journal of the ACM 56, 2009, Theorem 3.3.

    Examples
    --------
    >>> bound = expanders.expansion(expanders.reed_solomon(13, 3), 2)
    >>> bound.upper, bound.exact
    (Fraction(1, 13), True)
    """
    size = min(integer("size", size), checked_graph(graph).p)
    return _narrowed(graph, size, time_limit, every_size=True).expansion(size)


def _narrowed(graph: Graph, size: int, time_limit: float | None, every_size: bool) -> Collisions:
    size = integer("size", size, 1, checked_graph(graph).p)
    budget = Budget(time_limit)
    collisions = Collisions(graph, size, bound_overlap(graph, budget.share(0.7)))
    collisions.narrow(size, budget, every_size)
    return collisions
