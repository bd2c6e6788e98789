"""The solvers' compiled loops."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from designs.design import Matrix
from expanders._support.jit import inlined, kernel
from expanders.graph import Floats, Ints

# Sums vectorise only if they may be reordered.
summing_kernel = partial(kernel, fastmath={"reassoc", "contract", "nsz"})

EPOCHS_PER_CYCLE = 6
_STRETCH = 32


class Columns(NamedTuple):
    """Column j is values[starts[j]:starts[j + 1]], in those `rows`, or dense if there are none."""

    starts: Ints
    rows: Ints
    values: Floats


class Objective(NamedTuple):
    """½‖y − Aβ‖₂² + lam·Σ weights·|β|, for some matrix A."""

    y: Floats
    lam: float
    weights: Floats
    nonnegative: bool
    rounding: float
    """A correlation is computed with an error of up to this."""


class Goal(NamedTuple):
    """How well a Lasso must be solved."""

    gap: float
    precision: float
    """The share of its penalty by which a correlation may miss its optimal value, or infinity."""


def packed(matrix: Matrix) -> Columns:
    if not isinstance(matrix, np.ndarray):
        starts, rows = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
        return Columns(starts, rows, matrix.data)
    n, count = matrix.shape
    return Columns(n * np.arange(count + 1), np.empty(0, np.int64), matrix.ravel("F"))


@kernel
def add_outer_products(a: Columns, weights: Floats, total: Floats) -> None:
    """Add A·diag(weights)·Aᵀ to the upper triangle of `total`, for a sparse A."""
    for j in range(weights.size):
        stop = np.uint64(a.starts[j + 1])
        for first in range(np.uint64(a.starts[j]), stop):
            row, factor = np.uint64(a.rows[first]), weights[j] * a.values[first]
            for second in range(first, stop):
                other = np.uint64(a.rows[second])
                total[min(row, other), max(row, other)] += factor * a.values[second]


@kernel
def positions_above(block: Floats, level: float, nonnegative: bool) -> Ints:
    """Where the entries, or unless `nonnegative` their absolute values, exceed `level`."""
    positions, count = np.empty(block.size, np.int64), 0
    lowest = -np.inf if nonnegative else -level
    for start in range(0, block.size, _STRETCH):
        # Nearly every stretch holds none, which one vectorised test shows.
        hits = int(start + _STRETCH > block.size)
        for offset in range(0 if hits else _STRETCH):
            hits += abs(block[np.uint64(start + offset)]) > level
        for index in range(start, min(block.size, start + _STRETCH) if hits else 0):
            positions[count] = index
            count += (block[np.uint64(index)] > level) | (block[np.uint64(index)] < lowest)
    return positions[:count]


@inlined
def _dot(a: Columns, j: int, r: Floats) -> float:
    start, stop, total = np.uint64(a.starts[j]), np.uint64(a.starts[j + 1]), 0.0
    if a.rows.size:
        for entry in range(start, stop):
            total += a.values[entry] * r[np.uint64(a.rows[entry])]
    else:
        for row in range(stop - start):
            total += a.values[start + np.uint64(row)] * r[row]
    return total


@inlined
def _subtract(a: Columns, j: int, factor: float, r: Floats) -> None:
    start, stop = np.uint64(a.starts[j]), np.uint64(a.starts[j + 1])
    if a.rows.size:
        for entry in range(start, stop):
            r[np.uint64(a.rows[entry])] -= factor * a.values[entry]
    else:
        for row in range(stop - start):
            r[row] -= factor * a.values[start + np.uint64(row)]


@summing_kernel
def inner(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(a.size):
        total += a[i] * b[i]
    return total


@summing_kernel
def _weighted_norm(weights: Floats, beta: Floats) -> float:
    total = 0.0
    for j in range(beta.size):
        total += weights[j] * abs(beta[j])
    return total


@summing_kernel
def squared_norms(a: Columns) -> Floats:
    norms = np.empty(a.starts.size - 1)
    for j in range(norms.size):
        column = a.values[a.starts[j] : a.starts[j + 1]]
        norms[j] = inner(column, column)
    return norms


@summing_kernel
def set_residual(a: Columns, y: Floats, beta: Floats, r: Floats) -> None:
    for row in range(y.size):
        r[row] = y[row]
    for j in range(beta.size):
        if beta[j]:
            _subtract(a, j, beta[j], r)


@summing_kernel
def lasso_gap(y: Floats, r: Floats, norm: float, lam: float, correlation: float) -> float:
    """The duality gap of an estimate with this ℓ₁ `norm` and residual r.

    The dual point is r, shrunk until its largest `correlation` is at most lam.
    """
    shrink = lam / max(lam, correlation)
    fitted = 0.0
    for row in range(y.size):
        fitted += (y[row] - r[row]) * r[row]
    return abs((1 - shrink) ** 2 * inner(r, r) / 2 + lam * norm - shrink * fitted)


@summing_kernel
def correlate(a: Columns, r: Floats) -> Floats:
    correlations = np.empty(a.starts.size - 1)
    for j in range(correlations.size):
        correlations[j] = _dot(a, j, r)
    return correlations


@summing_kernel
def largest_correlation(objective: Objective, correlations: Floats) -> float:
    """The largest of the penalised columns' correlations, each divided by its weight."""
    largest = 0.0
    for j in range(correlations.size):
        size = correlations[j] if objective.nonnegative else abs(correlations[j])
        weight = objective.weights[j]
        if weight and size > largest * weight:
            largest = max(largest, (size - objective.rounding * (weight < 1)) / weight)
    return largest


