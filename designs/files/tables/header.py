"""The one rule for a header: it is the line that is unlike the lines below it.

It has words over columns of values, or known headings and no values, or numbers as names beside
a corner. What stands above it is a title.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

from designs.files.tables import cells
from designs.files.tables.headings import NAMING, WELL, heading_kind, stem
from designs.files.tables.sheet import PROBE, Line

_LISTED_NUMBERS = re.compile(r"c?[\[({]?\d[\d\s,;|]*[\])}]?")


class Expected(NamedTuple):
    """What the reader of a table knows of its cells beforehand."""

    is_value: Callable[[str], object] = lambda c: cells.is_value(c) or _LISTED_NUMBERS.fullmatch(c)
    is_name: Callable[[str], object] = lambda cell: False
    """Whether a cell is one that lines of data hold, such as the name of a pool."""
    headings: Collection[str] = ()
    """The columns that the user has named."""

    def count_values(self, texts: list[str]) -> int:
        return sum(bool(cell and self.is_value(cell)) for cell in texts[:PROBE])

    def has_name(self, line: Line) -> bool:
        return any(map(self.is_name, line.cells[:PROBE]))

    def is_data(self, line: Line) -> bool:
        return any(map(self.is_value, filter(None, line.cells))) or self.has_name(line)

    def has_heading(self, line: Line) -> bool:
        asked = set(map(cells.folded, self.headings))
        words = [cell for cell in line.cells[:PROBE] if cell and not self.is_value(cell)]
        return any(
            heading_kind(w) in {*NAMING, "ct", "reading"} or cells.folded(w) in asked for w in words
        )

    def is_line_of_headings(self, line: Line) -> bool:
        """Whether the line heads a table wherever it stands, even below lines of values."""
        is_data = self.is_data(line) or any(map(WELL.fullmatch, line.cells))
        return not is_data and self.has_heading(line)


def split_top(lines: list[Line], expected: Expected) -> tuple[list[Line], Line | None, list[Line]]:
    """The title, the header and the body."""
    ends = lines[:PROBE] + lines[PROBE:][-PROBE:]
    data = list(filter(expected.is_data, ends)) or ends
    lengths = Counter(len(line.cells) for line in reversed(data))
    width = max(lengths, key=lambda length: length * lengths[length])
    usual = [line for line in data if len(line.cells) == width]
    later = usual[len(usual) // 2 :]
    top = lines[: lines.index(later[0]) + 1][:PROBE]
    gap = max((i for i in range(1, len(top)) if not top[i].follows(top[i - 1])), default=0)
    start = next((i for i, x in enumerate(top) if not _is_title(x, i < gap, later, expected)), 0)
    ranks: dict[tuple[str, ...], tuple[bool, bool, int, int]] = {}
    for i, line in enumerate(top):
        # An instrument's preamble may hold values, but is narrower than its table.
        is_at_top = all(len(above.cells) < len(line.cells) for above in top[start:i])
        is_at_top &= i >= start - (not expected.count_values(line.cells))
        is_known = expected.is_line_of_headings(line)
        if is_at_top or (is_known and (line.cells[1:] or i in (1, gap))):
            below = [other for other in data if other.number > line.number]
            if _heads(line, below, width, expected):
                # In a wide table, a second line of words is a faulty row and must not be skipped.
                rank = len(line.cells) >= width, is_known, i if is_known or width < 3 else -i
                ranks.setdefault(tuple(line.cells), (*rank, i))
    if not ranks:
        return lines[:start], None, lines[start:]
    at = max(ranks.values())[-1]
    return lines[:at], lines[at], lines[at + 1 :]


def _is_title(line: Line, is_apart: bool, later: list[Line], expected: Expected) -> bool:
    """`later` are usual lines of the table, and `is_apart` says that a blank line is between."""
    values, usual = (expected.count_values(each.cells) for each in (line, later[-1]))
    length, width = len(line.cells), len(later[-1].cells)
    if line is later[0] or expected.has_name(line):
        return False
    if not values and ((length == 1 < width) or (usual and (length == 1 or length != width))):
        return True
    # "Run 3" and "Cycles,40" have numbers too, but start with a word, unlike the lines below.
    is_word, *are_words = (re.fullmatch(r"[^\W\d]\D*", x.cells[0]) for x in (line, *later))
    if not is_word or (any(are_words) and not (is_apart and 2 * length < width)):
        return False
    return (is_apart and values < 2 and length + values > 1) or (length != width and values < usual)


def _heads(line: Line, below: list[Line], width: int, expected: Expected) -> bool:
    top, is_known = line.cells[:PROBE], expected.has_heading(line)
    if below and len(line.cells) < width:
        # R leaves out the corner, and a last heading such as "pools" covers the cells beyond it.
        lacks_corner = len(line.cells) == width - 1 and below[0].follows(line)
        if not top[1:] or not (lacks_corner or heading_kind(stem(top[-1])) in ("pool", "sample")):
            return False
    columns = [[cell for other in below if (cell := other.cell(j))] for j in range(len(top))]
    pairs = [(cell, column) for cell, column in zip(top, columns, strict=True) if cell and column]
    recurs = any(cells.is_text(cell) and cell in column for cell, column in pairs)
    if recurs or (expected.has_name(line) and not is_known):
        return False
    over_values = [
        c for c, column in pairs if 2 * expected.count_values(column) >= len(column[:PROBE])
    ]
    if 2 * expected.count_values(over_values) < len(over_values):
        return True
    if not expected.count_values(top) or not any(columns):
        return is_known and not expected.count_values(top)
    first = next(j for j, column in enumerate(columns) if column)
    (corner, *names), side = top[first:], columns[first]
    is_over_list = cells.are_distinct_whole_numbers(below[0].cells[first + 1 : PROBE])
    if len(line.cells) < width:
        return (
            not cells.is_text(corner) and _are_names(top) and _are_names(side) and not is_over_list
        )
    if not names or len(set(names)) < len(names) or expected.count_values([corner]):
        return False
    if not corner:  # Above a column of values, it is only a faulty value.
        return _are_names(side) and (len(side) > 2 or cells.mostly_text(side) or _are_names(names))
    is_numbered = cells.are_distinct_whole_numbers(side) and _are_names(names) and not is_over_list
    return is_numbered or heading_kind(corner) in NAMING


def _are_names(texts: list[str]) -> bool:
    numbers = [cell for cell in texts if not cells.is_text(cell)]
    return cells.mostly_text(texts) or cells.are_distinct_whole_numbers(numbers)
