"""`recover` without a scan, beside the scan: a table, and a plot of time against p.

Usage: benchmark_sketches.py [--most-scanned P] [--plot FILE]
"""

import argparse
from functools import partial
from math import log2
from pathlib import Path

import numpy as np
from timing import best_time

import designs
import expanders
from designs.experiments.report import plots

LAST = 2**63 - 1
SIGMA = 0.01


def planned(p, s):
    return designs.plan(p, s, "recovery").build("binary")


def seconds(design, s, method, equal=False):
    """The time of the whole `recover`, which must be right and reliable."""
    rng = np.random.default_rng(0)
    support = np.sort(rng.choice(design.shape[1], s, replace=False))
    values = np.ones(s) if equal else rng.choice([-1, 1], s) * rng.uniform(1, 2, s)
    y = design.columns(support) @ values + SIGMA * rng.standard_normal(design.shape[0])
    repeats = 1 if method == "lasso" and design.shape[1] >= 10**8 else 3
    time, result = best_time(partial(designs.recover, design, y, s, SIGMA, method=method), repeats)
    assert result.reliable
    assert np.array_equal(result.support, support)
    return time


def shown(time):
    return f"{1000 * time:.0f} ms" if time < 1 else f"{time:.1f} s"


def print_table(most_scanned):
    billion = designs.from_graph(expanders.reed_solomon(179, 4, degree=75, p=10**9), "binary")
    cases = [("Reed–Solomon(179, 4), d = 75, p = 10⁹", billion, 10)]
    cases += [("the plan for p = 2⁶³ − 1", planned(LAST, s), s) for s in (10, 20, 50)]
    print("| design | rows | s | mixed values | equal values | by the scan, mixed values |")
    print("|---|---|---|---|---|---|")
    for name, design, s in cases:
        times = [shown(seconds(design, s, None, equal)) for equal in (False, True)]
        scan = "not timed" if design.can_scan else "impossible"
        if design.shape[1] <= most_scanned:
            scan = shown(seconds(design, s, "lasso"))
        print(f"| {name} | {design.shape[0]:,} | {s} | {' | '.join(times)} | {scan} |")


def draw(most_scanned, path):
    sizes = [10**power for power in (4, 5, 6, 7, 8, 9, 11, 13, 15, 17)] + [LAST]
    series = []
    for colour, (label, method, most) in enumerate(
        [("list recovery", "list-recovery", LAST), ("the scan (Lasso)", "lasso", most_scanned)]
    ):
        timed = [p for p in sizes if p <= most]
        times = [seconds(planned(p, 10), 10, method) for p in timed]
        print(f"{label}: " + ", ".join(map(shown, times)))
        series.append(plots.Series(label, list(map(log2, timed)), times, colour, "-", "os"[colour]))
    title = "recover on the recovery plan for s = 10"
    plot = plots.Plot(path.stem, title, "log₂ p, for p columns", "seconds", series, log="y")
    path.write_bytes(plots.render(plot)["png"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most-scanned", type=float, default=1e9, help="the largest p to scan")
    parser.add_argument("--plot", type=Path, default=Path("docs/figures/time-against-p.png"))
    options = parser.parse_args()
    print_table(options.most_scanned)
    draw(options.most_scanned, options.plot)
