"""Hypothesis strategies for signals. All of them shrink toward few entries of size 1.

NumPy prints a long signal as [0., 0., ..., 0.], so a failing test also gets a note of its entries.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from designs.constants.study.base import Study
from designs.constants.study.cosines import unit_columns
from designs.constants.study.dual_constant import cancelling_pattern
from designs.constants.study.measuring import begin_study
from designs.constants.study.witness import Witness
from designs.constants.threshold import Threshold
from designs.design import DesignLike, with_exact_entries
from expanders._support.arguments import integer, real
from expanders._support.budget import Budget
from expanders._support.memory import require_memory
from expanders._support.threads import one_blas_thread
from expanders.graph import Floats, Graph, Ints
from expanders.neighborhoods.cancellation import run_length
from expanders.neighborhoods.collisions import MAX_SET_SIZE

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn, SearchStrategy

# Hypothesis limits how much one example may draw, so longer signals repeat their draws.
_MAX_DRAWN_ENTRIES = 48
_CANCELLING_STARTS = 8
_MAX_CANCELLING_SIZE = 256
_KNOWN_FAILURES = 8
_MAX_RUN_LENGTH = 4096

Pattern = tuple[list[int], list[float]]
"""Columns and their signs, with the entries that matter most first."""


def sparse_signals(p: int, s: int) -> "SearchStrategy[Floats]":
    """Signals on scattered columns, on runs of consecutive columns, and at even strides.

    Parameters
    ----------
    p : int
        The length of a signal.
    s : int
        The most non-zeros. There is at least one, and their sizes range from 0.001 to 1000.

    Returns
    -------
    SearchStrategy of ndarray

    Raises
    ------
    ValueError
        If p or s is below 1, or a vector of length p would not fit in memory.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(designs.testing.sparse_signals(4, 3), lambda beta: beta.any())
    array([1., 0., 0., 0.])
    """
    return _noted(_sparse_signals(p, s))


def _sparse_signals(p: int, s: int) -> "SearchStrategy[Floats]":
    from hypothesis import strategies as st

    p, s = _checked_sizes(p, s)
    values = _sizes() | _sizes().map(lambda size: -size)
    entries = st.dictionaries(st.integers(0, p - 1), values, min_size=1, max_size=s)
    scattered = entries.map(lambda drawn: _vector(p, list(drawn), list(drawn.values())))
    strides = st.integers(2, max(2, p // s)) | st.integers(1, 16).map(lambda power: 2**power)
    return st.one_of(scattered, _progressions(p, s, st.just(1)), _progressions(p, s, strides))


def hard_signals(
    X: DesignLike, s: int, time_limit: float | None = None
) -> "SearchStrategy[Floats]":
    """Signals that are hard to recover with this design.

    The call searches the design as `recovery_threshold` does. If that finds a signal with at most s
    non-zeros that basis pursuit fails on, it is the first example. The others have the supports and
    signs that come closest to failing, the columns that overlap most with signs that cancel, and
    runs and strides in the family's own order, even if the design is shuffled.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design.
    s : int
        The most non-zeros. There is at least one, and their sizes range from 0.001 to 1000.
    time_limit : float, optional
        Seconds for the search. By default its work is fixed, at a few seconds' worth.

    Returns
    -------
    SearchStrategy of ndarray

    Raises
    ------
    ValueError
        If an argument is out of range, or a vector of length p would not fit in memory.

    Examples
    --------
    >>> from hypothesis import find
    >>> X = designs.from_graph(expanders.reed_solomon(3, 2))
    >>> def is_missed(beta):
    ...     return not np.allclose(designs.basis_pursuit(X, X @ beta).coef, beta, atol=1e-4)
    >>> int(np.count_nonzero(find(designs.testing.hard_signals(X, 4), is_missed))) in (3, 4)
    True
    """
    from hypothesis import strategies as st

    design, budget = with_exact_entries(X), Budget(time_limit)
    p, s = _checked_sizes(design.shape[1], s)
    with one_blas_thread():
        study = begin_study(design, min(s, MAX_SET_SIZE // 2), budget.share(0.3))
        Threshold(study).lower_the_upper_end(budget, 0.8)
        failures = list(_failures(study, s))
        adverse = [*_nearest_failures(study, s), *_cancelling_columns(study)]

    strides = [1]
    if design.graph and (run := run_length(design.graph.unshuffled, _MAX_RUN_LENGTH)):
        strides += [run, run + 1, run * run]
    branches = [_varied(p, st.sampled_from(failures), may_shorten=False)] if failures else []
    branches += [
        _varied(p, st.sampled_from([*failures, *adverse]), may_shorten=True),
        _progressions(p, s, st.sampled_from(strides), design.graph),
        _sparse_signals(p, s),
    ]
    return _noted(st.one_of(branches))


def cone_vectors(p: int, s: int, c0: float = 1.0) -> "SearchStrategy[tuple[Floats, Ints]]":
    """Pairs (γ, S) with |S| ≤ s and ‖γ_{Sᶜ}‖₁ ≤ c0·‖γ_S‖₁, often nearly with equality.

    Parameters
    ----------
    p : int
        The length of γ.
    s : int
        The largest support S.
    c0 : float, default 1
        The width of the cone.

    Returns
    -------
    SearchStrategy of (ndarray, ndarray of int)

    Raises
    ------
    ValueError
        If an argument is out of range.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(designs.testing.cone_vectors(3, 1), lambda pair: True)
    (array([1., 0., 0.]), array([0]))
    """
    from hypothesis import strategies as st

    c0 = real("c0", c0)

    def vector(head: Floats, tail: Floats, fullness: float) -> tuple[Floats, Ints]:
        tail = np.where(head == 0, tail, 0)
        room = c0 * fullness * (1 - 1e-12) * abs(head).sum()
        return _with_note(head + tail * room / (abs(tail).sum() or 1)), np.flatnonzero(head)

    fullness = st.just(1.0) | st.floats(0, 1)
    return st.builds(vector, _sparse_signals(p, s), _sparse_signals(p, p), fullness)


def _noted(signals: "SearchStrategy[Floats]") -> "SearchStrategy[Floats]":
    from hypothesis import strategies as st

    @st.composite
    def signal(draw: "DrawFn") -> Floats:
        return _with_note(draw(signals))

    return signal()


def _with_note(signal: Floats) -> Floats:
    from hypothesis import note

    columns = np.flatnonzero(signal)
    values = signal[columns].tolist()
    note(f"signal of length {signal.size}: columns {columns.tolist()}, values {values}")
    return signal


def _checked_sizes(p: int, s: int) -> tuple[int, int]:
    p = integer("p", p)
    require_memory(8 * p, f"a signal of {p:,} entries", "use assert_recovery, which needs none")
    return p, min(p, integer("s", s))


def _sizes() -> "SearchStrategy[float]":
    from hypothesis import strategies as st

    return st.floats(1e-3, 1e3)


def _vector(p: int, columns: Sequence[int], values: Sequence[float]) -> Floats:
    signal = np.zeros(p)
    signal[list(columns)] = values
    return signal


def _progressions(
    p: int, s: int, strides: "SearchStrategy[int]", graph: Graph | None = None
) -> "SearchStrategy[Floats]":
    """Evenly spaced columns, counted in the order that `graph` had before any shuffle."""
    from hypothesis import strategies as st

    @st.composite
    def pattern(draw: "DrawFn") -> Pattern:
        stride = draw(strides)
        # Structured designs repeat themselves, and their worst runs begin with the first column.
        start = draw(st.just(0) | st.integers(0, max(0, p - 1 - (s - 1) * stride)))
        columns = np.arange(start, min(p, start + s * stride), stride)
        period = draw(st.sampled_from([s, s, 1, max(1, s // 2)]))
        signs = draw(st.sampled_from([1.0, -1.0])) * (-1) ** (np.arange(columns.size) // period)
        return (graph.from_unshuffled(columns) if graph else columns).tolist(), signs.tolist()

    return _varied(p, pattern(), may_shorten=True)


def _varied(
    p: int, patterns: "SearchStrategy[Pattern]", may_shorten: bool
) -> "SearchStrategy[Floats]":
    """Signals with a pattern's support and signs, which alone decide if basis pursuit fails."""
    from hypothesis import strategies as st

    @st.composite
    def signal(draw: "DrawFn") -> Floats:
        columns, signs = draw(patterns)
        count = min(len(columns), _MAX_DRAWN_ENTRIES)
        are_equal = not draw(st.booleans())
        sizes = [1.0] if are_equal else draw(st.lists(_sizes(), min_size=count, max_size=count))
        values = [sign * size for sign, size in zip(signs, cycle(sizes))]
        if may_shorten:
            # Most draws keep an entry. Each shrinks toward 0, which drops it.
            keeps = [draw(st.integers(0, min(4 * count, 100))) > 0 for _ in range(count)]
            keeps[0] |= not any(keeps)
            values = [value * keep for value, keep in zip(values, cycle(keeps))]
        return _vector(p, columns, values) + 0.0  # This turns −0 into 0.

    return signal()


def _pattern(witness: Witness) -> Pattern:
    order = np.argsort(-abs(witness.support_values), kind="stable")
    signs = np.where(witness.support_values < 0, -1.0, 1.0)
    return [witness.support[place] for place in order], signs[order].tolist()


def _failures(study: Study, s: int) -> Iterator[Pattern]:
    for vector in study.kernel.by_failing_size()[:_KNOWN_FAILURES]:
        if witness := vector.failure(s):
            yield _pattern(witness)
            if rival := vector.tied_rival(witness):
                yield _pattern(rival)


def _nearest_failures(study: Study, s: int) -> Iterator[Pattern]:
    if vector := study.kernel.best(s):
        yield _pattern(vector.witness(s))


def _cancelling_columns(study: Study) -> Iterator[Pattern]:
    sample = study.sample
    unit, size = (
        unit_columns(sample.matrix)[0],
        min(study.s, sample.columns.size, _MAX_CANCELLING_SIZE),
    )
    for first in np.flatnonzero(np.isin(sample.columns, study.closest_columns))[
        :_CANCELLING_STARTS
    ]:
        signs = cancelling_pattern(unit, first, size)
        yield sample.columns[signs != 0].tolist(), signs[signs != 0].tolist()
