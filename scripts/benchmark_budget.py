"""What the budget of `compare` counts for a fit, beside its time on one core.

Run it with one thread after a change to a solver, and adjust comparison/costs.py if they part.
"""

from dataclasses import astuple
from functools import partial

import numpy as np
from timing import best_time

import designs
import expanders
from designs.experiments.comparison.costs import Costs
from designs.experiments.comparison.estimators import Estimator
from designs.experiments.comparison.names import ESTIMATORS
from designs.guarantees.noise import union_quantile
from designs.guarantees.one_signal.certificate import certify
from designs.simulation.signals import sparse_signal

SIZES = [(2000, 3), (20_000, 10), (1_000_000, 10)]
SHARES_OF_THE_TRANSITION = (0.02, 0.2, 0.4, 0.55, 0.7)
SIGMA, LONGEST_COUNT = 0.1, 5

for p, planned_s in SIZES:
    plan = designs.plan(p, planned_s)
    random = designs.from_graph(expanders.random_left_regular(plan.n, p, plan.degree), "l2")
    for name, design in {plan.family: plan.build("l2"), "random": random}.items():
        costs, rng = Costs.of(design), np.random.default_rng(0)
        for method in (*ESTIMATORS, "bounds"):
            cells = []
            for share in SHARES_OF_THE_TRANSITION:
                s = max(1, round(share * costs.transition))
                signal = sparse_signal(rng, p, s)
                y = signal.image(design) + rng.normal(0, SIGMA, plan.n)
                if method == "bounds":
                    count, work = costs.bounds(s), partial(certify, design, *astuple(signal))
                else:
                    estimator, lam = Estimator(method, method), SIGMA * union_quantile(p)
                    count = costs.fit(estimator, s, noisy=True)
                    work = partial(estimator, design, y, lam, SIGMA)
                if count <= LONGEST_COUNT:
                    cells.append(f"s = {s}: {count:.2g} / {best_time(work)[0]:.2g} s")
            print(f"{plan.n:,} × {p:,}, {name}, {method}, counted / measured:")
            print(f"  {'; '.join(cells) or 'too slow to try'}")
