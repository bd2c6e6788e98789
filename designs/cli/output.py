"""What commands print: results on standard output, progress and notes on standard error."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from enum import IntEnum
from threading import Event, Thread
from time import monotonic
from typing import Any, TextIO

import click

from designs.cli.layout import paragraph_lines, table_lines
from designs.cli.streams import printable
from designs.strict_json import dumps

WIDTH = 100
_LEAST_WIDTH = 60
_SECONDS_BETWEEN_PROGRESS_LINES = 30.0

Report = Callable[[int, int], None]


class Status(IntEnum):
    DONE = 0
    REFUTED = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    UNEXPECTED_ERROR = 4
    INTERRUPTED = 130


def print_json(value: Any) -> None:
    click.echo(dumps(value))


def print_paragraph(text: str = "", indent: str = "", *, err: bool = False) -> None:
    """Print each line of `text`, wrapped between words. `indent` is added to continuation lines."""
    stream = sys.stderr if err else sys.stdout
    lines = paragraph_lines(printable(text, stream), _width(stream), indent)
    click.echo("\n".join(lines), err=err)


def print_note(text: str) -> None:
    print_paragraph(f"note: {text}", indent="  ", err=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], keys: int = 1) -> None:
    """Print a table whose cells wrap between words.

    Columns that do not fit continue in a second table, which repeats the first `keys` columns.
    """
    cells = [[printable(str(cell), sys.stdout) for cell in row] for row in (headers, *rows)]
    rule = printable("─", sys.stdout)
    click.echo("\n".join(table_lines(cells, _width(sys.stdout), keys, rule)))


def _width(stream: TextIO) -> int:
    columns = shutil.get_terminal_size().columns if stream.isatty() else WIDTH
    return max(_LEAST_WIDTH, min(WIDTH, columns))


def progress_bar(description: str) -> AbstractContextManager[Report]:
    """Yield `report(done, total)`. A terminal gets a bar, and a log a line every half minute."""
    return (_bar if sys.stderr.isatty() else _progress_lines)(description)


@contextmanager
def _bar(description: str) -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def _progress_lines(description: str) -> Iterator[Report]:
    start, finished, count = monotonic(), Event(), "still working"

    def report(done: int, total: int) -> None:
        nonlocal count
        count = f"{done:,} of {total:,} done"

    # A thread keeps the time, because one step of the work can take longer than the interval.
    def print_lines() -> None:
        while not finished.wait(_SECONDS_BETWEEN_PROGRESS_LINES):
            elapsed = timedelta(seconds=round(monotonic() - start))
            print_paragraph(f"{description}: {count} after {elapsed}", err=True)

    printer = Thread(target=print_lines, daemon=True)
    printer.start()
    try:
        yield report
    finally:
        finished.set()
        printer.join()


def exit_after_trials(violations: int, undecided: bool) -> None:
    sys.exit(Status.REFUTED if violations else Status.UNDECIDED if undecided else Status.DONE)
