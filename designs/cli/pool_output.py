"""What the pool commands print and write."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from designs.cli.output import print_paragraph, print_table
from designs.pooling import settings

if TYPE_CHECKING:
    from designs.pooling import Calls, PoolPlan
    from designs.simulation.intervals import Estimate

# More retests than this are listed by name alone.
_MOST_RETEST_LINES = 40
_DISCLAIMER = "This is research software, and no diagnostic device."


def print_plan(plan: "PoolPlan") -> None:
    two_stage, asked = plan.two_stage, f"{plan.samples:,} samples at {100 * plan.prevalence:g}%"
    if plan.pays:
        print_paragraph(
            f"For {asked}: {plan.n:,} pools of at most {plan.pool_size:,} samples, with each "
            f"sample in {plan.pools_per_sample}.\n"
        )
    else:
        print_paragraph(
            f"For {asked}, one round of pooling does not pay within these limits: with its "
            "retests, it saves no tests. The plan is to test each sample alone.\n"
        )
    samples, faults = (
        f"{plan.samples:,}",
        "weak samples and wrong pools" if plan.weak else "wrong pools",
    )
    error = f"tests if {_percent(plan.pool_error)} of pools are wrong"
    rows = [
        ["", "this plan, measured", "two-stage (Dorfman)", "single testing"],
        ["pools", f"{plan.n:,}", f"{two_stage.pools:,}", "-"],
        ["expected tests", _tests(plan.tests), f"{two_stage.expected_tests:,.1f}", samples],
        [
            "a wrong call in the batch",
            _share(plan.wrong_calls),
            _percent(two_stage.wrong_calls),
            "0%",
        ],
        ["one round settles the batch", _share(plan.settled), _percent(two_stage.settled), "100%"],
    ]
    if plan.pays:
        rows.append([error, _tests(plan.tests_with_errors), "-", "-"])
        rows += [["tests with --weak 0", _tests(plan.tests_without_weak), "-", "-"]] * (
            plan.weak > 0
        )
    else:
        rows = [[label, *others] for label, _, *others in rows]
    print_table(rows[0], rows[1:])
    print_paragraph()
    if plan.pays:
        print_paragraph(
            f"The plan was measured on {plan.trials:,} simulated batches that played no part in "
            "choosing it; 95% intervals are in brackets. Wrong calls are counted "
            f"with {faults}. Single tests and retests are taken as right."
        )
        print_paragraph(
            f"{_percent(plan.weak)} of positives are taken to be weak, so that a pool misses "
            "them one time in four. If your assay is known to lose nothing, plan with --weak 0, "
            "which may also choose fewer pools."
            if plan.weak
            else "No positive is taken to be weak. One that some of its pools miss may be cleared."
        )
        print_paragraph(
            f"Proved unique: with up to {plan.unique_up_to:,} "
            f"positive{'s' * (plan.unique_up_to != 1)} and no miss or error, no other set of "
            "samples gives the same readings."
            if plan.unique_up_to
            else "No positive is proved unique: two samples may share all their pools."
        )
    if two_stage.expected_tests < plan.expected_tests:
        scheme = f"Two-stage pooling, in pools of {two_stage.pool_size:,},"
        print_paragraph(
            f"{scheme} needs fewer tests than this plan, and also keeps the chance of a wrong call "
            f"within {_percent(settings.RISK)}. It takes two rounds."
            if two_stage.wrong_calls <= settings.RISK
            else f"{scheme} is cheaper only at a higher risk: it clears each sample on one "
            f"reading, and so misses a positive in {_percent(two_stage.wrong_calls)} of batches."
        )


def print_next_step(plan: "PoolPlan", folder: Path | None) -> None:
    from designs.pooling.sheets import DESIGN, READINGS, TRANSFERS

    if folder is None:
        print_paragraph("\nGive -o DIR to write the design and the sheets.")
    elif plan.pays:
        design, sheet = (shlex.quote(str(folder / name)) for name in (DESIGN, READINGS))
        options = f"--readings {plan.readings} --prevalence {plan.prevalence:g}"
        options += f" --pool-error {plan.pool_error:g}" * (plan.pool_error != settings.POOL_ERROR)
        options += f" --weak {plan.weak:g}" * (plan.weak != settings.WEAK)
        wells = shlex.quote(str(folder / TRANSFERS))
        for step, files in (
            (f"\nPipette from {folder / TRANSFERS}. Then fill in {READINGS}, and run:", sheet),
            ("Or give the instrument's export, which names wells:", f"EXPORT --wells {wells}"),
        ):
            print_paragraph(step)
            click.echo(
                f"  expander-designs pool decode {design} {files} \\\n    {options} -o calls.csv"
            )
    else:
        print_paragraph(
            f"\nThe sheets in {folder} give each sample a well of its own. A well's reading is "
            "that sample's result, and needs no decoding."
        )
    print_paragraph(_DISCLAIMER)


def write_calls(path: Path, calls: "Calls", samples: Sequence[str]) -> None:
    from designs.files.spreadsheet import write_rows

    called = dict.fromkeys(calls.positive, "positive") | dict.fromkeys(calls.negative, "negative")
    rows = (
        (
            name,
            called.get(j, "retest"),
            float(f"{calls.probability[j]:.4g}") if calls.fits else None,
        )
        for j, name in enumerate(samples)
    )
    write_rows(path, ["sample", "call", "probability"], rows)


def print_calls(calls: "Calls", samples: Sequence[str], pools: Sequence[str]) -> None:
    print_paragraph(
        f"Of {len(samples):,} samples: {calls.positive.size:,} positive, {calls.negative.size:,} "
        f"negative, {calls.retest.size:,} to retest."
    )
    retests = sorted(calls.retest, key=lambda j: -calls.probability[j])
    shown = [(j, "positive") for j in calls.positive]
    shown += [(j, "retest") for j in retests[:_MOST_RETEST_LINES] if calls.fits]
    if shown:
        print_paragraph()
        rows = [[samples[j], call, _probability(calls.probability[j])] for j, call in shown]
        print_table(["sample", "call", "probability of positive"], rows)
    print_paragraph()
    others = sorted(retests[_MOST_RETEST_LINES:]) if calls.negative.size else []
    if calls.fits and len(retests) > _MOST_RETEST_LINES and not others:
        print_paragraph("Retest all other samples too.")
    for label, names in (
        ("Retest also", [samples[j] for j in others]),
        ("Pools that look wrong", [pools[i] for i in calls.suspect_pools]),
        ("Pools that failed or have no reading", [pools[i] for i in calls.failed_pools]),
        ("Pools to read again", [pools[i] for i in calls.reread_pools]),
    ):
        if names:
            print_paragraph(f"{label}: {', '.join(names)}.", indent="  ")
    for note in calls.notes:
        print_paragraph(f"{note[0].upper()}{note[1:]}.", indent="  ")
    if calls.fits:
        scatter = (
            f" Ct values scatter by about {calls.scatter:.1f} cycles." if calls.scatter else ""
        )
        print_paragraph(
            f"The estimated share of positives is {_percent(calls.prevalence)}.{scatter} Under the "
            f"model, the chance of any wrong call is estimated at {_percent(calls.risk)}."
        )
    print_paragraph(_DISCLAIMER)


def _percent(share: float) -> str:
    """Two digits, but never an exponent, and never 0% or 100% for what is neither."""
    if 0 < share < 1e-4:
        return "under 0.01%"
    return "over 99%" if 0.995 <= share < 1 else f"{float(f'{100 * share:.2g}'):g}%"


def _probability(chance: float) -> str:
    """A posterior is never certain, though its estimate may round to 1."""
    return _percent(min(chance, 0.999))


def _tests(estimate: "Estimate") -> str:
    return f"{estimate.value:,.1f} ({estimate.low:,.1f} to {estimate.high:,.1f})"


def _share(estimate: "Estimate") -> str:
    return f"{_percent(estimate.value)} ({_percent(estimate.low)} to {_percent(estimate.high)})"
