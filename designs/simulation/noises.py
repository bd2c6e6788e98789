"""The kinds of noise that trials add to clean readings.

The help of the commands lists them, so importing this module does not load SciPy.
"""

from collections.abc import Callable
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from expanders._support.arguments import choice
from expanders.graph import Floats

# numpy's Poisson generator refuses means near 2^63.
_LARGEST_COUNT = 1e18
_READINGS_PER_OUTLIER = 100


def independent_noise(rng: np.random.Generator, n: int, sigma: float) -> Floats:
    """The first rows get the same noise whatever n is, which pairs designs of different heights."""
    return sigma * rng.standard_normal(n)


def gaussian_readings(rng: np.random.Generator, clean: Floats, sigma: float) -> Floats:
    return clean + independent_noise(rng, clean.size, sigma)


def correlated_readings(rng: np.random.Generator, clean: Floats, sigma: float) -> Floats:
    """Gaussian noise of variance σ², with one correlation between 1/2 and 1 for all pairs of rows.

    A shared offset is the worst case for a graph, since no column averages it away.
    """
    shared = rng.uniform(0.5, 1)
    offset = sqrt(shared) * sigma * rng.standard_normal()
    return clean + (offset + sqrt(1 - shared) * independent_noise(rng, clean.size, sigma))


def poisson_readings(rng: np.random.Generator, clean: Floats, sigma: float) -> Floats:
    """Poisson counts with the size and sign of the clean readings, plus Gaussian noise."""
    if abs(clean).max() > _LARGEST_COUNT:
        raise ValueError(f"Poisson counts must stay below 1e18, got {abs(clean).max():g}")
    return gaussian_readings(rng, np.sign(clean) * rng.poisson(abs(clean)), sigma)


def readings_with_outliers(rng: np.random.Generator, clean: Floats, sigma: float) -> Floats:
    """Gaussian noise, and one reading in a hundred, or at least one, is moved up or down.

    It moves by 10σ plus up to twice the largest clean reading.
    """
    readings = gaussian_readings(rng, clean, sigma)
    count = max(1, clean.size // _READINGS_PER_OUTLIER)
    sizes = 10 * sigma + abs(clean).max() * rng.uniform(0, 2, count)
    readings[rng.choice(clean.size, count, replace=False)] += rng.choice([-1, 1], count) * sizes
    return readings


NOISES: dict[str, Callable[[np.random.Generator, Floats, float], Floats]] = {
    "gaussian": gaussian_readings,
    "poisson": poisson_readings,
    "outliers": readings_with_outliers,
    "correlated": correlated_readings,
}
NoiseKind = str | Callable[[np.random.Generator, Floats], ArrayLike]
"""A name in `NOISES`, or the user's function from (rng, clean readings) to readings."""


def draw_readings(kind: NoiseKind, rng: np.random.Generator, clean: Floats, sigma: float) -> Floats:
    """The clean readings with noise of this kind. A user's function brings its own level."""
    from designs.design import real_array

    if not callable(kind):
        return NOISES[choice("noise", kind, NOISES)](rng, clean, sigma)
    readings = real_array(
        "the readings", np.ma.filled(np.ma.asarray(kind(rng, clean.copy()), float), np.nan)
    )
    if readings.shape != clean.shape:
        raise ValueError(
            f"a noise function must return {clean.size} readings, got shape {readings.shape}"
        )
    return readings
