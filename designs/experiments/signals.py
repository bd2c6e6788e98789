"""Signals and noise, drawn from the labels of a trial and never from the order of the run."""

from dataclasses import dataclass
from hashlib import sha256
from math import sqrt

import numpy as np

from designs.design import Design
from designs.strict_json import dumps
from expanders.graph import Floats, Ints

Labels = int | float | str
# A compressible signal has this many small entries for each large one.
_TAIL_LENGTH = 8


def seed_of(*labels: Labels) -> int:
    return int.from_bytes(sha256(dumps(labels, None).encode()).digest()[:16])


def stream(*labels: Labels) -> np.random.Generator:
    return np.random.default_rng(seed_of(*labels))


@dataclass(frozen=True)
class Signal:
    """The non-zeros of a vector, which may be too long to hold whole."""

    support: Ints
    values: Floats

    def first(self, count: int) -> "Signal":
        return Signal(self.support[:count], self.values[:count])

    def image(self, design: Design) -> Floats:
        return np.asarray(design.columns(self.support) @ self.values)

    def minus(self, other: "Signal") -> "Signal":
        both = np.concatenate([self.support, other.support]).astype(np.int64)
        support, places = np.unique(both, return_inverse=True)
        values = np.zeros(support.size)
        np.add.at(values, places, np.concatenate([self.values, -other.values]))
        return Signal(support, values)


def sparse_signal(rng: np.random.Generator, p: int, s: int, amplitude: float = 1.0) -> Signal:
    """s entries at random places, in random order, of either sign and 1 to 2 times `amplitude`."""
    support = rng.choice(p, s, replace=False)
    return Signal(support, amplitude * rng.choice([-1.0, 1.0], s) * rng.uniform(1, 2, s))


def compressible_signal(rng: np.random.Generator, p: int, s: int, amplitude: float) -> Signal:
    """s entries as in `sparse_signal`, then a tail that falls with the square of the rank."""
    flat = sparse_signal(rng, p, min(p, (1 + _TAIL_LENGTH) * s), amplitude)
    flat.values[s:] /= (3 + np.arange(flat.values.size - s)) ** 2
    return flat


def independent_noise(rng: np.random.Generator, n: int, sigma: float) -> Floats:
    """The first rows get the same noise whatever n is, which pairs designs of different heights."""
    return sigma * rng.standard_normal(n)


def correlated_noise(rng: np.random.Generator, n: int, sigma: float) -> Floats:
    """Variance σ², with one correlation between 1/2 and 1 for all pairs of rows.

    A shared offset is the worst case for a graph, since no column averages it away.
    """
    shared = rng.uniform(0.5, 1)
    offset = sqrt(shared) * sigma * rng.standard_normal()
    return offset + sqrt(1 - shared) * independent_noise(rng, n, sigma)
