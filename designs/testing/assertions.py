"""Assertions about a design, whose failures say what was found and what to do next."""

from inspect import signature
from math import ceil, log
from typing import Any

import designs
import expanders
from designs.constants.definitions.rip1 import Rip1
from designs.constants.definitions.udp import Udp
from designs.constants.study.measuring import measure
from designs.constants.study.witness import Witness
from designs.constants.threshold import searched_threshold
from designs.design import Design, DesignLike, with_exact_entries
from designs.simulation import intervals
from designs.verification.wording import (
    in_worst_case,
    irregularity,
    listed,
    without_rows,
    witness_columns,
)
from expanders._support.arguments import integer, rational, real
from expanders.bound import Bound, Number, Verdict, interval_text
from expanders.neighborhoods.collisions import obstacle_to_search

_COLUMNS_SHOWN = 32
_MEASURE_INSTEAD = "measure typical signals with assert_success_rate"


def assert_recovery(
    X: DesignLike, s: int, time_limit: float | None = None, *, lost_rows: int = 0
) -> None:
    """Assert that basis pursuit is proved to recover every signal with up to s non-zeros.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design.
    s : int
        The most non-zeros, from 1 to p.
    time_limit : float, optional
        Seconds to search, in place of the fixed work of `recovery_threshold`.
    lost_rows : int, default 0
        Assert it whichever rows, up to this many, are lost and left out of the decoding.

    Raises
    ------
    AssertionError
        "refuted", with a signal that fails, or "undecided".
    ValueError
        If an argument is out of range.

    Examples
    --------
    >>> X = expanders.reed_solomon(3, 2)
    >>> designs.testing.assert_recovery(X, 2)
    >>> designs.testing.assert_recovery(X, 3)
    Traceback (most recent call last):
    AssertionError: refuted: basis pursuit fails at s = 3; witness: the signal with the values
    1, 1, 1 at the columns 0, 1, 2. Recovery is proved up to s = 2. ...
    """
    __tracebackhide__ = True
    threshold = searched_threshold(X, s, time_limit, lost_rows)
    bound, design = threshold.bound(), threshold.study.design
    if bound.at_least(s):
        return
    proved = f"is proved up to s = {bound.lower}" if bound.lower else "is not proved for any s"
    proved += in_worst_case(lost_rows)
    option = f", lost_rows={lost_rows}" * (lost_rows > 0)
    instead = (
        f"assert_recovery(X, {bound.lower}{option}), or " * (bound.lower > 0) + _MEASURE_INSTEAD
    )
    irregular = threshold.study.irregular_columns
    hint = f" {irregularity(design, irregular)}" if irregular else ""
    if bound.upper >= s:
        known = f", and fails at s = {bound.upper + 1}" * (bound.upper < design.shape[1])
        raise AssertionError(
            f"undecided: at s = {s} there is neither a proof nor a signal that fails. "
            f"Recovery {proved}{known}.{hint} {_advice(threshold.obstacle(s), instead)}"
        )
    witness = threshold.failure(bound.upper + 1) or threshold.failure(s)
    cause = f", as any {threshold.kept_rows + 1} columns are dependent"
    if witness:
        cause = f"; witness: the signal {_entries(design, witness)}"
    raise AssertionError(
        f"refuted: basis pursuit fails at s = {bound.upper + 1}{cause}. "
        f"Recovery {proved}.{hint} Typical signals may still be recovered: see assert_success_rate."
    )


