"""Exact arithmetic on a design's entries. Every float is a fraction."""

from fractions import Fraction
from math import gcd, lcm

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, lstsq

from expanders._support.budget import Budget
from expanders.graph import Floats, Ints

# Python refuses to print integers that are much longer than this.
_MAX_BITS = 12_000
_BITS_PER_STEP = 24
# Entries up to this size can be multiplied with a step's digits in 64-bit integers.
_SHORT_ROW_SUM = 2**26
_MAX_EXACT_PRODUCTS = 10**7


def _as_integers(values: Floats) -> Ints:
    """The values times one common factor, as Python integers."""
    distinct, places = np.unique(values, return_inverse=True)
    ratios = [value.as_integer_ratio() for value in distinct.tolist()]
    scale = max((denominator for _, denominator in ratios), default=1)
    whole = [numerator * (scale // denominator) for numerator, denominator in ratios]
    common = gcd(*whole)
    return np.array([value // common for value in whole], object)[places]


def annihilates(matrix: sparse.csc_array, weights: tuple[int, ...]) -> bool:
    """Whether matrix·weights is exactly zero."""
    if (matrix.data == matrix.data[:1]).all() and sum(map(abs, weights)) < 2**53:
        # With one value throughout, only the pattern counts, and its sums are exact in floats.
        pattern = sparse.csc_array(
            (np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape
        )
        return not (pattern @ np.array(weights, float)).any()
    terms = _as_integers(matrix.data) * np.array(weights, object).repeat(np.diff(matrix.indptr))
    sums = np.zeros(matrix.shape[0], object)
    np.add.at(sums, matrix.indices, terms)
    return not sums.any()


def with_rows_separated(matrix: Floats) -> Floats:
    """A matrix with the same kernel, in which no row is nearly a combination of the others.

    The rows of a centred matrix add up to rounding errors and not to zero, so its true kernel obeys
    one equation that floats cannot see. Subtracting the combination exactly brings it to light.
    Each new entry is rounded once. The matrix itself is returned if there is nothing to do, or too
    much.
    """
    n, count = matrix.shape
    if n >= count or np.unique(matrix[matrix != 0]).size < 2:
        return matrix
    sizes = np.maximum(abs(matrix).max(axis=1), 1e-150)
    balanced = matrix / sizes[:, None]
    gram = balanced @ balanced.T
    _, order, rank, _ = lapack.dpstrf(gram, tol=1e-10 * gram.diagonal().max())
    if rank == n or matrix.size * (5 + n - rank) > _MAX_EXACT_PRODUCTS:
        return matrix
    kept, replaced = order[:rank] - 1, order[rank:] - 1
    weights = lstsq(balanced[kept].T, balanced[replaced].T, lapack_driver="gelsy")[0].T
    weights *= sizes[replaced, None] / sizes[kept]
    # Whole weights make a row that is truly dependent vanish.
    weights = np.where(abs(weights - np.rint(weights)) < 1e-12, np.rint(weights), weights)
    operations = np.zeros((n - rank, n))
    operations[:, kept], operations[np.arange(n - rank), replaced] = -weights, 1
    left, right = (_as_integers(part.ravel()).reshape(part.shape) for part in (operations, matrix))
    rests = [rest / abs(rest).max() for rest in left @ right if rest.any()]
    return np.vstack([matrix[kept], *rests]).astype(float)


def integer_dependency(matrix: Floats, budget: Budget) -> list[int] | None:
    """Integer weights that cancel columns of which all but the first are independent.

    The weights are only a proposal, which `annihilates` must confirm. The result is None if they
    would be too long, or if the budget or the accuracy of floats does not suffice.
    """
    matrix = matrix[matrix.any(axis=1)]
    n, count = matrix.shape
    if count == 1:
        return [1]
    if n < count - 1 or not matrix.any(axis=0).all():
        return None
    if not budget.take(10 * matrix.size + 500 * np.count_nonzero(matrix) + n * count**2 / 10):
        return None
    entries, divisors = _short_integers(matrix)
    approximate = (entries / abs(entries).max(axis=1, keepdims=True)).astype(float)
    order = np.arange(n)
    for row, other in enumerate(lapack.dgetrf(approximate[:, 1:])[1]):
        order[[row, other]] = order[[other, row]]
    solution = _solve(entries[order[: count - 1]], budget)
    if solution is None:
        return None
    common = lcm(*(divisor.numerator for divisor in divisors))
    weights = [int(x * (common / divisor)) for x, divisor in zip(solution, divisors, strict=True)]
    factor = gcd(*weights)
    weights = [weight // factor for weight in weights]
    return weights if sum(map(abs, weights)).bit_length() <= _MAX_BITS else None


def _short_integers(matrix: Floats) -> tuple[Ints, list[Fraction]]:
    """The matrix in integers, with each row and column scaled, and what divided each column."""
    rows, columns = np.nonzero(matrix)
    values = _as_integers(matrix[rows, columns])
    divisors = [np.zeros(size, object) for size in matrix.shape]
    for side, places in ((1, columns), (0, rows)):
        np.gcd.at(divisors[side], places, values)
        values //= divisors[side][places]
    # `_solve` finds as many digits of every unknown, so the columns must have similar sizes.
    largest = np.zeros(matrix.shape[1], object)
    np.maximum.at(largest, columns, abs(values))
    bits = [value.bit_length() for value in largest]
    factors = np.array([2 ** int(lacking) for lacking in max(bits) - np.array(bits)], object)
    values *= factors[columns]
    is_short = 2 ** max(bits) * matrix.shape[1] <= _SHORT_ROW_SUM
    entries = np.zeros(matrix.shape, np.int64 if is_short else object)
    entries[rows, columns] = values
    return entries, list(map(Fraction, divisors[1], factors))


def _solve(entries: Ints, budget: Budget) -> list[int] | None:
    """The integer x with entries·x = 0 and x₀ > 0, for m independent rows and m + 1 columns.

    Each step solves in floats for some more binary digits of x/x₀, and updates the residual in
    integers. Continued fractions then turn the digits into fractions (Z. Wan, "An algorithm to
    solve integer linear systems exactly using numerical methods", J. Symbolic Comput. 41, 2006).
    """
    size, scales = len(entries), abs(entries).max(axis=1)
    factors, pivots, singular = lapack.dgetrf((entries[:, 1:] / scales[:, None]).astype(float))
    is_short = entries.dtype != object
    square = sparse.csr_array(entries[:, 1:]) if is_short else entries[:, 1:]
    step_work = 20_000 + 500 * size + size**2 * (0.5 if is_short else 80)
    residual, numerators, bits = -entries[:, 0], np.zeros(size, object), 0
    while not singular and bits < 2 * _MAX_BITS:
        steps = max(2, bits // _BITS_PER_STEP // 2)
        if not budget.take(steps * step_work):
            return None
        for _ in range(steps):
            estimate = lapack.dgetrs(factors, pivots, (residual / scales).astype(float))[0]
            if not abs(estimate).max() < 2**12:
                return None
            digits = np.rint(np.ldexp(estimate, _BITS_PER_STEP)).astype(np.int64)
            residual = (residual << _BITS_PER_STEP) - square @ digits.astype(entries.dtype)
            numerators = (numerators << _BITS_PER_STEP) + digits.astype(object)
            bits += _BITS_PER_STEP
        solution = _with_common_denominator(numerators.tolist(), bits)
        if solution and _cancels(entries, solution):
            return solution
    return None


def _with_common_denominator(numerators: list[int], bits: int) -> list[int] | None:
    """(D, D·x) for the fractions x near numerators/2^bits, if these digits determine them."""
    unit, denominator, most = 1 << bits, 1, 1 << (bits // 2 - 8)
    for numerator in numerators:
        scaled = numerator * denominator % unit
        if min(scaled, unit - scaled) > denominator << 12:
            nearest = Fraction(scaled, unit).limit_denominator(most // denominator)
            if nearest.denominator == 1:
                return None
            denominator *= nearest.denominator
    return [denominator, *((value * denominator + unit // 2) >> bits for value in numerators)]


def _cancels(entries: Ints, weights: list[int]) -> bool:
    exact = np.array(weights, object)
    return not any(row[row != 0].astype(object) @ exact[row != 0] for row in entries)
