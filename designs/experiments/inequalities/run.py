"""Test a design's oracle inequalities by simulation."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from designs.design import Design, DesignLike, dense, moderately_scaled, with_exact_entries
from designs.experiments.inequalities.report import OUTPUTS, write_report
from designs.experiments.inequalities.results import OracleResult, judge, unchecked
from designs.experiments.inequalities.trials import HOLDS_FOR, SOLVERS, OracleTest, measure
from designs.experiments.trials import MAX_TRIALS
from designs.guarantees.covariance import GaussianNoise, moderate
from designs.guarantees.kappa import EXPANDER_EPSILON
from designs.simulation.fingerprint import fingerprint
from designs.simulation.folder import Folder
from designs.simulation.portable import PortableDesign, build, portable
from designs.simulation.runner import Progress, Runner
from designs.simulation.scenario import Scenario
from designs.simulation.signals import SignalKind
from designs.verification import Conclusions, conclude
from expanders._support.arguments import choice, integer
from expanders.bound import Verdict


def oracle(
    X: DesignLike,
    s: int,
    sigma: float,
    trials: int = 100,
    bounds: str = "corrected",
    seed: int = 0,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    lams: float | Sequence[float] | None = None,
    signal: SignalKind | None = None,
    amplitude: float | None = None,
    covariance: ArrayLike | None = None,
    out: str | os.PathLike[str] | None = None,
    command: str | None = None,
) -> OracleResult:
    """Compare the errors of the Lasso and the Dantzig selector with their proved bounds.

    A fit is judged only if it converged and the noise is as small as the bounds assume. It violates
    a bound if it exceeds it by more than a millionth plus what its duality gap can add.

    Parameters
    ----------
    X : Design, graph, array or sparse matrix
        The design, as it is scaled.
    s : int
        The large entries in each signal.
    sigma : float
        The noise's standard deviation, in the units of the readings.
    trials : int, default 100
        The signals to draw.
    bounds : {"corrected", "signal", "printed"}, default "corrected"
        The corrected bounds hold for every signal, and take the constants that `verify` proves
        within its default work. Without those, nothing is tested or written. ``"signal"`` proves
        `signal_bounds` in each trial, and reaches the phase transition. Both are theorems, so a
        violation is a bug. The printed ones are de Castro's Theorems 1.1 and 1.2 with his λ, for a
        proved (2s, 1/12)-expander normalised ``"l1"``, and are false.
    seed : int, default 0
        Decides the signals and the noise.
    jobs : int, default 1
        The number of local processes.
    cluster : str, optional
        The address of a Dask scheduler, whose workers then run the trials.
    progress : function, optional
        Called with ``(done, total)`` as the trials finish.
    lams : float or sequence of float, optional
        Both estimators fit each trial at each of these λ. By default λ is the noise level λ₀,
        except that the Lasso's bound for every signal takes 2λ₀/(1 − 2κ).
    signal : str or function, optional
        As in `compare`. By default, sparse and compressible signals take turns.
    amplitude : float, optional
        Entries have sizes from this to twice this, and a function's values are multiplied by it. By
        default five take turns, from a tenth of the noise to 100 times the shrinkage λ/‖X_j‖², and
        a function's values stay as they are.
    covariance : array_like of shape (n, n), optional
        The noise has σ² times this covariance. By default it is independent. The bounds for every
        signal then also meet noise with one unknown correlation, from 1/2 to 1, between all rows.
    out : path, optional
        A folder for report.html, summary.json, trials.csv, curves.csv, the figures and the tables.
        An interrupted run resumes there.
    command : str, optional
        What the report gives as the way to repeat it. By default, this call.

    Returns
    -------
    OracleResult

    Raises
    ------
    ValueError
        If an argument is invalid, or `out` holds another experiment.

    References
    ----------
    Y. de Castro, "Optimal designs for Lasso and Dantzig selector using expander codes", preprint.

    Examples
    --------
    >>> X = designs.from_graph(expanders.reed_solomon(7, 2, degree=6))
    >>> result = designs.oracle(X, s=1, sigma=0.1, trials=5)
    >>> result.complete, result.violations
    (True, 0)
    >>> result = designs.oracle(X, 8, 0.1, 5, "signal", lams=[0.2, 0.4], amplitude=10)
    >>> len(result.records()), result.violations, result.holds_for
    (20, 0, 'this signal')
    """
    design = moderately_scaled(with_exact_entries(X))
    n, p = design.shape
    noise = GaussianNoise.checked(n, moderate("sigma", sigma, positive=True), covariance=covariance)
    s, trials = integer(f"s, with p = {p},", s, 1, p), integer("trials", trials, 1, MAX_TRIALS)
    bounds, seed = choice("bounds", bounds, HOLDS_FOR), integer("seed", seed, 0)
    signals = None if signal is None else Scenario(s, 1.0, signal=signal).checked(p).signals
    if amplitude is not None or callable(signal):
        amplitude = moderate("amplitude", 1.0 if amplitude is None else amplitude, positive=True)
    lams = None if lams is None else _checked_lams(lams, bounds)
    runner = Runner(1 if jobs is None and cluster is None else jobs, cluster, progress)
    if bounds == "printed" and design.graph:
        design = design.normalized("l1")
    udp = None
    if bounds != "signal":
        conclusions = conclude(design, s)
        if unmet := unmet_hypothesis(design, s, conclusions, bounds):
            return unchecked(s, noise.sigma, bounds, design.normalization, unmet)
        udp = conclusions.udp
    elif not design.nnz:
        return unchecked(s, noise.sigma, bounds, design.normalization, "the design is all zeros")
    test = OracleTest.of(portable(design), s, noise, bounds, seed, udp)
    test = replace(
        test,
        signals=signals or test.signals,
        lams=dict.fromkeys(SOLVERS, lams) if lams else {},
        amplitudes=dict.fromkeys(SOLVERS, (amplitude,)) if amplitude else {},
    )
    if out is None:
        return judge(test, measure({"given": test}, trials, runner)["given"])

    arguments = {"s": s, "sigma": noise.sigma, "trials": trials, "bounds": bounds, "seed": seed}
    arguments |= {"lams": lams, "signal": signals and next(iter(signals)), "amplitude": amplitude}
    digests = {
        "design": design.sha256,
        "covariance": None if noise.root is None else _digest(covariance),
        "signal's code": fingerprint(signal) if callable(signal) else None,
    }
    folder = Folder(out, {"experiment": "oracle", **arguments, **digests}, OUTPUTS)
    result = judge(test, measure({"given": test}, trials, runner, folder)["given"])
    words = [f"{key}={value!r}" for key, value in arguments.items() if value is not None]
    words += ["covariance=covariance"] * (covariance is not None)
    command = command or f"designs.oracle(X, {', '.join(words)})"
    return write_report(test, result, trials, runner, folder, command)


def _checked_lams(lams: float | Sequence[float], bounds: str) -> list[float]:
    if bounds == "printed":
        raise ValueError("the printed bounds speak only of the paper's λ, so no other can be given")
    if not (given := np.ravel(np.array(lams, object)).tolist()):
        raise ValueError("lams must hold at least one λ")
    return sorted({moderate("each λ", lam, positive=True) for lam in given})


def _digest(covariance: Any) -> str:
    return sha256(np.ascontiguousarray(dense(covariance), "<f8").data).hexdigest()


def check_designs(
    proofs: Mapping[str, tuple[PortableDesign, Conclusions]],
    sigma: float,
    seed: int,
    trials: int,
    runner: Runner,
    folder: Folder | None,
) -> dict[str, OracleResult]:
    """`oracle` with its defaults, for several designs whose conclusions are at hand."""
    tests, results = {}, {}
    for name, (source, found) in proofs.items():
        design = build(source)
        if unmet := unmet_hypothesis(design, found.s, found, "corrected"):
            results[name] = unchecked(found.s, sigma, "corrected", design.normalization, unmet)
        else:
            noise = GaussianNoise(sigma)
            tests[name] = OracleTest.of(source, found.s, noise, "corrected", seed, found.udp)
    records = measure(tests, trials, runner, folder)
    return results | {name: judge(test, records[name]) for name, test in tests.items()}


def unmet_hypothesis(design: Design, s: int, conclusions: Conclusions, bounds: str) -> str:
    """Why these bounds cannot be tested on the design, or nothing if they can."""
    if bounds == "printed":
        if design.graph is None:
            return "the printed bounds are about left-regular graphs, and this design is none"
        if conclusions.expander is not Verdict.PROVED:
            return (
                f"the printed bounds need a ({2 * s}, {EXPANDER_EPSILON})-expander, "
                f"which is {conclusions.expander} for this graph"
            )
        if max(12, design.graph.degree) >= design.graph.p:
            return "the printed bounds need p to exceed both 12 and the degree"
    return "" if conclusions.udp else f"no certificate with κ < 1/2 was found at s = {s}"
