"""Plan pooled tests, and call the samples from the pools' readings."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from designs.cli.options import (
    Reading,
    column_options,
    json_option,
    read_design,
    reading_options,
    runner_options,
)
from designs.cli.output import (
    Status,
    print_json,
    print_note,
    print_paragraph,
    print_table,
    progress_bar,
)
from designs.cli.paths import INPUT, OUTPUT
from designs.pooling import settings
from designs.strict_json import plain

if TYPE_CHECKING:
    from designs.pooling import Calls, PoolPlan
    from designs.simulation.intervals import Estimate

# More retests than this are listed by name alone.
_MOST_RETEST_LINES = 40
_DISCLAIMER = "This is research software, and no diagnostic device."


def _fraction(value: object) -> float:
    text = str(value).strip()
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise click.BadParameter(f"must be like 0.01 or 1%, got {text!r}") from None


_readings_option = click.option(
    "--readings",
    type=click.Choice(settings.READINGS),
    required=True,
    help="What the test of a pool gives: yes or no, or a Ct value.",
)
_pool_error_option = click.option(
    "--pool-error",
    type=_fraction,
    metavar="X",
    default=settings.POOL_ERROR,
    show_default=True,
    help="The chance that any one pool reads wrongly.",
)


@click.group("pool")
def command() -> None:
    """Test samples in pools: plan, pipette, decode.

    This is research software, and no diagnostic device.
    """


@command.command()
@click.argument("samples", type=INPUT)
@click.option(
    "--prevalence",
    type=_fraction,
    metavar="X",
    required=True,
    help="The expected share of positive samples, such as 0.01 or 1%.",
)
@_readings_option
@click.option(
    "--max-pool-size",
    type=int,
    default=settings.MAX_POOL_SIZE,
    show_default=True,
    help="The most samples in a pool.",
)
@click.option(
    "--max-pools-per-sample",
    type=int,
    default=settings.MAX_POOLS_PER_SAMPLE,
    show_default=True,
    help="The most pools that a sample goes into.",
)
@_pool_error_option
@click.option("-o", "--output", type=OUTPUT, metavar="DIR", help="The folder for the three sheets.")
@click.option(
    "--plate",
    type=click.Choice(list(settings.PLATES)),
    default=96,
    show_default=True,
    help="The wells of a plate.",
)
@click.option("--names", metavar="COLUMN", help="The column of SAMPLES that names the samples.")
@click.option("--encoding", metavar="NAME", help="Of SAMPLES, such as cp1251.")
@click.option(
    "--trials",
    type=int,
    default=settings.TRIALS,
    show_default=True,
    help="The simulated batches that measure the plan. Fewer are quicker and less exact.",
)
@runner_options
@json_option
def plan(
    samples: Path,
    output: Path | None,
    plate: int,
    names: str | None,
    encoding: str | None,
    as_json: bool,
    **request: Any,
) -> None:
    """Find the pools that need the fewest tests, retests included.

    SAMPLES is a number, or a file of names, with plates and wells if it has them. With -o, this
    writes design.csv, transfers.csv to pipette from, and readings.csv to fill in.
    """
    from designs import pooling
    from designs.pooling import sheets
    from designs.pooling.sample_list import read_sample_list

    if output:
        sheets.check_folder(output)
    listed = None
    if not re.fullmatch(r"-?[0-9]+", str(samples)):
        listed = read_sample_list(samples, names, encoding)
        first, last = listed.names[0], listed.names[-1]
        summary = f"{samples}: lists {len(listed.names):,} samples, from {first!r} to {last!r}"
        for note in (*listed.notes, summary):
            print_note(note)
    with progress_bar("simulating batches") as report:
        found = pooling.plan(
            listed.names if listed else int(str(samples)), **request, progress=report
        )
    if not as_json:
        _print_plan(found)
    if output:
        sheets.write_sheets(found.build(), output, listed.positions if listed else None, plate)
    if as_json:
        derived = ("expected_tests", "pays", "unique_up_to")
        print_json(plain(found) | {name: getattr(found, name) for name in derived})
    else:
        _print_next_step(found, output)


def _print_plan(plan: "PoolPlan") -> None:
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
    error = f"if {_percent(plan.pool_error)} of pools are wrong"
    rows = [
        ["pools", f"{plan.n:,}", f"{two_stage.pools:,}", "-"],
        [
            "expected tests",
            _tests(plan.tests),
            f"{two_stage.expected_tests:,.1f}",
            f"{plan.samples:,}",
        ],
        ["one round settles the batch", _share(plan.settled), _percent(two_stage.settled), "100%"],
        [f"tests {error}", _tests(plan.tests_with_errors), "-", "-"],
        [
            "a wrong call, with wrong pools",
            _share(plan.wrong_calls),
            _percent(two_stage.wrong_calls),
            "-",
        ],
    ]
    table = [["", "this plan, measured", "two-stage (Dorfman)", "single testing"], *rows]
    if not plan.pays:
        table = [[label, *others] for label, _, *others in table[:4] + table[5:]]
    print_table(table[0], table[1:])
    print_paragraph()
    if plan.pays:
        print_paragraph(
            f"The plan was measured on {plan.trials:,} simulated batches that played no part in "
            "choosing it; 95% intervals are in brackets. Single tests and retests are taken as "
            "right."
        )
        print_paragraph(
            f"Proved unique: with up to {plan.unique_up_to:,} "
            f"positive{'s' * (plan.unique_up_to != 1)} and no wrong pool, no other set of samples "
            "gives the same readings."
            if plan.unique_up_to
            else "No positive is proved unique: two samples may share all their pools."
        )
    if two_stage.expected_tests < plan.expected_tests:
        print_paragraph(
            f"Two-stage pooling, in pools of {two_stage.pool_size:,}, needs fewer tests than this "
            "plan. It takes two rounds, and clears each sample on one reading."
        )


def _print_next_step(plan: "PoolPlan", folder: Path | None) -> None:
    from designs.pooling.sheets import DESIGN, READINGS, TRANSFERS

    if folder is None:
        print_paragraph("\nGive -o DIR to write the design and the sheets.")
    elif plan.pays:
        print_paragraph(f"\nPipette from {folder / TRANSFERS}, fill in {READINGS}, and run:")
        files = shlex.join(str(folder / name) for name in (DESIGN, READINGS))
        options = f"--readings {plan.readings} --prevalence {plan.prevalence:g}"
        options += f" --pool-error {plan.pool_error:g}" * (plan.pool_error != settings.POOL_ERROR)
        click.echo(f"  expander-designs pool decode {files} \\\n    {options} -o calls.csv")
    else:
        print_paragraph(
            f"\nThe sheets in {folder} give each sample a well of its own. A well's reading is "
            "that sample's result, and needs no decoding."
        )
    print_paragraph(_DISCLAIMER)


@command.command()
@click.argument("design_file", metavar="DESIGN", type=INPUT)
@click.argument("readings_file", metavar="READINGS", type=INPUT)
@_readings_option
@click.option(
    "--prevalence",
    type=_fraction,
    metavar="X",
    help="The expected share of positive samples.  [default: estimated from the batch]",
)
@click.option(
    "--blank",
    type=click.Choice(settings.BLANKS),
    help="What a blank or N/A means. Without this, one is an error.",
)
@click.option(
    "--failed", metavar="POOL", multiple=True, help="Leave out this pool. Repeat for more."
)
@click.option("--cutoff", type=float, help="A Ct of this or more means no amplification.")
@_pool_error_option
@click.option("-o", "--output", type=OUTPUT, help="Also write every sample's call to a .csv file.")
@column_options
@reading_options
@json_option
def decode(
    design_file: Path,
    readings_file: Path,
    readings: str,
    blank: str | None,
    failed: tuple[str, ...],
    output: Path | None,
    columns: dict[str, Any],
    reading: Reading,
    as_json: bool,
    **model: Any,
) -> None:
    """Call each sample positive, negative or retest.

    READINGS has a line for each pool or replicate, or lists the positive pools. Exits with 3 if the
    readings do not fit the model at all.
    """
    from designs import pooling
    from designs.pooling.batch import require_pooling_size
    from designs.pooling.readings_file import pool_names, read_pool_readings

    if output and output.suffix.lower() != ".csv":
        raise ValueError(f"{output}: the output must end in .csv")
    design = read_design(design_file, reading)
    require_pooling_size(design)
    y, notes = read_pool_readings(
        readings_file, design, readings, blank, failed, **columns, encoding=reading["encoding"]
    )
    for note in notes:
        print_note(note)
    calls = pooling.decode(design, y, readings, **model)
    samples = design.column_labels or [f"sample {j + 1}" for j in range(design.shape[1])]
    if output:
        _write_calls(output, calls, samples)
    if as_json:
        print_json(plain(calls) | {"samples": samples, "pools": pool_names(design)})
    else:
        _print_calls(calls, samples, pool_names(design))
    if not calls.fits:
        raise SystemExit(Status.UNDECIDED)


def _write_calls(path: Path, calls: "Calls", samples: Sequence[str]) -> None:
    from designs.files.spreadsheet import write_csv

    called = dict.fromkeys(calls.positive, "positive") | dict.fromkeys(calls.negative, "negative")
    rows = (
        (
            name,
            called.get(j, "retest"),
            float(f"{calls.probability[j]:.4g}") if calls.fits else None,
        )
        for j, name in enumerate(samples)
    )
    write_csv(path, ["sample", "call", "probability"], rows)


def _print_calls(calls: "Calls", samples: Sequence[str], pools: Sequence[str]) -> None:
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
