"""The kinds of sparse signal that trials draw.

The help of the commands lists them, so importing this module does not load SciPy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import log2
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from expanders._support.arguments import choice
from expanders.graph import Floats, Ints, column_indices

if TYPE_CHECKING:
    from designs.design import Design

# A compressible signal has this many small entries for each large one.
_TAIL_LENGTH = 8
DEFAULT_SPREAD = 2.0


@dataclass(frozen=True)
class Signal:
    """The non-zeros of a vector, which may be too long to hold whole."""

    support: Ints
    values: Floats

    def first(self, count: int) -> "Signal":
        return Signal(self.support[:count], self.values[:count])

    def largest(self, count: int) -> "Signal":
        """The largest entries, in the order in which they stand."""
        kept = np.sort(np.argsort(-abs(self.values), kind="stable")[:count])
        return Signal(self.support[kept], self.values[kept])

    def image(self, design: "Design") -> Floats:
        return np.asarray(design.columns(self.support) @ self.values)

    def minus(self, other: "Signal") -> "Signal":
        both = np.concatenate([self.support, other.support]).astype(np.int64)
        support, places = np.unique(both, return_inverse=True)
        values = np.zeros(support.size)
        np.add.at(values, places, np.concatenate([self.values, -other.values]))
        return Signal(support, values)


def _scattered(rng: np.random.Generator, p: int, s: int) -> Ints:
    return rng.choice(p, s, replace=False)


def _run(rng: np.random.Generator, p: int, s: int) -> Ints:
    return rng.integers(p - s + 1) + np.arange(s)


def _stride(rng: np.random.Generator, p: int, s: int) -> Ints:
    """Columns at equal distances, as down one column of a plate or an image.

    Half of the strides are powers of two, and the rest are spread evenly over their logarithm.
    """
    longest = max(1, (p - 1) // max(1, s - 1))
    exponent = rng.uniform(min(1, log2(longest)), log2(longest))
    stride = min(longest, round(2 ** (int(exponent) if rng.random() < 0.5 else exponent)))
    return rng.integers(p - stride * (s - 1)) + stride * np.arange(s)


def _scattered_with_tail(rng: np.random.Generator, p: int, s: int) -> Ints:
    return _scattered(rng, p, min(p, (1 + _TAIL_LENGTH) * s))


SIGNALS: dict[str, Callable[[np.random.Generator, int, int], Ints]] = {
    "uniform": _scattered,
    "runs": _run,
    "strided": _stride,
    "compressible": _scattered_with_tail,
}
"""Each draws the columns of a signal. Those after the first s hold a tail of small entries."""
SignalKind = str | Callable[[np.random.Generator, int, int], tuple[ArrayLike, ArrayLike]]
"""A name in `SIGNALS`, or the user's function from (rng, p, s) to (support, values)."""


def draw_signal(
    kind: SignalKind,
    rng: np.random.Generator,
    p: int,
    s: int,
    amplitude: float = 1.0,
    nonnegative: bool = False,
    spread: float = DEFAULT_SPREAD,
) -> Signal:
    """One signal of this kind. The values of a user's function are taken as they are."""
    if callable(kind):
        return _checked(*kind(rng, p, s), p)
    support = SIGNALS[choice("signal", kind, SIGNALS)](rng, p, s)
    signs, tail = rng.choice([-1.0, 1.0], support.size), support.size - s
    values = amplitude * signs * np.append(_sizes(rng, s, spread), rng.uniform(1, 2, tail))
    values[s:] /= (3 + np.arange(tail)) ** 2
    return Signal(support, abs(values) if nonnegative else values)


def sparse_signal(rng: np.random.Generator, p: int, s: int, amplitude: float = 1.0) -> Signal:
    """s entries at random places, in random order, of either sign and 1 to 2 times `amplitude`."""
    return draw_signal("uniform", rng, p, s, amplitude)


def _sizes(rng: np.random.Generator, s: int, spread: float) -> Floats:
    """Sizes from 1 to `spread`. Up to a spread of 2 they are uniform.

    Over a wider range uniform sizes would seldom be small, so their logarithms are uniform, and
    are stretched until the least size is 1 and the largest is `spread`.
    """
    if spread <= DEFAULT_SPREAD:
        return rng.uniform(1, spread, s)
    exponents = rng.random(s)
    return np.asarray(spread ** ((exponents - exponents.min()) / (np.ptp(exponents) or 1)))


def _checked(places: ArrayLike, entries: ArrayLike, p: int) -> Signal:
    from designs.design import real_array

    support, values = column_indices(places, p), real_array("a signal's values", entries)
    if values.shape != support.shape or np.unique(support).size < support.size:
        raise ValueError("a signal function must return distinct columns and one value for each")
    if not np.isfinite(values).all():
        raise ValueError("a signal function must return finite values")
    return Signal(support[values != 0], values[values != 0])
