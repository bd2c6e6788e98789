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


@dataclass(frozen=True)
class Signal:
    """The non-zeros of a vector, which may be too long to hold whole."""

    support: Ints
    values: Floats

    def first(self, count: int) -> "Signal":
        return Signal(self.support[:count], self.values[:count])

    def image(self, design: "Design") -> Floats:
        return np.asarray(design.columns(self.support) @ self.values)

    def minus(self, other: "Signal") -> "Signal":
        both = np.concatenate([self.support, other.support]).astype(np.int64)
        support, places = np.unique(both, return_inverse=True)
        values = np.zeros(support.size)
        np.add.at(values, places, np.concatenate([self.values, -other.values]))
        return Signal(support, values)


def sparse_signal(rng: np.random.Generator, p: int, s: int, amplitude: float = 1.0) -> Signal:
    """s entries at random places, in random order, of either sign and 1 to 2 times `amplitude`."""
    return _with_values(rng, rng.choice(p, s, replace=False), amplitude)


def run_signal(rng: np.random.Generator, p: int, s: int, amplitude: float = 1.0) -> Signal:
    """s entries in consecutive columns."""
    return _with_values(rng, rng.integers(p - s + 1) + np.arange(s), amplitude)


def strided_signal(rng: np.random.Generator, p: int, s: int, amplitude: float = 1.0) -> Signal:
    """s entries at equal distances, as down one column of a plate or an image.

    Half of the strides are powers of two, and the rest are spread evenly over their logarithm.
    """
    longest = max(1, (p - 1) // max(1, s - 1))
    exponent = rng.uniform(min(1, log2(longest)), log2(longest))
    stride = min(longest, round(2 ** (int(exponent) if rng.random() < 0.5 else exponent)))
    start = rng.integers(p - stride * (s - 1))
    return _with_values(rng, start + stride * np.arange(s), amplitude)


def _with_values(rng: np.random.Generator, support: Ints, amplitude: float) -> Signal:
    s = support.size
    return Signal(support, amplitude * rng.choice([-1.0, 1.0], s) * rng.uniform(1, 2, s))


def compressible_signal(rng: np.random.Generator, p: int, s: int, amplitude: float) -> Signal:
    """s entries as in `sparse_signal`, then a tail that falls with the square of the rank."""
    flat = sparse_signal(rng, p, min(p, (1 + _TAIL_LENGTH) * s), amplitude)
    flat.values[s:] /= (3 + np.arange(flat.values.size - s)) ** 2
    return flat


SIGNALS: dict[str, Callable[[np.random.Generator, int, int, float], Signal]] = {
    "uniform": sparse_signal,
    "runs": run_signal,
    "strided": strided_signal,
    "compressible": compressible_signal,
}
SignalKind = str | Callable[[np.random.Generator, int, int], tuple[ArrayLike, ArrayLike]]
"""A name in `SIGNALS`, or the user's function from (rng, p, s) to (support, values)."""


def draw_signal(
    kind: SignalKind,
    rng: np.random.Generator,
    p: int,
    s: int,
    amplitude: float = 1.0,
    nonnegative: bool = False,
) -> Signal:
    """One signal of this kind. The values of a user's function are taken as they are."""
    from designs.design import real_array

    if not callable(kind):
        drawn = SIGNALS[choice("signal", kind, SIGNALS)](rng, p, s, amplitude)
        return Signal(drawn.support, abs(drawn.values)) if nonnegative else drawn
    places, entries = kind(rng, p, s)
    support, values = column_indices(places, p), real_array("a signal's values", entries)
    if values.shape != support.shape or np.unique(support).size < support.size:
        raise ValueError("a signal function must return distinct columns and one value for each")
    if not np.isfinite(values).all():
        raise ValueError("a signal function must return finite values")
    return Signal(support[values != 0], values[values != 0])
