import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from scipy import stats

import designs
from designs.planning import NoPlanError, strength
from designs.planning.limits import Limits
from designs.planning.typical import families, measurement, search
from designs.planning.typical.planner import ladder_for, typical_request
from designs.simulation.decoding_trials import SUCCESS

SMALL = {"p": 150, "guarantee": "typical", "sigma": 1, "amplitude": 8, "success": 0.8, "jobs": 1}
limits = st.builds(
    Limits.checked, st.none(), st.none() | st.integers(1, 12), st.none() | st.integers(8, 400)
)


@pytest.fixture(scope="module")
def plan():
    return designs.plan(s=3, **SMALL)


@pytest.fixture
def pretend(monkeypatch):
    """Replace decoding by a rule from (recipe, trial) to success, and list the trials run."""

    def install(succeeds):
        def run_trials(recipe, scenario, label, trials, runner):
            run.extend((label, trial) for trial in trials)
            return [SUCCESS if succeeds(recipe, scenario, t) else "missed_entry" for t in trials]

        run = []
        monkeypatch.setattr(measurement, "run_trials", run_trials)
        return run

    return install


@pytest.mark.parametrize("success", [0.3, 0.8, 0.95, 0.99])
def test_designs_at_the_wanted_rate_pass_some_confirmation_less_than_one_time_in_twenty(success):
    tests = []

    def passes(rung, test):
        tests.extend([test] * test.name.startswith("confirmation"))
        return not test.name.startswith("confirmation")

    trials = search.confirmation_trials(success, s=3)
    assert search.climb(range(500), 9, success, trials, passes) is None
    chances = [stats.binom.cdf(test.allowed, test.trials, 1 - success) for test in tests]
    assert len({test.name for test in tests}) == len(tests) > 1
    assert 0.015 < sum(chances) < 0.05


@pytest.mark.parametrize("start", [0, 30, 41, 99])
@pytest.mark.parametrize("first", [0, 1, 40, 99])
def test_the_search_ends_next_to_the_first_rung_that_works_from_any_start(first, start):
    found, _ = search.climb(range(100), start, 0.8, 120, lambda rung, _: rung >= first)
    assert first <= found <= first + (first > 0)


def test_the_limit_is_that_of_fresh_trials_at_the_risk_left_for_the_second_design(pretend):
    def succeeds(recipe, scenario, trial):
        # The search stops before trial 60, so only a confirmation sees the late failures.
        return recipe["n"] >= 25 and trial != 100 and (recipe["n"] > 26 or trial < 60)

    run = pretend(succeeds)
    plan = designs.plan(s=3, **SMALL)
    confirming = [label for label, _ in run if "confirmation 1" in label]
    assert 26 < plan.n <= 29
    assert len(set(run)) == len(run)
    assert (plan.measured.successes, plan.measured.trials, len(confirming)) == (119, 120, 360)
    assert plan.success == pytest.approx(stats.beta.ppf(0.0125, 119, 2))
    assert sum("confirmation 0" in label for label, _ in run) < 120


@pytest.mark.parametrize("hardest", [1, 2, 100])
def test_by_default_the_rate_holds_for_the_hardest_of_three_spreads(pretend, hardest):
    def succeeds(recipe, scenario, trial):
        return scenario.spread != hardest or (recipe["n"] >= 40 and trial != 110)

    pretend(succeeds)
    plan = designs.plan(s=3, **SMALL)
    assert plan.n >= 40
    assert list(plan.by_spread) == [1, 2, 100]
    assert plan.success == plan.by_spread[hardest].lower == plan.measured.lower
    assert plan.measured.successes == plan.measured.trials - 1
    one = designs.plan(s=3, spread=3, **SMALL)
    assert (one.n < 40, list(one.by_spread)) == (True, [3])


@pytest.mark.parametrize(("p", "s"), [(300, 4), (10**5, 500), (10**6, 10**4), (10**10, 10)])
def test_an_estimated_plan_runs_no_trial_and_claims_no_rate(pretend, p, s):
    run = pretend(lambda *_: True)
    plan = designs.plan(p, s, "typical", sigma=1, amplitude=5, measure=False)
    assert (run, plan.success, plan.measured) == ([], None, None)
    assert plan.statement.startswith("Estimated")
    assert s < plan.n < 3 * s * np.log(p / s)
    assert plan.nbytes < 10**9
    within = designs.plan(p, None, "typical", rows=plan.n, sigma=1, amplitude=5, measure=False)
    assert within.n <= plan.n
    assert 0.9 * s <= within.s <= 1.4 * s


