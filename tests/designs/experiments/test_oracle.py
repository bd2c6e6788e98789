import csv
import json
import pickle
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import designs
import expanders
from designs.experiments.inequalities.results import judge
from designs.experiments.inequalities.trials import SOLVERS, OracleTest, measure
from designs.guarantees.covariance import GaussianNoise
from designs.simulation.runner import Runner
from designs.solvers.fit import Fit, nonzeros

DESIGN = designs.from_graph(expanders.reed_solomon(7, 2, degree=6))


@pytest.fixture(scope="module")
def result():
    return designs.oracle(DESIGN, 1, 1.0, trials=20)


def judged(udp, count=20, **changed):
    bounds = "corrected" if udp else "signal"
    test = replace(OracleTest.of(DESIGN, 1, GaussianNoise(1.0), bounds, 0, udp), **changed)
    return judge(test, measure({"test": test}, count, Runner(1))["test"])


def test_the_corrected_bounds_hold_and_are_not_idle(result):
    pairs = [(check.estimator, check.loss) for check in result.checks]
    assert pairs == list(product(["lasso", "dantzig"], ["l1", "prediction"]))
    assert result.complete
    for check in result.checks:
        assert (check.violations, check.trials + check.off_event) == (0, 20)
        assert 0.1 < check.worst_ratio < 1
        assert check.worst_tolerance < 0.01 * check.worst_bound


def test_the_worst_trial_can_be_repeated_by_hand(result):
    check, matrix = result.checks[0], DESIGN.toarray()
    trial, beta = check.worst_trial, np.zeros(matrix.shape[1])
    beta[list(trial.support)] = trial.values
    assert abs(matrix.T @ trial.z).max() <= trial.lam0
    fit = designs.lasso(matrix, matrix @ beta + trial.z, trial.lam, tol=1e-11)
    assert abs(fit.coef - beta).sum() == pytest.approx(check.worst_error, rel=1e-4)


def test_trials_span_signals_noises_and_amplitudes(result):
    test = OracleTest.of(DESIGN, 1, GaussianNoise(1.0), "corrected", 0, result.certificate)
    drawn = [test.trial(record) for record in result.records() if record["estimator"] == "lasso"]
    assert len({(trial.signal, trial.noise, trial.amplitude) for trial in drawn}) == 20
    assert min(trial.amplitude for trial in drawn) * DESIGN.max_column_norm < 1
    assert max(trial.amplitude / trial.lam for trial in drawn) > 50 * 6
    assert {len(trial.support) for trial in drawn} == {1, 9}


def test_a_false_certificate_is_caught(result):
    found = judged(replace(result.certificate, delta=result.certificate.delta / 6))
    assert all(check.violations for check in found.checks)


@pytest.mark.parametrize("reason", ["off_event", "unconverged"])
def test_a_trial_outside_the_theorem_is_counted_apart(result, monkeypatch, reason):
    def wild(design, y, lam):
        return Fit(design.shape[1], np.array([0]), np.array([1e12]), lam, 0, reason == "off_event")

    monkeypatch.setitem(SOLVERS, "lasso", wild)
    level = 1e-3 if reason == "off_event" else 10.0
    found = judged(result.certificate, 3, levels={"independent": level})
    check = found.checks[0]
    assert (check.trials, check.violations, getattr(check, reason)) == (0, 0, 3)
    assert not found.complete


@pytest.mark.parametrize("for_every_signal", [True, False])
@pytest.mark.parametrize("estimator", ["lasso", "dantzig"])
def test_the_tolerance_covers_a_fit_that_is_as_bad_as_its_gap(
    result, monkeypatch, estimator, for_every_signal
):
    exact, kernel = SOLVERS[estimator], np.zeros(DESIGN.shape[1])
    kernel[:7], kernel[7:14] = 1, -1  # Each run of 7 columns covers every row once.
    assert not abs(DESIGN @ kernel).max() > 1e-12

    def spoiled(design, y, lam):
        best = exact(design, y, lam).coef
        beta = best + 300 * lam * kernel
        excess = abs(beta).sum() - abs(best).sum()
        gap = lam * excess / (y @ y / 2) if estimator == "lasso" else excess / abs(beta).sum()
        return Fit(beta.size, *nonzeros(np.arange(beta.size), beta), lam, gap, True)

    monkeypatch.setitem(SOLVERS, estimator, spoiled)
    found = judged(result.certificate if for_every_signal else None, 5)
    [check] = [c for c in found.checks if (c.estimator, c.loss) == (estimator, "l1")]
    assert check.worst_ratio > 10
    assert check.violations == 0
    assert check.worst_tolerance < 5 * check.worst_error


