"""Find the header and the columns in a sheet of readings, whichever way round it lies."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from designs.design import Design
from designs.files.tables.cells import (
    Line,
    Sheet,
    counts,
    is_missing,
    is_text,
    uncommented,
    without_footer,
)
from designs.files.tables.headings import heading_kind
from designs.files.tables.pool_names import folded

IsReading = Callable[[str], bool]

_WHOLE = re.compile(r"[-+]?[0-9]+")
_ONE_NUMBER_OR_TWO = re.compile(r"[-+−]?[0-9]+(?:,[0-9]+(?:[eE][-+]?[0-9]+)?)?")
_ONLY_A_FRACTION = re.compile(r"^[-−]0,|,0[0-9]|,[0-9]{10}|[eE]|^[^,]*$")


@dataclass(frozen=True)
class ReadingTable:
    """A table with a line for each reading. If `is_turned`, those are the file's columns."""

    header: list[str] | None
    lines: list[Line]
    notes: list[str]
    is_turned: bool = False

    @cached_property
    def width(self) -> int:
        return max(len(self.header or ()), *(len(line.cells) for line in self.lines))

    def heading(self, j: int) -> str:
        return self.header[j] if self.header and j < len(self.header) else ""

    @cached_property
    def _columns(self) -> list[list[str]]:
        columns = zip_longest(*(line.cells for line in self.lines), fillvalue="")
        return list(map(list, columns))

    def column(self, j: int) -> list[str]:
        return self._columns[j] if j < len(self._columns) else [""] * len(self.lines)

    def title(self, j: int) -> str:
        """How a message calls a column."""
        side = "line" if self.is_turned else "column"
        return f"the {side} {self.heading(j)!r}" if self.heading(j) else f"{side} {j + 1}"

    def place(self, i: int, j: int) -> str:
        if self.is_turned:
            return f"{self.title(j)}, column {self.lines[i].number}"
        return f"line {self.lines[i].number}, column {j + 1}"

    def name_for_option(self, j: int) -> str:
        """What to type after --names or --values to choose a column."""
        heading = self.heading(j)
        if not heading or (self.header or []).count(heading) > 1:
            return str(j + 1)
        return f'"{heading}"' if re.search(r"\W", heading) else heading

    def find(self, wanted: str, option: str) -> int:
        """The column with this heading, or else with this number, counted from 1."""
        headings = [self.heading(j) for j in range(self.width)]
        for spelling in (str, folded):
            found = [j for j, name in enumerate(headings) if spelling(name) == spelling(wanted)]
            if len(found) == 1:
                return found[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        listed = ", ".join(map(repr, filter(None, headings[:12])))
        raise DoesNotFit(
            f"{option} must be the heading of one column ({listed or 'there is no header'}) "
            f"or a number from 1 to {self.width}, got {wanted!r}"
        )


class DoesNotFit(ValueError):
    """The table does not fit the design this way round, so the other way is worth trying."""


def both_ways(sheet: Sheet, design: Design, is_reading: IsReading) -> Iterator[ReadingTable]:
    """The table as it lies, and turned. The way that has the design's labels comes first."""
    labels = {folded(label) for label in design.row_labels or () if is_text(label)}

    def pools_named(line: Line) -> int:
        return len(labels.intersection(map(folded, filter(is_text, line.cells)))) if labels else 0

    def is_data(line: Line) -> bool:
        return (
            any(is_reading(cell) or is_missing(cell) for cell in line.cells if cell)
            or pools_named(line) == 1
        )

    lines, notes = without_footer(uncommented(sheet), is_data)
    is_apart = lines[2:] and lines[0].number + 1 < lines[1].number
    if is_apart and len(lines[0].cells) == 2 and not pools_named(lines[0]):
        word, value = lines[0].cells
        if word.isalpha() and value.isdecimal() and not heading_kind(word):  # As in "Run 3".
            notes, lines = [*notes, _title_note(lines[0])], lines[1:]
    margin = min(next(j for j, cell in enumerate(line.cells) if cell) for line in lines)
    lines = [Line(number, cells[margin:], width - margin) for number, cells, width in lines]
    if sheet.delimiter == ",":
        lines = _with_decimal_commas(lines, design)
    named = list(map(pools_named, lines))
    lies_across = max(named) > max(1, sum(map(bool, named)))
    # A table that is square only with its first line 1, 2, 3, … has a vector on each other line.
    full = [line.cells for line in lines if len(line.cells) == design.shape[0]]
    lies_across |= len(full) == design.shape[0] > 2 and counts(full[0]) and not any(named)
    for is_turned in (lies_across, not lies_across):
        if not is_turned:
            yield _below_header(lines, is_data, is_reading, design.shape[0], notes, False)
        elif (widest := max(len(line.cells) for line in lines)) > 1:
            start = next(i for i, line in enumerate(lines) if 2 * len(line.cells) > widest)
            skipped = notes + [_title_note(line) for line in lines[:start][-1:]]
            across = _turned(lines[start:])
            yield _below_header(across, is_data, is_reading, design.shape[0], skipped, True)


def _turned(lines: list[Line]) -> list[Line]:
    """The columns as lines. One that some line of the file ends before has the width 0."""
    columns = zip_longest(*(line.cells for line in lines), fillvalue="")
    shortest = min(line.width for line in lines)
    return [
        Line(j, list(cells), len(cells) if j <= shortest else 0)
        for j, cells in enumerate(columns, 1)
        if any(cells)
    ]


def _title_note(line: Line) -> str:
    return f"the text above the table, to line {line.number}, was skipped"


def _below_header(
    lines: list[Line],
    is_data: Callable[[Line], bool],
    is_reading: IsReading,
    n: int,
    notes: list[str],
    is_turned: bool,
) -> ReadingTable:
    def names_a_column(line: Line) -> bool:
        return any(heading_kind(cell) and not is_reading(cell) for cell in line.cells[:50])

    flags = list(map(is_data, lines))
    data = [i for i, flag in enumerate(flags) if flag] or [len(lines) - 1]
    width = Counter(len(lines[i].cells) for i in data).most_common(1)[0][0]
    first_whole = next((i for i in data if lines[i].width >= width), data[0])
    # An instrument's preamble may hold numbers, so a line of headings counts even below one.
    texts = [
        i
        for i, line in enumerate(lines[: max(first_whole, data[len(data) // 2])])
        if not flags[i]
        and (
            i < data[0] or (len(line.cells) >= width and (i < first_whole or names_a_column(line)))
        )
    ]

    def likelihood(i: int) -> tuple[bool, int, int]:
        cells = lines[i].cells
        return len(cells) >= width and names_a_column(lines[i]), min(len(cells), width), i

    at = max(texts, key=likelihood, default=-1)
    header, body = lines[at].cells if texts else None, lines[at + 1 :]
    if not header or len(header) < width:
        top, *below = body
        corner = top.cells[0]
        if corner:
            is_over_numbers = not any(is_text(line.cells[0]) for line in below)
            is_corner = is_text(corner) and is_over_numbers and width > 1 and counts(top.cells[1:])
        else:
            is_corner = all(is_text(cell) or cell.isdecimal() for cell in top.cells[1:])
        recurs = any(corner == line.cells[0] for line in below)
        if below and not recurs and (is_corner or names_a_column(top)) and not is_reading(corner):
            at, header, body = at + 1, top.cells, below
        elif _is_pandas_header(body, n):
            at, header, body = at + 1, [], below
        elif header and len(header) == width - 1 and _starts_with_names(header, body):
            header = ["", *header]  # R writes no heading over its row names.
        elif header and (len(header) == 1 or not names_a_column(lines[at])):
            at, header = at + 1, None
    if at > 0:
        notes = [*notes, _title_note(lines[at - 1])]
    return ReadingTable(header or None, body, notes, is_turned)


def _starts_with_names(header: list[str], body: list[Line]) -> bool:
    firsts = [line.cells[0] for line in body]
    if all(map(str.isdecimal, firsts)):
        return counts(sorted(firsts, key=int))
    return all(map(is_text, firsts)) and not heading_kind(header[0])


def _is_pandas_header(lines: list[Line], n: int) -> bool:
    """Whether the first line is 0, 1, 2, …, as pandas heads columns that have no names."""
    top, *below = lines
    if top.cells != list(map(str, range(len(top.cells)))) or len(below) not in (n - 1, n):
        return False
    stands_out = not any(_WHOLE.fullmatch(cell) for line in below for cell in line.cells)
    if len(below) == n and (stands_out or len(below[0].cells) > 1):
        return True
    if len(below) == n:
        raise ValueError(
            f"has {n + 1:,} values, but the design has {n:,} rows; if the 0 in line {top.number} "
            "is a heading from pandas, delete it or give the vector a name"
        )
    if stands_out and below and len(top.cells) != n:
        raise ValueError(
            f"line {top.number} may hold names or values; if pandas wrote it as a header, a "
            "reading is lacking; otherwise add a header line that gives each column a name"
        )
    return False


def _with_decimal_commas(lines: list[Line], design: Design) -> list[Line]:
    """Join lines such as 12,5 again, if they hold one number with a decimal comma and not two."""
    joined = [",".join(line.cells[:3]) for line in lines]
    fits = [bool(_ONE_NUMBER_OR_TWO.fullmatch(cell)) or is_missing(cell) for cell in joined]
    start = fits.index(True) if True in fits else 0
    body, firsts = joined[start:], {line.cells[0] for line in lines[start:]}
    n = design.shape[0]
    if not all(fits[start:]) or len(lines) < 2 or not any("," in cell for cell in body):
        return lines
    is_numbering = all(map(str.isdecimal, firsts)) and counts(sorted(firsts, key=int))
    if firsts == set(design.row_labels or ()) or (is_numbering and len(firsts) == n > 2):
        return lines
    is_headed = start > 0 and lines[start - 1].number + 1 == lines[start].number
    if is_headed and len(lines[start - 1].cells) > 1:
        return lines
    if not is_headed and not any(map(_ONLY_A_FRACTION.search, body)):
        raise ValueError(
            f"line {lines[start].number}: {body[0]!r} may be one number with a decimal comma, "
            "or two; add a header line that gives each column a one-word name"
        )
    return lines[:start] + [Line(lines[i].number, [joined[i]], 1) for i in range(start, len(lines))]
