import numpy as np
import pytest

import designs
import expanders
from designs.simulation.scenario import Scenario
from designs.simulation.seeds import stream
from designs.simulation.signals import SIGNALS, Signal
from designs.simulation.support import match_support


def sizes(trial, s=12, **options):
    scenario = Scenario(s, 0, 5, **options).checked(1000)
    return abs(scenario.draw_signal(1000, stream(trial)).values)


def test_the_default_sizes_are_uniform_draws_after_the_places_and_the_signs():
    rng = stream(0)
    rng.choice(1000, 12, replace=False), rng.choice([-1, 1], 12)
    assert np.array_equal(sizes(0), 5 * rng.uniform(1, 2, 12))


@pytest.mark.parametrize("signal", SIGNALS)
@pytest.mark.parametrize("spread", [1, 3, 100])
def test_sizes_run_from_the_amplitude_to_its_multiple_and_a_tail_stays_below(signal, spread):
    found = sizes(0, signal=signal, spread=spread)
    assert (found[:12].min(), found.max()) == pytest.approx((5, 5 * spread))
    assert (found[12:] < 5 / 4).all()
    assert sizes(0, s=1, signal=signal, spread=spread)[0] == 5


def test_a_wide_spread_fills_each_decade_alike():
    found = np.concatenate([sizes(trial, spread=1000) for trial in range(100)])
    counts = np.histogram(found, [5, 50, 500, 5001])[0]
    assert counts / found.size == pytest.approx([1 / 3] * 3, abs=0.07)


def test_the_noise_has_the_covariance():
    X, root = designs.from_matrix(np.eye(2)), np.array([[1.0, 0, 1], [2, 1, 0]])
    scenario, rng = Scenario(1, 0.5, covariance_root=root).checked(2), stream(0)
    noise = [scenario.draw(X, rng).noise for _ in range(2000)]
    assert np.cov(noise, rowvar=False) == pytest.approx(root @ root.T / 4, rel=0.15)


def test_a_draw_reads_no_more_columns_than_its_signal_has():
    X = designs.from_graph(expanders.reed_solomon(101, 8, degree=9))
    for trial in range(3):
        drawn = Scenario(2000, 0).draw(X, stream(trial), trial)
        assert drawn.readings.sum() == pytest.approx(drawn.signal.values.sum())


@pytest.mark.parametrize("options", [{"spread": 0.5}, {"noise": "poisson", "covariance_root": 1}])
def test_bad_scenarios(options):
    with pytest.raises(ValueError, match=r"spread must lie|only gaussian"):
        Scenario(1, 1, **options).checked(5)


@pytest.mark.parametrize(
    ("entries", "exact", "ranked_first"),
    [
        ({9: 1, 3: 1}, True, True),
        ({9: 2, 3: -2, 4: 1}, False, True),
        ({9: 2, 3: 1, 4: 3}, False, False),
        ({9: 2, 3: 1, 5: 3}, True, False),
        ({9: 2}, False, False),
    ],
)
def test_the_exact_support_and_its_rank_are_judged_apart(entries, exact, ranked_first):
    truth = Signal(np.array([9, 5, 3]), np.array([-4.0, 0.1, 3.0]))
    estimate = Signal(np.array(list(entries)), np.array(list(entries.values()), float))
    match = match_support(estimate, truth, 2)
    assert (match.exact, match.ranked_first) == (exact, ranked_first)
