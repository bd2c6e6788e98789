"""Proofs that a vector lies in a design's kernel, which a small residual alone does not give."""

from fractions import Fraction
from math import gcd
from typing import Any

import numpy as np

from designs.constants.block import Block, Witness
from designs.constants.rounding import Rounding
from designs.design import Design
from expanders._support.budget import Budget
from expanders.bound import Number
from expanders.graph import Floats, Ints

# Python refuses to print integers much longer than this.
_MAX_BITS = 12_000
_ALWAYS_AFFORDED = 2e6


def kernel_share(design: Design, witness: Witness, rounding: Rounding) -> Number:
    """A lower bound on ‖γ_S‖₁/‖γ‖₁ for a true kernel vector γ, or 0 if the witness proves none."""
    matrix, inside = Block.of(design, witness.columns).matrix, witness.on_support
    if all(isinstance(value, int) for value in witness.values):
        exact = np.array(witness.values, object)
        if (_integer_rows(matrix) @ exact).any():
            return Fraction(0)
        return Fraction(abs(exact[inside]).sum(), abs(exact).sum())

    # If matrix·R is near the identity, some δ with ‖δ‖₁ ≤ shift cancels the residual.
    gamma, (n, count) = witness.gamma, matrix.shape
    inverse: Any = np.linalg.pinv(matrix)
    defect = abs(matrix @ inverse - np.eye(n)) + rounding.error(abs(matrix) @ abs(inverse), count)
    if not rounding.norm_up(defect.T, 1).max() < 0.5:
        return Fraction(0)
    residual = rounding.norm_up(rounding.product_up(matrix, gamma), 1)
    shift = rounding.up(2 * rounding.norm_up(inverse.T, 1).max() * residual)
    share = (rounding.norm_down(gamma[inside], 1) - shift) / (rounding.norm_up(gamma, 1) + shift)
    return float(rounding.down(share)) if share > 1e-200 else Fraction(0)


def kernel_witness(block: Block, gamma: Floats, s: int, budget: Budget) -> Witness:
    """The best form of proof for a γ that is nearly in the kernel, with S its s largest entries."""
    order = np.argsort(-abs(gamma), kind="stable")
    used = order[: np.count_nonzero(abs(gamma) > 1e-11 * abs(gamma).max())]
    exact = _exact_dependency(block.matrix[:, used], budget)
    if exact is None:
        columns, values = block.columns, gamma.tolist()
    else:
        columns, values = block.columns[used[: len(exact)]], exact
    largest = sorted(range(len(values)), key=lambda i: -abs(values[i]))[:s]
    support = tuple(sorted(columns[largest].tolist()))
    return Witness(tuple(columns.tolist()), tuple(values), support, in_kernel=True)


def _exact_dependency(matrix: Floats, budget: Budget) -> list[int] | None:
    """Integer weights that cancel the shortest dependent prefix of the columns (Bareiss)."""
    matrix = matrix[matrix.any(axis=1)]
    n, count = matrix.shape
    is_pattern = np.unique(abs(matrix[matrix != 0])).size <= 1
    # Real columns that outnumber their rows are better served by the residual's bound.
    if (count > n and not is_pattern) or not _afford(n * count * (500 + 100 * count), budget):
        return None
    rows, determinant = _integer_rows(matrix), 1
    # By Hadamard's inequality, no minor is longer than this.
    bits = count * (int(abs(rows).max(initial=0)).bit_length() + count.bit_length() / 2)
    if bits > _MAX_BITS or not _afford(n * count**2 * (bits / 4 + bits**2 / 5000), budget):
        return None
    for column in range(count):
        pivots = column + np.flatnonzero(rows[column:, column])
        if not pivots.size:
            weights = [*(-rows[:column, column]), determinant]
            common = gcd(*weights)
            return [weight // common for weight in weights]
        rows[[column, pivots[0]]] = rows[[pivots[0], column]]
        rest = rows[:, column:]
        pivot = rest[column].copy()
        rest[:] = (rest * pivot[0] - np.outer(rest[:, 0], pivot)) // determinant
        rest[column], determinant = pivot, pivot[0]
    return None


def _afford(work: float, budget: Budget) -> bool:
    return work <= _ALWAYS_AFFORDED or budget.take(work)


def _integer_rows(matrix: Floats) -> Ints:
    """The matrix in Python integers, exactly, with each row scaled by a factor of its own."""
    rows = np.zeros(matrix.shape, object)
    for row, values in zip(rows, matrix, strict=True):
        places = np.flatnonzero(values)
        ratios = [value.as_integer_ratio() for value in values[places].tolist()]
        scale = max((denominator for _, denominator in ratios), default=1)
        whole = [numerator * (scale // denominator) for numerator, denominator in ratios]
        common = gcd(*whole)
        row[places] = [value // common for value in whole]
    return rows
