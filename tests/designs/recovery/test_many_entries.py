"""Hundreds of entries, which are fitted in batches and checked in windows."""

import numpy as np
import pytest
from scipy import sparse

import designs
import expanders

P, S = 30_000, 300


def graph(n, degree=8, signed=False):
    design = designs.from_graph(expanders.random_left_regular(n, P, degree, 0), "binary")
    return design.signed() if signed else design


def signal(design, spread=2):
    rng = np.random.default_rng(0)
    support = np.sort(rng.choice(P, S, replace=False))
    values = 5 * rng.choice([-1, 1], S) * spread ** rng.random(S)
    return support, values, design.columns(support) @ values, rng.normal(size=design.shape[0])


@pytest.mark.parametrize(
    ("signed", "spread", "s", "sigma", "method"),
    [
        (False, 2, S, 1, "message-passing"),
        (True, 2, S, 1, "message-passing"),
        (False, 2, S, None, "message-passing"),
        (False, 100, None, 1, "greedy"),
    ],
)
def test_noisy_readings_decode_from_fewer_rows_than_the_l1_norm_needs(
    signed, spread, s, sigma, method
):
    design = graph(1750, signed=signed)
    support, values, clean, noise = signal(design, spread)
    result = designs.recover(design, clean + noise, s, sigma)
    assert (result.reliable, result.method) == (True, method)
    assert result.support.tolist() == support.tolist()
    assert np.std((result.values - values) / result.standard_errors) == pytest.approx(1, abs=0.15)
    assert 3 < result.detection_limit < 5


def test_message_passing_takes_two_decades_one_scale_at_a_time():
    design = graph(1750)
    support, _, clean, noise = signal(design, 100)
    result = designs.recover(design, clean + noise, S, 1, method="message-passing")
    assert result.support.tolist() == support.tolist()


@pytest.mark.parametrize("entries", ["ones", "signs", "any values"])
def test_exact_readings_decode_from_three_and_a_half_rows_an_entry(entries):
    design = graph(1050, 7, entries == "signs")
    if entries == "any values":
        matrix = design.tocsc()
        matrix.data *= np.random.default_rng(1).uniform(0.5, 2, matrix.nnz)
        design = designs.from_matrix(matrix)
    support, values, y, _ = signal(design)
    y[5] = np.nan
    result = designs.recover(design, y, S, 0)
    assert (result.reliable, result.method) == (True, "l0")
    assert result.support.tolist() == support.tolist()
    np.testing.assert_allclose(result.values, values)


def test_one_entry_of_hundreds_with_a_twin_is_in_doubt():
    design = graph(4000)
    support, _, clean, noise = signal(design)
    twin = design.columns(support[[100]])
    twin.data[0] = 1.01
    with_twin = designs.from_matrix(sparse.hstack([design.tocsc(), twin]))
    assert designs.recover(design, clean + noise, S, 1).reliable
    doubt = designs.recover(with_twin, clean + noise, S, 1).doubts[0]
    assert f"without column {support[100] + 1} " in doubt or f"without column {P + 1} " in doubt


def test_a_heavy_tailed_stream_lists_its_heavy_keys():
    design, counts = graph(1000), np.random.default_rng(0).permutation(1e6 / np.arange(1, P + 1))
    result = designs.recover(design, design @ counts)
    assert result.reliable
    assert np.delete(counts, result.support).max() <= result.detection_limit < 1e6 / 10
    np.testing.assert_allclose(result.values, counts[result.support], rtol=0.6)
