from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings

import designs
import expanders
from designs import testing

PLANE = expanders.reed_solomon(5, 2)


@pytest.mark.parametrize(
    ("assertion", "true", "false"),
    [
        (testing.assert_expander, (2, "1/10"), (2, "1/12")),
        (testing.assert_rip1, (2, 0.2), (2, 0.19)),
        (testing.assert_udp, (2, 0.4, 1.501), (2, 0.4, 1.499)),
    ],
)
def test_assertions_pass_on_a_proof_and_fail_with_a_witness(assertion, true, false):
    assertion(PLANE, *true)
    with pytest.raises(AssertionError, match=r"^refuted.*witness: \S"):
        assertion(PLANE, *false)


def test_a_true_but_unproved_claim_fails():
    with pytest.raises(AssertionError, match=r"^undecided"):
        testing.assert_udp(PLANE, 2, 0.4, 1.501, time_limit=0)


def test_oracle_inequalities():
    testing.assert_oracle_inequality(PLANE, 2, sigma=0.1)
    with pytest.raises(AssertionError, match=r"^refuted.*witness"):
        testing.assert_oracle_inequality(expanders.reed_solomon(13, 3), 1, bounds="printed")
    with pytest.raises(AssertionError, match=r"^undecided"):
        testing.assert_oracle_inequality(designs.gaussian(3, 12), 2)


def test_recovery_passes_on_a_proof_and_fails_with_the_signal():
    testing.assert_recovery(PLANE, 4)
    with pytest.raises(AssertionError, match=r"^refuted.*s = 5; witness.*columns 0, 1, 2, 3, 4\."):
        testing.assert_recovery(PLANE, 5)


def test_more_time_is_advised_only_where_it_could_help():
    with pytest.raises(AssertionError, match=r"^undecided.*longer time_limit"):
        testing.assert_recovery(designs.gaussian(18, 22), 3, time_limit=0)
    huge = expanders.reed_solomon(179, 4, 75, 10**9)
    for assertion, arguments, instead in [
        (testing.assert_recovery, (30,), r"assert_recovery\(X, 24\)"),
        (testing.assert_expander, (40, 0.5), "smaller size"),
        (testing.assert_udp, (30, 0.45, 100), "assert_success_rate"),
    ]:
        with pytest.raises(AssertionError, match=f"^undecided.*too many.*{instead}") as failure:
            assertion(huge, *arguments, time_limit=0)
        assert "time_limit" not in str(failure.value)


@pytest.mark.parametrize(
    ("s", "rate", "trials", "message"),
    [
        (2, 0.69, 10, None),
        (2, 0.7, 10, r"^undecided: 10 trials cannot.*trials=11"),
        (2, 1, 10, r"^undecided: no number"),
        (20, 0.69, 10, r"^refuted.*of 10 trials"),
    ],
)
def test_a_success_rate_needs_its_lower_confidence_limit(s, rate, trials, message):
    with pytest.raises(AssertionError, match=message) if message else nullcontext():
        testing.assert_success_rate(PLANE, s, 0, rate, trials=trials, jobs=1)


def test_a_success_rate_inside_the_interval_is_undecided():
    def signal(rng, p, s):
        support = np.arange(5) if rng.random() < 0.5 else np.array([0, 6])
        return support, np.ones(support.size)

    with pytest.raises(AssertionError, match=r"^undecided: the interval holds 0.5"):
        testing.assert_success_rate(PLANE, 5, 0, 0.5, signal=signal, trials=12, jobs=1)


GUV = designs.from_graph(expanders.guv(8, 5, 2, 2, p=20_000))


def is_missed(X, beta):
    return abs(designs.basis_pursuit(X, X @ beta).coef - beta).max() > 1e-5 * abs(beta).max()


@pytest.mark.parametrize("X", [GUV, GUV.shuffled(1)], ids=["in order", "shuffled"])
def test_the_first_hard_signal_breaks_a_weak_design(X):
    first = settings(max_examples=1, phases=[Phase.generate])
    beta = find(testing.hard_signals(X, 10), lambda beta: is_missed(X, beta), settings=first)
    assert np.count_nonzero(beta) <= 5


@pytest.mark.parametrize("stride", [1, 8])
def test_sparse_signals_draw_runs_and_strides_and_shrink_them(stride):
    def has_four_in_step(beta):
        support = set(np.flatnonzero(beta))
        return any({start + stride * step for step in range(4)} <= support for start in support)

    beta = find(
        testing.sparse_signals(300, 6), has_four_in_step, settings=settings(max_examples=500)
    )
    assert beta[beta != 0].tolist() == [1, 1, 1, 1]


@given(testing.hard_signals(PLANE, 3) | testing.sparse_signals(25, 3))
def test_signals_keep_to_their_sparsity_and_sizes(beta):
    sizes = abs(beta[beta != 0])
    assert beta.shape == (25,)
    assert 1 <= sizes.size <= 3
    assert 1e-3 <= sizes.min() <= sizes.max() <= 1e3


@given(testing.cone_vectors(9, 3, c0=0.5))
def test_cone_vectors_lie_in_the_cone(vector):
    gamma, support = vector
    assert 1 <= support.size <= 3
    assert abs(np.delete(gamma, support)).sum() <= 0.5 * abs(gamma[support]).sum()


def test_a_failing_signal_is_shown_by_its_entries():
    @given(testing.sparse_signals(5000, 3))
    def fails(beta):
        assert not beta[1234:].any()

    with pytest.raises(AssertionError) as failure:
        fails()
    assert "signal of length 5000: columns [1234], values [1.0]" in failure.value.__notes__
