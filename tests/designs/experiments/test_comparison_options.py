"""A researcher's own rows, signals, noise and decoders."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.stats import gmean

import designs
import expanders

SMALL = {"p": 60, "rows": 30, "baselines": ["random"], "sparsities": [2], "trials": 3, "jobs": 1}
pytestmark = pytest.mark.usefixtures("without_slow_parts")


def compare(**options):
    return designs.compare(**SMALL | options)


def first_two(rng, p, s):
    return [0, 1], [3.0, -4.0]


def zeros(X, y):
    return np.zeros(X.shape[1])


def test_every_family_competes_under_its_name_within_the_rows(tmp_path):
    families = ["greedy", "guv", "reed-solomon", "shortened", "packing", "subsets"]
    estimators = ["recover", "lasso"]
    result = compare(
        p=200, rows=64, families=families, estimators=estimators, sparsities=[3, 1], out=tmp_path
    )
    assert [design.name for design in result.designs[:7]] == [*families, "random"]
    for design in result.designs:
        saved = designs.load(tmp_path / design.file)
        assert saved.shape[0] == design.n <= 64
        assert saved.recipe["family"] == design.name.rstrip("-0123456789")
    records = result.records()
    assert len(records) == len(result.designs) * 2 * 2 * 3
    assert {(r["s"], r["sigma"]) for r in records} == {(1, 0.1), (3, 0.1)}
    with open(tmp_path / "trials.csv", encoding="utf-8-sig") as file:
        texts = [{key: "" if v is None else str(v) for key, v in r.items()} for r in records]
        assert list(csv.DictReader(file)) == texts
    refitted, shrunk = (result.cell("greedy", name, 3).measures for name in estimators)
    assert refitted["l1_error"].value < shrunk["l1_error"].value / 2
    assert (refitted["reliable"].value, "reliable" in shrunk) == (1, False)


def test_each_degree_meets_a_random_graph_of_its_own():
    result = compare(p=100, rows=64, families=["guv", "reed-solomon", "greedy"], baselines=None)
    guv, polynomials, greedy, *drawn, _ = result.designs
    assert guv.degree != polynomials.degree
    assert (drawn[0].name, drawn[0].degree) == ("random", guv.degree)
    assert sorted(d.degree for d in drawn) == sorted({d.degree for d in (guv, polynomials, greedy)})
    assert all(d.redrawn and d.n == 64 for d in drawn)
    rivals = result.select(result.against_baselines, design="reed-solomon", estimator="lasso")
    assert [c.rival for c in rivals] == [f"random-{polynomials.degree}", "gaussian"]
    ours, theirs = (
        [r["l1_error"] for r in result.rows if (r["design"], r["estimator"]) == (name, "lasso")]
        for name in ("reed-solomon", "gaussian")
    )
    assert rivals[1].estimate.value == pytest.approx(gmean(ours) / gmean(theirs))


def test_the_signed_design_is_the_greedy_graph_of_the_baselines_shape(tmp_path):
    first, signed, random = compare(signed=True, out=tmp_path).designs
    assert (signed.name, signed.redrawn) == ("signed", False)
    assert (signed.n, signed.degree) == (random.n, random.degree) == (30, first.degree)
    wanted = designs.from_graph(expanders.greedy(30, 60, first.degree), "l2").signed()
    assert np.array_equal(designs.load(tmp_path / signed.file).toarray(), wanted.toarray())
    with pytest.raises(ValueError, match="signed is true there"):
        compare(out=tmp_path)


def test_a_given_lambda_is_used_and_follows_the_sweep_of_sigma():
    def by_hand(X, y):
        return designs.lasso(X, y, 0.03)

    result = compare(lam=0.03, sigma=0, estimators={"ours": "lasso", "by hand": by_hand})
    ours, theirs = (result.cell("random", name).measures["l1_error"] for name in result.estimators)
    assert (result.lam, ours.value) == (0.03, pytest.approx(theirs.value, 1e-4))
    swept = compare(lam=0.2, s=2, sparsities=None, estimators=["lasso"], baselines=[], trials=1)
    assert len({r["sigma"] for r in swept.rows}) == 6
    assert all(r["lam"] == pytest.approx(2 * r["sigma"]) for r in swept.rows)


def test_each_fit_has_the_bounds_of_its_own_signal_at_its_own_lambda():
    signals = []

    def note(rng, p, s):
        signals.append(np.zeros(p))
        signals[-1][support := rng.choice(p, s, replace=False)] = rng.choice([-2.0, 1.0], s)
        return support, signals[-1][support]

    result = compare(baselines=[], families=["greedy"], signal=note, sparsities=[2, 25], lam=0.5)
    X = designs.from_recipe(result.designs[0].recipe)
    for row in result.records():
        beta = [beta for beta in signals if np.count_nonzero(beta) == row["s"]][row["trial"]]
        wanted = designs.signal_bounds(X, beta, 0.1, 0.5, row["estimator"])
        assert (wanted is None) == (row["s"] == 25) == (not row["bound_found"])
        bounds = (wanted.prediction, wanted.l1) if wanted else (None, None)
        assert (row["prediction_bound"], row["l1_bound"]) == pytest.approx(bounds)
        assert row["zero_l1_error"] == abs(beta).sum()
    tally = result.cell("greedy", "lasso", 2).bounds
    assert (tally.proved, tally.judged, tally.violations) == (3, 3, 0)
    assert 0.3 < tally.ratios["prediction"].value < 1


@pytest.mark.parametrize(
    "options",
    [
        {"noise": "outliers"},
        {"noise": "correlated"},
        {"noise": lambda rng, clean: rng.normal(clean, 0.1)},
        {"estimators": {"lasso": lambda X, y: designs.lasso(X, y, 1)}},
        {"estimators": ["dantzig"], "lam": 0.2},
    ],
)
def test_no_bound_is_given_where_the_theorem_does_not_apply(options):
    assert {(r["l1_bound"], r["prediction_bound"]) for r in compare(**options).rows} == {
        (None, None)
    }


@pytest.mark.parametrize(("converged", "status"), [(True, 1), (False, 3)])
def test_a_fit_beyond_its_bound_exits_1_if_it_converged(cli, monkeypatch, converged, status):
    def wrong(decoder, X, y, lam):
        fit = designs.lasso(X, y, lam)
        return replace(fit, values=-fit.values, converged=converged)

    monkeypatch.setattr("designs.experiments.comparison.estimators._estimate", wrong)
    line = "compare -p 60 --rows 30 --sparsities 2 --trials 3 --jobs 1 --estimators lasso -o out"
    text = " ".join(cli(*line.split(), status=status).stdout.split())
    assert ("signal at hand was violated in 3 fits" in text) == converged


def test_trials_are_paired_and_only_the_baselines_are_redrawn():
    seen = {}

    def note(X, y):
        seen.setdefault(X.sha256, []).append(y)
        return np.zeros(20)

    mine = designs.gaussian(9, 20, normalize="l2")
    options = {"baselines": ["gaussian"], "estimators": {"first": "lasso", "note": note}}
    given = {"mine": mine, "yours": mine}
    designs.compare(s=1, rows=9, given=given, sweep=False, trials=3, jobs=1, **options)
    assert sorted(map(len, seen.values())) == [1, 1, 1, 3, 6]
    readings = np.array(seen[mine.sha256])
    assert np.array_equal(readings[0::2], readings[1::2])
    assert not np.array_equal(readings[0], readings[2])


def test_own_functions_are_scored_against_their_own_truth():
    def spoiling_zeros(X, y):
        y[:] = 0
        return zeros(X, y)

    estimators = {
        "zeros": spoiling_zeros,
        "least squares": lambda X, y: np.pad(np.linalg.lstsq(X.toarray()[:, :2], y)[0], (0, 58)),
        "fit": lambda X, y: designs.basis_pursuit(X, y),
        "recovery": lambda X, y: designs.recover(X, y, sigma=0),
        "built in": "lasso",
    }
    result = compare(estimators=estimators, signal=first_two, noise=lambda rng, clean: 2 * clean)
    for record in result.records():
        if record["estimator"] != "built in":
            # Doubled readings double the estimate, so its error is the signal again.
            assert (record["l1_error"], record["l2_error"]) == pytest.approx((7, 5))
            assert record["exact_support"] == (record["estimator"] != "zeros")
            assert record["lam"] is None
    assert result.signal == "first_two"


def test_lambda_follows_a_noise_that_is_larger_than_sigma():
    result = compare(estimators=["lasso"], noise=lambda rng, clean: clean + 0.5)
    assert [r["lam"] for r in result.records()] == pytest.approx([5 * result.lam] * 6)


def test_recover_can_be_given_missing_readings():
    def gaps(rng, clean):
        return np.where(np.arange(clean.size) < 2, np.nan, clean + rng.normal(0, 0.01, clean.size))

    result = compare(p=100, rows=60, estimators=["recover"], noise=gaps)
    assert result.cell("deterministic", "recover").measures["l1_error"].value < 0.1
    with pytest.raises(ValueError, match="the estimator lasso failed on deterministic"):
        compare(noise=gaps)


@pytest.mark.parametrize("sigma", [0, 0.1])
def test_basis_pursuit_runs_with_and_without_noise(sigma):
    seen = []

    def whole_lp(X, y):
        matrix = X.toarray()
        seen.append(np.linalg.matrix_rank(matrix) < len(y))
        nearest = matrix @ np.linalg.lstsq(matrix, y)[0]
        both = linprog(np.ones(120), A_eq=np.hstack([matrix, -matrix]), b_eq=nearest).x
        return both[:60] - both[60:]

    estimators = {"ours": "basis-pursuit", "lp": whole_lp}
    result = compare(family="reed-solomon", baselines=[], estimators=estimators, sigma=sigma)
    ours, theirs = (result.cell("deterministic", name).measures for name in estimators)
    assert all(seen)
    assert not result.unconverged
    assert ours["prediction_error"].value == pytest.approx(
        theirs["prediction_error"].value, 1e-6, 1e-6
    )
    assert (ours["l1_error"].value < 1e-6) == (sigma == 0)


def test_a_compressible_signal_is_judged_by_its_large_entries():
    result = compare(p=100, rows=60, signal="compressible", estimators=["lasso"], sigma=0.05)
    assert result.cell("deterministic", "lasso").measures["ranked_support"].value == 1


@pytest.mark.parametrize(("family", "harmed"), [("reed-solomon", True), ("shortened", False)])
def test_the_opening_says_if_a_design_fails_on_runs(family, harmed):
    settings = {"p": 2000, "rows": 240, "baselines": [], "estimators": ["lasso"], "trials": 8}
    result = compare(**settings, families=[family], sparsities=[3, 18])
    [effect] = result.select(result.order_effects, signal="runs", s=18)
    assert effect.shuffled["ranked_support"].value == 1
    assert effect.much_worse == harmed == (effect.as_built["ranked_support"].value < 0.5)
    assert (f"{family} is much worse on runs" in " ".join(result.answer)) == harmed


def broken(*_):
    raise KeyError("lost")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"signal": broken}, "the signal failed on deterministic at s = 2, in trial 0: KeyError"),
        ({"noise": broken}, "the noise failed on .* KeyError: 'lost'"),
        ({"estimators": {"mine": broken}}, "the estimator mine failed on .* KeyError: 'lost'"),
        ({"estimators": {"mine": lambda X, y: y}}, r"must return 60 numbers.* shape \(\d+,\)"),
        ({"estimators": {"mine": lambda X, y: None}}, "got NoneType"),
        ({"estimators": {"mine": lambda X, y: np.full(60, np.nan)}}, "must be finite"),
        (
            {"estimators": {"mine": lambda X, y: designs.lasso(X[:, :9], y, 1)}},
            "60 unknowns, got 9",
        ),
        ({"noise": lambda rng, clean: clean + np.inf}, "the noise failed .* finite"),
        ({"estimators": [zeros]}, "by name"),
        ({"estimators": ["list-recovery"]}, "one of lasso, dantzig, basis-pursuit, recover"),
        ({"estimators": []}, "must not be empty"),
        ({"sparsities": [61]}, "at most 60"),
        ({"sparsities": 5}, "a list of integers"),
        ({"sparsities": None}, "give s"),
        ({"sigma": 0}, "above 0"),
        ({"family": "guv", "families": ["guv"]}, "not both"),
        ({"families": ["greedy"], "given": {"greedy": np.ones((2, 60))}}, "other than greedy"),
        ({"rows": 5}, "within 5 rows"),
        ({"budget": 0}, "budget must be above 0"),
        ({"lam": 1e300}, "lam must lie between"),
        ({"lam": 0}, "lam must be above 0"),
        ({"lam": 1, "estimators": ["recover"]}, "neither was chosen"),
        ({"signed": True, "given": {"signed": np.ones((2, 60))}}, "other than .* signed"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        compare(**options)


def test_one_functions_trials_never_serve_another(tmp_path):
    def constant(value):
        return {"mine": lambda X, y: np.full(60, value)}

    def errors(value):
        result = compare(estimators=constant(value), signal=first_two, out=tmp_path)
        return {record["l1_error"] for record in result.records()}

    journal, summary = tmp_path / "journal.jsonl", tmp_path / "summary.json"
    assert errors(0.0) == {7}
    recorded = journal.read_bytes()
    assert errors(0.0) == {7}
    assert journal.read_bytes() == recorded
    with pytest.raises(ValueError, match="another function for the estimator mine"):
        errors(1.0)
    assert json.loads(summary.read_bytes())["cells"][0]["measures"]["l1_error"]["value"] == 7
    summary.unlink()  # As if the first run had been interrupted.
    assert errors(1.0) == {2 + 5 + 58}
