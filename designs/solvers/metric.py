"""The proximal step that all first-order methods here take, and the metric that it is taken in.

A step's length is limited by the largest singular value of A. A 0/1 design has one that stands far
above the rest, along the constant vector or whatever a transform makes of it. For orthonormal rows
U, ‖Ax‖₂² = ‖(I − UᵀU)Ax‖₂² + ‖Vx‖₂² with V = UA. So the metric

    ‖x‖² = curvature·Σ (lengths·x)² + ‖Vx‖₂²

takes those directions exactly, and its `curvature` need only cover the rest.
"""

from itertools import count, islice

import numpy as np

from designs.design import Design, Matrix
from designs.solvers.kernels import inner, packed, solve_in_place, squared_norms, summing_kernel
from expanders.graph import Floats

_LANCZOS_STEPS = 6
# A direction is dominant if its Ritz value is this many times the third largest. Within the
# spectrum of a random matrix, that ratio is about 2 at most.
_DOMINANT = 2.5
_MAX_DOMINANT = 8
_MAX_NEWTON_STEPS = 30
# Columns of equal length give a kurtosis of 3. The probes find each square to about a quarter.
_UNEVEN_KURTOSIS, _PROBES = 4.5, 32
_ROUNDING = 1e-24
FIRST_CURVATURE = 2.0
"""Twice that of a single column, for a method that has yet to see a step."""


class Metric:
    """For a matrix or an operator A. The steps make up for its columns' lengths."""

    def __init__(self, a: Matrix | Design) -> None:
        self.a, self.transposed, (n, width) = a, a.T, a.shape
        self.ones, rng = np.ones(width), np.random.default_rng(0)
        squares = self._probed_squares(rng) if isinstance(a, Design) else squared_norms(packed(a))
        # A column of zeros never moves, whatever length it is given.
        self._squares = np.where(squares > _ROUNDING * squares.max(), squares, squares.max() or 1.0)
        self._inverse_squares = 1 / self._squares
        rows, self._dominant = np.empty((0, n)), np.empty((0, width))
        while True:
            basis, images = self._krylov(np.asarray(rng.standard_normal(n)), rows)
            values, vectors = np.linalg.eigh(images * self._inverse_squares @ images.T)
            if values.size < 3 or values[-1] < _DOMINANT * values[-3] or len(rows) == _MAX_DOMINANT:
                break
            rows = np.vstack([rows, vectors[:, -1] @ basis])
            self._dominant = np.vstack([self._dominant, vectors[:, -1] @ images])
        self._max_curvature = 2 * float(values[-1]) or 1.0

    def _probed_squares(self, rng: np.random.Generator) -> Floats:
        """Estimates of an operator's squared column norms, which are equal unless shown not to be.

        For a normal r, each entry of Aᵀr is normal, with such a square as its variance.
        """
        probes = ((self.transposed @ rng.standard_normal(self.a.shape[0])) ** 2 for _ in count())
        first = next(probes)
        mean = first.mean() or 1.0
        if ((first / mean) ** 2).mean() < _UNEVEN_KURTOSIS:
            return np.full(first.size, mean)
        return np.asarray(sum(islice(probes, _PROBES)) / _PROBES)

    def _krylov(self, start: Floats, known: Floats) -> tuple[Floats, Floats]:
        """Orthonormal rows in Lanczos's manner, orthogonal to the known ones, and those times A."""
        basis, row = known, start
        images: list[Floats] = []
        for step in range(_LANCZOS_STEPS):
            if step:
                row = self.a @ (images[-1] * self._inverse_squares)
            row = row / (abs(row).max() or 1.0)
            for _ in range(2):
                row = row - basis @ row @ basis
            if (length := np.linalg.norm(row)) < 1e-8:
                break
            basis = np.vstack([basis, row / length])
            images.append(self.transposed @ basis[-1])
        return basis[len(known) :], np.array(images)

    def squared_norm(self, move: Floats, curvature: float) -> float:
        plain, dominant = _parts(move, self._squares, self._dominant)
        return curvature * plain + dominant

    def curvature_along(self, move: Floats, image: Floats) -> float:
        """The curvature at which `move` is as long as its `image` under A."""
        plain, dominant = _parts(move, self._squares, self._dominant)
        # The image is a difference, so that of a tiny move may be all rounding error.
        return min((float(image @ image) - dominant) / plain, self._max_curvature) if plain else 0.0

    def step(
        self,
        x: Floats,
        force: Floats,
        weights: Floats,
        costs: tuple[float, float],
        length: float,
        curvature: float,
    ) -> Floats:
        """The z that minimises Σ weights·cost·|z| − force·z + ‖z − x‖² / (2·length).

        `costs` are those of a positive and of a negative entry. The second may be infinite.
        """
        scales, dominant = self._inverse_squares, self._dominant
        return _step(x, force, weights, *costs, length, 1 / curvature, scales, dominant)


@summing_kernel
def _parts(move: Floats, squares: Floats, dominant: Floats) -> tuple[float, float]:
    plain, rest = 0.0, 0.0
    for j in range(move.size):
        plain += squares[j] * move[j] ** 2
    for i in range(len(dominant)):
        rest += inner(dominant[i], move) ** 2
    return plain, rest


@summing_kernel
def _step(
    x: Floats,
    force: Floats,
    weights: Floats,
    above: float,
    below: float,
    length: float,
    scale: float,
    scales: Floats,
    v: Floats,
) -> Floats:
    """Given μ = V(z − x), z is a soft threshold. Newton's method finds the μ that agrees."""
    rank, z = len(v), np.empty(x.size)
    mu, move, system = np.zeros(rank), np.zeros(rank), np.empty((rank, rank + 1))
    first, least = 0.0, np.inf
    for attempt in range(_MAX_NEWTON_STEPS):
        for j in range(x.size):
            z[j] = length * force[j]
        for i in range(rank):
            for j in range(x.size):
                z[j] -= mu[i] * v[i, j]
        for j in range(x.size):
            reach = scale * scales[j]
            value, threshold = x[j] + reach * z[j], reach * length * weights[j]
            negative = min(value + threshold * below, 0.0) if below < np.inf else 0.0
            z[j] = max(value - threshold * above, 0.0) + negative

        error, slope = 0.0, 0.0
        for i in range(rank):
            miss = -mu[i]
            for j in range(x.size):
                miss += v[i, j] * (z[j] - x[j])
            system[i, rank] = miss
            error, slope = error + miss**2, slope + miss * move[i]
        first = first if attempt else error
        if error <= 1e-12 * first:
            break
        if slope < 0 and error > least / 4:
            # The last move went too far, across entries that it took for zeros.
            for i in range(rank):
                move[i] /= 2
                mu[i] -= move[i]
            continue
        least = min(least, error)
        for i in range(rank):
            for k in range(i + 1):
                total = 0.0
                for j in range(x.size):
                    total += v[i, j] * v[k, j] * scales[j] * (z[j] != 0)
                system[i, k] = system[k, i] = scale * total + (i == k)
        solve_in_place(system)
        for i in range(rank):
            move[i] = system[i, rank]
            mu[i] += move[i]
    return z
