"""Readings as they really come: spoilt, missing, repeated, rounded, or over a background."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

import designs
import expanders
from designs.simulation.seeds import stream

TABLE = runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "recover_reliability.py"))
POOLS, PLAN = TABLE["design"]("81 pools"), TABLE["design"]("plan")
# The other kinds may be called unreliable.
MUST_DECODE = ("nothing", "one reading", "two readings", "Poisson", "a baseline", "a constant")
MUST_DECODE += ("a gain", "Student", "negative", "each pool", "a compressible", "no noise")
MUST_DECODE += ("5% spills", "10% leaks", "counts over")


def trial(design=POOLS, seed=0, **signal):
    return TABLE["scattered"](design, np.random.default_rng(seed), **signal)


def is_right(result, t):
    return result.reliable and set(result.support) == set(t.support)


@pytest.mark.parametrize(
    ("kind", "name", "draw"), TABLE["KINDS"], ids=[k[0] for k in TABLE["KINDS"]]
)
def test_a_small_form_of_the_manuals_table(kind, name, draw):
    design = TABLE["design"](name)
    options = TABLE["OPTIONS"][:: 1 if design.shape[1] <= 1000 else 3]
    trials = [draw(design, stream("test", kind, number)) for number in range(len(options))]
    right, wrong = np.sum(
        [TABLE["outcome"](t, *o) for t, o in zip(trials, options, strict=True)], 0
    )
    assert not wrong
    if kind.startswith(MUST_DECODE):
        assert right >= len(options) - 1


@pytest.mark.parametrize("name", ["plan", "48 pools", "32 pools", "RS(29,3)", "Gaussian"])
@pytest.mark.parametrize("count", [0, 2])
def test_the_detection_limit_is_near_the_best_possible(name, count):
    design = TABLE["design"](name)
    shortest = np.sqrt((design.tocsc() ** 2).sum(axis=0).min())
    best = (norm.isf(0.01 / 2 / design.shape[1]) + norm.isf(0.01)) / shortest
    result = designs.recover(design, trial(design, count=count).y, sigma=1)
    assert result.reliable
    assert best <= result.detection_limit <= 2 * best


def test_an_entry_at_the_limit_is_found():
    found = 0
    for seed in range(40):
        t = trial(seed=seed, count=2)
        limit = designs.recover(POOLS, t.y, sigma=1).detection_limit
        extra = next(column for column in range(seed, 384) if column not in t.support)
        found += (
            extra in designs.recover(POOLS, t.y + POOLS.columns([extra]) @ [limit], sigma=1).support
        )
    assert found >= 39


def test_missing_readings_are_left_out_and_wrong_ones_named_by_label():
    t = trial(PLAN)
    labelled = PLAN.annotated(row_labels=[f"P{row}" for row in range(t.y.size)])
    y = np.ma.array(t.y, mask=np.arange(t.y.size) == 5)
    y.data[[5, 6, 7]] = 1e9, np.nan, 500
    result = designs.recover(labelled, y, 4, 1)
    assert is_right(result, t)
    assert (result.missing.tolist(), result.outliers.tolist()) == ([5, 6], [7])
    assert "readings that do not fit were set aside: 'P7'" in result.notes
    kept = np.setdiff1d(np.arange(t.y.size), [5, 6, 7])
    expected = np.linalg.lstsq(PLAN[kept, result.support].toarray(), t.y[kept])[0]
    np.testing.assert_allclose(result.values, expected)


def test_one_reading_alone_is_an_entry_only_where_the_column_has_no_other():
    y = np.random.default_rng(0).normal(size=81)
    y[3] += 100
    pooled, single = designs.recover(POOLS, y, sigma=1), designs.recover(np.eye(81), y, sigma=1)
    assert (pooled.support.tolist(), pooled.outliers.tolist(), pooled.reliable) == ([], [3], True)
    assert (single.support.tolist(), single.outliers.tolist(), single.reliable) == ([3], [], True)


def test_a_column_whose_readings_are_all_missing_is_a_doubt():
    y = trial().y
    y[POOLS.graph.neighbors([11])[0]] = np.nan
    result = designs.recover(POOLS, y, sigma=1)
    assert result.detection_limit == np.inf
    assert "column 12 (counted from 1) would not show" in result.doubts[0]


def test_replicates_add_no_confidence_that_their_mean_would_not():
    t = trial()
    copies = t.y + np.random.default_rng(1).normal(0, 0.3, (3, 81))
    repeated = designs.recover(POOLS[np.tile(np.arange(81), 3)], copies.ravel(), 4, 1)
    mean = designs.recover(POOLS, copies.mean(axis=0), 4, 1)
    assert is_right(repeated, t)
    np.testing.assert_allclose(repeated.standard_errors, mean.standard_errors)
    assert repeated.detection_limit == pytest.approx(mean.detection_limit)


def test_a_wrong_replicate_is_named_and_makes_no_entry():
    t = trial()
    y = np.tile(t.y, 3)
    y[100] += 300
    result = designs.recover(POOLS[np.tile(np.arange(81), 3)], y, 4, 1)
    assert is_right(result, t)
    assert result.outliers.tolist() == [100]
    assert (
        "disagree"
        in designs.recover(np.tile(np.eye(8), (3, 1)), 90.0 * (np.arange(24) == 2), sigma=1).doubts[
            0
        ]
    )


@pytest.mark.parametrize("decades", [1, 6])
def test_single_precision_counts_as_exact(decades):
    t = trial()
    t.values = 10 ** np.linspace(0.1, decades, 4) / 3
    y = (POOLS.columns(t.support) @ t.values).astype(np.float32)
    result = designs.recover(POOLS, y, 4, 0)
    assert is_right(result, t)
    assert abs(result.coef[t.support] - t.values).max() <= result.error_bar < 1e-5 * y.max()


def test_exact_readings_may_hold_a_wrong_one():
    t = trial()
    t.clean[2] += 1
    result = designs.recover(POOLS, t.clean, 4, 0)
    assert is_right(result, t)
    assert result.outliers.tolist() == [2]


class TestARunThatLooksLikeABackground:
    design = TABLE["design"]("RS(29,3)")
    run = 29 * 100 + np.arange(29)
    noise = np.random.default_rng(0).normal(size=580)
    y = design.columns(run) @ np.linspace(5, 10, 29) + noise

    @pytest.mark.parametrize("s", [None, 29])
    def test_it_is_in_doubt(self, s):
        result = designs.recover(self.design, self.y, s, 1)
        assert "background" in result.doubts[0]

    def test_the_user_settles_it(self):
        without = designs.recover(self.design, self.y, 29, 1, background=False)
        assert (without.reliable, without.support.tolist()) == (True, self.run.tolist())
        flat = designs.recover(self.design, 7 + self.noise, 29, 1, background=True)
        assert (flat.reliable, flat.support.size) == (True, 0)
        assert flat.background == pytest.approx(7, abs=0.2)

    def test_equal_entries_could_be_any_run(self):
        assert not designs.recover(self.design, 7 + self.noise, 29, 1, background=False).reliable

    @pytest.mark.parametrize("s", [None, 3])
    def test_beyond_s_the_limit_covers_it(self, s):
        result = designs.recover(self.design, 7 + self.noise, s, 1)
        assert (result.reliable, result.support.size) == (True, 0)
        assert 7 < result.detection_limit < 12

    @pytest.mark.parametrize("s", [None, 3])
    def test_an_ordinary_background_stays_reliable(self, s):
        for count in (1, 3):
            t = trial(self.design, count=count)
            assert is_right(designs.recover(self.design, t.y + 7, s, 1), t)


def test_a_constant_background_is_not_taken_for_a_baseline():
    for seed in range(10):
        result = designs.recover(POOLS, trial(seed=seed, count=2).y + 3, 2, 1)
        assert result.error_bar
        assert result.background == pytest.approx(3, abs=0.5)


def test_readings_quieter_than_sigma_are_doubted_only_if_they_show_more():
    t = trial(count=2)
    assert is_right(designs.recover(POOLS, t.clean + 0.01 * t.noise, sigma=1), t)
    faint = POOLS.columns([0]) @ [0.5]
    assert (
        "much quieter"
        in designs.recover(POOLS, t.clean + faint + 0.01 * t.noise, sigma=1).doubts[0]
    )


def test_a_compressible_signal_gets_one_verdict_and_a_limit_that_covers_its_tail():
    design = TABLE["design"]("greedy")
    for seed in range(3):
        t = TABLE["compressible"](design, np.random.default_rng(seed))
        for sigma in (1, None):
            result = designs.recover(design, t.y, sigma=sigma)
            assert result.reliable
            assert (
                t.values[~np.isin(t.support, result.support)].max()
                <= result.detection_limit
                < t.values[2]
            )


def test_yes_or_no_readings_point_to_pooling():
    design = designs.from_graph(expanders.reed_solomon(8, 3, 6, 384), "binary")
    result = designs.recover(design, design.columns([1, 70, 150, 300]).sum(axis=1) > 0, sigma=0.2)
    assert not result.reliable
    assert any("pool decode" in note for note in result.notes)


@pytest.mark.parametrize("size", [1e8, 9.9e37])
def test_an_overflow_is_set_aside_like_any_wrong_reading(size):
    for seed in range(4):
        t = trial(seed=seed)
        t.y[3] = size
        result = designs.recover(POOLS, t.y, sigma=1)
        assert is_right(result, t)
        assert (result.outliers.tolist(), result.detection_limit < 4) == ([3], True)


def test_a_huge_offset_costs_no_sensitivity():
    assert designs.recover(POOLS, trial().y + 1e9, sigma=1).detection_limit < 4


def test_the_error_bar_covers_readings_that_are_all_rounded_alike():
    result = designs.recover(POOLS, (POOLS.columns([9]) @ [33.3]).astype(np.float32), 1, 0)
    assert 0 < abs(result.values[0] - 33.3) <= result.error_bar < 1e-4


ROUNDINGS = {
    "two decimals": lambda y: y.round(2),
    "two decimals in single precision": lambda y: y.round(2).astype(np.float32),
    "quarters": lambda y: np.rint(4 * y) / 4,
    "a converter's levels": lambda y: np.rint(y * 1023 / 33) * 33 / 1023,
    "three digits": lambda y: [float(f"{reading:.2e}") for reading in y],
    "a tenth of a doubling": lambda y: 2 ** np.log2(y + (y == 0)).round(1) * (y > 0),
    "half precision": lambda y: y.astype(np.float16),
}


@pytest.mark.parametrize("rounding", ROUNDINGS.values(), ids=ROUNDINGS)
def test_rounding_enters_the_error_bar_as_a_bound(rounding):
    bars = []
    for seed in range(8):
        t = trial(PLAN, seed, count=2, low=10, high=30)
        result = designs.recover(PLAN, rounding(t.clean), s=2)
        bars.append(result.error_bar or np.inf)
        assert abs(result.coef[t.support] - t.values).max() <= bars[-1]
    assert np.median(bars) < 1.5 or rounding is ROUNDINGS["a tenth of a doubling"]


@pytest.mark.parametrize("noise", [0, 1e-4])
@pytest.mark.parametrize("scale", [0.37, 0.5])
def test_the_error_bar_covers_significant_digits_on_any_scale(scale, noise):
    # The larger reading is rounded to 123, and has a step 100 times that of the smaller.
    values = np.array([123.49, 4.57]) / scale
    y = PLAN.columns([9, 500]) @ values + noise * trial(PLAN).noise
    result = designs.recover(PLAN, np.array(ROUNDINGS["three digits"](y * scale)) / scale, s=2)
    assert result.support.tolist() == [9, 500]
    assert 0.4 / scale < abs(result.values - values).max() <= result.error_bar < 5 / scale


def test_single_precision_does_not_pass_for_a_step():
    y = ROUNDINGS["a tenth of a doubling"](PLAN.columns([9, 500]) @ [15.27, 94.9])
    result = designs.recover(PLAN, y.astype(np.float32), s=2)
    assert (result.reliable, result.error_bar) == (True, None)
    assert "needs sigma" in result.notes[-1]


def test_noisy_whole_numbers_get_about_the_bar_of_unrounded_ones():
    for seed in range(10):
        y = trial(PLAN, seed, count=2).y
        rounded, plain = (designs.recover(PLAN, v, s=2).error_bar for v in (y.round(), y))
        assert rounded < 1.3 * plain


@pytest.mark.parametrize("count", [1, 2])
def test_a_given_sigma_does_not_hide_coarser_rounding(count):
    for seed in range(6):
        t = trial(PLAN, seed, count=count)
        result = designs.recover(PLAN, t.y.round(-1), count, 1)
        assert (
            not result.reliable or abs(result.coef[t.support] - t.values).max() <= result.error_bar
        )


def test_one_rounded_entry_gets_a_standard_error_for_its_last_digit_and_no_bar():
    result = designs.recover(PLAN, (PLAN.columns([9]) @ [33.334]).round(2), s=1)
    assert (result.reliable, result.error_bar) == (True, None)
    assert result.standard_errors[0] == pytest.approx(0.005, rel=0.1)


@pytest.mark.parametrize(("step", "side"), [(1, "previous"), (-1, "next")])
def test_a_leak_is_fitted_and_makes_no_entries(step, side):
    t = trial(PLAN)
    result = designs.recover(PLAN, t.clean + 0.1 * np.roll(t.clean, step) + t.noise / 50, 4, 0.02)
    assert is_right(result, t)
    assert f"each reading holds a leak of 10.0% of the {side} one" in result.notes
    assert result.error_bar is None


@pytest.mark.parametrize("share", [0.25, 0.4])
def test_the_leak_of_one_entry_is_not_listed_as_the_column_that_it_resembles(share):
    for seed in range(10):
        t = trial(PLAN, seed, count=1)
        result = designs.recover(PLAN, t.y + share * np.roll(t.clean, 1), 5, 1)
        assert result.support.tolist() == t.support.tolist()


@pytest.mark.parametrize("sigma", [1, None])
def test_a_leak_is_not_taken_for_an_entry_and_two_wrong_readings(sigma):
    design = TABLE["design"]("32 pools")
    for seed in range(40):
        t = trial(design, seed, count=1, low=50)
        result = designs.recover(design, t.y + 0.2 * np.roll(t.clean, 1), 2, sigma)
        assert not result.reliable or is_right(result, t)


def test_saturated_readings_do_not_lower_the_values():
    support, values = [5, 100, 300], np.array([45.0, 50, 90])
    result = designs.recover(POOLS, np.minimum(POOLS.columns(support) @ values + trial().noise, 80))
    assert (result.reliable, result.support.tolist()) == (True, support)
    assert (abs(result.values - values) < 3 * result.standard_errors).all()
    assert np.isinf(result.standard_errors).tolist() == [False, False, True]


def test_a_dense_product_in_single_precision_is_exact():
    design = TABLE["design"]("Gaussian")
    for seed in range(4):
        t = trial(design, seed)
        y = design.columns(t.support).astype(np.float32) @ t.values.astype(np.float32)
        assert is_right(designs.recover(design, y, sigma=0), t)


def test_a_huge_entry_in_few_rows_is_not_clipped_as_an_overflow():
    design = designs.from_graph(expanders.reed_solomon(7, 2, 4), "binary")
    y = design.columns([9]) @ [1e5] + np.random.default_rng(0).normal(size=28)
    y[design.graph.neighbors([9])[0, 0]] = np.nan
    result = designs.recover(design, y, 1, 1)
    assert (result.reliable, result.support.tolist()) == (True, [9])
    assert result.values[0] == pytest.approx(1e5, abs=3)