def test_the_printed_bounds_fail_whatever_the_scale_of_the_file():
    design = designs.from_graph(expanders.reed_solomon(13, 3), "binary")
    found = designs.oracle(design, 1, 1.0, trials=10, bounds="printed")
    lasso, _, dantzig, _ = found.checks
    assert found.normalization == "l1"
    assert "as printed" in found.verdict
    assert (lasso.worst_error, lasso.worst_bound) == pytest.approx((176, 57), rel=0.15)
    assert (dantzig.worst_error, dantzig.worst_bound) == pytest.approx((309, 117), rel=0.15)


@pytest.mark.parametrize(
    ("design", "bounds", "reason"),
    [
        (np.ones((3, 20)), "corrected", "no certificate"),
        (expanders.reed_solomon(3, 3), "printed", "which is refuted"),
        (designs.gaussian(6, 5), "printed", "left-regular"),
        (np.eye(5), "printed", "p to exceed"),
    ],
)
def test_nothing_is_claimed_without_its_hypotheses(design, bounds, reason):
    found = designs.oracle(design, 1, 1.0, bounds=bounds)
    assert (found.certificate, found.checks, found.complete) == (None, (), False)
    assert reason in found.verdict


def test_a_fit_that_only_claims_to_be_optimal_violates_the_bounds_for_its_signal(monkeypatch):
    monkeypatch.setitem(SOLVERS, "lasso", lambda X, y, lam: designs.lasso(X, 1.2 * y, lam))
    found = designs.oracle(DESIGN, 3, 0.01, 4, "signal", amplitude=100, signal="uniform")
    assert [check.violations for check in found.checks] == [4, 4, 4, 0, 0, 0]
    assert "violated in 12 of 24 checks" in found.verdict


@pytest.mark.parametrize("bounds", ["corrected", "signal"])
def test_each_trial_is_fitted_at_each_lam_and_has_no_bound_where_lam_is_too_low(bounds):
    found = designs.oracle(DESIGN, 1, 0.1, 4, bounds, lams=[2, 0.05], signal="runs", amplitude=50)
    records = found.records()
    keys = [(record["trial"], record["estimator"], record["lam"]) for record in records]
    assert keys == list(product(range(4), ["lasso", "dantzig"], [0.05, 2]))
    assert {(record["signal"], record["amplitude"]) for record in records} == {("runs", 50)}
    for record in records:
        has_bound = record["lam"] == 2 or (bounds, record["estimator"]) == ("signal", "lasso")
        assert (record["l1_bound"] is not None) == has_bound
    assert "the Dantzig selector has no bound for λ below 0.1517" in found.verdict
    assert found.complete
    assert not found.violations


def test_the_recorded_bounds_are_those_of_signal_bounds():
    found = designs.oracle(DESIGN, 4, 0.1, 2, "signal")
    for check in found.checks:
        trial, beta = check.worst_trial, np.zeros(49)
        beta[list(trial.support)] = trial.values
        bounds = designs.signal_bounds(DESIGN, beta, 0.1, trial.lam, check.estimator, s=4)
        assert getattr(bounds, check.loss) == pytest.approx(check.worst_bound)


@pytest.mark.parametrize("bounds", ["corrected", "signal"])
@pytest.mark.parametrize("loss", ["l1", "prediction"])
def test_at_the_stated_amplitude_the_bound_equals_the_error_of_zero(bounds, loss):
    def first_fit(amplitude):
        return designs.oracle(DESIGN, 1, 1.0, 1, bounds, amplitude=amplitude).records()[0]

    record = first_fit(first_fit(0.01)[f"{loss}_beats_zero_from"])
    assert record[f"{loss}_bound"] == pytest.approx(record[f"{loss}_error_of_zero"], rel=0.01)


