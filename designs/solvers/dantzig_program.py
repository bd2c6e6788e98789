"""The Dantzig selector on a working set, as a program for the interior-point method.

For each allowed sign e, the primal has x ≥ 0 with β = Σ e·x, and the dual has slacks
z = cost − e·AᵀAu ≥ 0. For each side f = ±1 of the constraint, the primal has slacks
s = limit·cost − f·Aᵀ(y − Aβ) ≥ 0, and the dual has w ≥ 0 with u = Σ f·w. At the optimum
x·z = s·w = 0. A point holds the rows of x above those of s, and those of z above those of w.

With G = AᵀA and positive diagonal matrices P and Q, a Newton step solves

    Δβ = b + P·G·Δu,    Δu = c − Q·G·Δβ.

G has rank at most n, so this takes matrices of size n, or of the number of columns if that is less.
"""

import numpy as np
from scipy import sparse

from designs.design import Matrix, dense
from designs.solvers.interior_point import (
    InteriorPoint,
    NewtonSolver,
    NormalEquations,
    allowed_signs,
)
from expanders._support.memory import require_memory
from expanders.graph import Floats

_SIDES = allowed_signs(nonnegative=False)
# Below this share of non-zeros, G·P·G is formed faster entry by entry than by BLAS.
_SPARSE_GRAM = 0.1


class DantzigProgram:
    """Minimise Σ costs·|β| subject to −lower·costs ≤ Aᵀ(y − Aβ) ≤ upper·costs.

    `limits` is (upper, lower). The data must be scaled to about 1.
    """

    def __init__(
        self, a: Matrix, y: Floats, limits: Floats, costs: Floats, nonnegative: bool
    ) -> None:
        require_memory(32 * min(a.shape) ** 2, "the Dantzig selector")
        self._costs, self._limits = costs, np.outer(limits, costs)
        self._signs, self._correlations = allowed_signs(nonnegative), a.T @ y
        self._system = _ColumnSystem(a) if a.shape[1] <= a.shape[0] else _RowSystem(a)

    def start(self) -> InteriorPoint:
        ones = np.ones((len(self._signs), self._correlations.size))
        # Every pair starts with a product of the same order, whatever its column costs.
        slacks = np.maximum(0.1, self._limits)
        primal, dual = [ones / 100 / self._costs, slacks], [ones * self._costs, 0.1 / slacks]
        return InteriorPoint(np.vstack(primal), np.vstack(dual), np.empty(0))

    def objective(self, point: InteriorPoint) -> float:
        return float((self._costs * point.primal[:-2]).sum())

    def linearize(self, point: InteriorPoint) -> NewtonSolver:
        e, f = self._signs, _SIDES
        x, s, z, w = point.primal[:-2], point.primal[-2:], point.dual[:-2], point.dual[-2:]
        beta, u = self.solution(point)
        s_error = self._limits - f * (self._correlations - self._system.times_gram(beta)) - s
        z_error = self._costs - e * self._system.times_gram(u) - z
        self._system.factorize((x / z).sum(axis=0), (w / s).sum(axis=0))

        def solve(change: Floats) -> InteriorPoint:
            b = (e * (change[:-2] - x * z_error) / z).sum(axis=0)
            c = (f * (change[-2:] - w * s_error) / s).sum(axis=0)
            gram_beta_move, gram_u_move = self._system.solve(b, c)
            s_move, z_move = s_error + f * gram_beta_move, z_error - e * gram_u_move
            x_move, w_move = (change[:-2] - x * z_move) / z, (change[-2:] - w * s_move) / s
            primal, dual = np.concatenate([x_move, s_move]), np.concatenate([z_move, w_move])
            return InteriorPoint(primal, dual, point.multipliers)

        return solve

    def solution(self, point: InteriorPoint) -> tuple[Floats, Floats]:
        """β and u."""
        return (self._signs * point.primal[:-2]).sum(axis=0), point.dual[-2] - point.dual[-1]


class _ColumnSystem:
    """For few columns. Eliminating Δβ leaves (Q⁻¹ + G·P·G)·Δu = Q⁻¹·c − G·b."""

    def __init__(self, a: Matrix) -> None:
        gram = a.T @ a
        is_sparse = not isinstance(gram, np.ndarray) and gram.nnz < _SPARSE_GRAM * a.shape[1] ** 2
        self._gram = sparse.csc_array(gram) if is_sparse else np.asfortranarray(dense(gram))
        self._equations = NormalEquations(self._gram)

    def times_gram(self, vector: Floats) -> Floats:
        return self._gram @ vector

    def factorize(self, p: Floats, q: Floats) -> None:
        self._p, self._q = p, q
        self._equations.factorize(p, diagonal=1 / q)

    def solve(self, b: Floats, c: Floats) -> tuple[Floats, Floats]:
        """G·Δβ and G·Δu."""
        u_move = self._equations.solve(c / self._q - self._gram @ b)
        return (c - u_move) / self._q, self._gram @ u_move


class _RowSystem:
    """For many columns. With F = A·P·Aᵀ, v = A·Δβ solves (F⁻¹ + A·Q·Aᵀ)·v = A·c + F⁻¹·A·b."""

    def __init__(self, a: Matrix) -> None:
        self._a, self._transposed = a, a.T
        self._inner, self._outer = NormalEquations(a), NormalEquations(a)

    def times_gram(self, vector: Floats) -> Floats:
        return np.asarray(self._transposed @ (self._a @ vector))

    def factorize(self, p: Floats, q: Floats) -> None:
        self._p, self._q = p, q
        self._inner.factorize(p)
        self._outer.factorize(q, inverse_of=self._inner)

    def solve(self, b: Floats, c: Floats) -> tuple[Floats, Floats]:
        """G·Δβ and G·Δu."""
        gram_beta_move, gram_u_move = np.zeros_like(b), np.zeros_like(b)
        v, h = np.zeros((2, self._a.shape[0]))
        # The inverse loses digits. A second pass solves for what v and h = A·Δu still lack.
        for _ in range(2):
            v_error = self._a @ (b + self._p * gram_u_move) - v
            h_error = self._a @ (c - self._q * gram_beta_move) - h
            v_change = self._outer.solve(h_error + self._inner.solve(v_error))
            v, h = v + v_change, h + self._inner.solve(v_change - v_error)
            gram_beta_move, gram_u_move = self._transposed @ v, self._transposed @ h
        return gram_beta_move, gram_u_move
