import numpy as np
import pytest

import designs
import expanders
from designs.pooling import decode
from designs.pooling.trials import draw_loads, read_pools

DESIGN = designs.from_graph(expanders.reed_solomon(8, 3, 6, 384), "binary")
X = DESIGN.toarray()
POSITIVES = [17, 203]
YES_NO = X[:, POSITIVES].any(axis=1) * 1.0
with np.errstate(divide="ignore"):
    CT = 36 - np.log2(X[:, POSITIVES] @ [3000, 20]) + np.random.default_rng(0).normal(0, 0.5, 48)
both_kinds = pytest.mark.parametrize(("y", "readings"), [(YES_NO, "yes-no"), (CT, "ct")])


def is_wrong(calls, loads):
    return bool(loads[calls.negative].any() or not loads[calls.positive].all())


def assert_settled(calls):
    assert (calls.positive.tolist(), calls.retest.tolist()) == (POSITIVES, [])
    assert calls.negative.size == 382
    assert calls.fits


@both_kinds
@pytest.mark.parametrize("prevalence", [0.01, None])
def test_a_clean_batch_is_settled(y, readings, prevalence):
    calls = decode(DESIGN, y, readings, prevalence)
    assert_settled(calls)
    assert (calls.suspect_pools.size, calls.notes) == (0, ())
    assert 0 < calls.risk <= 0.01
    assert calls.prevalence == pytest.approx(2 / 384, rel=0.02)


@both_kinds
def test_every_form_of_a_design_gives_the_same_probabilities(y, readings):
    expected = decode(DESIGN, y, readings, 0.01).probability
    for form in (X, X.astype(bool), X / 6, DESIGN.graph, DESIGN.tocsc()):
        assert np.array_equal(decode(form, y, readings, 0.01).probability, expected)


@both_kinds
@pytest.mark.parametrize("was_positive", [True, False])
def test_a_wrong_pool_is_named(y, readings, was_positive):
    pool = np.flatnonzero(was_positive == YES_NO)[3]
    y = y.copy()
    y[pool] = 0 if was_positive else y[YES_NO == 1][0]
    calls = decode(DESIGN, y, readings, 0.01, weak=0)
    assert (calls.positive.tolist(), calls.suspect_pools.tolist()) == (POSITIVES, [pool])


def test_a_pool_with_a_stray_ct_is_named():
    y, pool = CT.copy(), np.flatnonzero(X[:, 203] > X[:, 17])[0]
    y[pool] -= 9
    assert decode(DESIGN, y, "ct", 0.01).suspect_pools.tolist() == [pool]


@both_kinds
def test_samples_with_no_usable_pool_are_retested_however_rare_positives_are(y, readings):
    failed = X[:, 5] > 0
    design = np.column_stack([X, np.zeros(48)])
    for missing in (np.where(failed, np.nan, y), np.ma.array(y, mask=failed)):
        calls = decode(design, missing, readings, 1e-6)
        assert {5, 384} <= set(calls.retest)
        assert calls.failed_pools.tolist() == np.flatnonzero(failed).tolist()
        assert "no usable pool" in calls.notes[0]
    assert decode(X, np.full(48, np.nan), readings, 1e-6).retest.size == 384


@pytest.mark.parametrize("prevalence", [1e-5, 0.01, None])
def test_nobody_is_called_if_all_pools_are_positive(prevalence):
    calls = decode(DESIGN, np.ones(48), "yes-no", prevalence)
    assert calls.retest.size == 384
    assert calls.fits
    assert "too many positives" in calls.notes[0]


def test_far_too_many_positives_among_ct_values_give_retests():
    rng = np.random.default_rng(0)
    loads = draw_loads(rng, 384, 40)
    calls = decode(DESIGN, read_pools(rng, X, loads, "ct", 0), "ct", 0.01)
    assert calls.retest.size > 350
    assert not is_wrong(calls, loads)


def test_readings_in_the_wrong_order_do_not_fit():
    calls = decode(DESIGN, np.random.default_rng(0).permutation(CT), "ct", 0.01)
    assert not calls.fits
    assert calls.retest.size == 384
    assert "order of the pools" in calls.notes[0]


@pytest.mark.parametrize("offset", [-12, 9])
def test_an_offset_of_all_ct_values_changes_nothing(offset):
    expected = decode(DESIGN, CT, "ct", 0.01).probability
    assert decode(DESIGN, CT + offset, "ct", 0.01).probability == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("code", [0, 40, 45, 999])
