"""Our estimators on operators, beside textbook FISTA, PyLops' FISTA and spgl1.

    scripts/run pip install --editable ".[benchmarks]"
    scripts/run python scripts/benchmark_operators.py            # the table of the manual
    scripts/run python scripts/benchmark_operators.py --figure   # its picture

Ours runs with tol=1e-6 until it has shown that it converged. A peer is stopped from outside as soon
as a vector that it multiplies is good enough: by the same gap and constraint, or for Xβ = y, by
lying within 1e-4 of our solution. It is told the operator's norm, and that solution's λ or ‖β‖₁.
All run on one thread, and are timed by the CPU's clock.
"""

import argparse
import re
from contextlib import suppress
from functools import cache, partial
from math import sqrt
from pathlib import Path
from time import process_time

import numpy as np
import pylops
import spgl1
from benchmark_solvers import SIGMA, duration, lasso_gap, print_row, two_digits
from matplotlib.figure import Figure
from scipy import fft
from scipy.sparse.linalg import LinearOperator, lsqr, svds

import designs
import expanders
from expanders._support.threads import one_blas_thread, thread_limit

DOCS = Path(__file__).parents[1] / "docs"
TOL, DISTANCE, LAM = 1e-6, 1e-4, 0.053
PRODUCTS_PER_CHECK = 5


class Stopped(Exception):
    pass


class Watched(LinearOperator):
    """Counts products and time, and ends a run that is done or late. Checks are not timed."""

    def __init__(self, operator, is_done=None, seconds=np.inf):
        super().__init__(float, operator.shape)
        self.operator, self.is_done, self.limit = operator, is_done, seconds
        self.products, self.finished, self.start = 0, False, process_time()

    @property
    def seconds(self):
        return process_time() - self.start

    def _matvec(self, beta):
        if self.is_done and self.products % PRODUCTS_PER_CHECK == 0:
            before = process_time()
            self.finished = self.is_done(beta)
            self.start += process_time() - before
            if self.finished or self.seconds > self.limit:
                raise Stopped
        self.products += 1
        return self.operator.matvec(beta)

    def _rmatvec(self, r):
        self.products += 1
        return self.operator.rmatvec(r)


@cache
def manual_example():
    """The names that the manual's example of an image defines."""
    section = (DOCS / "solvers.md").read_text("utf-8").partition("## Operators")[2]
    names = {"np": np, "designs": designs, "expanders": expanders}
    exec(re.search(r"```python\n(.*?)```", section, re.S)[1], names)
    return names


def image():
    names = manual_example()
    return names["X"] @ names["wavelets"], names["beta"]


def cosines(n=9000, p=65_536, s=1000):
    rng, beta = np.random.default_rng(0), np.zeros(p)
    beta[rng.choice(p, s, replace=False)] = rng.choice([-1, 1], s) * rng.uniform(1, 2, s)
    basis = LinearOperator((p, p), partial(fft.idct, norm="ortho"), partial(fft.dct, norm="ortho"))
    return designs.from_graph(expanders.random_left_regular(n, p, 8), "l2") @ basis, beta


def textbook_fista(A, y, lam, step):
    beta = ahead = np.zeros(A.shape[1])
    t = 1.0
    while True:
        moved = ahead + step * A.rmatvec(y - A.matvec(ahead))
        last, beta = beta, moved - np.clip(moved, -step * lam, step * lam)
        last_t, t = t, (1 + sqrt(1 + 4 * t * t)) / 2
        ahead = beta + (last_t - 1) / t * (beta - last)


def pylops_fista(A, y, lam, step):
    operator = pylops.aslinearoperator(A)
    pylops.optimization.sparsity.fista(operator, y, niter=10**6, eps=2 * lam, alpha=step, tol=0)


def ours(estimator, A, y):
    if estimator == "Lasso":
        return designs.lasso(A, y, LAM, tol=TOL)
    epsilon = SIGMA * sqrt(y.size) if "ε" in estimator else 0
    return designs.basis_pursuit(A, y, TOL, epsilon=epsilon)


