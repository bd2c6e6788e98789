"""What commands print: results on standard output, progress and notes on standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

import click

from designs.strict_json import dumps

_UNWRAPPED = 10_000


class Status(IntEnum):
    DONE = 0
    REFUTED = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    INTERRUPTED = 130


def print_json(value: Any) -> None:
    click.echo(dumps(value))


def print_note(text: str) -> None:
    click.echo(f"note: {text}", err=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are text, never markup. They wrap only on a terminal, so a pipe gets a line a row."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(header, overflow="fold") for header in headers)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    width = None if sys.stdout.isatty() else _UNWRAPPED
    console = Console(width=width, markup=False, emoji=False, highlight=False)
    with console.capture() as capture:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield `report(done, total)`, which draws a bar with the time left, on a terminal only."""
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
    with bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def exit_after_trials(violations: int, undecided: bool) -> None:
    sys.exit(Status.REFUTED if violations else Status.UNDECIDED if undecided else Status.DONE)
