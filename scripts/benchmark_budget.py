"""What the budget of `compare` counts for a fit, beside its time on one core.

Run it with one thread after a change to a solver, and adjust comparison/costs.py if they part.
"""

from functools import partial

import numpy as np
from timing import best_time

import designs
import expanders
from designs.experiments.comparison.costs import Costs
from designs.experiments.comparison.estimators import chosen_estimators
from designs.experiments.comparison.names import ESTIMATORS
from designs.guarantees.noise import union_quantile
from designs.simulation.signals import sparse_signal

SIZES = [(2000, 3), (20_000, 10), (1_000_000, 10)]
SHARES_OF_THE_TRANSITION = (0.02, 0.2, 0.4, 0.55, 0.7)
SIGMA, LONGEST_COUNT = 0.1, 5

for p, planned_s in SIZES:
    plan = designs.plan(p, planned_s)
    random = designs.from_graph(expanders.random_left_regular(plan.n, p, plan.degree), "l2")
    for name, design in {plan.family: plan.build("l2"), "random": random}.items():
        costs, rng = Costs.of(design), np.random.default_rng(0)
        for estimator in chosen_estimators(ESTIMATORS).values():
            cells = []
            for share in SHARES_OF_THE_TRANSITION:
                s = max(1, round(share * costs.transition))
                if (count := costs.fit(estimator, s, noisy=True)) <= LONGEST_COUNT:
                    y = sparse_signal(rng, p, s).image(design) + rng.normal(0, SIGMA, plan.n)
                    fit = partial(estimator, design, y, SIGMA * union_quantile(p), SIGMA)
                    cells.append(f"s = {s}: {count:.2g} / {best_time(fit)[0]:.2g} s")
            print(f"{plan.n:,} × {p:,}, {name}, {estimator.name}, counted / measured:")
            print(f"  {'; '.join(cells) or 'too slow to try'}")
