from math import inf

import numpy as np
import pytest
from scipy import stats

from designs.simulation import intervals


@pytest.mark.parametrize("successes", [0, 7, 20])
def test_rates_match_scipy(successes):
    found, wanted = intervals.rate(successes, 20), stats.binomtest(successes, 20).proportion_ci()
    assert (found.low, found.high) == pytest.approx(wanted)


def test_a_ratio_is_paired():
    rng = np.random.default_rng(0)
    theirs = rng.lognormal(0, 3, 25)
    ours = 1.1 * theirs * rng.lognormal(0, 0.05, 25)
    found = intervals.paired_ratio(ours, theirs)
    wanted = stats.ttest_rel(np.log(ours), np.log(theirs)).confidence_interval()
    assert (found.low, found.high) == pytest.approx(np.exp(wanted))
    assert 1.05 < found.low < 1.1 < found.high < 1.15


def test_the_median_takes_the_tabulated_order_statistics():
    assert intervals.median(range(1, 26)) == intervals.Estimate(13, 8, 18)
    assert intervals.median(range(1, 6)) == intervals.Estimate(3, -inf, inf)
    for count in range(6, 60):
        found, values = intervals.median(range(count)), range(count)
        assert (found.low, found.high) == stats.quantile_test(values).confidence_interval()


@pytest.mark.parametrize("wins", [(0.2, 0.05), (0.02, 0.0), (0.4, 0.4)])
def test_a_difference_of_rates_covers_the_truth(wins):
    rng, covered, widths = np.random.default_rng(0), 0, []
    for _ in range(1000):
        outcomes = rng.choice(3, 30, p=[*wins, 1 - sum(wins)])
        found = intervals.paired_rate_difference(outcomes != 1, outcomes != 0)
        covered += found.low <= wins[0] - wins[1] <= found.high
        widths.append(found.high - found.low)
    assert covered >= 930
    assert np.mean(widths) < 0.65


def test_one_trial_resolves_nothing():
    assert intervals.paired_ratio([2.0], [1.0]) == intervals.Estimate(2, 0, inf)
