"""Check the formula behind `plan --no-measure`, from both sides.

An estimated design should decode 95% of signals at each spread. With 1.3 times fewer rows the same
family should not, which shows that measuring would save less than that factor. Name the table's
rows from 1 to run only those.
"""

import argparse

import designs

NOISY, EXACT = {"sigma": 1, "amplitude": 5}, {"sigma": 0, "amplitude": 1, "spread": 2}
CASES = [
    (20_000, 100, NOISY),
    (100_000, 500, NOISY),
    (100_000, 2000, NOISY),
    (10**6, 10_000, NOISY),
    (20_000, 100, EXACT),
    (10**6, 10_000, EXACT),
]
MOST_WASTE = 1.3


def tallies(design, s, options, spreads, trials):
    each = (designs.assess(design, s, **options | {"spread": x}, trials=trials) for x in spreads)
    return ", ".join(f"{measured.successes} of {trials}" for measured in each)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=range(1, len(CASES) + 1))
    parser.add_argument("--trials", type=int, default=60, help="at each spread")
    arguments = parser.parse_args()
    print("| p | s | σ | rows | design | decoded at each spread | with 1.3 times fewer rows |")
    print("|---" * 7 + "|")
    for p, s, options in (CASES[row - 1] for row in arguments.rows):
        spreads = [options["spread"]] if "spread" in options else [1, 2, 100]
        plan = designs.plan(p, s, "typical", **options, measure=False)
        shape = {"rows": int(plan.n / MOST_WASTE), "family": plan.family}
        smaller = designs.plan(p, None, "typical", **shape, **options, measure=False)
        cells = [
            *(f"{number:,}" for number in (p, s, options["sigma"], plan.n)),
            f"`{plan.family}`, d = {plan.degree}",
            tallies(plan.build(), s, options, spreads, arguments.trials),
            tallies(smaller.build(), s, options, spreads[:1], max(2, arguments.trials // 6)),
        ]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
