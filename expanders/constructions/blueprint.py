"""What a family can say of a graph without building it, in plain integers."""

from dataclasses import dataclass
from math import log2

from expanders._support.arguments import MAX_INDEX
from expanders._support.primes import MAX_FIELD_ORDER, prime_power
from expanders.graph import Recipe


@dataclass(frozen=True)
class Demand:
    """Wanted: p columns of at least this degree, no two sharing more than `overlap` rows."""

    p: int
    degree: int
    overlap: int
    max_rows: int = MAX_INDEX
    max_degree: int = MAX_INDEX
    max_row_weight: int = MAX_INDEX

    def admits(self, found: "Blueprint") -> bool:
        return (
            found.n <= self.max_rows
            and found.degree <= self.max_degree
            and found.max_row_weight <= self.max_row_weight
        )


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


def least_field(least: int, most: int) -> int | None:
    """The first field order in this range. The upper end spares a hopeless search for primes."""
    return next(filter(prime_power, range(least, min(most, MAX_FIELD_ORDER) + 1)), None)