@summing_kernel
def meets(objective: Objective, goal: Goal, beta: Floats, r: Floats, correlations: Floats) -> bool:
    """Whether β is as good as the goal asks. Its residual is r, and `correlations` is Aᵀr."""
    y, lam, weights, nonnegative, rounding = objective
    for j in range(beta.size if goal.precision < np.inf else 0):
        correlation, penalty = correlations[j], lam * weights[j]
        size = correlation if nonnegative else abs(correlation)
        # At the optimum a correlation is within its penalty, and equals it on the support.
        miss = abs(correlation - np.sign(beta[j]) * penalty) if beta[j] else size - penalty
        if miss > goal.precision * penalty + rounding:
            return False
    largest = largest_correlation(objective, correlations)
    return lasso_gap(y, r, _weighted_norm(weights, beta), lam, largest) <= goal.gap


@summing_kernel
def solve_in_place(system: Floats) -> None:
    """Solve a small positive definite system, whose last column is the right side."""
    count = len(system)
    for pivot in range(count):
        for i in range(count):
            factor = system[i, pivot] / system[pivot, pivot] if i != pivot else 0.0
            for k in range(count + 1):
                system[i, k] -= factor * system[pivot, k]
    for i in range(count):
        system[i, count] /= system[i, i]


@summing_kernel
def _extrapolate(iterates: Floats, mixed: Floats) -> None:
    """Anderson's mixture of the iterates: the one whose mixed steps are shortest."""
    count = len(iterates) - 1
    system = np.zeros((count, count + 1))
    for i in range(count):
        system[i, count] = 1.0
        for k in range(count):
            for j in range(mixed.size):
                step = iterates[i + 1, j] - iterates[i, j]
                system[i, k] += step * (iterates[k + 1, j] - iterates[k, j])
        system[i, i] *= 1 + 1e-10
    solve_in_place(system)
    total = 0.0
    for i in range(count):
        total += system[i, count]
    for j in range(mixed.size):
        value = 0.0
        for i in range(count):
            value += system[i, count] / total * iterates[i + 1, j]
        mixed[j] = value if value * iterates[count, j] > 0 else 0.0


