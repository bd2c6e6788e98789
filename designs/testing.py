"""Assertions and Hypothesis strategies for your own tests.

An assertion passes only on a proof. Its failure begins with "refuted", and gives the witness, or
with "undecided". The strategies need Hypothesis, which the `testing` extra installs.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

import designs
import expanders
from designs.design import NORMALIZATIONS, Design, DesignLike, as_design
from expanders._support.arguments import rational
from expanders.bound import Bound, Number, Verdict
from expanders.graph import Floats, Graph, Ints

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn, SearchStrategy


def assert_expander(
    X: DesignLike, size: int, epsilon: Number | str, time_limit: float | None = None
) -> None:
    """Every set S of up to `size` columns has at least (1 − epsilon)·d·|S| neighbours."""
    __tracebackhide__ = True
    graph = as_design(X).graph
    if graph is None:
        raise AssertionError("refuted: the design is not a left-regular graph")
    _assert_at_most(f"ε({size})", expanders.expansion(graph, size, time_limit), epsilon)


def assert_rip1(
    X: DesignLike, s: int, delta: Number | str, time_limit: float | None = None
) -> None:
    """δ₁(s) ≤ delta."""
    __tracebackhide__ = True
    _assert_at_most(f"δ₁({s})", designs.rip1(X, s, time_limit), delta)


def assert_udp(
    X: DesignLike, s: int, kappa: Number | str, delta: Number | str, time_limit: float | None = None
) -> None:
    """‖γ_S‖₁ ≤ delta·√|S|·‖Xγ‖₂ + kappa·‖γ‖₁ for all γ and |S| ≤ s."""
    __tracebackhide__ = True
    _assert_at_most(f"Δ({s}, {kappa})", designs.udp(X, s, kappa, time_limit), delta)


def assert_oracle_inequality(
    X: DesignLike,
    s: int,
    sigma: float = 1.0,
    trials: int = 20,
    bounds: str = "corrected",
    seed: int = 0,
) -> None:
    """The design has a certificate at s, and no simulated error exceeds its bound."""
    __tracebackhide__ = True
    result = designs.oracle(X, s, sigma, trials, bounds, seed, jobs=1)
    for check in result.checks:
        if check.violations:
            raise AssertionError(
                f"refuted: the {check.loss} error of {check.estimator} is {check.worst_ratio:.3g} "
                f"times its bound; witness: {check.worst_trial}"
            )
    if not result.checks or not all(check.trials for check in result.checks):
        raise AssertionError(f"undecided: {result.verdict}")


def _assert_at_most(name: str, bound: Bound[Any], limit: Number | str) -> None:
    __tracebackhide__ = True
    verdict = bound.at_most(rational(f"the limit on {name}", limit))
    if verdict is Verdict.REFUTED:
        raise AssertionError(f"refuted: {name} ≥ {bound.lower} > {limit}; witness: {bound.witness}")
    if verdict is Verdict.UNDECIDED:
        raise AssertionError(
            f"undecided: {name} is in [{bound.lower}, {bound.upper}], which holds {limit}; "
            "a longer time_limit may decide it"
        )


def graphs(
    max_rows: int = 10, max_columns: int = 10, max_degree: int = 4
) -> "SearchStrategy[Graph]":
    """Small left-regular graphs, including repeated columns, empty rows and degree 1."""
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
    """Graphs in each normalisation, Gaussian matrices, and matrices of small integers."""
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


def sparse_signals(p: int, s: int) -> "SearchStrategy[Floats]":
    """Vectors of length p with 1 to s non-zeros, of sizes from 0.001 to 1000."""
    from hypothesis import strategies as st

    def vector(entries: dict[int, float]) -> Floats:
        signal = np.zeros(p)
        signal[list(entries)] = list(entries.values())
        return signal

    values = st.floats(1e-3, 1e3) | st.floats(-1e3, -1e-3)
    return st.dictionaries(st.integers(0, p - 1), values, min_size=1, max_size=s).map(vector)


def cone_vectors(p: int, s: int, c0: float = 1.0) -> "SearchStrategy[tuple[Floats, Ints]]":
    """Pairs (γ, S) with |S| ≤ s and ‖γ_{Sᶜ}‖₁ ≤ c0·‖γ_S‖₁, often nearly with equality."""
    from hypothesis import strategies as st

    def vector(head: Floats, tail: Floats, fullness: float) -> tuple[Floats, Ints]:
        tail = np.where(head == 0, tail, 0)
        room = c0 * fullness * (1 - 1e-12) * abs(head).sum()
        return head + tail * room / (abs(tail).sum() or 1), np.flatnonzero(head)

    fullness = st.just(1.0) | st.floats(0, 1)
    return st.builds(vector, sparse_signals(p, s), sparse_signals(p, p), fullness)
