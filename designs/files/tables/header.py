"""The one rule for a header: it is the line that is unlike the lines below it.

It has words over columns of values, or known headings and no values, or numbers as names beside
a corner. What stands above it is a title.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

from designs.files.tables.cells import are_distinct_whole_numbers, folded, is_text, is_value
from designs.files.tables.headings import NAMING, READING, WELL, heading_kind, stem
from designs.files.tables.sheet import PROBE, Line

_LISTED_NUMBERS = re.compile(r"c?[\[({]?\d[\d\s,;|]*[\])}]?")


class Expected(NamedTuple):
    """What the reader of a table knows of its cells beforehand."""

    is_value: Callable[[str], object] = lambda c: is_value(c) or _LISTED_NUMBERS.fullmatch(c)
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
        asked = set(map(folded, self.headings))
        words = [cell for cell in line.cells[:PROBE] if cell and not self.is_value(cell)]
        return any(
            heading_kind(word) in NAMING | READING or folded(word) in asked for word in words
        )

    def is_line_of_headings(self, line: Line) -> bool:
        """Whether the line heads a table wherever it stands, even below lines of values."""
        is_data = self.is_data(line) or any(map(WELL.fullmatch, line.cells))
        return not is_data and self.has_heading(line)


def split_top(lines: list[Line], expected: Expected) -> tuple[list[Line], Line | None, list[Line]]:
    """The title, the header and the body."""
    ends = lines[:PROBE] + lines[PROBE:][-PROBE:]
    data = list(filter(expected.is_data, ends)) or ends
    # The table's width is the one that accounts for most cells, and its later lines are its body.
    lengths = Counter(len(line.cells) for line in reversed(data))
    width = max(lengths, key=lambda length: length * lengths[length])
    usual = [line for line in data if len(line.cells) == width]
    body = usual[len(usual) // 2 :]
    top = lines[: lines.index(body[0]) + 1][:PROBE]
    gap = max((i for i in range(1, len(top)) if not top[i].follows(top[i - 1])), default=0)
    start = next((i for i, x in enumerate(top) if not _is_title(x, i < gap, body, expected)), 0)
    ranks: dict[tuple[str, ...], tuple[bool, bool, int, int]] = {}
    for i, line in enumerate(top):
        # Unknown words must stand next to the title, or be wider than all that is between.
        is_first = i >= start or (i == start - 1 and not expected.count_values(line.cells))
        is_first &= all(len(above.cells) < len(line.cells) for above in top[start:i])
        is_known = expected.is_line_of_headings(line) and bool(line.cells[1:] or i in (0, 1, gap))
        below = [other for other in data if other.number > line.number]
        if (is_first or is_known) and _spans(line, below, width) and _heads(line, below, expected):
            # In a wide table, a second line of words is a faulty row and must not be skipped.
            place = i if is_known or width < 3 else -i
            ranks.setdefault(tuple(line.cells), (len(line.cells) >= width, is_known, place, i))
    if not ranks:
        return lines[:start], None, lines[start:]
    at = max(ranks.values())[-1]
    return lines[:at], lines[at], lines[at + 1 :]


def _is_title(line: Line, is_apart: bool, body: list[Line], expected: Expected) -> bool:
    """`is_apart` says that a blank line stands between the line and the body."""
    values, usual = (expected.count_values(each.cells) for each in (line, body[-1]))
    length, width = len(line.cells), len(body[-1].cells)
    if line is body[0] or expected.has_name(line):
        return False
    if not values and ((length == 1 < width) or (usual and (length == 1 or length != width))):
        return True
    # "Run 3" and "Cycles,40" are a word and a setting, unless the body's lines start so too.
    is_word, *are_words = (re.fullmatch(r"[^\W\d]\D*", x.cells[0]) for x in (line, *body))
    if not is_word or (any(are_words) and not (is_apart and 2 * length < width)):
        return False
    return (is_apart and values <= 1 < length) or (length != width and values < usual)


def _spans(line: Line, below: list[Line], width: int) -> bool:
    """R leaves out the corner, and a last heading such as "pools" covers the cells beyond it."""
    if len(line.cells) >= width or not below:
        return True
    lacks_corner = len(line.cells) == width - 1 and below[0].follows(line)
    covers = heading_kind(stem(line.cells[-1])) in ("pool", "sample")
    return len(line.cells) > 1 and (lacks_corner or covers)


def _heads(line: Line, below: list[Line], expected: Expected) -> bool:
    top, count, is_known = line.cells[:PROBE], expected.count_values, expected.has_heading(line)
    columns = [[cell for other in below if (cell := other.cell(j))] for j in range(len(top))]
    pairs = [(cell, column) for cell, column in zip(top, columns, strict=True) if cell and column]
    recurs = any(is_text(cell) and cell in column for cell, column in pairs)
    if recurs or (expected.has_name(line) and not is_known):
        return False
    over_values = [cell for cell, column in pairs if 2 * count(column) >= len(column[:PROBE])]
    if 2 * count(over_values) < len(over_values) or (is_known and not count(top)):
        return True
    return bool(count(top) and pairs) and _has_numbers_as_names(line, below, columns, expected)


def _has_numbers_as_names(
    line: Line, below: list[Line], columns: list[list[str]], expected: Expected
) -> bool:
    """Whether the line and the first column meet at a corner, which is empty, named or left out."""
    margin, side = next((j, column) for j, column in enumerate(columns) if column)
    corner, *names = line.cells[margin:PROBE]
    # The lines of a list have distinct numbers too.
    are_both_names = _are_names(side) and _are_names(names)
    is_unlike = are_both_names and not are_distinct_whole_numbers(
        below[0].cells[margin + 1 : PROBE]
    )
    if corner and all(len(line.cells) < len(other.cells) for other in below):
        return is_unlike and not is_text(corner) and corner not in names
    if not names or len(set(names)) < len(names) or expected.count_values([corner]):
        return False
    if not corner:  # Above a column of values, it is only a faulty value.
        return are_both_names or (_are_names(side) and (len(side) > 2 or is_text(side[0])))
    return heading_kind(corner) in NAMING or (is_unlike and are_distinct_whole_numbers(side))


def _are_names(cells: list[str]) -> bool:
    numbers = [cell for cell in cells if not is_text(cell)]
    return 2 * len(numbers) < len(cells) or are_distinct_whole_numbers(numbers)
