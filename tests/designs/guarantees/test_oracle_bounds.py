from functools import cache
from math import log, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import designs
import expanders
from designs.constants.study.udp_pairs import UdpPair
from designs.guarantees import noise
from designs.guarantees.oracle_bounds import (
    default_lam,
    error_bounds,
    printed_bounds,
    printed_lam,
    sparse_bounds,
)
from designs.testing import sparse_signals
from designs.verification import conclude

DESIGN = designs.from_graph(expanders.reed_solomon(7, 2))
SOLVERS = {"lasso": designs.lasso, "dantzig": designs.dantzig}


@cache
def certificate():
    return conclude(DESIGN, 2).udp


@pytest.mark.parametrize("estimator", SOLVERS)
@given(beta=sparse_signals(49, 4), z=sparse_signals(49, 49), excess=st.sampled_from([1, 1.5, 10]))
def test_bounds_hold_for_any_noise_on_the_event(estimator, beta, z, excess):
    lam0 = abs(DESIGN.T @ z).max()
    lam = excess * default_lam(estimator, certificate(), lam0)
    error = SOLVERS[estimator](DESIGN, DESIGN @ beta + z, lam).coef - beta
    bounds = error_bounds(estimator, certificate(), beta, lam, lam0)
    assert abs(error).sum() <= bounds.l1
    assert np.linalg.norm(DESIGN @ error) <= bounds.prediction


@given(sparse_signals(49, 20))
def test_the_bound_of_basis_pursuit(beta):
    error = designs.basis_pursuit(DESIGN, DESIGN @ beta).coef - beta
    bound = error_bounds("basis-pursuit", certificate(), beta).l1
    assert abs(error).sum() <= bound + 1e-7 * abs(beta).sum()


def test_values_worked_by_hand():
    pair = UdpPair(4, 0.25, 3.0, "")  # D = 6 and b = 1/2.
    lasso, dantzig = sparse_bounds("lasso", pair), sparse_bounds("dantzig", pair)
    assert (lasso.l1, lasso.prediction) == pytest.approx((4 * 36 / 0.25, 2 * 4 * 6))
    assert (dantzig.l1, dantzig.prediction) == pytest.approx((1152, 48))
    assert error_bounds("lasso", pair, [100, 1], 4, 1).l1 == pytest.approx((4 * 9 + 2) / 0.25)
    with pytest.raises(ValueError, match="lam > 2"):
        error_bounds("lasso", pair, [1], 2, 1)


@pytest.mark.parametrize(
    ("estimator", "error", "printed"), [("lasso", 176, 57), ("dantzig", 309, 117)]
)
def test_the_counterexample_to_the_printed_theorems(estimator, error, printed):
    design, beta = designs.from_graph(expanders.reed_solomon(13, 3)), 2000 * np.eye(1, 2197)[0]
    fit = SOLVERS[estimator](design, design @ beta, printed_lam(estimator, 1, 169))
    assert abs(fit.coef - beta).sum() == pytest.approx(error, abs=1)
    assert printed_bounds(estimator, 1, beta, 1, 169).l1 == pytest.approx(printed, abs=1)


def test_noise_levels():
    z = np.random.default_rng(0).standard_normal((49, 4000))
    level = noise.independent_level(DESIGN, 1, eta=0.1)
    assert 0.05 < (abs(DESIGN.T @ z).max(axis=0) > level.lam0).mean() <= 0.11
    assert noise.correlated_level(DESIGN, 2).lam0 == pytest.approx(4 * sqrt(log(49)))
    assert noise.correlated_level(DESIGN.normalized("binary"), 2).lam0 == pytest.approx(
        28 * sqrt(log(49))
    )