def assert_success_rate(X: DesignLike, s: int, sigma: float, rate: float, **options: Any) -> None:
    """Assert that `recover` is right and reliable on at least this share of typical signals.

    This is measured and not proved. It passes only if the lower end of the 95% confidence interval
    from `assess` reaches `rate`.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design, scaled as it will be used. A bare graph is normalised ``l1``.
    s : int
        The non-zeros of each signal.
    sigma : float
        The standard deviation of each reading's noise, in the readings' unit.
    rate : float
        The least success rate, above 0 and at most 1. The default 200 trials can show up to 0.98.
    **options
        Passed to `assess`, such as ``amplitude``, ``spread``, ``noise``, ``trials`` and ``seed``.

    Raises
    ------
    AssertionError
        "refuted" if the whole interval is below `rate`. "undecided" if it holds `rate`, or at once
        if there are too few trials to show it.
    ValueError
        If an argument is out of range.

    Examples
    --------
    >>> X = designs.from_graph(expanders.reed_solomon(7, 3), "binary")
    >>> designs.testing.assert_success_rate(X, 2, sigma=0.1, rate=0.6, amplitude=5, trials=9)
    """
    __tracebackhide__ = True
    if (rate := real("rate", rate, positive=True)) > 1:
        raise ValueError(f"rate must be at most 1, such as 0.95 for 95%, got {rate:g}")
    trials = integer(
        "trials", options.get("trials", signature(designs.assess).parameters["trials"].default)
    )
    if rate == 1:
        raise AssertionError(
            "undecided: no number of trials shows a rate of 1; use assert_recovery"
        )
    if intervals.rate(trials, trials).low < rate:
        raise AssertionError(
            f"undecided: {trials} trials cannot show a rate of {rate:g}, even if all succeed; "
            f"that takes at least trials={ceil(log(intervals.RISK / 2) / log(rate))}"
        )
    measured = designs.assess(X, s, sigma, **options)
    if measured.upper < rate:
        raise AssertionError(f"refuted: the success rate is below {rate:g}. {measured.statement}")
    if measured.lower < rate:
        advice = "More trials, with a new seed, may decide it."
        raise AssertionError(
            f"undecided: the interval holds {rate:g}. {measured.statement} {advice}"
        )


def assert_expander(
    X: DesignLike, size: int, epsilon: Number | str, time_limit: float | None = None
) -> None:
    """Assert that every set S of up to `size` columns has at least (1 − epsilon)·d·|S| neighbours.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        A left-regular graph, with or without signs.
    size : int
        The largest set.
    epsilon : int, float, Fraction or str
        The limit on ε, such as ``"1/12"``. A float such as 0.3 stands for 3/10.
    time_limit : float, optional
        Seconds to search. By default the work is fixed, at a few seconds' worth.

    Raises
    ------
    AssertionError
        "refuted", with a set of columns that expands less, or "undecided".
    ValueError
        If an argument is out of range.

    Examples
    --------
    >>> designs.testing.assert_expander(expanders.reed_solomon(13, 3), size=2, epsilon="1/12")
    """
    __tracebackhide__ = True
    design, limit = with_exact_entries(X), rational("epsilon", epsilon)
    if (graph := design.pattern) is None:
        raise AssertionError("refuted: the design is not a left-regular graph")
    bound = expanders.expansion(graph, size, time_limit)
    obstacle = obstacle_to_search(graph, min(size, graph.p))
    _assert_at_most(design, f"ε({size})", bound, limit, obstacle)


def assert_rip1(
    X: DesignLike, s: int, delta: Number | str, time_limit: float | None = None
) -> None:
    """Assert that the restricted isometry constant δ₁(s) of `rip1` is at most `delta`.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design.
    s : int
        The largest support.
    delta : int, float, Fraction or str
        The limit. A float such as 0.3 stands for 3/10.
    time_limit : float, optional
        Seconds to search. By default the work is fixed, at a few seconds' worth.

    Raises
    ------
    AssertionError
        "refuted", with a vector that loses more of its norm, or "undecided".
    ValueError
        If an argument is out of range.

    Examples
    --------
    >>> designs.testing.assert_rip1(expanders.reed_solomon(5, 2), s=2, delta="1/5")
    """
    __tracebackhide__ = True
    limit, rip1 = rational("delta", delta), measure(Rip1, X, s, time_limit)
    _assert_at_most(rip1.study.design, f"δ₁({s})", rip1.bound(), limit, rip1.obstacle(limit))


