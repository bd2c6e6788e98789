from dataclasses import replace
from io import BytesIO

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from designs.experiments.report.font import small_font
from designs.experiments.report.plots import Plot, Series, Shading, render
from designs.simulation.intervals import Estimate


def pixels(plot):
    return imread(BytesIO(render(plot)["png"]))[..., :3]


def test_equal_intervals_stay_apart_in_their_own_colours():
    series = [Series("", [1, 2], [Estimate(1, 0, 1)] * 2, colour) for colour in range(3)]
    image = pixels(Plot("x", "", "", "", series))
    line = image[len(image) // 2]
    for colour in ("#0072b2", "#e69f00", "#009e73"):
        [places] = np.nonzero(abs(line - to_rgb(colour)).max(axis=1) < 0.1)
        assert np.count_nonzero(np.diff(places) > 1) == 1  # Two bars.


def test_shading_on_uneven_cells_is_pale_under_a_series():
    shading = Shading(np.array([0, 0.1, 1]), np.array([0.0, 1]), np.ones((1, 2)))
    image = pixels(Plot("x", "", "", "", [Series("", [0], [0.0])], shading=shading))
    assert abs(image[200, 400] - 0.4).max() < 0.01


def test_the_small_font_draws_the_same_plot():
    series = [Series("ж" * 40, [1, 2], [1e-5, 2e6])]
    plot = Plot("x", "ℓ₁ é", "σ", "λ", series, log="y", marks=[("κ", 1.5)])
    with small_font(plot.words) as font:
        assert font.stat().st_size < 100_000
        assert np.array_equal(pixels(replace(plot, font=font)), pixels(plot))
