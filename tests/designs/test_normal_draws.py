import math
from itertools import islice

import numpy as np
import pytest

import designs
from designs.normal_draws import fill_with_normals


def polar_method(seed):
    """One draw at a time in Python's own arithmetic, which fuses nothing."""
    uniform = np.random.Generator(np.random.PCG64(seed)).random
    while True:
        x, y = 2 * uniform() - 1, 2 * uniform() - 1
        if 0 < (square := x * x + y * y) < 1:
            factor = math.sqrt(-2 * math.log(square) / square)
            yield from (factor * y, factor * x)


def normals(count, seed):
    out = np.empty(count)
    fill_with_normals(out, seed)
    return out


@pytest.mark.parametrize("count", [1, 30_001])
def test_draws_follow_the_polar_method(count):
    assert np.array_equal(normals(count, 7), np.float32(list(islice(polar_method(7), count))))


def test_the_recipe_that_a_fused_sum_would_change():
    assert designs.gaussian(230, 2000, seed=156).sha256 == (
        "75e0062a96592877ee0932380a6ce5068bd60629eb368bf535e40a66ac586c87"
    )


@pytest.mark.parametrize("error", [-8, 8])
def test_another_platforms_logarithm_changes_no_draw(monkeypatch, error):
    # One of this seed's draws lies within one unit of halfway between two singles.
    expected, log = normals(12_000, 14008), np.log
    monkeypatch.setattr(np, "log", lambda x: log(x) + error * np.spacing(log(x)))
    assert np.array_equal(normals(12_000, 14008), expected)