def assert_udp(
    X: DesignLike, s: int, kappa: Number | str, delta: Number | str, time_limit: float | None = None
) -> None:
    """Assert that ‖γ_S‖₁ ≤ delta·√|S|·‖Xγ‖₂ + kappa·‖γ‖₁ for all γ and |S| ≤ s.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design, scaled as it will be used. A bare graph is normalised ``l1``.
    s : int
        The largest support.
    kappa, delta : int, float, Fraction or str
        The constants of `udp`. A float such as 0.3 stands for 3/10.
    time_limit : float, optional
        Seconds to search. By default the work is fixed, at a few seconds' worth.

    Raises
    ------
    AssertionError
        "refuted", with a vector that breaks the inequality, or "undecided".
    ValueError
        If an argument is out of range.

    Examples
    --------
    >>> designs.testing.assert_udp(expanders.reed_solomon(5, 2), s=2, kappa=0.4, delta=1.6)
    """
    __tracebackhide__ = True
    exact, limit = rational("kappa", kappa), rational("delta", delta)
    udp = measure(lambda study: Udp(study, exact), X, s, time_limit)
    _assert_at_most(udp.study.design, f"Δ({s}, {kappa})", udp.bound(), limit, udp.obstacle(limit))


def assert_oracle_inequality(
    X: DesignLike,
    s: int,
    sigma: float = 1.0,
    trials: int = 20,
    bounds: str = "corrected",
    seed: int = 0,
) -> None:
    """Assert that the oracle inequalities are proved at s, and that no simulated error breaks them.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design.
    s : int
        The most non-zeros of a signal.
    sigma : float, default 1
        The standard deviation of each reading's noise, in the readings' unit.
    trials : int, default 20
        As in `oracle`.
    bounds : {"corrected", "printed"}, default "corrected"
        The bounds that hold, or those that de Castro's paper prints.
    seed : int, default 0
        Decides the signals and the noise.

    Raises
    ------
    AssertionError
        "refuted", with the worst trial, or "undecided" if the hypothesis is not proved.
    ValueError
        If an argument is out of range.

    Examples
    --------
    >>> designs.testing.assert_oracle_inequality(expanders.reed_solomon(5, 2), 1, trials=2)
    """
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


def _assert_at_most(
    design: Design, name: str, bound: Bound[Any], limit: Number, obstacle: str
) -> None:
    __tracebackhide__ = True
    verdict, interval = bound.at_most(limit), interval_text(bound, 15)
    if verdict is Verdict.REFUTED:
        shown = f"the columns {listed(design, witness_columns(bound.witness), _COLUMNS_SHOWN)}"
        if isinstance(bound.witness, Witness):
            kind = "a kernel vector" if bound.witness.in_kernel else "a vector"
            shown = (
                f"{kind} of {len(bound.witness.columns)} entries, {_entries(design, bound.witness)}"
            )
        raise AssertionError(f"refuted: {name} is in {interval}, above {limit}; witness: {shown}")
    if verdict is Verdict.UNDECIDED:
        instead = f"assert the upper end or a smaller size, or {_MEASURE_INSTEAD}"
        raise AssertionError(
            f"undecided: {name} is in {interval}, which holds {limit}. {_advice(obstacle, instead)}"
        )


def _entries(design: Design, witness: Witness) -> str:
    values = ", ".join(f"{value:.3g}" for value in witness.support_values[:_COLUMNS_SHOWN])
    columns = listed(design, witness.support, _COLUMNS_SHOWN)
    loss = f", {without_rows(design, witness.lost_rows)}" if witness.lost_rows else ""
    return f"with the values {values} at the columns {columns}{loss}"


def _advice(obstacle: str, instead: str) -> str:
    if obstacle:
        return f"More time is unlikely to help: {obstacle}. Instead, {instead}."
    return "A longer time_limit may decide it."
