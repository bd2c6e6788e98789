"""Figures 1 to 3 of Dossal et al., for Gaussian, deterministic and random left-regular designs.

A trial draws one ordered support, its signs and the noise, and every point of every curve takes a
prefix of that support. So one factorisation serves the trial, and two products with Aᵀ serve all
values of γ and T at one k.
"""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from math import inf, isinf, sqrt
from typing import Any, NamedTuple

import numpy as np

from designs.design import Matrix, from_graph
from designs.experiments.fixed_rows import algebraic_graph
from designs.experiments.papers import dossal_page
from designs.experiments.papers.findings import Findings
from designs.guarantees.support_recovery import (
    C2,
    SIGNAL_OVER_GAMMA,
    Candidate,
    c2_probability,
    candidates,
    thresholds,
)
from designs.simulation.folder import Folder, Record
from designs.simulation.intervals import rate
from designs.simulation.noises import independent_noise
from designs.simulation.runner import Runner
from designs.simulation.seeds import seed_of, stream
from designs.simulation.signals import sparse_signal
from expanders import random_left_regular
from expanders._support.memory import require_memory
from expanders.graph import Floats, Graph, Ints

DESIGNS = ("deterministic", "random", "gaussian")
SIZES = ((8000, 32000), (3000, 36000))
QUICK_SIZES = ((800, 3200), (300, 3600))
ALPHA = BETA = 0.8
_BETAS = (0.4, 0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.4, 1.6, 1.9)
_SIGNAL_OVER_GAMMA = (SIGNAL_OVER_GAMMA, 4, 2)
_GAMMA_OVER_GAMMA0 = (0.3, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.8, 0.9, 1.0, 1.2, 1.5)
_T_OVER_GAMMA0 = (1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8, 1.9, 2.0, 2.2, 2.5)
_TRIALS_A_TASK = 20


class FigureSetting(NamedTuple):
    figure: int
    k: int
    gamma: float
    T: float


class TrialBatch(NamedTuple):
    design: str
    n: int
    p: int
    first: int
    trials: int


def points(n: int, p: int) -> list[FigureSetting]:
    limits = thresholds(1, n, p, ALPHA, BETA)
    k, gamma, T = round(limits.k), limits.gamma, limits.T
    sparsities = [round(limits.k * beta / BETA) for beta in _BETAS]
    return [
        *(FigureSetting(1, k, T / ratio, T) for ratio in _SIGNAL_OVER_GAMMA for k in sparsities),
        *(FigureSetting(2, k, gamma * ratio, inf) for ratio in _GAMMA_OVER_GAMMA0),
        *(FigureSetting(3, k, gamma, gamma * ratio) for ratio in _T_OVER_GAMMA0),
    ]


@dataclass(frozen=True)
class SinglePrecision:
    """A = scale · entries, where single precision holds the entries exactly.

    That halves the memory and the time of a product. Whatever its rounding could change is
    computed again in double precision.
    """

    entries: Matrix
    scale: float
    rounding: float
    """No correlation with a unit vector is wrong by more."""

    @classmethod
    def gaussian(cls, n: int, p: int, seed: int) -> "SinglePrecision":
        columns = np.random.default_rng(seed).standard_normal((p, n), np.float32)
        longest = sqrt(np.einsum("ij,ij->i", columns, columns).max() / n)
        return cls(columns.T, 1 / sqrt(n), _rounding(n) * longest)

    @classmethod
    def of_graph(cls, graph: Graph) -> "SinglePrecision":
        entries = from_graph(graph, "binary").tocsc().astype(np.float32)
        return cls(entries, 1 / sqrt(graph.degree), _rounding(graph.degree))

    def columns(self, indices: Ints) -> Matrix:
        columns = self.entries[:, indices].astype(np.float64)
        columns *= self.scale
        return columns

    def correlate(self, vectors: list[Floats]) -> Any:
        """A row of correlations for each vector."""
        stacked = np.array(vectors, np.float32) * np.float32(self.scale)
        return np.ascontiguousarray(stacked @ self.entries)

    def c2(self, candidate: Candidate, rough: Any, gamma: float) -> C2:
        """`rough` is the dual's and the unfitted noise's correlations, zeroed on the support."""
        sizes = abs(rough[0] + rough[1] / gamma)
        length = np.linalg.norm(candidate.dual) + np.linalg.norm(candidate.unfitted_noise) / gamma
        peak, slack = float(sizes.max()), self.rounding * float(length)
        if abs(peak - 1) <= slack:
            near = self.columns(np.flatnonzero(sizes >= 1 - slack))
            peak = abs(near.T @ candidate.residual(gamma)).max()
        return C2.of(peak)


def _rounding(terms: int) -> float:
    # Higham's bound for an inner product, with room for the casts and the scaling around it.
    return 1.01 * (terms + 8) * 2.0**-24


