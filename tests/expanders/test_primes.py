from itertools import islice

import galois
import pytest
from hypothesis import given
from hypothesis import strategies as st

from expanders._support.primes import (
    characteristic,
    digit_count,
    field_order,
    prime_power,
    prime_powers,
)


@pytest.mark.parametrize("numbers", [range(2, 1200), range(2**32 - 60, 2**32 + 1), [65521**2]])
def test_prime_powers_agree_with_galois(numbers):
    for q in numbers:
        primes, exponents = galois.factors(q)
        assert prime_power(q) == ((primes[0], exponents[0]) if len(primes) == 1 else None)


def test_the_sequence_of_prime_powers():
    assert list(islice(prime_powers(-3), 10)) == [2, 3, 4, 5, 7, 8, 9, 11, 13, 16]
    assert list(islice(prime_powers(120), 4)) == [121, 125, 127, 128]


@given(st.integers(2, 2**32), st.integers(1, 40))
def test_digit_count_is_exact_at_powers(base, k):
    assert digit_count(base**k, base) == k
    assert digit_count(base**k + 1, base) == k + 1


def test_characteristic():
    assert [characteristic(q) for q in (2, 49, 256, 101)] == [2, 7, 2, 101]
    with pytest.raises(ValueError, match="prime power, got 6"):
        characteristic(6)


@pytest.mark.parametrize(
    ("q", "message"),
    [
        (12, r"q must be a prime power, got 12 \(nearest: 11, 13\)"),
        (1, "at least 2"),
        (2**33, "at most 4294967296"),
        (7.0, "must be an integer"),
        (True, "must be an integer"),
    ],
)
def test_bad_field_orders(q, message):
    with pytest.raises(ValueError, match=message):
        field_order(q)
