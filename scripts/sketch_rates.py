"""How often `recover` is right without a scan, as the manual's table.

Usage: sketch_rates.py [TRIALS]
"""

import sys
from collections import Counter
from itertools import cycle, product

import numpy as np

import designs
import expanders

S = 10
DESIGNS = {
    "the plan for p = 2⁶³ − 1": designs.plan(2**63 - 1, S, "recovery").build("binary"),
    "RS(179, 4), d = 75": designs.from_graph(expanders.reed_solomon(179, 4, 75, 10**9), "binary"),
}


def entries(design, rng, count=S, low=1, high=1, signed=False):
    """Random columns, with sizes spread evenly in the logarithm from `low` to `high`."""
    support = np.sort(rng.choice(design.shape[1], count, replace=False))
    values = low * (high / low) ** rng.random(count)
    return support, values * (rng.choice([-1, 1], count) if signed else 1)


def raised(rng, y):
    y[rng.choice(y.size, 3, replace=False)] += rng.uniform(5, 50, 3)


def missing(rng, y):
    y[rng.random(y.size) < 0.03] = np.nan


def background(rng, y):
    y += 30


# For each row of the table: the entries, the noise level, and what happens to the readings.
CASES = {
    "equal values, exact": ({}, 0, None),
    "±1, exact": ({"signed": True}, 0, None),
    "five decades, exact": ({"high": 1e5}, 0, None),
    "five decades, from 5σ": ({"low": 5, "high": 5e5, "signed": True}, 1, None),
    "all 5σ": ({"low": 5, "high": 5}, 1, None),
    "all 5σ, over a background of 30σ": ({"low": 5, "high": 5}, 1, background),
    "all 5σ, three readings raised by 5σ to 50σ": ({"low": 5, "high": 5}, 1, raised),
    "all 5σ, 3% of the readings missing": ({"low": 5, "high": 5}, 1, missing),
    "all 4σ": ({"low": 4, "high": 4}, 1, None),
    "all 3σ": ({"low": 3, "high": 3}, 1, None),
    "3σ to 6σ": ({"low": 3, "high": 6}, 1, None),
    "2.5σ to 5σ": ({"low": 2.5, "high": 5}, 1, None),
    "30 equal values, exact": ({"count": 30}, 0, None),
}


def verdicts(design, signal, sigma, spoil, trials):
    """Trials take turns at giving `recover` both s and sigma, one of them, or neither."""
    rng, counts = np.random.default_rng(0), Counter()
    given = cycle(product([signal.get("count", S), None], [sigma, None]))
    for _ in range(trials):
        support, values = entries(design, rng, **signal)
        y = design.columns(support) @ values + sigma * rng.standard_normal(design.shape[0])
        if spoil:
            spoil(rng, y)
        result = designs.recover(design, y, *next(given), method="list-recovery")
        missed = np.abs(values[~np.isin(support, result.support)])
        wrong = not np.isin(result.support, support).all() or any(missed > result.detection_limit)
        counts["right"] += result.reliable and np.array_equal(result.support, support)
        counts["wrong"] += result.reliable and wrong
    return counts


if __name__ == "__main__":
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    print(f"| entries and readings | {' | '.join(DESIGNS)} | reliable and wrong |")
    print("|---|---|---|---|")
    for name, case in CASES.items():
        counts = [verdicts(design, *case, trials) for design in DESIGNS.values()]
        right = " | ".join(str(count["right"]) for count in counts)
        print(f"| {name} | {right} | {sum(count['wrong'] for count in counts)} |", flush=True)