def test_a_known_covariance_gives_the_noise_and_its_level():
    covariance = 0.8 ** abs(np.subtract.outer(np.arange(42), np.arange(42)))
    found = designs.oracle(DESIGN, 1, 2.0, 30, covariance=covariance)
    matrix = DESIGN.toarray()
    level = 2 * np.diag(matrix.T @ covariance @ matrix).max() ** 0.5 * 3.7139  # Q(0.01/98)
    assert [record["lam0"] for record in found.records()] == pytest.approx([level] * 60, rel=1e-3)
    test = OracleTest.of(DESIGN, 1, GaussianNoise.checked(42, 2, 0.01, covariance), "signal", 0)
    z = np.array([test.trial(record).z for record in found.records()[::2]])
    assert np.mean(z[:, 1:] * z[:, :-1]) == pytest.approx(4 * 0.8, rel=0.2)
    assert not found.violations


@pytest.mark.parametrize(("scale", "variance"), [(2.0**70, 1), (1, 2.0**-140)])
def test_the_noise_is_the_same_in_any_units(scale, variance):
    def first_noise(scale, variance):
        X, covariance = scale * designs.gaussian(8, 12).toarray(), variance * np.eye(8)
        found = designs.oracle(X, 1, variance**-0.5, 1, "signal", covariance=covariance)
        return found.checks[0].worst_trial.z

    assert first_noise(scale, variance) == pytest.approx(first_noise(1, 1))


def test_a_signal_function_keeps_its_values():
    def pair(rng, p, s):
        return [0, 10], [30.0, -5.0]

    found = designs.oracle(DESIGN, 2, 0.1, 2, "signal", signal=pair)
    assert {record["l1_error_of_zero"] for record in found.records()} == {35}
    assert found.checks[0].worst_trial.signal == "pair"


def test_past_the_transition_nothing_is_claimed():
    found = designs.oracle(designs.gaussian(10, 60), 9, 0.1, 3, "signal")
    assert "No certificate was found for 3 of the 3 signals" in found.verdict
    assert not found.complete
    assert [check.unbounded for check in found.checks] == [3] * 6


def test_the_folder_holds_the_trials_and_plots_that_reach_a_useful_bound(tmp_path):
    def rows(name):
        with (tmp_path / name).open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    found = designs.oracle(DESIGN, 3, 0.1, 2, "signal", amplitude=0.1, out=tmp_path)
    assert found.records() == designs.oracle(DESIGN, 3, 0.1, 2, "signal", amplitude=0.1).records()
    assert [float(row["l1_bound"]) for row in rows("trials.csv")] == pytest.approx(
        [record["l1_bound"] for record in found.records()]
    )
    curve = [row for row in rows("curves.csv") if row["against"] == "amplitude"]
    for estimator, loss in product(SOLVERS, ["l1", "prediction"]):
        own = [row for row in curve if (row["estimator"], row["loss"]) == (estimator, loss)]
        beats = [float(row["bound"]) < float(row["error_of_zero"]) for row in own]
        assert (beats[0], beats[-1]) == (False, True)
        assert (tmp_path / "figures" / f"lam-{estimator}-{loss}.pdf").exists()
    assert found.usefulness in found.report.read_text("utf-8")
    assert json.loads((tmp_path / "summary.json").read_bytes())["holds_for"] == "this signal"
    with pytest.raises(ValueError, match="other settings"):
        designs.oracle(
            DESIGN, 3, 0.1, 2, "signal", amplitude=0.1, covariance=np.eye(42), out=tmp_path
        )


def test_a_test_can_be_sent_to_a_worker():
    test = OracleTest.of(DESIGN, 2, GaussianNoise.checked(42, 1, 0.01, np.eye(42)), "signal", 0)
    assert pickle.loads(pickle.dumps(test)).measure(1) == test.measure(1)
