"""A bound on every entry's error, for any estimate on a graph."""

from math import sqrt
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

import expanders
from designs.constants.study.rounding import CLAIMING
from designs.design import DesignLike, as_design, real_array
from designs.guarantees.noise import DEFAULT_ETA, union_quantile
from designs.solvers.problem import Problem
from expanders._support.arguments import integer, real
from expanders.graph import Graph, Mask, column_indices

# Many measurement vectors share one design.
_OVERLAPS: WeakKeyDictionary[Graph, int] = WeakKeyDictionary()
_SAMPLED_OVERLAPS: WeakKeyDictionary[Graph, int] = WeakKeyDictionary()
_SAMPLED_COLUMNS = 2**20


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
    *,
    used: ArrayLike | None = None,
    scan: bool = True,
    rounding: float = 0.0,
) -> float:
    """Bound ‖β̂ − β*‖∞ for any estimate β̂ of an s-sparse β*, on a left-regular graph, signed or not.

    With hᵢ = Φᵢ − (t/d)·1, the product ⟨hᵢ, Φ_j⟩ is d − t for j = i, and otherwise lies between −t
    and ω − t. So each error is at most what hᵢ sees of the residual and the noise, plus what the
    other errors leak. The shift t = ω/2 leaks least, and t = d²/n makes hᵢ blind to a background.
    With signs, the product lies between −ω and ω, so t = 0, and there must be no background.
    The proof is in the manual's page on the mathematics.

    Parameters
    ----------
    X : design or graph, of shape (n, p)
    y : array_like of shape (n,)
        The readings.
    support, values : array_like
        The columns and the values of the estimate's non-zeros.
    s : int
        The most non-zeros that β* has.
    sigma : float
        The standard deviation of the noise, which is independent and Gaussian.
    eta : float, default 0.01
        The probability that the bound may fail.
    background : bool, default False
        Whether the readings may also hold any constant.
    used : array_like of bool, of shape (n,), optional
        The rows to rely on. By default, all.
    scan : bool, default True
        Whether to read every column. Otherwise the bound is wider, and holds for any p.
    rounding : float, default 0
        How far any reading may be off besides the noise, in any pattern.

    Returns
    -------
    float
        The bound, in the units of `values`.

    Raises
    ------
    ValueError
        If the design is not a graph, or its degree and overlap are too weak for so many entries.

    Examples
    --------
    >>> from designs.guarantees.error_bars import error_bar
    >>> X = designs.from_graph(expanders.reed_solomon(13, 3), "binary")
    >>> round(error_bar(X, X.columns([5]) @ [10.0], [5], [10.0], s=1, sigma=0.1), 2)
    0.14
    """
    design = as_design(X)
    graph, signed = design.pattern, design.graph is None
    if graph is None:
        raise ErrorBarUnavailableError("it is proved only for left-regular graphs")
    if signed and background:
        raise ErrorBarUnavailableError("with signs, it is proved only without a background")
    d, n = graph.degree, graph.n
    columns, estimate = column_indices(support, graph.p), real_array("values", values)
    rows = np.ones(n, bool) if used is None else np.asarray(used, bool)
    lost, kept = graph.most_rows_among(np.flatnonzero(~rows)), int(rows.sum())
    margin = _separation(graph, integer("s", s) + columns.size, background, lost, kept, signed)
    if margin <= 0:
        raise ErrorBarUnavailableError(
            f"the degree and the overlap are too weak for s = {s} with {columns.size} found"
            + " over a background" * background
            + " without the readings that were left out" * bool(lost)
        )

    t, problem = (
        0 if signed else _shift(graph, _overlap(graph), background, kept),
        Problem(design, y),
    )
    residual = problem.residual(columns, estimate) * rows
    if background:
        shifted, squared_length = (residual - residual.sum() / kept) * rows, d - t * (1 - lost / d)
    else:
        shifted, squared_length = residual - t * residual.sum() / d**2, d - 2 * t + n * t * t / d**2
    if scan:
        seen = problem.scan(shifted, 1).largest / abs(design.scale)
    elif signed:
        seen = graph.largest_sum(abs(shifted))
    else:
        seen = max(graph.largest_sum(shifted), graph.largest_sum(-shifted))
    sizes = abs(problem.y[rows]).max() + abs(design.scale) * abs(estimate).sum()
    seen += CLAIMING.error((d + t * n / d) * sizes, n + d + columns.size)
    seen += (d + t * n / d) * real("rounding", rounding)
    length = sqrt(squared_length + CLAIMING.error(d + n * t * t / d**2))
    noise = real("sigma", sigma) * length * union_quantile(graph.p, eta)
    return float(CLAIMING.up((seen + noise) / margin / abs(design.scale)))


def proves_uniqueness(graph: Graph, size: int, background: bool, used: Mask) -> bool:
    """Whether the overlap shows that signals with `size` entries between them read differently."""
    lost = graph.most_rows_among(np.flatnonzero(~used))
    kept = int(used.sum())
    # The difference of two such signals cannot be a constant unless it reaches every row.
    return _separation(graph, size, background and size * graph.degree >= kept, lost, kept) > 0


def _separation(
    graph: Graph, size: int, background: bool, lost: int, kept: int, signed: bool = False
) -> float:
    """What hᵢ sees of its own entry, less what size − 1 others can leak into it.

    There are `kept` rows, and each column may have `lost` some of its own. If the result is
    positive, no vector with `size` non-zeros has Xγ = 0, or with `background` a constant.
    """
    d, others = graph.degree, min(size, graph.p) - 1
    share = 1 - lost / d

    def at(overlap: int) -> float:
        t = 0 if signed else _shift(graph, overlap, background, kept)
        # Over a background, a column's shift shrinks with its rows, so that hᵢ still sums to 0.
        leak = max(t, overlap - t * share ** (2 if background else 1))
        return float(share * (d - t) - others * leak - CLAIMING.error(d * (others + 1)))

    # Measuring the overlap can take seconds, so first see whether a few columns rule it out.
    hopeful = at(_sampled_overlap(graph))
    return at(_overlap(graph)) if hopeful > 0 else hopeful


def _sampled_overlap(graph: Graph) -> int:
    """A lower bound for a graph whose construction gives no upper one."""
    if graph.overlap_bound < graph.degree or graph.p == 1:
        return graph.overlap_bound
    if graph not in _SAMPLED_OVERLAPS:
        first = np.zeros(graph.n)
        first[graph.neighbors([0])[0]] = 1
        shared = graph.unshuffled.correlate(first, 1, min(graph.p, _SAMPLED_COLUMNS))
        _SAMPLED_OVERLAPS[graph] = int(shared.max())
    return _SAMPLED_OVERLAPS[graph]


def _shift(graph: Graph, overlap: int, background: bool, kept: int) -> float:
    return graph.degree**2 / kept if background else overlap / 2


def _overlap(graph: Graph) -> int:
    """An upper bound: the construction's, or else a measured one."""
    if graph.overlap_bound < graph.degree:
        return graph.overlap_bound
    if graph not in _OVERLAPS:
        _OVERLAPS[graph] = expanders.overlap(graph).upper
    return _OVERLAPS[graph]
