"""A bound on every entry's error, for any estimate on a graph."""

from math import sqrt
from weakref import WeakKeyDictionary

from numpy.typing import ArrayLike

import expanders
from designs.constants.rounding import CLAIMING
from designs.design import DesignLike, as_design, real_array
from designs.guarantees.noise import DEFAULT_ETA, union_quantile
from designs.solvers.problem import Problem
from expanders._support.arguments import integer, real
from expanders.graph import Graph, column_indices

# Many measurement vectors share one design.
_OVERLAPS: WeakKeyDictionary[Graph, int] = WeakKeyDictionary()


class ErrorBarUnavailableError(ValueError):
    """The theorem does not apply."""


def error_bar(
    X: DesignLike,
    y: ArrayLike,
    support: ArrayLike,
    values: ArrayLike,
    s: int,
    sigma: float,
    eta: float = DEFAULT_ETA,
    background: bool = False,
) -> float:
    """Bound ‖β̂ − β*‖∞, with probability 1 − eta, for s-sparse β* and independent N(0, σ²) noise.

    With hᵢ = Φᵢ − (t/d)·1, the product ⟨hᵢ, Φ_j⟩ is d − t for j = i, and otherwise lies between −t
    and ω − t. The shift t = ω/2 leaks least. With `background`, t = d²/n makes hᵢ blind to one.
    """
    design = as_design(X)
    graph = design.graph
    if graph is None:
        raise ErrorBarUnavailableError("it is proved only for left-regular graphs")
    d, n, overlap = graph.degree, graph.n, _overlap(graph)
    columns, estimate = column_indices(support, graph.p), real_array("values", values)
    t, margin = (
        _shift(graph, background),
        separation(graph, integer("s", s) + columns.size, background),
    )
    if margin <= 0:
        raise ErrorBarUnavailableError(
            f"degree {d} and overlap {overlap} are too weak for s = {s} and {columns.size} entries"
            + " over a background" * background
        )

    problem = Problem(design, y)
    residual = problem.residual(columns, estimate)
    seen = problem.scan(residual - t * residual.sum() / d**2, 1).largest / abs(design.scale)
    sizes = abs(problem.y).max() + abs(design.scale) * abs(estimate).sum()
    seen += CLAIMING.error((d + t * n / d) * sizes, n + d + columns.size)
    length = sqrt(d - 2 * t + n * t * t / d**2 + CLAIMING.error(d + n * t * t / d**2))
    noise = real("sigma", sigma) * length * union_quantile(graph.p, eta)
    return float(CLAIMING.up((seen + noise) / margin / abs(design.scale)))


def separation(graph: Graph, size: int, background: bool) -> float:
    """d − t less what size − 1 other entries can leak.

    If it is positive, no vector with `size` non-zeros has Xγ = 0, or with `background` a constant.
    """
    t, size = _shift(graph, background), min(size, graph.p)
    leaks = (size - 1) * max(t, _overlap(graph) - t)
    return float(graph.degree - t - leaks - CLAIMING.error(graph.degree * size))


def _shift(graph: Graph, background: bool) -> float:
    return graph.degree**2 / graph.n if background else _overlap(graph) / 2


def _overlap(graph: Graph) -> int:
    if graph not in _OVERLAPS:
        _OVERLAPS[graph] = expanders.overlap(graph).upper
    return _OVERLAPS[graph]