def test_a_good_mean_does_not_hide_one_bad_kind_of_signal(pretend):
    pretend(lambda recipe, scenario, trial: recipe["n"] >= 24 or trial % 12 != 1)
    plan = designs.plan(s=3, **{**SMALL, "p": 40})
    assert plan.n >= 24


def test_a_search_that_confirms_nothing_says_how_the_trials_failed(pretend):
    pretend(lambda *_: False)
    with pytest.raises(
        NoPlanError, match=r"mostly: reliable, missed a large entry.*Lower the success"
    ):
        designs.plan(s=3, **SMALL)


def test_rows_asks_for_the_largest_s(pretend):
    pretend(lambda recipe, scenario, trial: scenario.s <= 7)
    plan = designs.plan(rows=50, **SMALL)
    assert (plan.s, plan.n) == (7, 50)


def test_a_high_rate_names_the_eta_that_it_needs(pretend):
    pretend(lambda recipe, scenario, trial: scenario.eta < 0.005 and recipe["n"] >= 30)
    assert "recover with eta = 0.002" in designs.plan(s=3, **{**SMALL, "success": 0.99}).statement


def test_a_plan_is_what_it_says(plan):
    design = plan.build()
    matrix = design.toarray()
    assert matrix.shape == (plan.n, 150)
    assert plan.n < designs.plan(150, 3, "recovery").n
    assert set(matrix.flat) == {0, 1}
    assert set(matrix.sum(axis=0)) == {plan.degree}
    assert matrix.sum(axis=1).max() == plan.max_row_weight
    assert np.triu(matrix.T @ matrix, 1).max() == plan.overlap
    assert plan.proved_s == (plan.degree - 1) // plan.overlap
    assert designs.from_recipe(plan.recipe).sha256 == design.sha256
    assert plan.success >= 0.8
    assert plan.statement.startswith("Measured, not proved")


@pytest.mark.parametrize("signal", ["uniform", "runs", "strided"])
def test_a_plan_meets_its_rate_on_each_kind_of_signal(plan, signal):
    assert designs.assess(plan.build(), 3, 1, 8, signal=signal, trials=50, jobs=1).rate >= 0.8


def test_the_jobs_do_not_change_the_plan(pretend):
    def succeeds(recipe, scenario, trial):
        return np.random.default_rng([recipe["n"], trial]).normal(18, 4) < recipe["n"]

    runs, plans = [], set()
    for jobs in (1, 3, 64):
        runs.append(pretend(succeeds))
        plans.add(designs.plan(s=3, **{**SMALL, "jobs": jobs}))
    assert len(plans) == 1
    assert len(runs[0]) < len(runs[2])


def test_the_size_of_a_users_entries_decides_the_degree():
    def degree(size):
        def signal(rng, p, s):
            return rng.choice(p, s, replace=False), np.full(s, size)

        request = typical_request(2000, 3, Limits.checked(), "binary", 1, signal=signal)
        return request.first_guess()[1]

    assert degree(1) > 2 * degree(10)


@settings(max_examples=25)
@given(
    st.integers(1, 900),
    st.integers(1, 8),
    limits,
    st.sampled_from(["binary", "l1", "l2"]),
    st.sampled_from([2, 10, 100]),
    st.none() | st.integers(1, 300),
)
def test_every_design_tried_keeps_the_limits(p, s, limits, normalize, amplitude, rows):
    request = typical_request(p, min(s, p), limits, normalize, 1, amplitude)
    try:
        rungs = ladder_for(request, rows).rungs
    except NoPlanError:
        reject()
    for graph in (rung.blueprint for rung in rungs):
        assert graph.degree <= limits.max_degree
        assert graph.max_row_weight <= limits.max_row_weight
        assert graph.n <= (rows or graph.n)


@settings(max_examples=25)
@given(st.sampled_from(list(families.FAMILIES)), st.integers(30, 150), st.integers(2, 7), limits)
def test_a_family_builds_what_it_promises(family, n, degree, limits):
    promise = families.FAMILIES[family](n, 200, min(degree, limits.max_degree), limits)
    if promise is None:
        reject()
    matrix = designs.from_recipe({**promise.recipe, "normalize": "binary"}).toarray()
    assert len(matrix) == promise.n <= n
    assert set(matrix.sum(axis=0)) == {promise.degree}
    assert matrix.sum(axis=1).max() <= min(promise.max_row_weight, limits.max_row_weight)
    assert np.triu(matrix.T @ matrix, 1).max() <= promise.overlap


