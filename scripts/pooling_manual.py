"""Print the tables of docs/pooling.md.

The batches are simulated here, with none of the product's code, so that a mistake in its model
cannot hide behind the same mistake in its trials.
"""

import argparse
import time
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import stats

import designs
import expanders
from designs.simulation import intervals
from designs.simulation.runner import Runner

KINDS = ("yes-no", "ct")
TASKS = 10
FAULTS = {
    "model": "as the model says",
    "weak": "a weak sample in every batch",
    "poisson": "copies shared out by Poisson's law",
    "shift": "readings one well early or late",
    "swap": "two wells swapped",
    "contaminated": "5% of pools contaminated",
    "dead": "a row of the plate reads negative",
    "twice": "twice the prevalence",
    "unstated": "no prevalence given",
    "neighbours": "neighbouring positives",
    "scatter": "a scatter of 1.5 cycles",
    "duplicates": "a weak sample, and each tube read twice",
}


class Share(NamedTuple):
    first: int
    batches: int


def true_loads(rng, samples, prevalence, fault, quantile):
    """Loads from 1 to 10^5, for the number of positives at this quantile of the binomial law."""
    count = int(stats.binom.ppf(quantile, samples, prevalence * (2 if fault == "twice" else 1)))
    drawn = 10 ** rng.uniform(0, 5, count)
    if fault in ("weak", "duplicates"):
        drawn = np.append(1, drawn[1:])
    order = np.arange(samples) if fault == "neighbours" else rng.permutation(samples)
    loads = np.zeros(samples)
    loads[np.roll(order, rng.integers(samples))[: drawn.size]] = drawn
    return loads


def readings_of(rng, X, loads, kind, fault, weak):
    """Each fault comes on top of 1% of wrong pools, weak samples, and a scatter of one cycle."""
    n, copies = len(X), X * loads
    if fault == "poisson":
        copies = rng.poisson(copies)
    else:
        is_weak = (loads < 10 ** (5 * weak)) | (loads == 1)
        copies = copies * ~(is_weak & (rng.random(X.shape) < 0.25))
    totals = copies.sum(axis=1)
    totals = np.where(rng.random(n) < 0.01, (totals == 0) * 10 ** rng.uniform(0, 5, n), totals)
    if fault == "contaminated":
        totals = totals + (rng.random(n) < 0.05) * 2 ** rng.uniform(-1, 5, n)
    if fault == "shift":
        totals = np.pad(totals, 1)[rng.choice([0, 2]) :][:n]
    if fault == "swap":
        wells = rng.choice(n, 2, replace=False)
        totals[wells] = totals[wells[::-1]]
    if fault == "dead":
        totals[np.arange(n) // 12 == rng.integers(n // 12)] = 0
    errors = rng.normal(0, 1.5 if fault == "scatter" else 1, n)
    cts = 37 - np.log2(totals, where=totals > 0, out=np.zeros(n)) + errors
    y = np.where(totals > 0, cts if kind == "ct" else 1, 0)
    return np.column_stack([y, y]) if fault == "duplicates" else y


def outcomes(X, kind, fault, prevalence, weak, share):
    design, results = designs.from_matrix(X), []
    for number in range(share.first, share.batches, TASKS):
        rng = np.random.default_rng([number, list(FAULTS).index(fault)])
        quantile = (number + rng.random()) / share.batches
        loads = true_loads(rng, X.shape[1], prevalence, fault, quantile)
        y = readings_of(rng, X, loads, kind, fault, weak)
        start = time.process_time()
        stated = None if fault == "unstated" else prevalence
        calls = designs.pooling.decode(design, y, kind, stated, weak=weak)
        wrong = loads[calls.negative].any() or not loads[calls.positive].all()
        seconds = time.process_time() - start
        results.append([calls.retest.size, int(wrong), int(not calls.fits), seconds])
    return results


def print_header(*cells):
    print_row(*cells)
    print("|" + "---|" * len(cells))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def planned(kind, options):
    start = time.perf_counter()
    plan = designs.pooling.plan(
        options.samples, options.prevalence, kind, weak=options.weak, jobs=options.jobs
    )
    print_header(
        "readings", "pools", "pools a sample", "tests", "with wrong pools", "two-stage", "time"
    )
    print_row(
        kind,
        plan.n,
        plan.pools_per_sample,
        plan.tests,
        plan.tests_with_errors,
        f"{plan.two_stage.expected_tests:.0f} at a risk of {plan.two_stage.wrong_calls:.1%}",
        f"{time.perf_counter() - start:.0f} s",
    )
    return plan.build()


def print_faults(X, kind, options):
    print_header("fault", "readings", "a wrong call", "mean retests", "stopped", "median time")
    for fault in options.faults or FAULTS:
        task = partial(outcomes, X, kind, fault, options.prevalence, options.weak)
        shares = [Share(first, options.batches) for first in range(TASKS)]
        retests, wrong, stopped, seconds = np.concatenate(Runner(options.jobs).run(task, shares)).T
        rate = intervals.rate(int(wrong.sum()), wrong.size)
        print_row(
            FAULTS[fault],
            kind,
            f"{rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%})",
            f"{retests.mean():.0f}",
            f"{stopped.mean():.1%}",
            f"{np.median(seconds):.2f} s",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", help=f"of {', '.join(FAULTS)}; by default all")
    parser.add_argument("--batches", type=int, default=400, help="for each fault; 0 only plans")
    parser.add_argument("--readings", choices=KINDS, help="by default both")
    parser.add_argument("--samples", type=int, default=384)
    parser.add_argument("--prevalence", type=float, default=0.01)
    parser.add_argument("--weak", type=float, default=0.1)
    parser.add_argument("--p-best", action="store_true", help="decode 48 pools, and plan nothing")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    p_best = designs.from_graph(expanders.reed_solomon(8, 3, 6, 384), "binary")
    for readings in [arguments.readings] if arguments.readings else KINDS:
        matrix = (p_best if arguments.p_best else planned(readings, arguments)).toarray()
        if arguments.batches:
            print()
            print_faults(matrix, readings, arguments)
        print()
