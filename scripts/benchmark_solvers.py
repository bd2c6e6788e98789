"""Our estimators beside the best setting of each peer, at an accuracy that is checked here.

    scripts/run pip install --editable ".[benchmarks]"
    scripts/run python scripts/benchmark_solvers.py                  # the tables of the manual
    scripts/run python scripts/benchmark_solvers.py hard Dantzig     # rows that have every word

The tables are `easy`, `hard`, `large` and `shuffled`. Columns have unit length, entries have sizes
from 1 to 2 with random signs, and the noise is 0.01, or 0 for basis pursuit. Times are the best of
several runs after a warm-up, and leave out building the matrix. The Lasso's peers run at the
loosest tolerance that passes, and the LPs' peers on the sparse form of the whole problem, without
presolve. Each runs in a child process, which is stopped at the cap or once it is far behind.
"""

import argparse
import multiprocessing
import time
import warnings
from functools import lru_cache, partial
from math import inf

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

import designs
import expanders
from designs.guarantees.noise import independent_level

PEER_SECONDS = 10
SIGMA = 0.01
LASSO_GAP = 1e-8
LP_ACCURACY = 1e-6

DESIGNS = {
    "RS(101, 3), d = 50": lambda: expanders.reed_solomon(101, 3, 50),
    "RS(32, 4), d = 31": lambda: expanders.reed_solomon(32, 4, 31),
    "RS(19, 3)": lambda: expanders.reed_solomon(19, 3),
    "RS(31, 3)": lambda: expanders.reed_solomon(31, 3),
    "random 5,000 × 200,000, d = 12": lambda: expanders.random_left_regular(5000, 200_000, 12),
    "random 500 × 4,000, d = 8": lambda: expanders.random_left_regular(500, 4000, 8),
    "random 3,000 × 40,000, d = 8": lambda: expanders.random_left_regular(3000, 40_000, 8),
    "random 7,500 × 100,000, d = 8": lambda: expanders.random_left_regular(7500, 100_000, 8),
    "Gaussian 1,000 × 8,000": lambda: designs.gaussian(1000, 8000),
    "Gaussian 200 × 1,000": lambda: designs.gaussian(200, 1000),
}
# A row is (estimator, design, s, λ as a share of ‖Xᵀy‖∞, or None for the noise level).
TABLES = {
    "easy": [
        ("Lasso", "RS(101, 3), d = 50", 20, 0.01),
        ("Lasso", "RS(32, 4), d = 31", 10, 0.01),
        ("Lasso", "random 5,000 × 200,000, d = 12", 200, 0.01),
        ("Lasso", "Gaussian 1,000 × 8,000", 50, 0.01),
        ("Dantzig", "random 500 × 4,000, d = 8", 30, 0.05),
        ("Dantzig", "RS(19, 3)", 9, 0.05),
        ("Dantzig", "RS(31, 3)", 15, 0.05),
        ("Dantzig", "Gaussian 1,000 × 8,000", 50, 0.05),
        ("basis pursuit", "RS(31, 3)", 15, 0),
    ],
    "hard": [
        ("Lasso", "RS(31, 3)", 120, None),
        ("Lasso", "random 5,000 × 200,000, d = 12", 600, None),
        ("Lasso", "random 500 × 4,000, d = 8", 100, None),
        ("Lasso", "Gaussian 1,000 × 8,000", 200, None),
        ("Dantzig", "random 500 × 4,000, d = 8", 100, None),
        ("Dantzig", "RS(19, 3)", 50, None),
        ("Dantzig", "Gaussian 200 × 1,000", 48, None),
        ("basis pursuit", "random 500 × 4,000, d = 8", 110, 0),
        ("basis pursuit", "Gaussian 200 × 1,000", 52, 0),
    ],
    "large": [
        ("Dantzig", "random 3,000 × 40,000, d = 8", 400, None),
        ("Dantzig", "random 7,500 × 100,000, d = 8", 1000, None),
        ("basis pursuit", "random 7,500 × 100,000, d = 8", 1250, 0),
    ],
    "shuffled": [
        ("Lasso", "RS(101, 3), d = 50", 20, 0.01),
        ("Lasso", "RS(32, 4), d = 31", 10, 0.01),
        ("Lasso", "random 5,000 × 200,000, d = 12", 200, 0.01),
        ("Dantzig", "RS(101, 3), d = 50", 20, 0.05),
        ("Dantzig", "RS(19, 3)", 9, 0.05),
        ("basis pursuit", "RS(101, 3), d = 50", 20, 0),
        ("basis pursuit", "RS(31, 3)", 15, 0),
    ],
}


