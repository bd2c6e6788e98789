"""Decode measurements."""

from collections.abc import Iterator
from decimal import ROUND_CEILING
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import designs
from designs.cli.options import Reading, column_options, json_option, read_design, reading_options
from designs.cli.output import (
    Status,
    print_json,
    print_note,
    print_paragraph,
    print_table,
    progress_bar,
)
from designs.cli.paths import INPUT, OUTPUT
from designs.recovery.decoders import DECODERS
from designs.strict_json import dumps, plain
from expanders.bound import rounded

if TYPE_CHECKING:
    from designs.design import Design
    from designs.recovery import Recovery

_HEADERS = (
    "vector index_from_0 index_from_1 label value standard_error error_bar proved_non_zero "
    "reliable doubts normalization detection_limit readings_set_aside"
)
_PRINTED_ENTRIES = 200


@click.command()
@click.argument("file", type=INPUT)
@click.argument("y", type=INPUT)
@click.option("-s", type=int, help="The most non-zeros that you expect. Gives the error bar.")
@click.option("--sigma", type=float, help="The noise of one reading.  [default: estimated]")
@click.option("--nonnegative", is_flag=True, help="No entry is negative.")
@click.option(
    "--background/--no-background",
    default=None,
    help="Whether the readings have a background.  [default: they decide]",
)
@click.option(
    "--method", type=click.Choice(list(DECODERS)), help="The decoder that proposes columns."
)
@click.option("--lam", type=float, help="λ, in place of the one for the noise level.")
@click.option(
    "--eta", default=0.01, show_default=True, help="The chance of a wrong reliable answer."
)
@click.option("-o", "--output", type=OUTPUT, help="Also write the entries: .csv, .xlsx or .json.")
@column_options
@reading_options
@json_option
def command(
    file: Path,
    y: Path,
    output: Path | None,
    columns: dict[str, Any],
    reading: Reading,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the non-zero entries behind the measurements in Y.

    Y may hold several vectors. Exits with 3 if any answer is unreliable.
    """
    from designs.recovery.decoding import vector_names

    if output:
        _check_output(output)
    design = read_design(file, reading)
    readings = designs.load_measurements(y, design, **columns, encoding=reading["encoding"])
    for note in readings.notes:
        print_note(note)
    with progress_bar("decoding") as report:
        answers = designs.recover_each(design, readings, progress=report, **options)
    count = len(answers)
    results = list(zip(vector_names(readings.names, count), answers, strict=True))

    if output:
        _write(output, design, results)
    if as_json:
        print_json(_as_json(design, results))
    else:
        if count > 1:
            sound = sum(result.reliable for _, result in results)
            print_paragraph(f"{sound} of the {count} answers are reliable.")
        for name, result in results:
            if count > 1:
                print_paragraph(f"\n{name}")
            _print(design, result)
        print_paragraph(
            f"Values are for the design as saved (normalisation: {design.normalization})."
        )
    if not all(result.reliable for _, result in results):
        raise SystemExit(Status.UNDECIDED)


def _check_output(output: Path) -> None:
    from designs.files.atomic import writable_target
    from designs.files.spreadsheet import SUFFIXES

    if output.suffix.lower() not in (*SUFFIXES, ".json"):
        raise ValueError(f"{output}: the output must end in .csv, .xlsx or .json")
    writable_target(output)


def _outlier_labels(design: "Design", result: "Recovery") -> list[str] | None:
    labels = design.row_labels
    return None if labels is None else [labels[row] for row in result.outliers]


def _labels(design: "Design", result: "Recovery") -> list[str] | None:
    labels = design.column_labels
    return None if labels is None else [labels[column] for column in result.support]


def _entries(design: "Design", result: "Recovery") -> Iterator[tuple[Any, ...]]:
    labels = _labels(design, result) or [""] * result.support.size
    parts = result.support, result.support + 1, labels, result.values, result.standard_errors
    return zip(*plain([*parts, result.proved]), strict=True)


def _as_json(design: "Design", results: list[tuple[str, "Recovery"]]) -> dict[str, Any]:
    """`vectors` has each answer. One answer is also given at the top, and several as lists."""
    answers: list[dict[str, Any]] = [
        {"name": name, "labels": _labels(design, result), "proved": result.proved}
        | {"reliable": result.reliable, "outlier_labels": _outlier_labels(design, result)}
        | plain(result)
        for name, result in results
    ]
    common = {"normalization": design.normalization, "vectors": answers}
    if len(answers) == 1:
        return answers[0] | common
    listed = {
        key: [answer[key] for answer in answers]
        for key in ("support", "values", "error_bar", "detection_limit", "outliers")
    }
    return {**listed, "reliable": all(answer["reliable"] for answer in answers), **common}


def _write(path: Path, design: "Design", results: list[tuple[str, "Recovery"]]) -> None:
    from designs.files.atomic import replacing
    from designs.files.spreadsheet import write_rows

    if path.suffix.lower() == ".json":
        with replacing(path) as file:
            file.write(dumps(_as_json(design, results)).encode() + b"\n")
        return
    rows = []
    for name, result in results:
        aside = _outlier_labels(design, result) or [
            f"row {row + 1} from 1" for row in result.outliers
        ]
        verdict = (
            result.reliable,
            "; ".join(result.doubts),
            design.normalization,
            result.detection_limit,
            "; ".join(aside),
        )
        # A vector with no entries keeps a line, or an unreliable one would pass for negative.
        for *entry, proved in list(_entries(design, result)) or [(None,) * 6]:
            rows.append([name, *entry, result.error_bar, proved, *verdict])
    write_rows(path, _HEADERS.split(), rows)


def _verdict(result: "Recovery") -> str:
    count, limit = result.support.size, rounded(result.detection_limit, ROUND_CEILING, 3)
    found = {0: "No entry was", 1: "1 entry was"}.get(count, f"{count:,} entries were")
    if result.reliable:
        return f"Reliable. {found} found, and none larger than {limit} was missed."
    reasons = "".join(f"\n  - {doubt}" for doubt in result.doubts)
    findings = f"{found} found, at a detection limit of {limit}."
    return f"UNRELIABLE: do not act on this answer.{reasons}\n{findings}"


def _print(design: "Design", result: "Recovery") -> None:
    print_paragraph(_verdict(result))
    headers = [
        "label",
        "number (from 1)",
        "index (from 0)",
        "value",
        "standard error",
        "proved non-zero",
    ]
    shown = [design.column_labels is not None, True, True, True, True, result.error_bar is not None]
    entries = list(_entries(design, result))
    largest = sorted(sorted(entries, key=lambda entry: -abs(entry[3]))[:_PRINTED_ENTRIES])
    rows = [
        [label, number, index, f"{value:.6g}", f"{error:.2g}", "yes" if proved else "no"]
        for index, number, label, value, error, proved in largest
    ]
    if rows:
        print_table(list(compress(headers, shown)), [list(compress(row, shown)) for row in rows])
    if len(entries) > len(rows):
        print_paragraph(f"These are the {len(rows)} largest entries. -o and --json give them all.")
    for note in result.notes:
        print_paragraph(f"Note: {note}.")
    if result.error_bar is not None:
        bar = rounded(result.error_bar, ROUND_CEILING, 3)
        print_paragraph(f"Error bar: every entry, listed or not, is within {bar} of the truth.")
        print_paragraph(f"It assumes: {'; '.join(result.assumptions)}.")
