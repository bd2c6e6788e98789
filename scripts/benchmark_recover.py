"""`recover` on clean readings, beside scikit-learn's Lasso at the λ of the same noise level.

The peer only fits. It chooses no support, and checks nothing.
"""

from functools import partial

import numpy as np
from sklearn.linear_model import Lasso
from timing import best_time

import designs
import expanders
from designs.guarantees.noise import independent_level
from designs.simulation.signals import sparse_signal

CASES = {
    "the `recovery` plan for 384": (lambda: designs.plan(384, 2, "recovery").build("binary"), 2),
    "the `recovery` plan for 20,000": (
        lambda: designs.plan(20_000, 10, "recovery").build("binary"),
        10,
    ),
    "the `recovery` plan for 10⁶": (
        lambda: designs.plan(10**6, 10, "recovery").build("binary"),
        10,
    ),
    "random 300 × 20,000, d = 12": (lambda: random(300, 20_000, 12), 30),
    "random 210 × 10⁶, d = 16": (lambda: random(210, 10**6, 16), 10),
    "Gaussian 200 × 2,000": (lambda: designs.gaussian(200, 2000), 10),
}
TRIALS = 7


def random(n, p, degree):
    return designs.from_graph(expanders.random_left_regular(n, p, degree, 0), "binary")


def main():
    print("| design | s | with `sigma` | without | scikit-learn's Lasso | times faster |")
    print("|---|---|---|---|---|---|")
    for name, (build, s) in CASES.items():
        X = build()
        matrix = X.tocsc() if X.graph else X.toarray()
        lasso = Lasso(independent_level(X, 1).lam0 / X.shape[0])
        times = []
        for trial in range(TRIALS):
            rng = np.random.default_rng(trial)
            signal = sparse_signal(rng, X.shape[1], s, 20 / X.max_column_norm)
            y = signal.image(X) + rng.standard_normal(X.shape[0])
            calls = [partial(designs.recover, X, y, s, sigma) for sigma in (1, None)]
            calls += [partial(lasso.fit, matrix, y)] * (trial < 3)
            times.append(
                [best_time(call, repeats=1)[0] for call in calls] + [np.nan] * (trial >= 3)
            )
        known, unknown, theirs = 1000 * np.nanmedian(times, axis=0)
        cells = [
            name,
            s,
            *(f"{ms:,.0f} ms" for ms in (known, unknown, theirs)),
            f"{theirs / known:.2g}",
        ]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
