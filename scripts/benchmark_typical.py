"""Print the table of typical plans in docs/choosing.md, and check each plan on fresh trials.

The check shares nothing with `assess` or the planner but `recover`: it draws its own signals and
noise, and compares the supports itself. Name the table's rows from 1 to run only those.
"""

import argparse
from time import perf_counter

import numpy as np
from joblib import Parallel, delayed

import designs

CASES = [(384, 4), (20_000, 30), (10**6, 10), (10**6, 50), (10**5, 500)]
SIGMA, AMPLITUDE = 1, 5
KINDS, SPREADS = ("uniform", "runs", "strided"), (1, 2, 100)


def draw_support(rng, kind, p, s):
    if kind == "uniform":
        return np.sort(rng.choice(p, s, replace=False))
    stride = 1 if kind == "runs" else rng.integers(2, min(1024, p // s) + 1)
    return rng.integers(p - stride * (s - 1)) + stride * np.arange(s)


def successes(plan, spread, trials):
    design, count = plan.build(), 0
    rng = np.random.default_rng([plan.p, plan.s, spread])
    for trial in range(trials):
        support = draw_support(rng, KINDS[trial % len(KINDS)], plan.p, plan.s)
        values = AMPLITUDE * rng.choice([-1, 1], plan.s) * spread ** rng.random(plan.s)
        readings = design.columns(support) @ values + rng.normal(0, SIGMA, plan.n)
        answer = designs.recover(design, readings, plan.s, SIGMA)
        count += answer.reliable and np.array_equal(answer.support, support)
    return count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=range(1, len(CASES) + 1))
    parser.add_argument("--trials", type=int, default=100, help="at each spread, in the check")
    parser.add_argument("--spread", type=int, help="plan for this one alone")
    arguments = parser.parse_args()
    print(
        "| p | s | rows, proved | rows, typical | design | lower limit | time to plan "
        f"| of {arguments.trials} fresh trials at each spread |"
    )
    print("|---" * 8 + "|")
    for p, s in (CASES[row - 1] for row in arguments.rows):
        start = perf_counter()
        plan = designs.plan(
            p, s, "typical", sigma=SIGMA, amplitude=AMPLITUDE, spread=arguments.spread
        )
        seconds = perf_counter() - start
        counts = Parallel(-1)(delayed(successes)(plan, x, arguments.trials) for x in SPREADS)
        cells = [
            f"{p:,}",
            str(s),
            f"{designs.plan(p, s, 'recovery').n:,}",
            f"{plan.n:,}",
            f"`{plan.family}`, d = {plan.degree}",
            f"{np.floor(1000 * plan.success) / 10}%",
            f"{seconds:.0f} s",
            ", ".join(map(str, counts)),
        ]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
