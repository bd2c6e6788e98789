"""Weak samples, shifted wells, like samples and second readings, on readings made here."""

import numpy as np
import pytest
from scipy import sparse

import designs
import expanders
from designs.pooling import decode
from designs.pooling.shifts import telling_order


def reed_solomon(*arguments):
    return designs.from_graph(expanders.reed_solomon(*arguments), "binary").toarray()


X = reed_solomon(8, 3, 8, 384)
X = X[telling_order(sparse.csc_array(X))]
THREE_POOLS = np.kron(np.eye(3), np.ones(20))
both_kinds = pytest.mark.parametrize("readings", ["yes-no", "ct"])


def read(totals, readings):
    return np.where(totals > 0, 1 if readings == "yes-no" else 37 - np.log2(totals + 1e-9), 0)


@both_kinds
@pytest.mark.parametrize("replicates", [1, 3])
def test_a_weak_sample_that_shows_in_two_pools_is_not_cleared(readings, replicates):
    totals = X[:, [100, 200]] @ [5000, 300]
    own = np.flatnonzero(X[:, 7] > totals)
    totals[own[:2]] = 1
    y = np.tile(read(totals, readings)[:, None], replicates)
    assert 7 not in decode(X, y, readings, 0.01).negative
    assert 7 in decode(X, y, readings, 0.01, weak=0).negative


def test_a_sample_behind_strong_ones_has_the_odds_of_a_weak_one_missed_twice():
    pairs = np.flatnonzero(X[:, 0])[:6].reshape(3, 2)
    totals = X[:, [np.flatnonzero(X[pair].all(axis=0))[1] for pair in pairs]] @ [30_000, 2000, 100]
    yes_no, ct = (
        decode(X, read(totals, kind), kind, 0.01).probability[0] for kind in ("yes-no", "ct")
    )
    assert yes_no == pytest.approx(0.01 * 0.1 * 0.2575**2, rel=0.3)
    # The load of 100 may itself be near the limit, and a weak sample would then show in its Ct.
    assert 0.4 * yes_no < ct < 0.9 * yes_no


@both_kinds
@pytest.mark.parametrize(("step", "word"), [(1, "late"), (-1, "early")])
@pytest.mark.parametrize("positives", [1, 3, 5])
def test_readings_one_well_off_stop_the_batch(readings, step, word, positives):
    rng = np.random.default_rng(positives)
    totals = X[:, rng.choice(384, positives)] @ 10 ** rng.uniform(1, 5, positives)
    y = np.pad(read(totals, readings), 1)[1 - step :][:64]
    calls = decode(X, y, readings, 0.01)
    assert (calls.fits, calls.retest.size) == (False, 384)
    assert f"one well {word}: are the wells shifted or swapped?" in calls.notes[0]


def test_a_shift_that_fits_as_well_has_both_explanations_retested():
    # Moved by one, the pools of sample 0 are those of samples 1 and 2, which are then as likely.
    design = np.zeros((16, 3))
    design[[0, 2, 4, 6, 8, 10], 0] = design[[1, 3, 5], 1] = design[[7, 9, 11], 2] = 1
    others = np.random.default_rng(0).permuted(np.tile(np.arange(16) < 8, (20, 1)), axis=1)
    design = np.hstack([design, others.T])
    calls = decode(design, design[:, 1] + design[:, 2], "yes-no", 0.02, weak=0)
    assert calls.probability[0] < 1e-6
    assert calls.fits
    assert 0 in calls.retest
    assert "do not rule out that the wells are shifted" in calls.notes[-1]


@both_kinds
def test_six_positive_pools_that_no_sample_explains_stop_the_batch(readings):
    # No sample is in two pools of one block of a Reed–Solomon design.
    y = read(1.0 * (np.arange(48) < 6), readings)
    calls = decode(reed_solomon(8, 3, 6, 384), y, readings, 0.01)
    assert (calls.fits, calls.negative.size) == (False, 0)


