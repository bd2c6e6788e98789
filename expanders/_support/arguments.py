"""Checks of arguments. Each error names the argument, the rule and the value."""

from collections.abc import Collection
from fractions import Fraction
from math import isfinite
from numbers import Integral, Real

MAX_INDEX = 2**63 - 1


def integer(name: str, value: object, least: int = 1, most: int = MAX_INDEX) -> int:
    """Return `value` as a Python integer, whose arithmetic cannot wrap."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ValueError(f"{name} must be an integer, got {value!r}")
    number = int(value)
    if number < least:
        raise ValueError(f"{name} must be at least {least}, got {number}")
    if number > most:
        raise ValueError(f"{name} must be at most {most}, got {number}")
    return number


def real(name: str, value: object, *, positive: bool = False) -> float:
    """Return `value` as a finite float that is not negative, or with `positive`, above 0."""
    if isinstance(value, bool) or not isinstance(value, Real) or not isfinite(value):
        raise ValueError(f"{name} must be a finite number, got {value!r}")
    number = float(value)
    if number < 0 or (positive and number == 0):
        raise ValueError(f"{name} must be {'above' if positive else 'at least'} 0, got {number:g}")
    return number


def rational(name: str, value: object) -> Fraction:
    """Return a number, or text such as "1/12", as a fraction ≥ 0. The float 0.3 means 3/10."""
    try:
        # Fraction("1e999999999") would take all memory.
        exponent = str(value).lower().partition("e")[2]
        number = Fraction(str(value)) if len(exponent) < 5 else None
    except (ValueError, ZeroDivisionError):
        number = None
    if number is None or not 0 <= number < 1e300:
        raise ValueError(f"{name} must be a number ≥ 0 such as 0.2 or 1/12, got {value!r}")
    return number


def choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, got {value!r}")
    return value
