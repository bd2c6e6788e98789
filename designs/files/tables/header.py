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

_WORD = re.compile(r"[^\W\d]\D*")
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
    body = _sure_body(data)
    width = len(body[0].cells)
    top = lines[: lines.index(body[0]) + 1][:PROBE]
    after_gap = max((i for i in range(1, len(top)) if not top[i].follows(top[i - 1])), default=0)
    titles = (_is_title(line, i < after_gap, body, expected) for i, line in enumerate(top))
    start = next((i for i, is_title in enumerate(titles) if not is_title), 0)
    if after_gap == 1 and heading_kind(top[1].cells[0]) == "pool":
        start = 1  # Split at its spaces, a title may be just as wide as the table.

    def may_head(i: int, is_known: bool) -> bool:
        """Unknown words must border on the title, or be wider than every line up to it."""
        line = top[i]
        is_past_title = i >= start or (i == start - 1 and not expected.count_values(line.cells))
        is_widest = all(len(above.cells) < len(line.cells) for above in top[start:i])
        if not (is_known or (is_past_title and is_widest)):
            return False
        below = [other for other in data if other.number > line.number]
        return _spans(line, below, width) and _is_unlike(line, below, expected)

    ranked: dict[tuple[str, ...], tuple[bool, bool, int, int]] = {}
    for i, line in enumerate(top):
        # A lone word such as "pool" may also be a cell of the body, unless it opens the table.
        opens = i in (0, 1, after_gap)
        is_known = expected.is_line_of_headings(line) and (opens or len(line.cells) > 1)
        if may_head(i, is_known):
            # The lowest line wins. But in a wide table, a second line of unknown words is a
            # faulty row, which must not be skipped.
            place = i if is_known or width < 3 else -i
            ranked.setdefault(tuple(line.cells), (len(line.cells) >= width, is_known, place, i))
    if not ranked:
        return lines[:start], None, lines[start:]
    *_, at = max(ranked.values())
    return lines[:at], lines[at], lines[at + 1 :]


def _sure_body(data: list[Line]) -> list[Line]:
    """The later half of those lines whose common length accounts for most cells."""
    lengths = Counter(len(line.cells) for line in reversed(data))
    width = max(lengths, key=lambda length: length * lengths[length])
    usual = [line for line in data if len(line.cells) == width]
    return usual[len(usual) // 2 :]


def _is_title(line: Line, is_above_gap: bool, body: list[Line], expected: Expected) -> bool:
    """Whether a line is text of another length than the body's, or a setting like "Cycles,40"."""
    if line is body[0] or expected.has_name(line):
        return False
    values, usual_values = (expected.count_values(each.cells) for each in (line, body[-1]))
    length, width = len(line.cells), len(body[-1].cells)
    if not values and (length == 1 < width or (usual_values and (length == 1 or length != width))):
        return True
    if not _WORD.fullmatch(line.cells[0]):
        return False
    # Where the body's lines start with a word too, a setting must be short and stand apart.
    is_short = is_above_gap and 2 * length < width
    if not is_short and any(_WORD.fullmatch(other.cells[0]) for other in body):
        return False
    return (is_above_gap and values <= 1 < length) or (length != width and values < usual_values)


def _spans(line: Line, below: list[Line], width: int) -> bool:
    """R leaves out the corner, and a last heading such as "pools" covers the cells beyond it."""
    if len(line.cells) >= width or not below:
        return True
    lacks_corner = len(line.cells) == width - 1 and below[0].follows(line)
    covers = heading_kind(stem(line.cells[-1])) in ("pool", "sample")
    return len(line.cells) > 1 and (lacks_corner or covers)


def _is_unlike(line: Line, below: list[Line], expected: Expected) -> bool:
    """Whether the line has words over values, only headings, or numbers as names."""
    cells, is_known = line.cells[:PROBE], expected.has_heading(line)
    columns = [[cell for other in below if (cell := other.cell(j))] for j in range(len(cells))]
    pairs = [(cell, column) for cell, column in zip(cells, columns, strict=True) if cell and column]
    recurs = any(is_text(cell) and cell in column for cell, column in pairs)
    if recurs or (expected.has_name(line) and not is_known):
        return False
    count = expected.count_values
    over_values = [cell for cell, column in pairs if 2 * count(column) >= len(column[:PROBE])]
    if 2 * count(over_values) < len(over_values) or (is_known and not count(cells)):
        return True
    return bool(count(cells) and pairs) and _has_numbers_as_names(line, below, columns, expected)


def _has_numbers_as_names(
    line: Line, below: list[Line], columns: list[list[str]], expected: Expected
) -> bool:
    """Whether the line and the first column meet at a corner, which is empty, named or left out."""
    margin, side = next((j, column) for j, column in enumerate(columns) if column)
    corner, *names = line.cells[margin:PROBE]
    # Distinct numbers show names only if the next line's are not distinct, as a list's would be.
    is_list = are_distinct_whole_numbers(below[0].cells[margin + 1 : PROBE])
    stands_out = _are_names(side) and _are_names(names) and not is_list
    if corner and all(len(line.cells) < len(other.cells) for other in below):
        return stands_out and not is_text(corner) and corner not in names
    if not names or len(set(names)) < len(names) or expected.count_values([corner]):
        return False
    if not corner:  # Above a column of values, an empty cell is only a faulty value.
        return _are_names(side) and (len(side) > 2 or is_text(side[0]) or _are_names(names))
    return heading_kind(corner) in NAMING or (stands_out and are_distinct_whole_numbers(side))


def _are_names(cells: list[str]) -> bool:
    numbers = [cell for cell in cells if not is_text(cell)]
    return 2 * len(numbers) < len(cells) or are_distinct_whole_numbers(numbers)
