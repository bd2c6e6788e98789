import numpy as np
import pytest
from hypothesis import given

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


@given(testing.cone_vectors(9, 3, c0=0.5))
def test_cone_vectors_lie_in_the_cone(vector):
    gamma, support = vector
    assert 1 <= support.size <= 3
    assert abs(np.delete(gamma, support)).sum() <= 0.5 * abs(gamma[support]).sum()
