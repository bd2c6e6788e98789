"""Prime powers, in plain integers so that planning imports nothing heavy."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from math import isqrt

from expanders._support.arguments import integer

# Conway polynomials are known this far, and a product of two elements still fits 64 bits.
MAX_FIELD_ORDER = 2**32


@lru_cache(maxsize=2**16)
def prime_power(q: int) -> tuple[int, int] | None:
    """Return (prime, exponent) with q = prime**exponent, or None."""
    if q < 2:
        return None
    prime = next((factor for factor in range(2, isqrt(q) + 1) if q % factor == 0), q)
    exponent = digit_count(q, prime)
    return (prime, exponent) if prime**exponent == q else None


def prime_powers(start: int) -> Iterator[int]:
    """The prime powers from `start` upward."""
    return (q for q in count(start) if prime_power(q))


def digit_count(values: int, base: int) -> int:
    """The least k with base**k ≥ values."""
    return next(k for k in count() if base**k >= values)


def field_order(q: object) -> int:
    order = integer("q", q, 2, MAX_FIELD_ORDER)
    if not prime_power(order):
        below = next(lower for lower in range(order, 1, -1) if prime_power(lower))
        above = next(prime_powers(order))
        raise ValueError(f"q must be a prime power, got {order} (nearest: {below}, {above})")
    return order


def characteristic(q: int) -> int:
    factors = prime_power(q)
    if factors is None:
        raise ValueError(f"q must be a prime power, got {q}")
    return factors[0]
