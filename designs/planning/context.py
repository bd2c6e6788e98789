"""Rows that other theories ask for, to set beside a plan. None of them describes a built design."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import ceil, comb, floor, lgamma, log, log2

import numpy as np

from designs.guarantees.kappa import EXPANDER_EPSILON, set_size
from designs.guarantees.table import EXPANDER, ProvedGuarantee
from designs.planning.proved import MAX_FOLDS, degree_by_guv_theorem
from expanders._support.arguments import MAX_INDEX
from expanders._support.primes import digit_count
from expanders.constructions.blueprint import ceil_root, least_field

FAILURE_PROBABILITY = 0.01
# The best degree is near 15·log(p/s), which is below this for any p.
_MAX_RANDOM_DEGREE = 1024


@dataclass(frozen=True)
class GuvSize:
    """A GUV graph with all q seeds."""

    n: int
    q: int
    k: int
    m: int
    h: int


@dataclass(frozen=True)
class RandomSize:
    n: int
    degree: int
    failure_probability: float


def guv_by_theorem(p: int, s: int) -> GuvSize | None:
    """The least GUV graph that its own theorem makes a (2s, 1/12)-expander, if n < 2^63."""
    best, rows = None, MAX_INDEX
    for m in range(1, MAX_FOLDS + 1):
        h = max(2, ceil_root(set_size(p, s), m))
        most = ceil_root(rows + 1, m + 1) - 1
        least, k = min(
            (max(ceil_root(p, k), degree_by_guv_theorem(EXPANDER, m, h, k - 1)), k)
            for k in range(2, 64)
        )
        if q := least_field(least, most):
            rows = q ** (m + 1)
            best = GuvSize(rows, q, k, m, h)
    return best


def de_castro_recipe(p: int, s: int) -> GuvSize | None:
    """The graph of de Castro's section 5.2, which is undefined at s = 1."""
    if s == 1:
        return None
    alpha = 1 / log(s)
    h = ceil((2 * log2(p) * log2(2 * s) / EXPANDER_EPSILON) ** (1 / alpha))
    m, q = digit_count(2 * s, h), 2 ** floor((1 + alpha) * log2(h))
    return GuvSize(q ** (m + 1), q, digit_count(p, q), m, h)


def random_by_union_bound(p: int, s: int) -> RandomSize | None:
    """The fewest rows, if below 2^63, at which 99% of random graphs are (2s, 1/12)-expanders."""
    failure, best, rows = union_bound(p, set_size(p, s)), None, MAX_INDEX

    def is_safe(degree: int, n: int) -> bool:
        return failure(n, degree) <= FAILURE_PROBABILITY

    # From coarse to fine, so that few degrees improve on the best and need a bisection.
    for degree in sorted(range(1, _MAX_RANDOM_DEGREE + 1), key=lambda d: -(d & -d)):
        if degree <= rows and is_safe(degree, rows):
            n = _least(degree, rows, partial(is_safe, degree))
            best, rows = RandomSize(n, degree, failure(n, degree)), n - 1
    return best


def union_bound(p: int, size: int) -> Callable[[int, int], float]:
    """A function of n and the degree that bounds P(ε(size) > 1/12) for a random graph.

    The sum over set sizes is taken term by term near its two ends, where its weight is. Between
    them, each stretch of sizes is charged the worst count of sets, mean and threshold in it.
    """
    starts = [2]
    while starts[-1] <= size:
        starts.append(starts[-1] + 1 + min(starts[-1], size - starts[-1]) // 64)
    first = np.array(starts[:-1], float)
    lengths = np.diff(np.array(starts, object)).astype(float)
    last = first + lengths - 1
    # The product p(p − 1)… is at most the same power of its mean factor.
    log_sets = np.log(lengths) + last * np.log(p - (first - 1) / 2)
    log_sets -= [lgamma(j + 1) for j in first]

    def failure(n: int, degree: int) -> float:
        mean = degree**2 / (2 * n) * last * (last - 1)
        threshold = np.maximum(np.floor(degree * first / EXPANDER_EPSILON.denominator) + 1, mean)
        log_terms = log_sets + threshold * (1 + np.log(mean / threshold)) - mean
        return min(1.0, float(np.exp(log_terms.clip(-700, 0)).sum()))

    return failure


def packing_bound(p: int, degree: int, overlap: int, most: int = MAX_INDEX) -> int:
    """The least n with p ≤ C(n, ω+1)/C(d, ω+1), or `most` if that is less."""
    needed = p * comb(degree, overlap + 1)
    if comb(most, overlap + 1) < needed:
        return most
    return _least(degree, most, lambda n: comb(n, overlap + 1) >= needed)


def overlap_floor(p: int, s: int, guarantee: ProvedGuarantee) -> int:
    """The packing bound at the degree and overlap that prove `guarantee` with the fewest rows."""
    rows, overlap = p, 1
    while (degree := guarantee.degree_by_overlap(p, s, overlap)) < rows:
        rows, overlap = packing_bound(p, degree, overlap, rows), overlap + 1
    return rows


def _least(low: int, high: int, holds: Callable[[int], bool]) -> int:
    """The first of low … high for which the monotone `holds` is true, or else high."""
    return low + bisect_left(range(low, high), True, key=holds)
