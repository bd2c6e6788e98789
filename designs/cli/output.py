"""What commands print: results on standard output, progress and notes on standard error."""

import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from enum import IntEnum
from io import StringIO
from itertools import zip_longest
from threading import Event, Thread
from time import monotonic
from typing import TYPE_CHECKING, Any, TextIO

import click
from rich.cells import cell_len

from designs.cli.streams import printable
from designs.strict_json import dumps

if TYPE_CHECKING:
    from rich.text import Text

WIDTH = 100
_LEAST_WIDTH = 60
_COLUMN_GAP = 3
# A longer word in a table, such as a path, may be broken. No number is that long.
_LONGEST_WHOLE_WORD = 30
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
    # A path or a number that is too long stays whole, so that it can be copied.
    wrapper = textwrap.TextWrapper(_width(stream), break_long_words=False, break_on_hyphens=False)
    for line in printable(text, stream).split("\n"):
        wrapper.subsequent_indent = line[: len(line) - len(line.lstrip())] + indent
        click.echo(wrapper.fill(line), err=err)


def print_note(text: str) -> None:
    print_paragraph(f"note: {text}", indent="  ", err=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table whose cells wrap between words. It grows wider before it breaks a number."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    cells = [[Text(printable(str(cell), sys.stdout)) for cell in row] for row in (headers, *rows)]
    widths = _column_widths(zip_longest(*cells, fillvalue=Text()), _width(sys.stdout))
    headings = zip(cells[0], widths, strict=True)
    columns = (Column(name, width=width, overflow="fold") for name, width in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in cells[1:]:
        table.add_row(*row)
    console = Console(file=StringIO(), width=_total_width(widths), legacy_windows=False)
    for line in console.render_lines(table):
        click.echo(printable("".join(part.text for part in line).rstrip(), sys.stdout))


def _column_widths(columns: Iterable[Sequence["Text"]], limit: int) -> list[int]:
    """Narrow the widest columns, but none below its longest word, which rich alone would break."""
    spans = []
    for column in columns:
        word = max((cell_len(word) for cell in column for word in cell.plain.split()), default=2)
        spans.append((min(word, _LONGEST_WHOLE_WORD), max(cell.cell_len for cell in column)))
    for most in range(limit, 0, -1):
        widths = [max(word, min(most, whole)) for word, whole in spans]
        if _total_width(widths) <= limit:
            break
    return widths


def _total_width(widths: Sequence[int]) -> int:
    return sum(widths) + _COLUMN_GAP * (len(widths) - 1)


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
