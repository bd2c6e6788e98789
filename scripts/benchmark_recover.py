"""`recover` on 10^9 columns, beside one product of the same design through SciPy."""

import resource
from functools import partial

import numpy as np
from timing import best_time

import designs
import expanders

S, SIGMA = 10, 0.01

graph = expanders.reed_solomon(179, 4, degree=75, p=10**9)
design = designs.from_graph(graph, "l2")
rng = np.random.default_rng(0)
support = np.sort(rng.choice(graph.p, S, replace=False))
y = design.columns(support) @ (rng.choice([-1, 1], S) * rng.uniform(1, 2, S))
y += SIGMA * rng.standard_normal(graph.n)

sample = np.arange(10**5)
streamed = best_time(lambda: design.columns(sample).T @ y)[0] * graph.p / sample.size
print(f"one product through SciPy, extrapolated from {sample.size:,} columns: {streamed:.0f} s")
for sigma in (SIGMA, None):
    seconds, result = best_time(partial(designs.recover, design, y, S, sigma), repeats=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(
        f"sigma = {sigma}: {seconds:.1f} s ({seconds / streamed:.2f} of that product), "
        f"peak {peak:.0f} MB, right support: {np.array_equal(result.support, support)}, "
        f"reliable: {result.reliable}, error bar: {result.error_bar}"
    )
