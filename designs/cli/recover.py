"""Decode measurements."""

from collections.abc import Iterator
from decimal import ROUND_CEILING
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import designs
from designs.cli.options import Reading, json_option, read_design, reading_options
from designs.cli.output import Status, print_json, print_note, print_table, progress_bar
from designs.cli.paths import INPUT, OUTPUT
from designs.strict_json import dumps, plain
from expanders.bound import rounded

if TYPE_CHECKING:
    from designs.design import Design
    from designs.recovery import Recovery

_CSV_HEADERS = (
    "vector index_from_0 index_from_1 label value standard_error error_bar proved_non_zero "
    "reliable doubts normalization"
)


@click.command()
@click.argument("file", type=INPUT)
@click.argument("y", type=INPUT)
@click.option("-s", type=int, help="The most non-zeros that you expect. Gives the error bar.")
@click.option("--sigma", type=float, help="The noise of one reading.  [default: estimated]")
@click.option("--method", type=click.Choice(["lasso", "dantzig", "basis-pursuit"]))
@click.option("--lam", type=float, help="λ, in place of the one for the noise level.")
@click.option("--nonnegative", is_flag=True, help="No entry is negative.")
@click.option("-o", "--output", type=OUTPUT, help="Also write the entries to a .csv or .json file.")
@reading_options
@json_option
def command(
    file: Path, y: Path, output: Path | None, reading: Reading, as_json: bool, **options: Any
) -> None:
    """Find the non-zero entries behind the measurements in Y.

    Y may hold several vectors. Exits with 3 if any answer is unreliable.
    """
    if output:
        _check_output(output, file, y)
    design = read_design(file, reading)
    readings = designs.load_measurements(y, design)
    for note in readings.notes:
        print_note(note)
    count = readings.values.shape[1]
    names = readings.names or [f"vector {number} of {count}" for number in range(1, count + 1)]
    results = []
    with progress_bar("decoding") as report:
        for name, vector in zip(names, readings.values.T, strict=True):
            try:
                results.append((name, designs.recover(design, vector, **options)))
            except ValueError as error:
                raise ValueError(f"{name}: {error}" if count > 1 else str(error)) from error
            report(len(results), count)

    if output:
        _write(output, design, results)
    if as_json:
        print_json(_as_json(design, results))
    else:
        click.echo(f"Values are for the design as saved (normalisation: {design.normalization}).")
        for name, result in results:
            click.echo(f"\n{name}" if count > 1 else "")
            _print(design, result)
    if not all(result.reliable for _, result in results):
        raise SystemExit(Status.UNDECIDED)


def _check_output(output: Path, *inputs: Path) -> None:
    from designs.files.atomic import writable_target

    if output.suffix.lower() not in (".csv", ".json"):
        raise ValueError(f"{output}: the output must end in .csv or .json")
    if writable_target(output) in (path.resolve() for path in inputs):
        raise ValueError(f"{output}: the output would replace an input")


def _labels(design: "Design", result: "Recovery") -> list[str] | None:
    labels = design.column_labels
    return None if labels is None else [labels[column] for column in result.support]


def _entries(design: "Design", result: "Recovery") -> Iterator[tuple[Any, ...]]:
    labels = _labels(design, result) or [""] * result.support.size
    parts = result.support, result.support + 1, labels, result.values, result.standard_errors
    return zip(*plain([*parts, result.proved]), strict=True)


def _as_json(design: "Design", results: list[tuple[str, "Recovery"]]) -> dict[str, Any]:
    """`vectors` has each answer. One answer is also given at the top, and several as lists."""
    answers = [
        {"name": name, "labels": _labels(design, result), "proved": result.proved}
        | {"reliable": result.reliable, **plain(result)}
        for name, result in results
    ]
    common = {"normalization": design.normalization, "vectors": answers}
    if len(answers) == 1:
        return answers[0] | common
    listed = {
        key: [answer[key] for answer in answers] for key in ("support", "values", "error_bar")
    }
    return {**listed, "reliable": all(answer["reliable"] for answer in answers), **common}


def _write(path: Path, design: "Design", results: list[tuple[str, "Recovery"]]) -> None:
    from designs.files.atomic import replacing
    from designs.files.spreadsheet import write_csv

    if path.suffix.lower() == ".json":
        with replacing(path) as file:
            file.write(dumps(_as_json(design, results)).encode() + b"\n")
        return
    rows = []
    for name, result in results:
        verdict = result.reliable, "; ".join(result.doubts), design.normalization
        # A vector with no entries keeps a line, or an unreliable one would pass for negative.
        for *entry, proved in list(_entries(design, result)) or [(None,) * 6]:
            rows.append([name, *entry, result.error_bar, proved, *verdict])
    write_csv(path, _CSV_HEADERS.split(), rows)


def _print(design: "Design", result: "Recovery") -> None:
    headers = ["index (from 0)", "label", "value", "standard error", "proved non-zero"]
    shown = [True, design.column_labels is not None, True, True, result.error_bar is not None]
    rows = [
        [index, label, f"{value:.6g}", f"{error:.2g}", "yes" if proved else "no"]
        for index, _, label, value, error, proved in _entries(design, result)
    ]
    if rows:
        print_table(list(compress(headers, shown)), [list(compress(row, shown)) for row in rows])
    else:
        click.echo("No entry was found.")
    for note in result.notes:
        click.echo(f"Note: {note}.")
    if result.error_bar is not None:
        bar = rounded(result.error_bar, ROUND_CEILING, 3)
        click.echo(f"Error bar: every entry, listed or not, is within {bar} of the truth.")
        click.echo(f"It assumes: {'; '.join(result.assumptions)}.")
    for doubt in result.doubts:
        click.echo(f"UNRELIABLE: {doubt}.")
