"""The Dantzig selector on a working set, as a program for the interior-point method.

For each allowed sign e, the primal has x ≥ 0 with β = Σ e·x, and slacks
s = λ·cost − e·Aᵀ(y − Aβ) ≥ 0. The dual has w ≥ 0 with u = Σ e·w, and slacks z = cost − e·AᵀAu ≥ 0.
At the optimum x·z = s·w = 0.

With G = AᵀA and positive diagonal matrices P and Q, a Newton step solves

    Δβ = f + P·G·Δu,    Δu = g − Q·G·Δβ.

G has rank at most n, so this takes matrices of size n, or of the number of columns if that is less.
"""

import numpy as np

from designs.design import Matrix, dense
from designs.solvers.interior_point import NewtonSolver, NormalEquations, Point, allowed_signs
from expanders._support.memory import require_memory
from expanders.graph import Floats


class DantzigProgram:
    """Minimise Σ costs·|β| subject to |Aᵀ(y − Aβ)| ≤ lam·costs, for data scaled to about 1."""

    def __init__(self, a: Matrix, y: Floats, lam: float, costs: Floats, nonnegative: bool) -> None:
        require_memory(32 * min(a.shape) ** 2, "the Dantzig selector")
        self._costs, self._limits = costs, lam * costs
        self._signs, self._correlations = allowed_signs(nonnegative), a.T @ y
        self._system = _ColumnSystem(a) if a.shape[1] <= a.shape[0] else _RowSystem(a)

    def start(self) -> Point:
        ones = np.ones((len(self._signs), self._correlations.size))
        # Every pair starts with a product of the same order, whatever its column costs.
        slacks = np.maximum(ones / 10, self._limits)
        primal, dual = [ones / 100 / self._costs, slacks], [ones * self._costs, 1 / 10 / slacks]
        return Point(np.array(primal), np.array(dual), np.empty(0))

    def objective(self, point: Point) -> float:
        return float((self._costs * point.primal[0]).sum())

    def linearize(self, point: Point) -> NewtonSolver:
        e, ((x, s), (z, w), no_multipliers) = self._signs, point
        beta, u = self.solution(point)
        s_error = self._limits - e * (self._correlations - self._system.times_gram(beta)) - s
        z_error = self._costs - e * self._system.times_gram(u) - z
        self._system.factorize((x / z).sum(axis=0), (w / s).sum(axis=0))

        def solve(change: Floats) -> Point:
            f = (e * (change[0] - x * z_error) / z).sum(axis=0)
            g = (e * (change[1] - w * s_error) / s).sum(axis=0)
            gram_beta_move, gram_u_move = self._system.solve(f, g)
            s_move, z_move = s_error + e * gram_beta_move, z_error - e * gram_u_move
            x_move, w_move = (change[0] - x * z_move) / z, (change[1] - w * s_move) / s
            return Point(np.array([x_move, s_move]), np.array([z_move, w_move]), no_multipliers)

        return solve

    def solution(self, point: Point) -> tuple[Floats, Floats]:
        """β and u."""
        return (self._signs * point.primal[0]).sum(axis=0), (self._signs * point.dual[1]).sum(
            axis=0
        )


class _ColumnSystem:
    """For few columns. Eliminating Δβ leaves (Q⁻¹ + G·P·G)·Δu = Q⁻¹·g − G·f."""

    def __init__(self, a: Matrix) -> None:
        self._gram = np.asfortranarray(dense(a.T @ a))
        self._equations = NormalEquations(self._gram)

    def times_gram(self, vector: Floats) -> Floats:
        return self._gram @ vector

    def factorize(self, p: Floats, q: Floats) -> None:
        self._p, self._q = p, q
        self._equations.factorize(p, diagonal=1 / q)

    def solve(self, f: Floats, g: Floats) -> tuple[Floats, Floats]:
        """G·Δβ and G·Δu."""
        u_move = self._equations.solve(g / self._q - self._gram @ f)
        return (g - u_move) / self._q, self._gram @ u_move


class _RowSystem:
    """For many columns. With F = A·P·Aᵀ, v = A·Δβ solves (F⁻¹ + A·Q·Aᵀ)·v = A·g + F⁻¹·A·f."""

    def __init__(self, a: Matrix) -> None:
        self._a, self._transposed = a, a.T
        self._inner, self._outer = NormalEquations(a), NormalEquations(a)

    def times_gram(self, vector: Floats) -> Floats:
        return np.asarray(self._transposed @ (self._a @ vector))

    def factorize(self, p: Floats, q: Floats) -> None:
        self._p, self._q = p, q
        self._inner.factorize(p)
        self._outer.factorize(q, inverse_of=self._inner)

    def solve(self, f: Floats, g: Floats) -> tuple[Floats, Floats]:
        """G·Δβ and G·Δu."""
        gram_beta_move, gram_u_move = np.zeros_like(f), np.zeros_like(f)
        v, h = np.zeros((2, self._a.shape[0]))
        # The inverse loses digits. A second pass solves for what v and h = A·Δu still lack.
        for _ in range(2):
            v_error = self._a @ (f + self._p * gram_u_move) - v
            h_error = self._a @ (g - self._q * gram_beta_move) - h
            v_change = self._outer.solve(h_error + self._inner.solve(v_error))
            v, h = v + v_change, h + self._inner.solve(v_change - v_error)
            gram_beta_move, gram_u_move = self._transposed @ v, self._transposed @ h
        return gram_beta_move, gram_u_move
