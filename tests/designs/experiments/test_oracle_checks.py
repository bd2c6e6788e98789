from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

import designs
import expanders
from designs.experiments import oracle_checks
from designs.experiments.oracle_trials import Inequalities
from designs.recovery.decoders import DECODERS
from designs.simulation.portable import portable
from designs.simulation.runner import Runner
from designs.solvers.fit import Fit, nonzeros

DESIGN = designs.from_graph(expanders.reed_solomon(7, 2, degree=6))


@pytest.fixture(scope="module")
def result():
    return designs.oracle(DESIGN, 1, 1.0, trials=20)


def judged(udp, count=20):
    test = Inequalities(portable(DESIGN), udp, 1.0, "corrected", 0)
    records = oracle_checks.measure({"test": test}, count, Runner(1))["test"]
    return oracle_checks.judge(DESIGN, test, records), records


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
    test = Inequalities(portable(DESIGN), result.certificate, 1.0, "corrected", 0)
    drawn = [test.draw(number, "lasso")[0] for number in range(20)]
    assert len({(trial.signal, trial.noise, trial.amplitude) for trial in drawn}) == 20
    assert min(trial.amplitude for trial in drawn) * DESIGN.max_column_norm < 1
    assert max(trial.amplitude / trial.lam for trial in drawn) > 50 * 6
    assert {len(trial.support) for trial in drawn} == {1, 9}


def test_a_false_certificate_is_caught(result):
    found, _ = judged(replace(result.certificate, delta=result.certificate.delta / 6))
    assert all(check.violations for check in found.checks)


@pytest.mark.parametrize("reason", ["off_event", "unconverged"])
def test_a_trial_outside_the_theorem_is_counted_apart(result, monkeypatch, reason):
    def wild(design, y, lam):
        return Fit(design.shape[1], np.array([0]), np.array([1e12]), lam, 0, reason == "off_event")

    monkeypatch.setitem(DECODERS, "lasso", SimpleNamespace(estimate=wild))
    monkeypatch.setattr(
        "designs.experiments.oracle_trials._on_event", lambda *_: reason != "off_event"
    )
    found, _ = judged(result.certificate, 3)
    check = found.checks[0]
    assert (check.trials, check.violations, getattr(check, reason)) == (0, 0, 3)
    assert not found.complete


@pytest.mark.parametrize("estimator", ["lasso", "dantzig"])
def test_the_tolerance_covers_a_fit_that_is_as_bad_as_its_gap(result, monkeypatch, estimator):
    exact, kernel = DECODERS[estimator].estimate, np.zeros(DESIGN.shape[1])
    kernel[:7], kernel[7:14] = 1, -1  # Each run of 7 columns covers every row once.
    assert not abs(DESIGN @ kernel).max() > 1e-12

    def spoiled(design, y, lam):
        best = exact(design, y, lam).coef
        beta = best + 300 * lam * kernel
        excess = abs(beta).sum() - abs(best).sum()
        gap = lam * excess / (y @ y / 2) if estimator == "lasso" else excess / abs(beta).sum()
        return Fit(beta.size, *nonzeros(np.arange(beta.size), beta), lam, gap, True)

    monkeypatch.setitem(DECODERS, estimator, SimpleNamespace(estimate=spoiled))
    found, _ = judged(result.certificate, 5)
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
