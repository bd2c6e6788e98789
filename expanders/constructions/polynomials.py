"""Helpers for the families whose column j is the polynomial with the base-q digits of j."""

import numpy as np

from expanders._support.arguments import MAX_INDEX, integer
from expanders._support.memory import require_memory
from expanders._support.primes import characteristic, digit_count
from expanders.field import finite_field
from expanders.graph import Ints

MAX_COEFFICIENTS = 256


def column_count(q: int, k: int, p: int | None) -> int:
    """The checked `p`, by default all q**k polynomials."""
    if p is None and q**k > MAX_INDEX:
        raise ValueError(
            f"there must be fewer than 2^63 columns, got q^k = {q}^{k}: "
            f"give p, or k ≤ {digit_count(MAX_INDEX + 1, q) - 1}"
        )
    return (
        q**k if p is None else integer(f"p, with q = {q} and k = {k},", p, 1, min(q**k, MAX_INDEX))
    )


def closed_under_addition(q: int, p: int) -> bool:
    """Whether the first p polynomials are a group under addition."""
    prime = characteristic(q)
    return bool(prime ** digit_count(p, prime) == p)


def seed_powers(q: int, k: int, seeds: int) -> Ints:
    """powers[i, y] = y**i in GF(q), for i < k and y < seeds."""
    from expanders._support.field_kernels import multiply

    require_memory(16 * k * seeds, f"the powers of {seeds:,} seeds", "lower the degree")
    powers = np.ones((k, seeds), np.int64)
    for i in range(1, k):
        powers[i] = multiply(finite_field(q), powers[i - 1], np.arange(seeds))
    return powers