def instance(estimator, name, s, share):
    built = DESIGNS[name]()
    design = designs.from_graph(built, "l2") if isinstance(built, expanders.Graph) else built
    rng, (n, p) = np.random.default_rng(0), design.shape
    values = rng.choice([-1, 1], s) * rng.uniform(1, 2, s)
    y = design.columns(rng.choice(p, s, replace=False)) @ values
    y += SIGMA * (estimator != "basis pursuit") * rng.standard_normal(n)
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


def coordinate_descents(library):
    return [partial(coordinate_descent, library, 10.0**-digits) for digits in (4, 6, 7, 8, 9, 11)]


# Each peer's settings, loosest first. The first that is accurate enough counts.
LASSO_PEERS = {name: coordinate_descents(name) for name in ("skglm", "celer", "scikit-learn")}
LP_PEERS = {
    "HiGHS interior point": [partial(highs, "highs-ipm")],
    "HiGHS simplex": [partial(highs, "highs-ds")],
    "cvxpy": [with_cvxpy],
}


def lasso_gap(X, y, lam, beta):
    """As a share of ½‖y‖₂²."""
    r = y - X @ beta
    dual = r * lam / max(lam, abs(X.T @ r).max())
    return (r @ r + 2 * lam * abs(beta).sum() - 2 * dual @ y + dual @ dual) / (y @ y)


def accurate(estimator, X, y, lam, beta, least_norm):
    if estimator == "Lasso":
        return lasso_gap(X, y, lam, beta) <= LASSO_GAP
    correlation, norm = abs(X.T @ (y - X @ beta)).max(), abs(beta).sum()
    feasible = correlation <= lam + LP_ACCURACY * abs(X.T @ y).max()
    return feasible and abs(norm / least_norm - 1) <= LP_ACCURACY


def timed(clock, call):
    start = clock()
    result = call()
    return clock() - start, result


def our_seconds(clock, estimator, design, y, lam):
    """Our best time, and the ℓ₁ norm that a peer's answer must match."""
    solvers = {"Lasso": designs.lasso, "Dantzig": designs.dantzig}
    solve = partial(solvers[estimator], lam=lam) if lam else designs.basis_pursuit
    runs = [timed(clock, partial(solve, design, y)) for _ in range(7)]
    fit = runs[-1][1]
    least_norm = abs(fit.values).sum()
    if not (fit.converged and accurate(estimator, design, y, lam, fit.coef, least_norm)):
        raise SystemExit(f"our {estimator} is not accurate on {design}")
    return min(seconds for seconds, _ in runs), least_norm


@lru_cache(maxsize=1)
def stored_instance(row):
    design, y, lam = instance(*row)
    X = sparse.csc_matrix(design.tocsc()) if design.graph else np.asfortranarray(design.toarray())
    return X, y, lam


def warm_up(row, solve):
    warnings.simplefilter("ignore")
    X, _, lam = stored_instance(row)
    solve(X[:, :60], X[:, :2] @ np.ones(2), lam)


def run_peer(clock, row, solve, least_norm):
    seconds, beta = timed(clock, partial(solve, *stored_instance(row)))
    return seconds if accurate(row[0], *stored_instance(row), beta, least_norm) else inf


