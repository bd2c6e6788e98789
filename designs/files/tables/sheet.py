"""Lines of cells, from text or a workbook, before anything is known of their meaning."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from designs.files.tables.cells import is_number, is_text, is_value

PROBE = 100
"""So many lines, and cells of a line, are enough to show what a table holds."""

_RULE = re.compile(r"(?::?[-=]{3,}:?|```\w*)?")


class Line(NamedTuple):
    number: int
    """Its place in the file, counted from 1."""
    cells: list[str]
    """Trimmed, and without the empty cells at its end."""
    width: int
    """How many cells the file gives it, the empty ones at its end included."""

    def cell(self, j: int) -> str:
        return self.cells[j] if j < len(self.cells) else ""

    def follows(self, other: "Line") -> bool:
        """Whether no blank line stands between the two."""
        return self.number == other.number + 1


class Sheet(NamedTuple):
    lines: list[Line]
    """The lines that are not blank."""
    delimiter: str = ""
    """Empty for a workbook and for one cell on each line, and "[" for a list of lists."""
    notes: tuple[str, ...] = ()

    @property
    def decimal_mark(self) -> str:
        """Spreadsheets put semicolons between cells where the comma marks decimals."""
        return "," if self.delimiter == ";" else ""

    def uncommented(self) -> "Sheet":
        """Without `#` comments and rules. NumPy's header is a comment, and is kept."""
        # Between spaces, "#1" is a name, but "#pools" starts a comment.
        name = re.compile(r"#\d\w*" if self.delimiter == " " else r"#\w*")

        def is_comment(cells: list[str]) -> bool:
            if cells[0].startswith("#"):
                return not (cells[1:] and name.fullmatch(cells[0])) and not is_value(cells[0])
            return all(map(_RULE.fullmatch, cells))

        kept = [line for line in self.lines if not is_comment(line.cells)]
        if not kept:
            raise ValueError("holds only comments")
        above = next(filter(kept[0].follows, self.lines[: kept[0].number]), None)
        if above and self.delimiter != " " and len(above.cells) == len(kept[0].cells):
            first, *others = above.cells
            if all(map(is_text, others)) and any(map(is_number, kept[0].cells)):
                kept.insert(0, above._replace(cells=[first.lstrip("# ") or "#", *others]))
        return self._replace(lines=kept)

    def without_footer(self, is_data: Callable[[Line], bool]) -> "Sheet":
        """Only a blank line tells a closing remark from a line that has lost its values."""
        lines = self.lines
        last = next((i for i in reversed(range(len(lines))) if is_data(lines[i])), len(lines))
        for i in range(last + 1, len(lines)):
            if not lines[i].follows(lines[i - 1]):
                note = f"the text below the table, from line {lines[i].number}, was skipped"
                return Sheet(lines[:i], self.delimiter, (*self.notes, note))
        return self


def tidy(rows: Iterable[tuple[int, Sequence[str]]]) -> Iterator[Line]:
    """Trim every cell, and drop trailing separators and blank rows."""
    for line, raw in rows:
        cells = list(map(str.strip, raw))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Line(line, cells, len(raw))
