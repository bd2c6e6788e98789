"""The budget is counted from sizes, so these tests build little and fit nothing."""

from math import inf

import pytest

from designs.experiments.comparison import lineup
from designs.experiments.comparison.schedule import SweepSchedule, ladder
from designs.experiments.comparison.settings import Settings
from designs.simulation.scenario import Scenario


def schedule(p, s, estimators=None, sparsities=None, budget=1):
    scenario = Scenario(s, 0.1, 1, False, "uniform", "gaussian")
    settings = Settings.checked(p, scenario, estimators, sparsities, True, 20, 0, budget)
    baselines = None if p < 10_000 else []
    return SweepSchedule(settings, lineup.line_up(p, s, None, None, None, baselines, {}, 0))


def swept(found, estimator):
    points = (point for point in found.points if not point.pattern and not point.noise_level)
    return [point.s for point in points if point.estimator == estimator]


def test_nothing_is_left_out_at_the_readmes_size():
    found = schedule(2000, 3)
    assert swept(found, "dantzig") == swept(found, "lasso") == [3, 5, 8, 12, 16, 21, 26, 32]
    assert not list(found.left_out())
    assert found.draws == {"random": True, "gaussian": True}


def test_the_dantzig_selectors_slowest_points_go_first_and_are_named():
    found, rungs = schedule(10**6, 10, budget=0.2), ladder(10, 5047, 10**6)
    kept = swept(found, "dantzig")
    assert swept(found, "lasso") == rungs
    assert 3 < len(kept) < len(rungs)
    assert kept == rungs[: len(kept)]
    phrase = next(found.left_out())
    assert phrase.startswith(f"Dantzig selector at s = {rungs[len(kept)]}")
    assert phrase.endswith(str(rungs[-1]))
    assert swept(schedule(10**6, 10, budget=inf), "dantzig") == rungs


def test_bounds_go_as_far_as_their_own_allowance_and_the_rest_are_named():
    assert all(point.bounded != bool(point.pattern) for point in schedule(2000, 3).points)
    found, rungs = schedule(10**6, 10), ladder(10, 5047, 10**6)
    bounded = sorted({point.s for point in found.points if point.bounded})
    assert 1 < len(bounded) < len(rungs)
    assert bounded == rungs[: len(bounded)]
    assert f"signal at hand at s = {rungs[len(bounded)]}" in " ".join(found.left_out())


def test_what_is_asked_for_by_name_stays_or_is_refused():
    assert swept(schedule(20_000, 10, None, (10, 300), 0.05), "dantzig") == [10]
    named = schedule(20_000, 10, ["lasso", "dantzig"], (10, 300), 0.05)
    assert swept(named, "dantzig") == [10, 300]
    with pytest.raises(ValueError, match="raise budget to"):
        schedule(10**6, 10, ["dantzig"], (400, 500), 0.02)


def test_the_sweep_is_extended_only_as_far_as_the_budget_goes():
    found = schedule(10**6, 10, budget=0.4)
    while added := found.extend():
        assert {point.estimator for point in added} == {"lasso"}
    assert 334 < found.last_s < 5047
    assert f"beyond s = {found.last_s}" in list(found.left_out())[-1]


def test_a_baseline_that_is_too_large_is_left_out_unless_it_is_named(monkeypatch):
    monkeypatch.setattr(lineup, "_LARGEST_DEFAULT_BASELINE", 10**6)
    monkeypatch.setattr(lineup, "_LARGEST_SAVED_MATRIX", 10**6)
    default = lineup.line_up(2000, 3, None, None, None, None, {}, 0)
    assert list(default.designs) == ["deterministic", "random"]
    assert "Gaussian baseline, of which each draw of 230 × 2,000" in default.left_out[0]
    named = lineup.line_up(2000, 3, None, None, None, ["gaussian"], {}, 0)
    assert (list(named.files.values()), named.left_out) == (
        ["deterministic.npz", "gaussian.json"],
        (),
    )