@both_kinds
@pytest.mark.parametrize("design", [reed_solomon(8, 3, 6, 384), X], ids=["6 pools", "8 pools"])
def test_six_scattered_pools_are_not_taken_for_weak_samples(readings, design):
    half, rng = design[:, 0].sum() // 2, np.random.default_rng(0)
    patterns = rng.permuted(np.tile(np.arange(len(design)) < 6, (100, 1)), axis=1)
    scattered = patterns[(patterns @ design).max(axis=1) == half]
    for pattern in scattered[[0, 1, 2]]:
        calls = decode(design, read(500.0 * pattern, readings), readings, 0.01)
        assert (calls.fits, calls.negative.size) == (False, 0)
        assert "are the wells shifted or swapped?" in calls.notes[0]


def test_a_weak_sample_in_half_of_its_pools_and_one_wrong_pool_do_not_stop_the_batch():
    y = np.zeros(64)
    y[np.flatnonzero(X[:, 7])[:4]] = y[np.flatnonzero(X[:, 7] == 0)[0]] = 1
    calls = decode(X, y, "yes-no", 0.01)
    assert calls.fits
    assert 7 not in calls.negative


def test_a_design_that_cannot_show_a_shift_says_so_and_a_new_order_mends_it():
    def shifts_onto_others(design):
        columns = {column.tobytes() for column in design.T}
        return sum(column.tobytes() in columns for column in np.roll(design, 1, axis=0).T)

    blind = reed_solomon(5, 2, 3)
    calls = decode(blind, blind[:, 7], "yes-no", 0.02)
    assert shifts_onto_others(blind) > 10
    assert calls.positive.tolist() == [7]
    assert "cannot show a shift" in calls.notes[-1]
    assert "cannot show a shift" in decode(blind, np.zeros(15), "yes-no", 0.02).notes[-1]
    mended = blind[telling_order(sparse.csc_array(blind))]
    assert shifts_onto_others(mended) == 0
    assert not decode(mended, mended[:, 7], "yes-no", 0.02).notes


@pytest.mark.parametrize(("weak", "samples"), [(0, 60), (0.1, 60), (0.1, 53)])
def test_like_samples_get_one_call_and_the_advice_clears_them(weak, samples):
    design = THREE_POOLS[:, :samples]
    calls = decode(design, np.zeros(3), "yes-no", 0.02, weak=weak)
    assert calls.retest.size == samples
    assert calls.reread_pools.tolist() == [0, 1, 2]
    again = decode(design, np.zeros((3, 2)), "yes-no", 0.02, weak=weak)
    assert (again.negative.size, again.reread_pools.size) == (samples, 0)


def test_samples_that_a_symmetry_exchanges_get_one_call():
    grid = np.vstack([np.kron(np.eye(9), np.ones(9)), np.tile(np.eye(9), 9)])
    neighbours = np.flatnonzero(grid[:, 40] @ grid == 1)
    retested = []
    for prevalence in np.geomspace(0.003, 0.02, 6):
        calls = decode(grid, grid[:, 40], "yes-no", prevalence)
        retested.append(np.isin(neighbours, calls.retest).sum())
    assert set(retested) == {0, 16}


def test_the_advised_pools_save_more_retests_than_they_cost():
    rng, savings = np.random.default_rng(0), []
    for _ in range(4):
        y = X[:, rng.choice(384, 7, replace=False)].any(axis=1) * 1.0
        calls = decode(X, y, "yes-no", 0.01)
        again = np.where(np.isin(range(64), calls.reread_pools), y, np.nan)
        after = decode(X, np.column_stack([y, again]), "yes-no", 0.01)
        savings.append(calls.retest.size - after.retest.size - calls.reread_pools.size)
    assert min(savings) >= 0
    assert np.mean(savings) > 5


def test_a_failed_pool_is_worth_reading_again_and_a_settled_batch_needs_nothing():
    calls = decode(THREE_POOLS, [0, np.nan, 0], "yes-no", 0.001)
    assert (calls.retest.size, calls.reread_pools.tolist()) == (20, [1])
    assert not decode(X, X[:, 3], "yes-no", 0.01).reread_pools.size
