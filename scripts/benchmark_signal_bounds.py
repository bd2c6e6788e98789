"""How tight the bounds for one signal are, how often they exist, and what they cost."""

from statistics import fmean
from time import process_time

import numpy as np

import designs
import expanders
from designs.guarantees.noise import independent_level

SIGMA, SIGNALS = 0.01, 20
CASES = [
    ("random 230 × 2,000", expanders.random_left_regular(p=2000, n=230, degree=15), (10, 20, 30)),
    ("Gaussian 230 × 2,000", designs.gaussian(230, 2000), (20, 35)),
    ("GUV(8, 4, 2, 2)", expanders.guv(8, 4, 2, 2), (20, 40)),
]


def measure(X, s, rng):
    """For each estimator, the errors over their bounds. None if there are no bounds."""
    n, p = X.shape
    beta, lam = np.zeros(p), independent_level(X, SIGMA).lam0
    beta[rng.choice(p, s, replace=False)] = rng.choice([-1, 1], s) * rng.uniform(1, 2, s)
    y, ratios = X @ beta + SIGMA * rng.standard_normal(n), []
    for estimator in ("lasso", "dantzig"):
        start = process_time()
        if (bounds := designs.signal_bounds(X, beta, SIGMA, lam, estimator)) is None:
            return None
        seconds = process_time() - start
        error = getattr(designs, estimator)(X, y, lam).coef - beta
        ratios += [np.linalg.norm(X @ error) / bounds.prediction, abs(error).sum() / bounds.l1]
    return [*ratios, seconds]


def main():
    print("design, s, share bounded; mean error / bound: Lasso prediction, ℓ₁, Dantzig prediction,")
    print("ℓ₁; seconds of CPU a signal")
    for name, matrix, sizes in CASES:
        X = matrix if isinstance(matrix, designs.Design) else designs.from_graph(matrix, "l2")
        for s in sizes:
            rng = np.random.default_rng(s)
            rows = list(filter(None, (measure(X, s, rng) for _ in range(SIGNALS))))
            means = " ".join(f"{fmean(column):.3f}" for column in zip(*rows, strict=True))
            print(f"{name:22} {s:3} {len(rows) / SIGNALS:5.0%}  {means}")


if __name__ == "__main__":
    main()