@pytest.mark.parametrize("amplitude", [1, 2, 5])
@pytest.mark.parametrize("p", [3000, 10**5, 10**6, 10**7])
def test_the_search_has_designs_near_its_first_guess_and_far_above_it(p, amplitude):
    for s in (1, 2, 3, 5, 8, 13, 30):
        request = typical_request(p, s, Limits.checked(), "binary", 1, amplitude)
        ladder, guess = ladder_for(request, None, on_cluster=True), request.first_guess()[0]
        assert ladder.rungs[ladder.start].blueprint.n <= 1.4 * guess
        assert ladder.rungs[-1].blueprint.n >= 8 * guess


@pytest.mark.parametrize("spread", [1, 2, 100])
def test_the_least_strength_against_a_simulation(spread):
    rng, z = np.random.default_rng(0), strength.least_strength(1000, 5, 0.01, 0.02, spread)
    estimates = rng.normal(z * spread ** rng.random((100_000, 5)))
    missed = (estimates < stats.norm.isf(0.01 / 10_000)).any(axis=1).mean()
    assert missed == pytest.approx(0.02, rel=0.25)


@pytest.mark.parametrize("normalize", ["l1", "binary"])
def test_entries_of_the_stated_size_are_found_and_half_that_size_is_not(normalize):
    plan = designs.plan(1000, 5, "recovery", sigma=2, normalize=normalize)

    def found(size):
        def signal(rng, p, s):
            return [rng.integers(p)], [size]

        return designs.assess(plan.build(), 1, 2, signal=signal, trials=30, jobs=1).successes

    assert found(plan.entry_size) >= 27
    assert found(plan.entry_size / 2) <= 12


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sigma": None}, "needs sigma"),
        ({"amplitude": None}, "needs amplitude"),
        ({"success": 95}, "between 0 and 1"),
        ({"success": 1 - 1e-9}, "too slow.*lower success"),
        ({"amplitude": 2, "normalize": "l2"}, "no number of rows.*normalise binary"),
        ({"amplitude": 2, "normalize": "l1"}, "no number of rows.*normalise binary"),
        ({"amplitude": 1, "max_degree": 4}, "no number of rows.*allow a degree of about"),
        ({"amplitude": 1e-4}, "too slow.*raise the amplitude"),
        ({"amplitude": 1e-300}, "no number of rows.*lower the noise$"),
        ({"p": 10**10}, "too slow.*measure=False"),
        ({"p": 2**63 - 1, "s": 10**9, "measure": False}, "every column.*recovery"),
        ({"spread": 0.5}, "spread must lie between"),
        ({"s": None, "rows": 2}, "even s = 1 needs about"),
        ({"family": "guv"}, "one of greedy, reed-solomon, random"),
        ({"family": "random", "max_row_weight": 30, "p": 10**4}, "no random design"),
        ({"signal": "run"}, "one of uniform"),
        ({"guarantee": "oracle"}, "only the typical guarantee takes amplitude, success, jobs"),
    ],
)
def test_refusals_come_before_any_trial(pretend, change, message):
    run = pretend(lambda *_: True)
    with pytest.raises(ValueError, match=message):
        designs.plan(**{"s": 3, **SMALL, **change})
    assert not run


def test_plan_prints_the_command_that_builds_the_same_design_as_build(cli, cli_json, pretend):
    pretend(lambda recipe, *_: recipe["n"] >= 25)
    request = ["-p150", "-s3", "--guarantee=typical", "--sigma=1", "--amplitude=8", "--shuffle=4"]
    found = cli_json("plan", *request)["plans"]["typical"]
    text = cli("plan", *request, "--verbose").stdout
    assert found["statement"] in " ".join(text.split())
    assert max(map(len, text.splitlines())) <= 100
    command = text.partition("expander-designs")[2].partition("\n\n")[0].replace("\\", "")
    built = cli_json("build", *request, "-o", "x.npz")
    assert cli_json(*command.split())["sha256"] == built["sha256"]
    assert (built["n"], built["success"]) == (found["n"], found["success"])
    assert (built["normalization"], built["recipe"]["shuffle"]) == ("binary", [4])