def peers(estimator, A, y, solution):
    """Each peer as a function of the operator, and the test that ends its run."""
    r, step = y - A @ solution, 1 / svds(A, 1, tol=1e-4, return_singular_vectors=False)[0] ** 2
    lam, tight = abs(A.T @ r).max(), {"iter_lim": 10**6, "opt_tol": 1e-16, "bp_tol": 1e-12}
    if estimator == "Lasso":
        spg = partial(spgl1.spg_lasso, b=y, tau=abs(solution).sum(), **tight)
    elif "ε" in estimator:
        spg = partial(spgl1.spg_bpdn, b=y, sigma=np.linalg.norm(r), **tight)
    else:
        spg = partial(spgl1.spg_bp, b=y, iter_lim=10**6, opt_tol=1e-6, bp_tol=1e-12)
        # FISTA reaches basis pursuit only as λ falls. This λ shrinks by half of what is allowed.
        active = np.flatnonzero(solution)
        curvature = np.sum((A @ (np.arange(A.shape[1]) == active[-1])) ** 2)
        lam = DISTANCE / 2 * curvature * np.linalg.norm(solution) / sqrt(active.size)

    def is_done(beta):
        if estimator == "Lasso":
            return lasso_gap(A, y, LAM, beta) <= TOL
        if "ε" in estimator:
            rest = y - A @ beta
            length, epsilon = np.linalg.norm(rest), SIGMA * sqrt(y.size)
            least = (rest @ y - epsilon * length) / abs(A.T @ rest).max()
            return length <= epsilon * (1 + TOL) and least >= (1 - TOL) * abs(beta).sum()
        return np.linalg.norm(beta - solution) <= DISTANCE * np.linalg.norm(solution)

    given = {"y": y, "lam": LAM if estimator == "Lasso" else lam, "step": step}
    return [partial(textbook_fista, **given), partial(pylops_fista, **given), spg], is_done


@one_blas_thread()
@thread_limit(1)
def measure(estimator, instance, cap):
    A, beta = instance()
    noise = np.random.default_rng(1).normal(0, SIGMA, A.shape[0])
    y = A @ beta + noise * (estimator != "basis pursuit")
    ours(estimator, A, y)
    watched = Watched(A)
    fit = ours(estimator, watched, y)
    seconds = watched.seconds
    if not fit.converged or (estimator == "Lasso" and lasso_gap(A, y, LAM, fit.coef) > TOL):
        raise SystemExit(f"our {estimator} is not accurate")
    cells = [f"{duration(seconds)} ({watched.products})"]
    solvers, is_done = peers(estimator, A, y, fit.coef)
    for solve in solvers:
        watched = Watched(A, is_done, cap)
        with suppress(Stopped):
            solve(watched)
        ratio = f"{two_digits(watched.seconds / seconds)}× ({watched.products:,})"
        gave_up = not watched.finished and watched.seconds < cap
        cells.append("gave up" if gave_up else ratio if watched.finished else f"over {ratio}")
    return cells


def draw_figure():
    names = manual_example()
    X, wavelets = names["X"], names["wavelets"]
    pictures = {
        "image": wavelets @ names["beta"],
        "least squares": lsqr(X, names["y"])[0],
        "basis pursuit": wavelets @ names["fit"].coef,
    }
    figure = Figure(figsize=(9, 3.3), layout="constrained")
    for axes, (title, pixels) in zip(figure.subplots(1, 3), pictures.items(), strict=True):
        axes.imshow(pixels.reshape(512, 512), cmap="gray", vmin=0, vmax=1)
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig(DOCS / "figures" / "wavelets.png")


ROWS = [
    ("Lasso", "DCT", cosines),
    ("basis pursuit", "DCT", cosines),
    ("basis pursuit, ε = σ√n", "DCT", cosines),
    ("basis pursuit", "image", image),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("words", nargs="*", help="keep the rows that have all of these")
    parser.add_argument("--cap", type=float, default=10, help="a peer's time, in seconds")
    parser.add_argument("--figure", action="store_true", help="draw the manual's picture instead")
    options = parser.parse_args()
    if options.figure:
        draw_figure()
        return
    print_row("estimator", "operator", "ours", "FISTA", "PyLops' FISTA", "spgl1")
    print("|---" * 6 + "|")
    for estimator, name, instance in ROWS:
        if all(word.lower() in f"{estimator} {name}".lower() for word in options.words):
            print_row(estimator, name, *measure(estimator, instance, options.cap))


if __name__ == "__main__":
    main()
