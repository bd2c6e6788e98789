"""Our estimators beside the best setting of each peer, at an accuracy that is checked here.

    scripts/run pip install ".[benchmarks]"
    scripts/run python scripts/benchmark_solvers.py [WORD]...    # rows whose name has every word

Each peer runs in a child process, which is stopped after a minute. Times are the best of several
runs after a warm-up, and leave out building the matrix.
"""

import multiprocessing
import sys
import warnings
from functools import partial
from math import inf

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from timing import best_time

import designs
import expanders
from designs.guarantees.noise import independent_level

PEER_SECONDS = 60
SIGMA = 0.01
LASSO_GAP = 1e-8
LP_ACCURACY = 1e-6

DESIGNS = {
    "RS(101,3), d = 50": lambda: expanders.reed_solomon(101, 3, 50),
    "RS(32,4), d = 31": lambda: expanders.reed_solomon(32, 4, 31),
    "RS(19,3)": lambda: expanders.reed_solomon(19, 3),
    "RS(31,3)": lambda: expanders.reed_solomon(31, 3),
    "random 5,000 × 200,000": lambda: expanders.random_left_regular(5000, 200_000, 12),
    "random 500 × 4,000": lambda: expanders.random_left_regular(500, 4000, 8),
    "Gaussian 1,000 × 8,000": lambda: designs.gaussian(1000, 8000),
    "Gaussian 200 × 1,000": lambda: designs.gaussian(200, 1000),
}
# (estimator, design, s, λ as a share of ‖Xᵀy‖∞, or None for the noise level)
ROWS = [
    ("lasso", "RS(101,3), d = 50", 20, 0.01),
    ("lasso", "RS(32,4), d = 31", 10, 0.01),
    ("lasso", "random 5,000 × 200,000", 200, 0.01),
    ("lasso", "Gaussian 1,000 × 8,000", 50, 0.01),
    ("dantzig", "random 500 × 4,000", 30, 0.05),
    ("dantzig", "RS(19,3)", 9, 0.05),
    ("dantzig", "RS(31,3)", 15, 0.05),
    ("dantzig", "Gaussian 1,000 × 8,000", 50, 0.05),
    ("pursuit", "RS(31,3)", 15, 0),
    ("lasso", "RS(31,3)", 120, None),
    ("lasso", "random 5,000 × 200,000", 600, None),
    ("lasso", "random 500 × 4,000", 100, None),
    ("lasso", "Gaussian 1,000 × 8,000", 200, None),
    ("dantzig", "random 500 × 4,000", 100, None),
    ("dantzig", "RS(19,3)", 50, None),
    ("dantzig", "Gaussian 200 × 1,000", 48, None),
    ("pursuit", "random 500 × 4,000", 110, 0),
    ("pursuit", "Gaussian 200 × 1,000", 52, 0),
]


def instance(estimator, name, s, share):
    built = DESIGNS[name]()
    design = designs.from_graph(built, "l2") if isinstance(built, expanders.Graph) else built
    rng, (n, p) = np.random.default_rng(0), design.shape
    values = rng.choice([-1, 1], s) * rng.uniform(1, 2, s)
    y = design.columns(rng.choice(p, s, replace=False)) @ values
    y += SIGMA * (estimator != "pursuit") * rng.standard_normal(n)
    lam = (
        independent_level(design, SIGMA).lam0 if share is None else share * abs(design.T @ y).max()
    )
    return design, y, lam


def coordinate_descent(library, tol, X, y, lam):
    options = {"alpha": lam / y.size, "fit_intercept": False}
    if library == "celer":
        import celer

        model = celer.Lasso(tol=tol, max_iter=500, **options)
    elif library == "skglm":
        import skglm

        model = skglm.Lasso(tol=tol * lam / y.size * 100, max_iter=500, **options)
    else:
        from sklearn.linear_model import Lasso

        model = Lasso(tol=tol, max_iter=10**6, copy_X=False, **options)
    return model.fit(X, y).coef_


def highs(method, X, y, lam):
    """The sparse form: the residual and its correlations are variables, so XᵀX is never formed."""
    X, (n, p) = sparse.csc_array(X), X.shape
    rows, target, bounds = sparse.hstack([X, -X]), y, [(0, None)] * (2 * p)
    if lam:
        blocks = [[rows, sparse.eye_array(n), None], [None, X.T, -sparse.eye_array(p)]]
        rows, target = sparse.block_array(blocks), np.concatenate([y, np.zeros(p)])
        bounds += [(None, None)] * n + [(-lam, lam)] * p
    cost = np.arange(len(bounds)) < 2 * p
    options = {"presolve": False}
    x = linprog(cost, A_eq=rows, b_eq=target, bounds=bounds, method=method, options=options).x
    return x[:p] - x[p : 2 * p]


