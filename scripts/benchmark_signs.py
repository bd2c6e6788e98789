"""Signed `greedy` graphs beside Gaussian matrices: `errors`, `degrees` or `speed`.

A trial draws a signal, a noise and a fresh Gaussian matrix, and gives all designs the same signal
and noise. Columns have unit ℓ₂ norm, entries have sizes 1 to 2, and the Lasso runs at the λ of
`compare`. A ratio is the geometric mean over the trials, with its 95% interval.
"""

import sys
from functools import partial

import numpy as np
from timing import best_time

import designs
import expanders
from designs.guarantees.noise import union_quantile
from designs.guarantees.transition import gaussian_sparsity
from designs.simulation.intervals import paired_ratio

SIGMA = 0.1
TRIALS = 400
# As a share of the s at which basis pursuit fails without noise. With noise, the Lasso starts to
# lose the support here.
SHARE_OF_TRANSITION = 0.6
SHAPES = [(230, 2000, 15), (512, 4096, 12), (1000, 5000, 24), (200, 10_000, 12)]
TIMED_SHAPES = [*SHAPES, (5000, 100_000, 12), (5000, 100_000, 24)]


def over_welch(design):
    """The sum of the squared inner products of all unit columns, over Welch's bound p²/n."""
    (n, p), matrix = design.shape, design.normalized("l2").tocsc()
    return float(((matrix @ matrix.T).data ** 2).sum()) * n / p**2


def gaussian_over_welch(n, p):
    """The mean for independent unit columns, whose squared inner product is 1/n on average."""
    return 1 + (n - 1) / p


def lasso_errors(contenders, s):
    """For each contender and then for Gaussian matrices, the ℓ₁ error of each trial."""
    n, p = contenders[0].shape
    errors = np.empty((len(contenders) + 1, TRIALS))
    for trial in range(TRIALS):
        rng = np.random.default_rng([n, s, trial])
        beta, noise = np.zeros(p), SIGMA * rng.standard_normal(n)
        beta[rng.choice(p, s, replace=False)] = rng.choice([-1, 1], s) * rng.uniform(1, 2, s)
        gaussian = rng.standard_normal((p, n))
        gaussian /= np.sqrt(np.einsum("ij,ij->i", gaussian, gaussian))[:, None]
        for place, design in enumerate([*contenders, gaussian.T]):
            fit = designs.lasso(design, design @ beta + noise, SIGMA * union_quantile(p))
            error = beta.copy()
            error[fit.support] -= fit.values
            errors[place, trial] = abs(error).sum()
    return errors


def ratio_text(ours, theirs):
    ratio = paired_ratio(ours, theirs)
    return f"{ratio.value:.3f} ({ratio.low:.3f} to {ratio.high:.3f})"


def greedy(n, p, degree):
    return designs.from_graph(expanders.greedy(n, p, degree), "l2")


def errors():
    yield "graph", "s", "0/1 ÷ Gaussian", "signed ÷ Gaussian"
    graphs = {f"{n:,} × {p:,}, d = {degree}": greedy(n, p, degree) for n, p, degree in SHAPES}
    graphs["GUV(8,4,2,2)"] = designs.from_graph(expanders.guv(8, 4, 2, 2), "l2")
    for name, plain in graphs.items():
        s = round(SHARE_OF_TRANSITION * gaussian_sparsity(*plain.shape))
        *ours, theirs = lasso_errors([plain, plain.signed()], s)
        yield name, s, *(ratio_text(own, theirs) for own in ours)


def degrees(n=512, p=4096, tried=(4, 6, 8, 12, 16, 24, 32, 48)):
    s = round(SHARE_OF_TRANSITION * gaussian_sparsity(n, p))
    yield f"d, at {n} × {p:,} and s = {s}", "signed ÷ Gaussian", "÷ Welch's bound"
    signed = [greedy(n, p, degree).signed() for degree in tried]
    *ours, theirs = lasso_errors(signed, s)
    for degree, design, own in zip(tried, signed, ours, strict=True):
        yield degree, ratio_text(own, theirs), f"{over_welch(design):.3f}"
    yield "Gaussian", 1, f"{gaussian_over_welch(n, p):.3f}"


def speed():
    yield (
        *("graph", "greedy, s", "signed, s", "Xᵀr ÷ 0/1", "columns ÷ 0/1"),
        *(f"{name} ÷ Welch's bound" for name in ("0/1", "signed", "Gaussian")),
    )
    greedy(10, 20, 2).signed()
    for n, p, degree in TIMED_SHAPES:
        growing, plain = best_time(partial(greedy, n, p, degree), 1)
        signing, signed = best_time(plain.signed, 1)
        rng = np.random.default_rng(0)
        calls = {"correlate": rng.standard_normal(n), "columns": rng.integers(p, size=1000)}
        times = [
            [best_time(partial(getattr(X, name), argument), 50)[0] for X in (signed, plain)]
            for name, argument in calls.items()
        ]
        yield (
            f"{n:,} × {p:,}, d = {degree}",
            *(f"{value:.2f}" for value in (growing, signing, *(a / b for a, b in times))),
            *(
                f"{w:.3f}"
                for w in (over_welch(plain), over_welch(signed), gaussian_over_welch(n, p))
            ),
        )


if __name__ == "__main__":
    for table in sys.argv[1:] or ["errors", "degrees", "speed"]:
        for line in {"errors": errors, "degrees": degrees, "speed": speed}[table]():
            print("|", " | ".join(map(str, line)), "|", flush=True)
        print()
