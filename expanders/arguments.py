"""Checks of arguments. Each error names the argument, the rule and the value."""

from collections.abc import Collection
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


def choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, got {value!r}")
    return value