def peer_seconds(clock, row, settings, least_norm, limit, workers, name):
    """A peer's best time, or infinity. Its worker serves the next row too, unless stopped."""
    if name not in workers:
        workers[name] = multiprocessing.get_context("spawn").Pool(1)
    workers[name].apply(warm_up, (row, settings[0]))
    for solve in settings:
        run = partial(workers[name].apply_async, run_peer, (clock, row, solve, least_norm))
        try:
            seconds = run().get(limit)
        except multiprocessing.TimeoutError:
            workers.pop(name).terminate()
            break
        if seconds < inf:
            return min([seconds] + [run().get() for _ in range(2 if seconds < 3 else 0)])
    return inf


def beside_peers(clock, row, cap, workers):
    seconds, least_norm = our_seconds(clock, row[0], *instance(*row))
    times = {}
    for name, settings in (LASSO_PEERS if row[0] == "Lasso" else LP_PEERS).items():
        # A peer that is far behind another need not finish.
        limit = min(cap, 1 + 2 * min(times.values(), default=inf))
        times[name] = peer_seconds(clock, row, settings, least_norm, limit, workers, name)
    best = min(times, key=times.get)
    if times[best] == inf:
        return duration(seconds), f"none within {cap:g} s", f"over {two_digits(cap / seconds)}"
    return duration(seconds), f"{best}, {duration(times[best])}", two_digits(times[best] / seconds)


def beside_shuffled(clock, row):
    """The readings stay the same, so the two problems differ only in the order of the columns."""
    design, y, lam = instance(*row)
    # The two take turns, so that a change in the machine's speed meets both.
    times = [our_seconds(clock, row[0], X, y, lam)[0] for X in 2 * (design, design.shuffled())]
    plain, mixed = min(times[::2]), min(times[1::2])
    return duration(plain), duration(mixed), f"{mixed / plain:.2f}"


def at_two_tolerances(clock, row):
    """For sizes that are too large to wait for a peer."""
    design, y, lam = instance(*row)
    solve = partial(designs.dantzig, lam=lam) if lam else designs.basis_pursuit
    cells = []
    for tol in (1e-4, 1e-8):
        runs = [timed(clock, partial(solve, design, y, tol=tol)) for _ in range(2)]
        if not (fit := runs[-1][1]).converged:
            raise SystemExit(f"our {row[0]} did not converge on {design}")
        cells.append(duration(min(seconds for seconds, _ in runs)))
    return f"{fit.support.size:,}", *cells


def two_digits(number):
    return f"{number:.1f}" if 1 <= number < 9.95 else f"{float(f'{number:.2g}'):,g}"


def duration(seconds):
    return f"{two_digits(1000 * seconds)} ms" if seconds < 0.1 else f"{two_digits(seconds)} s"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("words", nargs="*", help="keep the rows that have all of these")
    parser.add_argument("--cap", type=float, default=PEER_SECONDS, help="a peer's time, in seconds")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    options, workers = parser.parse_args(), {}
    clock = time.process_time if options.cpu_time else time.perf_counter
    words = [word.lower() for word in options.words]
    for table, rows in TABLES.items():
        chosen = [row for row in rows if all(w in f"{table} {row[:2]}".lower() for w in words)]
        if not chosen:
            continue
        if table == "shuffled":
            measure, headings = beside_shuffled, ("as built", "shuffled", "ratio")
        elif table == "large":
            measure, headings = at_two_tolerances, ("support", "`tol=1e-4`", "default")
        else:
            measure = partial(beside_peers, cap=options.cap, workers=workers)
            headings = "ours", "best peer", "times faster"
        print(f"\n{table}:\n")
        print_row("estimator", "design", "s", *headings)
        print("|---" * 6 + "|")
        for row in chosen:
            print_row(*row[:3], *measure(clock, row))
    for worker in workers.values():
        worker.terminate()


if __name__ == "__main__":
    main()
