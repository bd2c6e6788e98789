"""A table: a header, if there is one, and lines of cells. Its readers give roles to its columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, zip_longest

from designs.files.tables.cells import folded, is_text
from designs.files.tables.header import Expected, split_top
from designs.files.tables.headings import heading_kind
from designs.files.tables.sheet import PROBE, Line, Sheet, tidy
from designs.offers import offer

_SHOWN = 8


@dataclass(frozen=True)
class Table:
    top: Line | None
    lines: list[Line]
    sheet: Sheet
    expected: Expected
    notes: tuple[str, ...]
    origins: Sequence[int] = range(2**62)
    """The file's column for each of ours."""
    is_turned: bool = False
    """Whether its lines are the file's columns."""

    @classmethod
    def of(cls, sheet: Sheet, expected: Expected) -> "Table":
        """The table in a sheet, without its title and any empty margin."""
        title, top, lines = split_top(sheet.lines, expected)
        notes = [f"the text above the table, to line {t.number}, was skipped" for t in title[-1:]]
        table = cls(top, lines, sheet, expected, (*sheet.notes, *notes))
        margin = next(j for j in range(table.width) if table.heading(j) or any(table.column(j)))
        return table.select(range(margin, table.width)) if margin else table

    @property
    def header(self) -> list[str]:
        return self.top.cells if self.top else []

    @cached_property
    def width(self) -> int:
        return max([len(self.header), *(len(line.cells) for line in self.lines)])

    def heading(self, j: int) -> str:
        return self.top.cell(j) if self.top else ""

    def kind(self, j: int) -> str | None:
        return heading_kind(self.heading(j))

    def headed(self, *kinds: str) -> list[int]:
        return [j for j in range(len(self.header)) if self.kind(j) in kinds]

    def column(self, j: int) -> list[str]:
        return [cells[j] if j < len(cells) else "" for _, cells, _ in self.lines]

    def probe(self, j: int) -> list[str]:
        """Some cells from all over a column, none of them empty."""
        return [cell for x in self.lines[:: 1 + len(self.lines) // PROBE] if (cell := x.cell(j))]

    def title(self, j: int) -> str:
        """How a message calls a column."""
        side, heading = "line" if self.is_turned else "column", self.heading(j)
        return f"the {side} {heading!r}" if heading else f"{side} {self.origins[j] + 1}"

    def place(self, i: int, j: int) -> str:
        if self.is_turned:
            return f"{self.title(j)}, column {self.lines[i].number}"
        return f"line {self.lines[i].number}, column {self.origins[j] + 1}"

    def key(self, j: int) -> str:
        """What to give an option, for `find` to find this column."""
        is_unique = self.heading(j) and self.header.count(self.heading(j)) == 1
        return self.heading(j) if is_unique else str(j + 1)

    def find(self, key: str, option: str) -> int:
        """The column with this heading, or else with this number, counted from 1."""
        for spelling in (str, folded):
            found = [j for j, name in enumerate(self.header) if spelling(name) == spelling(key)]
            if len(found) == 1:
                return found[0]
        if key.isdecimal() and 1 <= int(key) <= self.width:
            return int(key) - 1
        raise ValueError(
            f"{offer(**{option: ...})} must give the heading of one column "
            f"({listed(self.header) or 'there is no header'}) or a number from 1 to "
            f"{self.width}, got {key!r}"
        )

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def keeping(self, flags: Iterable[object]) -> "Table":
        return replace(self, lines=list(compress(self.lines, flags)))

    def select(self, columns: Sequence[int]) -> "Table":
        def narrowed(line: Line) -> Line:
            cells = next(tidy([(0, list(map(line.cell, columns)))]), Line(0, [""], 0)).cells
            return Line(line.number, cells, sum(j < line.width for j in columns))

        top, origins = self.top and narrowed(self.top), [self.origins[j] for j in columns]
        return replace(self, top=top, lines=list(map(narrowed, self.lines)), origins=origins)

    def with_corner(self) -> "Table":
        """R writes no heading over its row names, so its header is one cell short."""
        if not self.top or len(self.header) == self.width:
            return self
        if self.top.width + 1 not in (self.width, self.lines[0].width):
            return self
        firsts = self.column(0)
        # Between commas, the cell too many may be the rest of a number such as 7,5.
        if all(map(str.isdecimal, firsts)):
            are_names = len(set(firsts)) == len(firsts) and not (
                self.kind(0) and self.sheet.delimiter == ","
            )
        else:
            are_names = all(map(is_text, firsts)) and not self.kind(0)
        top = Line(self.top.number, ["", *self.header], self.width)
        return replace(self, top=top) if are_names else self

    def without_totals(self) -> "Table":
        """Without a last line of numbers that alone is called Total or Sum."""
        cells = self.lines[-1].cells if self.lines[1:] else []
        j = next((j for j, cell in enumerate(cells) if is_text(cell)), None)
        if j is None or heading_kind(name := cells[j]) != "total" or self.expected.is_name(name):
            return self
        if self.column(j).count(name) > 1 or not self.expected.count_values(cells[j:]):
            return self
        return replace(self, lines=self.lines[:-1]).noting(f"left out the totals, {name!r}")

    def require_rectangle(self) -> None:
        ends = [min(line.width, self.width) for line in self.lines]
        usual = Counter(reversed(ends)).most_common(1)[0][0]
        for line, end in zip(self.lines, ends, strict=True):
            if end != usual:
                raise ValueError(f"line {line.number} ends at cell {end}, and others at {usual}")
        if (top := self.top) and not len(top.cells) <= usual <= top.width:
            raise ValueError(f"line {top.number} has {len(top.cells)} names for {usual} columns")

    def turned(self) -> "Table":
        self.require_rectangle()
        lines = [self.top, *self.lines] if self.top else self.lines
        columns = zip_longest(*(line.cells for line in lines), fillvalue="")
        sheet = Sheet(list(tidy(enumerate(columns, 1))), self.sheet.delimiter, self.notes)
        return replace(Table.of(sheet, self.expected), is_turned=True)


def listed(cells: Iterable[str]) -> str:
    """The first distinct cells, for a message."""
    shown = [repr(cell[:40]) for cell in dict.fromkeys(cells) if cell]
    return ", ".join(shown[:_SHOWN]) + ", …" * bool(shown[_SHOWN:])
