"""Plan pooled tests, and call the samples from the pools' readings."""

import re
from pathlib import Path
from typing import Any

import click

from designs.cli import pool_output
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
    progress_bar,
)
from designs.cli.paths import INPUT, OUTPUT
from designs.pooling import settings
from designs.strict_json import plain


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
_weak_option = click.option(
    "--weak",
    type=_fraction,
    metavar="X",
    default=settings.WEAK,
    show_default=True,
    help="The share of positives so weak that a pool misses them one time in four. Give 0 only for "
    "an assay that is known to lose nothing.",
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
@_weak_option
@click.option("-o", "--output", type=OUTPUT, metavar="DIR", help="The folder for the sheets.")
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
    writes design.csv, transfers.csv to pipette from, and readings.csv to fill in. For people, the
    last two are written as .xlsx too.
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
        pool_output.print_plan(found)
    if output:
        sheets.write_sheets(found.build(), output, listed.positions if listed else None, plate)
    if as_json:
        derived = ("expected_tests", "pays", "unique_up_to")
        print_json(plain(found) | {name: getattr(found, name) for name in derived})
    else:
        pool_output.print_next_step(found, output)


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
@_weak_option
@click.option("-o", "--output", type=OUTPUT, help="Also write every call to a .csv or .xlsx file.")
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
    readings do not fit as they stand, as when wells are shifted.
    """
    from designs import pooling
    from designs.files.spreadsheet import SUFFIXES
    from designs.pooling.batch import require_pooling_size
    from designs.pooling.readings_file import pool_names, read_pool_readings

    if output and output.suffix.lower() not in SUFFIXES:
        raise ValueError(f"{output}: the output must end in .csv or .xlsx")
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
        pool_output.write_calls(output, calls, samples)
    if as_json:
        print_json(plain(calls) | {"samples": samples, "pools": pool_names(design)})
    else:
        pool_output.print_calls(calls, samples, pool_names(design))
    if not calls.fits:
        raise SystemExit(Status.UNDECIDED)
