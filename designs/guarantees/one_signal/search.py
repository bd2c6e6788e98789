"""The search for short vectors h = Xω with X_Sᵀh = v and |X_jᵀh| ≤ θ elsewhere.

Nothing here is trusted: the certificate evaluates whatever ω it is handed. So the constraints can
be soft, and Newton's method then changes many of them at once. An exact active-set method would
take a step for each, and stall on the ties of a binary matrix.
"""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from designs.design import Design, Matrix, dense
from designs.solvers.problem import Problem
from expanders.graph import Floats, Ints

# These were chosen for time and tightness on the designs of scripts/benchmark_signal_bounds.py.
_LADDER = (0.998, 0.94, 0.86, 0.77, 0.68, 0.58, 0.48, 0.38, 0.28, 0.18, 0.1)
# Both are shares of 1 − θ: how far a constraint gives way under a unit weight, and how far the
# search may stop above θ.
_SOFTNESS, _TOLERANCE = 0.03, 0.2
# Once θ is below this, a rung on which too many columns bind is given up. It would take longer
# than all before it, and gain little.
_GOOD_THETA = 0.9
_MANY_COLUMNS = 1000
_SPARE_COLUMNS = 60
_MOST_ROUNDS, _MOST_STEPS = 12, 40
_STEP_LENGTHS = 0.6 ** np.arange(16)
_DENSE_SHARE = 0.02


class Combination(NamedTuple):
    """h = X·ω, where ω has `weights` at `columns`. The support comes first."""

    columns: Ints
    weights: Floats


def combinations(design: Design, start: Combination, signs: Floats) -> Iterator[Combination]:
    """Vectors of ever lower θ < 1, from `start`, the shortest vector with X_Sᵀh = v."""
    search, theta = _Search(design, start, signs), 1.0
    for target in (inf, *_LADDER):
        if search.theta > target:
            search.lower(target)
            if search.theta >= theta:
                return
        if search.theta < theta:
            theta = search.theta
            yield search.combination


class _Search:
    def __init__(self, design: Design, start: Combination, signs: Floats) -> None:
        self._design, self._signs = design, signs
        self._problem = Problem(design, np.zeros(design.shape[0]))
        self._move(start, design.columns(start.columns) @ start.weights)

    def _move(self, combination: Combination, h: Floats) -> None:
        self.combination, self.h, columns = combination, h, combination.columns
        self._scan = scan = self._problem.scan(h, 2 * columns.size + _SPARE_COLUMNS)
        outside = ~np.isin(scan.columns, columns[: self._signs.size])
        self.theta = float(scan.sizes[outside].max(initial=0))
        self._near = scan.columns[~np.isin(scan.columns, columns)]

    def lower(self, target: float) -> None:
        """Bring θ near `target`, or as near as it goes, unless that does not pay."""
        n, s, room = self.h.size, self._signs.size, 1 - target
        # The ℓ₁ bounds grow as ‖h‖²/(1 − θ), so a vector above this ceiling gains nothing.
        ceiling = float(self.h @ self.h) * room / (1 - self.theta) if self.theta < 1 else inf
        most = min((n + s) / 2, 2 * s + _MANY_COLUMNS) if self.theta < _GOOD_THETA else inf
        for _ in range(_MOST_ROUNDS):
            if np.count_nonzero(self._scan.sizes > target) > most:
                return
            columns = np.concatenate([self.combination.columns, self._near])
            weights = np.concatenate([self.combination.weights, np.zeros(self._near.size)])
            matrix = self._design.columns(columns)
            gram = _gram(matrix)
            weights = _newton(gram, weights, self._signs, target, _SOFTNESS * room, ceiling)
            products = gram @ weights
            among_these = abs(products[s:]).max(initial=0)
            if among_these >= 1 or weights @ products > ceiling:
                return
            used = (weights != 0) | (np.arange(columns.size) < s)
            self._move(Combination(columns[used], weights[used]), matrix @ weights)
            if self.theta <= among_these + _TOLERANCE * min(target, 1 - among_these):
                return


def _gram(matrix: Matrix) -> Floats:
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
