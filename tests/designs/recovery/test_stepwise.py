"""The compiled search against least squares on every subset."""

from itertools import combinations

import numpy as np
import pytest

import designs
from designs.recovery.model import Settings
from designs.recovery.readings import Readings
from designs.recovery.refit import Refit


@pytest.mark.parametrize("nonnegative", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_the_refit_finds_the_best_subset(seed, nonnegative):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, 8)) + rng.normal(size=(30, 1))
    y = X @ (rng.normal(0, 2, 8) * (rng.random(8) < 0.6)).clip(
        0 if nonnegative else -np.inf
    ) + 0.7 * rng.normal(size=30)
    design, settings = designs.from_matrix(X), Settings(None, 1.0, None, nonnegative, False, 0.01)
    refit = Refit(design, Readings(design, y), settings)
    refit.offer(np.arange(8), together=np.arange(8))

    def score(subset):
        values = np.linalg.lstsq(X[:, subset], y)[0]
        misfit = ((y - X[:, subset] @ values) ** 2).sum()
        allowed = not (nonnegative and (values < 0).any())
        return misfit + settings.quantile(8) ** 2 * len(subset) if allowed else np.inf

    best = min((list(c) for size in range(9) for c in combinations(range(8), size)), key=score)
    assert refit.support.tolist() == best
    np.testing.assert_allclose(refit.values, np.linalg.lstsq(X[:, best], y)[0])
    covariance = np.linalg.inv(X[:, best].T @ X[:, best])
    np.testing.assert_allclose(refit.model.errors, np.sqrt(covariance.diagonal()))
