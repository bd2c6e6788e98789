"""What a family can say of a graph without building it, in plain integers."""

from dataclasses import dataclass
from math import log2

from expanders.graph import Recipe
from expanders.primes import MAX_FIELD_ORDER, prime_powers


@dataclass(frozen=True)
class Demand:
    """Wanted: p columns of this degree, no two of which share more than `overlap` rows."""

    p: int
    degree: int
    overlap: int
    max_row_weight: int


@dataclass(frozen=True)
class Blueprint:
    """The graph of `recipe` has this shape, and keeps these bounds."""

    recipe: Recipe
    n: int
    degree: int
    overlap: int
    max_row_weight: int
    expansion_theorem: tuple[int, int] = (0, 0)
    """As for `Graph`."""
    stored: bool = False
    """Whether the graph keeps a table of its edges."""


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def ceil_root(value: int, k: int) -> int:
    """The least r with r**k ≥ value."""
    if k == 1:
        return value
    root = max(1, int(2 ** (log2(value) / k)) - 1)
    while root**k < value:
        root += 1
    return root


def least_field(*floors: int) -> int | None:
    """The least field order that reaches all of `floors`, if a graph can use it."""
    least = max(2, *floors)
    return next(prime_powers(least)) if least <= MAX_FIELD_ORDER else None
