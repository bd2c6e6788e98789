"""Print the tables of docs/pooling.md."""

import argparse
import time
from functools import partial
from typing import NamedTuple

import numpy as np

import designs
import expanders
from designs.pooling.trials import draw_loads, read_pools
from designs.simulation import intervals
from designs.simulation.runner import Runner
from designs.simulation.seeds import stream

SAMPLES, POOLS, PREVALENCE = 384, 48, 0.01
KINDS = ("yes-no", "ct")
TASKS = 10
FIXED = [
    ("yes-no", 2, False),
    ("yes-no", 4, False),
    ("yes-no", 4, True),
    ("ct", 4, False),
    ("ct", 4, True),
    ("ct", 6, False),
]
FAULTS = (
    "as the model says",
    "no prevalence given",
    "twice the prevalence",
    "neighbouring positives",
    "scatter of 1.5 cycles",
    "a weak sample lost in some pools",
    "5% of pools contaminated",
    "two wells swapped",
    "a row of the plate reads negative",
)
PLANS = [(384, 0.01, "yes-no"), (1536, 0.0065, "yes-no"), (384, 0.01, "ct")]


class Share(NamedTuple):
    first: int
    batches: int


DESIGN = designs.from_graph(expanders.reed_solomon(8, 3, 6, SAMPLES), "binary")


def fixed_batch(readings, positives, one_missed, rng):
    members, loads = DESIGN.tocsc(), draw_loads(rng, SAMPLES, positives)
    y = read_pools(rng, members, loads, readings, pool_error=0, scatter=0.3)
    if one_missed:
        y[rng.choice(np.flatnonzero(members @ loads))] = 0
    return loads, y, PREVALENCE


def faulty_batch(readings, fault, rng):
    """Each fault comes on top of the model's own: 1% of wrong pools, and a scatter of one cycle."""
    members = DESIGN.toarray()
    count = rng.binomial(SAMPLES, PREVALENCE * (2 if fault == "twice the prevalence" else 1))
    loads = draw_loads(rng, SAMPLES, count)
    if fault == "neighbouring positives":
        loads = np.roll(loads[np.argsort(loads == 0, kind="stable")], rng.integers(SAMPLES))
    if fault == "a weak sample lost in some pools" and count:
        weak = rng.choice(np.flatnonzero(loads))
        loads[weak] = 1
        members[:, weak] *= rng.random(POOLS) > 0.25
    scatter = 1.5 if fault == "scatter of 1.5 cycles" else 1
    y = read_pools(rng, members, loads, readings, pool_error=0.01, scatter=scatter)
    if fault == "5% of pools contaminated":
        stray = 1 if readings == "yes-no" else rng.uniform(32, 38, POOLS)
        y = np.where((rng.random(POOLS) < 0.05) & np.isin(y, (0, np.inf)), stray, y)
    if fault == "two wells swapped":
        wells = rng.choice(POOLS, 2, replace=False)
        y[wells] = y[wells[::-1]]
    if fault == "a row of the plate reads negative":
        y[np.arange(POOLS) // 12 == rng.integers(POOLS // 12)] = 0
    return loads, y, None if fault == "no prevalence given" else PREVALENCE


def outcomes(draw, case, share):
    results = []
    for number in range(share.first, share.batches, TASKS):
        loads, y, prevalence = draw(*case, stream("manual", number))
        start = time.process_time()
        calls = designs.pooling.decode(DESIGN, y, case[0], prevalence)
        wrong = loads[calls.negative].any() or not loads[calls.positive].all()
        results.append(
            [calls.retest.size, int(wrong), int(not calls.fits), time.process_time() - start]
        )
    return results


def measure(draw, case, options):
    shares = [Share(first, options.batches) for first in range(TASKS)]
    results = Runner(options.jobs).run(partial(outcomes, draw, case), shares)
    return np.concatenate(results).T


def print_header(*cells):
    print_row(*cells)
    print("|" + "---|" * len(cells))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_retests(options):
    print_header(
        "readings",
        "positives",
        "one positive pool reads negative",
        "mean retests",
        "wrong",
        "median time",
    )
    for case in FIXED:
        retests, wrong, _, seconds = measure(fixed_batch, case, options)
        mean = intervals.mean(retests, least=0)
        print_row(
            *case[:2],
            "yes" if case[2] else "no",
            f"{mean.value:.1f} ({mean.low:.1f} to {mean.high:.1f})",
            int(wrong.sum()),
            f"{np.median(seconds):.2f} s",
        )


def print_faults(options):
    print_header("fault", "readings", "batches", "with a wrong call", "mean retests", "do not fit")
    for fault in FAULTS:
        for readings in [options.readings] if options.readings else KINDS:
            if readings == "yes-no" and fault == "scatter of 1.5 cycles":
                continue
            retests, wrong, misfit, _ = measure(faulty_batch, (readings, fault), options)
            rate = intervals.rate(int(wrong.sum()), wrong.size)
            share = f"{rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%})"
            print_row(
                fault, readings, wrong.size, share, f"{retests.mean():.0f}", f"{misfit.mean():.0%}"
            )


def print_plans(options):
    print_header(
        "samples",
        "prevalence",
        "readings",
        "pools",
        "pools a sample",
        "expected tests",
        "with 1% of pools wrong",
        "two-stage",
        "one round settles",
        "time",
    )
    for samples, prevalence, readings in PLANS:
        start = time.perf_counter()
        plan = designs.pooling.plan(samples, prevalence, readings, jobs=options.jobs)
        print_row(
            f"{samples:,}",
            f"{100 * prevalence:g}%",
            readings,
            plan.n,
            plan.pools_per_sample,
            plan.tests,
            plan.tests_with_errors,
            f"{plan.two_stage.expected_tests:.0f}",
            f"{plan.settled.value:.0%}",
            f"{time.perf_counter() - start:.0f} s",
        )


TABLES = {"plans": print_plans, "retests": print_retests, "faults": print_faults}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"of {', '.join(TABLES)}; by default all")
    parser.add_argument("--batches", type=int, default=200, help="for each row of calls")
    parser.add_argument("--readings", choices=KINDS, help="only these, in the table of faults")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    for name in arguments.tables or TABLES:
        TABLES[name](arguments)
        print()