def with_cvxpy(X, y, lam):
    import cvxpy

    beta, residual = cvxpy.Variable(X.shape[1]), cvxpy.Variable(y.size)
    small = cvxpy.abs(X.T @ residual) <= lam if lam else residual == 0
    cvxpy.Problem(cvxpy.Minimize(cvxpy.norm1(beta)), [X @ beta + residual == y, small]).solve()
    return beta.value


def peers(estimator):
    """Each peer's settings, loosest first. The first that is accurate enough counts."""
    if estimator == "lasso":
        return {
            library: [
                partial(coordinate_descent, library, 10.0**-digits)
                for digits in (4, 6, 7, 8, 9, 11)
            ]
            for library in ("celer", "skglm", "scikit-learn")
        }
    return {
        "HiGHS interior point": [partial(highs, "highs-ipm")],
        "HiGHS simplex": [partial(highs, "highs-ds")],
        "cvxpy": [with_cvxpy],
    }


def accurate(estimator, X, y, lam, beta, least_norm):
    r = y - X @ beta
    correlation, norm = abs(X.T @ r).max(), abs(beta).sum()
    if estimator == "lasso":
        dual = r * lam / max(lam, correlation)
        return r @ r / 2 + lam * norm - (dual @ y - dual @ dual / 2) <= LASSO_GAP * (y @ y) / 2
    feasible = correlation <= lam + LP_ACCURACY * abs(X.T @ y).max()
    return feasible and abs(norm / least_norm - 1) <= LP_ACCURACY


def time_peer(row, name, least_norm, pipe):
    warnings.simplefilter("ignore")
    design, y, lam = instance(*row)
    X = sparse.csc_matrix(design.tocsc()) if design.graph else np.asfortranarray(design.toarray())
    settings = peers(row[0])[name]
    settings[0](X[:, :60], X[:, :2] @ np.ones(2), lam)
    for solve in settings:
        pipe.send("started")
        seconds, beta = best_time(partial(solve, X, y, lam), repeats=1)
        if accurate(row[0], X, y, lam, beta, least_norm):
            pipe.send("started")
            pipe.send(best_time(partial(solve, X, y, lam))[0] if seconds < 3 else seconds)
            return
    pipe.send(inf)


def peer_seconds(row, name, least_norm, limit):
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    child = context.Process(target=time_peer, args=(row, name, least_norm, theirs))
    child.start()
    theirs.close()
    answer = ours.recv()
    while answer == "started":
        answer = ours.recv() if ours.poll(limit) else inf
    child.kill()
    child.join()
    return answer


def main(words):
    print("| estimator | design | s | λ | ours | peers | best peer ÷ ours |\n" + "|---" * 7 + "|")
    for row in ROWS:
        estimator, name, s, share = row
        level = "noise level" if share is None else f"max/{1 / share:g}" if share else "none"
        if not all(word in f"{estimator} {name} {level}" for word in words):
            continue
        design, y, lam = instance(*row)
        solvers = {"lasso": designs.lasso, "dantzig": designs.dantzig}
        solve = partial(solvers[estimator], lam=lam) if lam else designs.basis_pursuit
        seconds, fit = best_time(partial(solve, design, y), repeats=7)
        least_norm = abs(fit.values).sum()
        if not (fit.converged and accurate(estimator, design, y, lam, fit.coef, least_norm)):
            raise SystemExit(f"our fit is not accurate on {row}")
        times = {}
        for peer in peers(estimator):
            # A peer that is far behind another need not finish.
            limit = min(PEER_SECONDS, 2 + 3 * min(times.values(), default=inf))
            times[peer] = peer_seconds(row, peer, least_norm, limit)
        best = min(times.values())
        listed = ", ".join(f"{peer} {time:.3g} s" for peer, time in times.items() if time < inf)
        ratio = f"{best / seconds:.3g}" if listed else f"> {PEER_SECONDS / seconds:.3g}"
        cells = estimator, name, s, level, f"{seconds:.3g} s", listed or "none in time", ratio
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
