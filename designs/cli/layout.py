"""Paragraphs and tables as lines of a given width. Lines break only between words."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

_GAP = "   "
# A cell this short, such as an interval or the name of a row, reads badly on two lines.
_SHORT_CELL = 24
_SHORT_KEY = 34


def paragraph_lines(text: str, width: int, indent: str = "") -> list[str]:
    """Wrap each line of `text`. Its continuations keep its indentation, and add `indent`."""
    lines = []
    for line in text.split("\n"):
        margin = line[: len(line) - len(line.lstrip())] + indent
        # A path or a number that is too long stays whole, so that it can be copied.
        lines += textwrap.wrap(
            line, width, subsequent_indent=margin, break_long_words=False, break_on_hyphens=False
        ) or [""]
    return lines


def table_lines(rows: Sequence[Sequence[str]], width: int, keys: int, rule: str) -> Iterator[str]:
    """The table whose first row holds the headings, which are underlined with `rule`.

    Long cells wrap. Columns that still do not fit continue in another table below, which repeats
    the first `keys` columns.
    """
    columns = list(zip_longest(*rows, fillvalue=""))
    longest_word = (width - keys * len(_GAP)) // (keys + 1)
    least = [
        min(_least_width(column, _SHORT_KEY if place < keys else _SHORT_CELL), longest_word)
        for place, column in enumerate(columns)
    ]
    for number, chosen in enumerate(_groups(least, width, keys)):
        widths = [max(1, *map(cell_len, columns[place])) for place in chosen]
        while _total(widths) > width:
            shrinkable = (i for i, place in enumerate(chosen) if widths[i] > least[place])
            widths[max(shrinkable, key=widths.__getitem__)] -= 1
        heading, *body = zip(*(columns[place] for place in chosen), strict=True)
        if number:
            yield ""
        yield from _row_lines(heading, widths)
        yield rule * _total(widths)
        for row in body:
            yield from _row_lines(row, widths)


def _least_width(column: Sequence[str], short: int) -> int:
    heading, *cells = column
    unbroken = heading.split()
    for cell in cells:
        unbroken += [cell] if cell_len(cell) <= short else cell.split()
    return max([1, *map(cell_len, unbroken)])


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)


def _groups(least: Sequence[int], width: int, keys: int) -> Iterator[list[int]]:
    """The columns of each table, when as many as fit go into the first."""
    group: list[int] = []
    for place in range(len(least)):
        if _total([least[member] for member in (*group, place)]) > width:
            yield group
            group = group[:keys]
        group.append(place)
    yield group


def _row_lines(row: Sequence[str], widths: Sequence[int]) -> Iterator[str]:
    for pieces in zip_longest(*map(_cell_lines, row, widths), fillvalue=""):
        cells = zip(pieces, widths, strict=True)
        yield _GAP.join(piece + " " * (width - cell_len(piece)) for piece, width in cells).rstrip()


def _cell_lines(cell: str, width: int) -> list[str]:
    if cell_len(cell) <= width and cell.isprintable():
        return [cell]
    # textwrap counts characters, but a label in Chinese or Japanese takes two columns for each.
    lines = paragraph_lines(cell, width)
    return [piece for line in lines for piece in chop_cells(line, width)] or [""]
