"""The whole of `recover`, beside scikit-learn's Lasso with a least-squares refit.

The peer fits at the λ of the noise level, refits its support and drops the weak entries. It checks
nothing. Usage: benchmark_recover.py [few | many | plot [FILE]]
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse.linalg import lsqr
from sklearn.linear_model import Lasso
from timing import best_time

import designs
import expanders
from designs.experiments.report import plots
from designs.guarantees.noise import union_quantile


def random(n, p, degree):
    return designs.from_graph(expanders.random_left_regular(n, p, degree, 0), "binary")


def planned(p, s):
    return designs.plan(p, s, "recovery").build("binary")


FEW = {
    "the `recovery` plan for 384": (partial(planned, 384, 2), 2),
    "the `recovery` plan for 20,000": (partial(planned, 20_000, 10), 10),
    "the `recovery` plan for 10⁶": (partial(planned, 10**6, 10), 10),
    "random 300 × 20,000, d = 12": (partial(random, 300, 20_000, 12), 30),
    "random 210 × 10⁶, d = 16": (partial(random, 210, 10**6, 16), 10),
    "Gaussian 200 × 2,000": (partial(designs.gaussian, 200, 2000), 10),
}
# (p, s, rows, degree, sigma, the largest entry)
MANY = [
    (10**6, 1000, 16_000, 8, 1, 10),
    (10**5, 1000, 6000, 8, 1, 10),
    (10**5, 1000, 6000, 8, 1, 500),
    (10**6, 10_000, 55_000, 7, 1, 10),
    (10**6, 10_000, 55_000, 7, 1, 500),
    (10**6, 10_000, 33_000, 7, 0, 10),
]


def draw(X, s, sigma=1, smallest=5, largest=10, seed=0):
    rng = np.random.default_rng(seed)
    support = np.sort(rng.choice(X.shape[1], s, replace=False))
    values = rng.choice([-1, 1], s) * smallest * (largest / smallest) ** rng.random(s)
    return support, X.columns(support) @ values + sigma * rng.standard_normal(X.shape[0])


def our_seconds(X, support, y, sigma, repeats=2):
    seconds, result = best_time(partial(designs.recover, X, y, support.size, sigma), repeats)
    assert result.reliable
    assert np.array_equal(result.support, support)
    return seconds, result.method


def peer_seconds(X, support, y):
    """Its time at unit noise, and whether it finds the support."""
    matrix, quantile = X.tocsc() if X.graph else X.toarray(), union_quantile(X.shape[1])

    def fit():
        lasso = Lasso(quantile * X.max_column_norm / X.shape[0], fit_intercept=False)
        found = np.flatnonzero(lasso.fit(matrix, y).coef_)
        return found[abs(lsqr(matrix[:, found], y)[0]) * X.max_column_norm > quantile]

    seconds, found = best_time(fit, repeats=1)
    return seconds, np.array_equal(found, support)


def few():
    print("| design | s | with `sigma` | without | Lasso and refit | times faster |")
    print("|---|---|---|---|---|---|")
    for name, (build, s) in FEW.items():
        X, times = build(), []
        for seed in range(3):
            support, y = draw(X, s, 1, 20 / X.max_column_norm, 40 / X.max_column_norm, seed)
            ours = [our_seconds(X, support, y, sigma)[0] for sigma in (1, None)]
            times.append([*ours, peer_seconds(X, support, y)[0]])
        medians = 1000 * np.median(times, axis=0)
        cells = " | ".join(f"{ms:,.0f} ms" for ms in medians)
        print(f"| {name} | {s} | {cells} | {medians[2] / medians[0]:.2g} |", flush=True)


def many():
    print("| p | s | rows, degree | σ | entries | decoder | time |")
    print("|---|---|---|---|---|---|---|")
    for p, s, n, degree, sigma, largest in MANY:
        X = random(n, p, degree)
        seconds, method = our_seconds(X, *draw(X, s, sigma, largest=largest), sigma)
        cells = f"{p:,} | {s:,} | {n:,}, {degree} | {sigma} | 5 to {largest} | `{method}`"
        print(f"| {cells} | {seconds:.2g} s |", flush=True)


def plot(path="docs/figures/time-against-s.png"):
    sizes, ours, theirs = [100, 300, 1000, 3000, 10_000], [], []
    for s in sizes:
        X = random(16 * s, 10**6, 8)
        support, y = draw(X, s)
        ours.append(our_seconds(X, support, y, 1)[0])
        seconds, is_right = peer_seconds(X, support, y)
        theirs.append(seconds)
        print(f"s = {s}: {ours[-1]:.2g} s, the peer {seconds:.2g} s, right: {is_right}", flush=True)
    series = [
        plots.Series("recover, with its checks", sizes, ours, 0, "-", "o"),
        plots.Series("Lasso and refit", sizes, theirs, 1, "-", "s"),
    ]
    title = "10⁶ columns of degree 8, and 16 rows an entry"
    figure = plots.Plot(Path(path).stem, title, "entries s", "seconds", series, log="xy")
    Path(path).write_bytes(plots.render(figure)["png"])


if __name__ == "__main__":
    parts = {"few": few, "many": many, "plot": plot}
    for part in sys.argv[1:2] or parts:
        parts[part](*sys.argv[2:])