@summing_kernel
def descend(
    a: Columns,
    norms: Floats,
    objective: Objective,
    goal: Goal,
    beta: Floats,
    r: Floats,
    cycles: int,
) -> bool:
    """Run coordinate descent on β and its residual r, and say whether the goal was met.

    `norms` holds the squared norms of the columns.
    """
    y, lam, weights, nonnegative, _ = objective
    iterates = np.empty((EPOCHS_PER_CYCLE, beta.size))
    mixed, mixed_r = np.empty(beta.size), np.empty(y.size)
    for _cycle in range(cycles):
        for epoch in range(EPOCHS_PER_CYCLE):
            for j in range(beta.size):
                # Only the first epoch of a cycle visits the zeros.
                if norms[j] and (epoch == 0 or beta[j]):
                    pull, penalty = beta[j] * norms[j] + _dot(a, j, r), lam * weights[j]
                    value = max(pull - penalty, 0.0)
                    value += 0.0 if nonnegative else min(pull + penalty, 0.0)
                    value /= norms[j]
                    if value != beta[j]:
                        _subtract(a, j, value - beta[j], r)
                        beta[j] = value
                iterates[epoch, j] = beta[j]
        _extrapolate(iterates, mixed)
        set_residual(a, y, mixed, mixed_r)
        # Summed as differences, the change keeps its sign when it is tiny beside the objective.
        change = 0.0
        for row in range(y.size):
            change += (mixed_r[row] - r[row]) * (mixed_r[row] + r[row]) / 2
        for j in range(beta.size):
            change += lam * weights[j] * (abs(mixed[j]) - abs(beta[j]))
        if change < 0:
            for j in range(beta.size):
                beta[j] = mixed[j]
            for row in range(y.size):
                r[row] = mixed_r[row]
        if meets(objective, goal, beta, r, correlate(a, r)):
            return True
    return False


@summing_kernel
def minimize_on_face(
    factor: Floats, slope: Floats, x: Floats, keeps_sign: NDArray[np.bool_]
) -> None:
    """Minimise ½‖factor·δ‖² − slope·δ over steps δ from x.

    An entry that `keeps_sign` is frozen when it reaches zero. `factor` is upper triangular, and
    is overwritten.
    """
    free, step = np.arange(x.size), np.empty(x.size)
    for k in range(x.size, 0, -1):
        for i in range(k):
            step[i] = slope[free[i]]
        for i in range(k):
            step[i] /= factor[i, i]
            later, row, value = step[i + 1 : k], factor[i, i + 1 : k], step[i]
            for j in range(later.size):
                later[j] -= value * row[j]
        for i in range(k - 1, -1, -1):
            step[i] = (step[i] - inner(factor[i, i + 1 : k], step[i + 1 : k])) / factor[i, i]

        length, blocking = 1.0, -1
        for i in range(k):
            shrinks = keeps_sign[free[i]] and step[i] * x[free[i]] <= 0
            if shrinks and abs(x[free[i]]) < length * abs(step[i]):
                length, blocking = abs(x[free[i]] / step[i]), i
        for i in range(k):
            x[free[i]] += length * step[i]
            slope[free[i]] *= 1 - length
        if blocking < 0:
            return
        x[free[blocking]] = 0.0

        # Delete the factor's column, and rotate the rows below it back into a triangle.
        for i in range(k):
            row = factor[i, max(blocking, i - 1) : k]
            for j in range(row.size - 1):
                row[j] = row[j + 1]
        for i in range(blocking, k - 1):
            free[i] = free[i + 1]
            upper, lower = factor[i, i : k - 1], factor[i + 1, i : k - 1]
            radius = np.hypot(upper[0], lower[0])
            cos, sin = upper[0] / radius, lower[0] / radius
            for j in range(upper.size):
                upper[j], lower[j] = (
                    cos * upper[j] + sin * lower[j],
                    cos * lower[j] - sin * upper[j],
                )