def count_outcomes(
    matrix: SinglePrecision, grid: list[FigureSetting], trials: list[tuple[Ints, Floats, Floats]]
) -> list[Counter[str]]:
    """At each point, the trials (support, signs, noise) that meet each condition."""
    counts = sorted({point.k for point in grid})
    solved = [
        (support[:k], candidate)
        for support, signs, w in trials
        for k, candidate in zip(
            counts, candidates(matrix.columns(support), signs, w, counts), strict=True
        )
        if candidate  # Dependent columns meet neither condition.
    ]
    outcomes: list[Counter[str]] = [Counter() for _ in grid]
    if not solved:
        return outcomes
    products = matrix.correlate([v for _, c in solved for v in (c.dual, c.unfitted_noise)])
    for (support, candidate), rough in zip(
        solved, products.reshape(len(solved), 2, -1), strict=True
    ):
        rough[:, support] = 0
        gammas = {point.gamma for point in grid if point.k == support.size}
        second = {gamma: matrix.c2(candidate, rough, gamma) for gamma in gammas}
        for point, outcome in zip(grid, outcomes, strict=True):
            if point.k == support.size:
                c1 = isinf(point.T) or candidate.keeps_signs(point.T, point.gamma)
                c2 = second[point.gamma]
                outcome.update(c1=+c1, c2=+bool(c2), both=+(c1 and bool(c2)), ties=+(c2 is C2.TIE))
    return outcomes


_held: dict[tuple[Any, ...], SinglePrecision] = {}


def _matrix(design: str, n: int, p: int, seed: int) -> SinglePrecision:
    if matrix := _held.get((design, n, p, seed)):
        return matrix
    _held.clear()  # Before the next is made, which a cache would not do: it may take a gigabyte.
    draw = seed_of(seed, "dossal", design, n)
    if design == "gaussian":
        matrix = SinglePrecision.gaussian(n, p, draw)
    else:
        graph = algebraic_graph(n, p)
        if design == "random":
            graph = random_left_regular(graph.n, p, graph.degree, draw)
        matrix = SinglePrecision.of_graph(graph)
    _held[design, n, p, seed] = matrix
    return matrix


def _run_batch(seed: int, batch: TrialBatch) -> list[Counter[str]]:
    matrix, grid = _matrix(batch.design, batch.n, batch.p, seed), points(batch.n, batch.p)
    trials = []
    for trial in range(batch.first, batch.first + batch.trials):
        rng = stream(seed, "dossal", batch.n, trial)
        signal = sparse_signal(rng, batch.p, max(point.k for point in grid))
        noise = independent_noise(rng, matrix.entries.shape[0], 1)
        trials.append((signal.support, np.sign(signal.values), noise / np.linalg.norm(noise)))
    return count_outcomes(matrix, grid, trials)


def run(runner: Runner, folder: Folder, quick: bool, seed: int) -> Findings:
    sizes, trials = (QUICK_SIZES, 200) if quick else (SIZES, 1000)
    require_memory(
        runner.processes * 6 * max(n * p for n, p in sizes),
        f"a Gaussian matrix in each of {runner.processes} workers",
        "lower --jobs",
    )
    batches = [
        TrialBatch(design, n, p, first, _TRIALS_A_TASK)
        for n, p in sizes
        for design in reversed(DESIGNS)
        for first in range(0, trials, _TRIALS_A_TASK)
    ]
    results = runner.run(partial(_run_batch, seed), batches, folder)
    _held.clear()
    totals: dict[tuple[str, int, int], list[Counter[str]]] = {}
    for batch, outcomes in zip(batches, results, strict=True):
        sums = totals.setdefault(batch[:3], [Counter() for _ in outcomes])
        for total, outcome in zip(sums, outcomes, strict=True):
            total.update(outcome)
    curves = [
        _row(design, n, p, point, total, trials)
        for n, p in sizes
        for design in DESIGNS
        for point, total in zip(points(n, p), totals[design, n, p], strict=True)
    ]
    return Findings(curves, dossal_page.page(curves, sizes, ALPHA, BETA))


def _row(
    design: str, n: int, p: int, point: FigureSetting, total: Counter[str], trials: int
) -> Record:
    graph = None if design == "gaussian" else algebraic_graph(n, p)
    # The paper's text exchanges the conditions of Figures 2 and 3.
    successes = total[{1: "both", 2: "c2", 3: "c1"}[point.figure]]
    estimate = rate(successes, trials)
    has_law = graph is None and point.figure != 3
    return {
        "design": design,
        "figure": point.figure,
        "n": graph.n if graph else n,
        "p": p,
        "degree": graph and graph.degree,
        "k": point.k,
        "gamma": point.gamma,
        "T": point.T,
        "trials": trials,
        "successes": successes,
        "low": estimate.low,
        "high": estimate.high,
        **{name: total[name] for name in ("c1", "c2", "ties")},
        "law": c2_probability(n, p, point.k, point.gamma) if has_law else None,
    }