def test_codes_for_no_amplification(code):
    calls = decode(DESIGN, np.where(np.isinf(CT), code, CT), "ct", 0.01)
    assert_settled(calls)
    assert bool(calls.notes) == bool(code)


def test_a_ct_of_40_counts_where_other_pools_are_marked_as_negative():
    y = np.where(X[:, 9] > 0, 40, 0)
    assert decode(DESIGN, y, "ct", 0.01).positive.tolist() == [9]
    assert decode(DESIGN, y, "ct", 0.01, cutoff=38).negative.size == 384


def test_a_sheet_of_only_the_pools_that_amplified_has_no_code_for_the_others():
    calls = decode(DESIGN, np.where(X[:, 9] > 0, 36, np.nan), "ct", 0.01)
    assert 9 not in calls.negative
    # With replicates, the late readings outnumber the pools that are left off.
    in_triplicate = np.tile([[36], [np.nan], [np.nan]], 3)
    assert not decode(np.eye(3).repeat(2, axis=1), in_triplicate, "ct", 0.001).negative.size
    one_failed = np.where(np.isinf(CT), 40, CT)
    one_failed[one_failed.argmax()] = np.nan
    assert decode(DESIGN, one_failed, "ct", 0.01).positive.tolist() == POSITIVES


@pytest.mark.parametrize("scatter", [0.3, 1.5])
def test_the_scatter_is_estimated(scatter):
    rng = np.random.default_rng(1)
    y = read_pools(rng, X, draw_loads(rng, 384, 4), "ct", 0, scatter)
    assert decode(DESIGN, y, "ct", 0.01).scatter == pytest.approx(scatter, rel=0.4)


def test_replicates_may_share_an_error_and_repeated_rows_are_replicates():
    y = np.tile(YES_NO[:, None], 5)
    pool = np.flatnonzero(X[:, 17] > X[:, 203])[0]
    y[pool] = 0
    calls = decode(DESIGN, y, "yes-no", 0.01)
    assert (calls.positive.tolist(), calls.suspect_pools.tolist()) == (POSITIVES, [pool])
    repeated = decode(np.repeat(X, 5, axis=0), y.ravel(), "yes-no", 0.01)
    assert np.array_equal(repeated.probability, calls.probability)


def test_replicates_count_one_by_one():
    def chance(*replicates):
        return decode([[1]], [replicates], "yes-no", 0.1).probability[0]

    rising = [chance(0, 0, 0), chance(1, 0, 0), chance(1, np.nan, 0), chance(1, 1, 0)]
    assert (np.diff(rising) > 0.01).all()


@pytest.mark.parametrize(("readings", "most_retests"), [("yes-no", 3), ("ct", 1.5)])
def test_four_positives_need_few_retests_and_get_no_wrong_call(readings, most_retests):
    rng, retests = np.random.default_rng(2), []
    for _ in range(10):
        loads = draw_loads(rng, 384, 4)
        calls = decode(DESIGN, read_pools(rng, X, loads, readings, 0, 0.3), readings, 0.01, weak=0)
        assert not is_wrong(calls, loads)
        retests.append(calls.retest.size)
    assert np.mean(retests) <= most_retests


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": YES_NO[1:]}, "each of the 48 pools"),
        ({"y": 2 * YES_NO}, "must be 0 or 1, got 2"),
        ({"y": ["pos"] * 48}, "real numbers"),
        ({"readings": "ct"}, "look like yes-no"),
        ({"readings": "ct", "y": -CT}, "must be positive"),
        ({"readings": "ct", "y": 100 * CT}, "at most 70"),
        ({"readings": "Ct"}, "one of yes-no, ct"),
        ({"cutoff": 40}, "for Ct values"),
        ({"prevalence": 1}, "0.01 for 1%"),
        ({"prevalence": 0}, "above 0"),
        ({"pool_error": 0}, "from 0.0001"),
        ({"weak": 10}, "weak positives must be a fraction from 0 to 1"),
        ({"X": -X}, "only 0 and 1"),
        ({"X": X * np.arange(1, 49)[:, None]}, "only 0 and 1"),
        ({"X": expanders.reed_solomon(101, 5)}, "may have 10,000 samples"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        decode(**{"X": X, "y": YES_NO, "readings": "yes-no", **change})
