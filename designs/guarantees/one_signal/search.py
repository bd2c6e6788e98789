"""The search for short vectors h = Xω with X_Sᵀh = v and |X_jᵀh| ≤ θ elsewhere.

Nothing here is trusted: the certificate evaluates whatever ω it is handed. So the constraints can
be soft, and Newton's method then changes many of them at once. An exact active-set method would
take a step for each, and stall on the ties of a binary matrix.
"""

from collections.abc import Iterator
from math import inf, sqrt
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from designs.design import Design, Matrix, dense
from designs.solvers.problem import Problem, Scan
from expanders._support.memory import require_memory
from expanders.graph import Floats, Ints

# These were chosen for time and tightness on the designs of scripts/benchmark_signal_bounds.py.
_LADDER = (0.998, 0.94, 0.86, 0.77, 0.68, 0.58, 0.48, 0.38, 0.28, 0.18, 0.1)
# Both are shares of 1 − θ: how far a constraint gives way under a unit weight, and how far the
# search may stop above θ.
_SOFTNESS, _TOLERANCE = 0.03, 0.2
# Once θ is below this, a rung on which too many columns bind is given up. It would take longer
# than all before it, and gain little.
_GOOD_THETA = 0.8
_MANY_COLUMNS = 1000
_POOR_THETA = 0.95
_SPARE_COLUMNS = 60
_BISECTIONS, _MOST_ROUNDS, _MOST_STEPS = 2, 12, 40
_STEP_LENGTHS = 0.6 ** np.arange(16)
# With more non-zeros than this share, a Gram matrix is quicker to form densely.
_DENSE_SHARE = 0.02


class Combination(NamedTuple):
    """h = X·ω, where ω has `weights` at `columns`. The support comes first."""

    columns: Ints
    weights: Floats


def combinations(design: Design, start: Combination, signs: Floats) -> Iterator[Combination]:
    """Vectors of ever lower θ < 1, from `start`, the shortest vector with X_Sᵀh = v."""
    search = _DualSearch(design, start, signs)
    if search.theta < 1:
        yield start
    for target in _LADDER:
        if search.theta > target:
            if not search.lower(target):
                break
            yield search.best.combination
    # Near the phase transition θ cannot go far, and the bounds grow as 1/(1 − θ): bisect.
    for _ in range(_BISECTIONS if _POOR_THETA < search.theta < 1 else 0):
        middle = 1 - sqrt((1 - search.theta) * (1 - target))
        if search.lower(middle):
            yield search.best.combination
        else:
            target = middle


class _Candidate(NamedTuple):
    combination: Combination
    square: float
    """‖h‖²."""
    scan: Scan
    theta: float


class _DualSearch:
    def __init__(self, design: Design, start: Combination, signs: Floats) -> None:
        self._design, self._signs = design, signs
        self._problem = Problem(design, np.zeros(design.shape[0]))
        self.best = self._scanned(start, design.columns(start.columns) @ start.weights)

    @property
    def theta(self) -> float:
        return self.best.theta

    def _scanned(self, combination: Combination, h: Floats) -> _Candidate:
        scan = self._problem.scan(h, 2 * combination.columns.size + _SPARE_COLUMNS)
        outside = ~np.isin(scan.columns, combination.columns[: self._signs.size])
        return _Candidate(combination, float(h @ h), scan, scan.sizes[outside].max(initial=0))

    def lower(self, target: float) -> bool:
        """Try to bring θ to `target`, and say whether it fell to anything below 1."""
        n, s, room, found = self._design.shape[0], self._signs.size, 1 - target, self.best
        # The ℓ₁ bounds grow as ‖h‖²/(1 − θ), so a vector above this ceiling gains nothing.
        ceiling = found.square * room / (1 - found.theta) if found.theta < 1 else inf
        most = min((n + s) / 2, 2 * s + _MANY_COLUMNS) if found.theta < _GOOD_THETA else inf
        for _ in range(_MOST_ROUNDS):
            if found.scan.above(target).size > most:
                break
            columns, weights = found.combination
            near = np.setdiff1d(found.scan.columns, columns)
            columns, weights = np.append(columns, near), np.append(weights, np.zeros(near.size))
            matrix = self._design.columns(columns)
            gram = _gram(matrix)
            weights = _newton(gram, weights, self._signs, target, _SOFTNESS * room, ceiling)
            products = gram @ weights
            among_these = abs(products[s:]).max(initial=0)
            if not (among_these < 1 and weights @ products <= ceiling):
                break
            used = (weights != 0) | (np.arange(columns.size) < s)
            found = self._scanned(Combination(columns[used], weights[used]), matrix @ weights)
            if found.theta <= among_these + _TOLERANCE * min(target, 1 - among_these):
                break
        if fell := found.theta < min(1, self.theta):
            self.best = found
        return bool(fell)


def _gram(matrix: Matrix) -> Floats:
    require_memory(32 * matrix.shape[1] ** 2, f"the search among {matrix.shape[1]:,} columns")
    if matrix.size > _DENSE_SHARE * matrix.shape[0] * matrix.shape[1]:
        matrix = dense(matrix)
    return dense(matrix.T @ matrix)


def _newton(
    gram: Floats, weights: Floats, signs: Floats, theta: float, softness: float, ceiling: float
) -> Floats:
    """Minimise ‖h‖² + Σ (|X_jᵀh| − θ)₊² / (softness·‖X_j‖²), keeping X_Sᵀh = v."""
    s, give, products = signs.size, softness * gram.diagonal(), gram @ weights
    give[:s] = 0
    for _ in range(_MOST_STEPS):
        binding = abs(products) > theta
        binding[:s] = True
        used = np.flatnonzero(binding)
        system, goal = gram[used][:, used], theta * np.sign(products[used])
        system.flat[:: used.size + 1] += give[used]
        goal[:s] = signs
        _, solution, failed = dposv(system.T, goal, lower=True, overwrite_a=True)
        if failed:
            break
        step = -weights
        step[used] += solution
        change = solution @ gram[used] - products
        tried = products + np.outer(_STEP_LENGTHS, change)
        excess = np.maximum(abs(tried[:, s:]) - theta, 0)
        growth = _STEP_LENGTHS * (2 * step @ products + _STEP_LENGTHS * (step @ change))
        best = (growth + excess**2 @ (1 / give[s:])).argmin()
        weights, products = weights + _STEP_LENGTHS[best] * step, tried[best]
        settled = best == 0 and ((excess[0] > 0) == binding[s:]).all()
        if settled or weights @ products > ceiling:
            break
    return weights
