"""With NUMBA_DISABLE_JIT=1 the kernels run as plain Python, silently and with the same results."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import designs
import expanders
from designs.strict_json import dumps, plain


def graphs():
    yield from (expanders.reed_solomon(q=q, k=3, degree=4) for q in (5, 8, 9))
    yield expanders.guv(q=4, k=4, m=2, h=2)
    yield expanders.guv(q=3, k=3, m=2, h=2)
    yield expanders.greedy(n=24, p=40, degree=3)
    yield expanders.greedy(n=12, p=200, degree=4)
    yield expanders.random_left_regular(n=90, p=12, degree=70)
    yield designs.plan(p=60, s=1, guarantee="recovery", family="subsets").build().graph
    yield designs.plan(p=300, s=1, family="shortened").build().graph


def results():
    """Small cases that reach the kernels of both packages."""
    rng, exact, rounded = np.random.default_rng(0), [], []
    for graph in graphs():
        design = designs.from_graph(graph, "binary").shuffled(1)
        exact += [design.sha256, design.T @ rng.integers(9, size=graph.n)]
    for q in (2**20, 3**13, 2**31 - 1):
        exact.append(expanders.reed_solomon(q=q, k=2, degree=3).neighbors([q * q - 2]))
    graph = expanders.random_left_regular(n=20, p=30, degree=4)
    exact += [str(expanders.overlap(graph)), str(expanders.expansion(graph, 3))]

    design = designs.from_graph(expanders.reed_solomon(q=7, k=3), "l2")
    signal = np.zeros(343)
    signal[[5, 200]] = 2, -3
    y = design @ signal + 0.01 * rng.standard_normal(49)
    for fit in (
        designs.lasso(design, y, 0.1),
        designs.lasso(np.asarray(design), y, 0.1),
        designs.dantzig(design, y, 0.1),
        designs.basis_pursuit(graph, rng.standard_normal(graph.n)),
        designs.basis_pursuit(design, design @ signal),
        designs.recover(design, y, 2, 0.01),
        designs.recover(design, y, 2, 0.01, method="list-recovery"),
    ):
        rounded += [*fit.support, *fit.values]
    return plain({"exact": exact, "rounded": rounded})


def test_plain_python_gives_the_compiled_results():
    command = [sys.executable, "-W", "error::RuntimeWarning", __file__]
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    run = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert (run.returncode, run.stderr) == (0, "")
    interpreted, compiled = json.loads(run.stdout), results()
    assert interpreted["exact"] == compiled["exact"]
    assert interpreted["rounded"] == pytest.approx(compiled["rounded"], abs=1e-6)


if __name__ == "__main__":
    print(dumps(results()))
