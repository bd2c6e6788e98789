"""The recovery threshold under the default budget, beside a plain search with HiGHS's LPs.

scripts/run python scripts/benchmark_threshold.py
"""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from timing import best_time

import designs
import expanders

# Beyond this many entries, one LP of the plain search takes minutes.
PEER_ENTRIES = 50_000


def without_an_edge(design):
    matrix = design.tocsc()
    matrix.data[0] = 0
    return designs.from_matrix(matrix)


DESIGNS = {
    "`plan(2000, 3)`": designs.plan(2000, 3).build(),
    "`random_left_regular(230, 2000, 15, 0)`": expanders.random_left_regular(230, 2000, 15, 0),
    "`gaussian(230, 2000)`": designs.gaussian(230, 2000),
    "`guv(8, 5, 2, 2, p=20_000)`": expanders.guv(8, 5, 2, 2, p=20_000),
    '`plan(10**5, 5, "recovery")`, less an edge': without_an_edge(
        designs.plan(10**5, 5, "recovery").build()
    ),
    '`plan(10**6, 10, "recovery")`': designs.plan(10**6, 10, "recovery").build(),
    "`reed_solomon(179, 4, 75, 10**9)`": expanders.reed_solomon(179, 4, 75, 10**9),
    "`random_left_regular(2000, 20000, 16, 0)`": expanders.random_left_regular(2000, 20000, 16, 0),
}


def plain_search(matrix):
    """Minimise ‖γ‖₁ over Xγ = 0 and ⟨v, γ⟩ = 1, and take one more of γ's largest entries as v."""
    n, p = matrix.shape
    v = np.eye(1, p)[0]
    for size in range(2, n):
        rows = sparse.vstack([matrix, v[None]])
        parts = linprog(np.ones(2 * p), A_eq=sparse.hstack([rows, -rows]), b_eq=np.eye(n + 1)[n]).x
        gamma = parts[:p] - parts[p:]
        order = np.argsort(-abs(gamma))
        if abs(gamma[order[: size - 1]]).sum() >= abs(gamma).sum() / 2 - 1e-9:
            return size - 1
        v = np.sign(gamma) * np.isin(np.arange(p), order[:size])
    return None


for small in (expanders.reed_solomon(7, 3), expanders.guv(4, 3, 2, 2)):
    designs.recovery_threshold(small)  # Compiles the kernels.
designs.recovery_threshold(without_an_edge(designs.from_graph(expanders.reed_solomon(7, 3))))

print("| design | shape | proved up to | fails at | time | the plain search |\n" + "|---" * 6 + "|")
for name, source in DESIGNS.items():
    X = source if isinstance(source, designs.Design) else designs.from_graph(source)
    seconds, bound = best_time(partial(designs.recovery_threshold, X), repeats=1)
    peer = ""
    if X.nnz <= PEER_ENTRIES:
        peer_seconds, size = best_time(partial(plain_search, X.tocsc()), repeats=1)
        peer = f"fails at {size} and takes {peer_seconds / seconds:.1f} times as long"
    shape = f"{X.shape[0]:,} × {X.shape[1]:,}"
    print(f"| {name} | {shape} | {bound.lower} | {bound.upper + 1} | {seconds:.2g} s | {peer} |")
