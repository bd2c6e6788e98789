import os
from dataclasses import replace
from fractions import Fraction

import distributed
import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.linear_model import Lasso

import designs
import expanders
from designs.experiments.comparison import tables
from designs.experiments.comparison.answer import answer
from designs.experiments.trials import least_squares, numerical_rank
from designs.simulation import seeds, signals
from designs.simulation.intervals import Estimate

SMALL = {"p": 100, "s": 1, "trials": 6}
SHORT = np.random.default_rng(0).normal(0, 50, (4, 100))


@pytest.fixture(scope="module")
def result():
    return designs.compare(**SMALL, given={"short": SHORT}, jobs=1)


def test_a_row_is_what_an_independent_solver_finds(result):
    matrix = SHORT / np.linalg.norm(SHORT, axis=0)
    row = next(row for row in result.rows if row["design"] == "short")
    rng, beta = seeds.stream(0, "compare", row["s"], row["trial"]), np.zeros(100)
    truth = signals.sparse_signal(rng, 100, row["s"])
    beta[truth.support] = truth.values
    y = matrix @ beta + row["sigma"] * rng.standard_normal(4)
    solver = Lasso(row["lam"] / 4, fit_intercept=False, tol=1e-13, max_iter=10**6)
    error = solver.fit(matrix, y).coef_ - beta
    found = row["l1_error"], row["l2_error"], row["prediction_error"]
    wanted = abs(error).sum(), np.linalg.norm(error), np.linalg.norm(matrix @ error)
    assert found == pytest.approx(wanted, rel=1e-4)


def test_the_table_of_winners_follows_the_trials_and_the_proofs(result):
    contests = {contest.question.partition(", s =")[0]: contest for contest in result.winners}
    for question in ("support ranked first (Lasso", "exact support (Lasso", "ℓ₁ error (Lasso"):
        assert contests[question].winners
        assert "short" not in contests[question].winners
    rows = [r for r in result.rows if (r["estimator"], r["sigma"]) == ("lasso", result.sigma)]
    for column, name in {"ranked": "support ranked first", "exact": "exact support"}.items():
        share = np.mean([row[f"{column}_support"] for row in rows if row["design"] == "random"])
        assert contests[f"{name} (Lasso"].values["random"] == f"{share:.0%}"
    assert contests["rows"].winners == ("short",)
    assert "deterministic" in contests["exact recovery proved"].winners


def test_the_sweep_goes_on_until_every_design_fails(result):
    def rates(s):
        cells = result.select(result.cells, s=s, sigma=result.sigma)
        return [cell.measures["ranked_support"].value for cell in cells]

    assert max(rates(1)) == 1
    assert max(rates(result.sparsities[-1])) <= 1 / 3
    assert len({cell.sigma for cell in result.cells}) == 6
    keys = [(row["design"], row["estimator"], row["s"], row["trial"]) for row in result.rows]
    assert len(set(keys)) == len(keys) == 6 * len(result.cells)


def test_the_constants_stand_side_by_side_and_hold_the_truth(result):
    planned, _, gaussian, short = result.designs
    assert list(planned.constants) == ["expansion", "rip1", "nullspace", "udp", "compatibility"]
    assert list(gaussian.constants) == list(planned.constants)[1:]
    matrix = designs.plan(100, 1).build("binary").toarray()
    epsilon = Fraction(int(np.triu(matrix.T @ matrix, 1).max()), 2 * planned.degree)
    assert planned.constants["expansion"].equal_to(epsilon)
    # The largest share of a kernel vector on one column, from an LP for each.
    unit = SHORT / np.linalg.norm(SHORT, axis=0)
    others = (np.delete(unit, j, axis=1) for j in range(100))
    costs = [
        linprog(np.ones(198), A_eq=np.hstack([rest, -rest]), b_eq=column).fun
        for column, rest in zip(unit.T, others, strict=True)
    ]
    alpha = short.constants["nullspace"]
    assert alpha.lower - 1e-7 <= 1 / (1 + min(costs)) <= alpha.upper + 1e-7 < alpha.lower + 0.01
    cell = tables.constants(result).rows[0][1]
    assert str(cell) == str(epsilon)
    assert cell.low <= epsilon <= cell.high < cell.low + 1e-15


def test_ranks_match_the_whole_matrices(result):
    planned = designs.plan(100, 1).build().toarray()
    ranks = {design.name: design.rank for design in result.designs}
    assert ranks["deterministic"] == np.linalg.matrix_rank(planned)
    assert ranks["short"] == numerical_rank(designs.from_matrix(SHORT.T)) == 4
    assert numerical_rank(designs.from_graph(expanders.reed_solomon(7, 3))) == 49 - 7 + 1


def test_least_squares_on_a_large_support_needs_no_factorisation():
    X, rng = designs.from_graph(expanders.random_left_regular(600, 900, 8)), seeds.stream(0)
    truth, y = signals.sparse_signal(rng, 900, 200), rng.standard_normal(600)
    y[0] = np.nan
    wanted = np.linalg.lstsq(X.toarray()[1:, truth.support], y[1:])[0]
    assert least_squares(X, y, truth).values == pytest.approx(wanted, abs=1e-9)


def test_a_win_and_a_loss_are_told_in_the_same_words(result):
    won = next(line for line in result.answer if line.startswith("Against short"))
    assert "which has 4 rows, the deterministic design does better" in won
    mirrored = [
        replace(c, estimate=Estimate(*(1 / x for x in (e.value, e.high, e.low))))
        for c in result.overall
        for e in [c.estimate]
    ]
    lost = answer(replace(result, overall=mirrored))
    assert any("which has 4 rows, the deterministic design does worse" in line for line in lost)


def test_a_design_is_no_better_than_itself():
    twin = designs.plan(100, 1).build("binary")
    found = designs.compare(**SMALL, given={"twin": twin}, sweep=False, jobs=1)
    assert {c.outcome for c in found.select(found.contrasts, rival="twin")} == {"unresolved"}
    for contest in found.winners:
        assert ("twin" in contest.winners) == ("deterministic" in contest.winners)
    assert "Against twin, the deterministic design is not measurably" in " ".join(found.answer)


def test_a_cluster_that_loses_a_worker_gives_the_same_rows_with_the_users_functions():
    def matched_filter(X, y):
        return np.where(abs(X.T @ y) > 1, X.T @ y, 0)

    settings = {"p": 60, "s": 1, "trials": 12, "sweep": False, "given": {"short": SHORT[:, :60]}}
    settings |= {
        "estimators": {"lasso": "lasso", "matched": matched_filter},
        "signal": lambda rng, p, s: (rng.choice(p, s, replace=False), np.full(s, 2.0)),
        "noise": lambda rng, clean: clean + rng.laplace(0, 0.05, clean.size),
    }
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address="127.0.0.1:0",
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        victims = [min(client.run(os.getpid).values())]

        def kill_one(done, total):
            if total == 4 * 12 and done == 10:
                os.kill(victims.pop(), 9)

        found = designs.compare(**settings, cluster=cluster.scheduler_address, progress=kill_one)
        broken = settings | {"estimators": {"mine": lambda X, y: 1 / 0}}
        with pytest.raises(ValueError, match=r"the estimator mine failed .* ZeroDivisionError"):
            designs.compare(**broken, cluster=cluster.scheduler_address)
    assert not victims
    assert found.rows == designs.compare(**settings, jobs=1).rows
