"""Find the title, the header, the labels and the values in rows of cells.

Text tables and spreadsheets share these rules, whether they hold a design or measurements.
"""

from collections import Counter
from dataclasses import replace
from itertools import chain

import numpy as np

from designs.files import names, pooling_list
from designs.files.cells import TOTAL, Row, is_text, is_value, number, numbers
from designs.files.contents import Contents, Source

_PROBE = 50


def parse(rows: list[Row], source: Source, decimal_mark: str = "") -> Contents:
    """The matrix in tidy rows, which hold a table of values or a pooling list."""
    notes: list[str] = []
    rows = _without_footer(rows, notes)
    found = pooling_list.parse(rows, source) or _Table(rows, source).contents(decimal_mark)
    return replace(found, notes=(*found.notes, *notes))


def _has_value(row: Row) -> bool:
    return any(map(is_value, row.cells))


def _mostly_values(row: Row) -> bool:
    probe = row.cells[:_PROBE]
    return sum(map(is_value, probe)) > sum(map(is_text, probe))


def _margin(row: Row) -> int:
    return next(j for j, cell in enumerate(row.cells) if cell)


def _without_footer(rows: list[Row], notes: list[str]) -> list[Row]:
    """Only a blank line tells a closing remark from a row that was cut short."""
    end = len(rows)
    for i in range(len(rows) - 1, 0, -1):
        if _has_value(rows[i]):
            break
        if rows[i].line > rows[i - 1].line + 1 and _has_value(rows[i - 1]):
            end = i
            notes.append(f"the text below the table, from line {rows[i].line}, was skipped")
    return rows[:end]


class _Table:
    def __init__(self, rows: list[Row], source: Source) -> None:
        self.design = source.measured_by
        self.notes: list[str] = []
        self.header: Row | None = None
        widths = Counter(len(row.cells) for row in reversed(rows) if _has_value(row))
        if not widths:
            raise ValueError("holds no table of numbers")
        self.width = widths.most_common(1)[0][0]
        self.body = self._below_title(rows)
        margin = min(_margin(row) for row in chain(self._top, self.body))
        self.columns = list(range(min(margin, self.width - 1), self.width))
        self._take_numeric_header()
        for row in self.body:
            if len(row.cells) != self.width:
                raise ValueError(
                    f"line {row.line} ends at cell {len(row.cells)}, and others at {self.width}"
                )
        self.name_columns = self._take_name_columns()
        if self.header and len(self.body) > 1 and self.design is None:
            line, cells = self.body[0]
            if names.is_numbering([cells[j] for j in self.columns]):
                self.notes.append(f"line {line} only numbers the columns, and was skipped")
                del self.body[0]

    @property
    def _top(self) -> list[Row]:
        return [self.header] if self.header else []

    def _is_comment(self, row: Row) -> bool:
        fits = len(row.cells) == self.width > 1 and all(map(is_value, row.cells[1:]))
        return row.cells[0].startswith("#") and not (fits or is_value(row.cells[0]))

    def _is_data(self, row: Row) -> bool:
        fits = len(row.cells) == self.width and _has_value(row)
        return (fits or _mostly_values(row)) and not self._is_comment(row)

    def _below_title(self, rows: list[Row]) -> list[Row]:
        """Take a header of text, and return the rows below it."""
        start = next((i for i, row in enumerate(rows) if self._is_data(row)), None)
        if start is None:
            raise ValueError("holds no table of numbers")
        full = [i for i in range(start) if len(rows[i].cells) == self.width]
        # R writes no heading over its row names.
        short = [i for i in range(start) if len(rows[i].cells) == self.width - 1]
        headers = [i for i in full if not self._is_comment(rows[i])] or short[-1:] or full[-1:]
        if headers:
            # In a wide table, a second line of text is a faulty row and must not be skipped.
            chosen = headers[0 if self.width > 2 else -1]
            first, *others = rows[chosen].cells
            cells = [first.removeprefix("# "), *others]
            if chosen in full or self._has_row_names(rows[start:]):
                self.header = Row(rows[chosen].line, [""] * (chosen in short) + cells)
                start = chosen + 1
            elif others and not self._is_comment(rows[chosen]):
                raise ValueError(
                    f"line {rows[chosen].line} has {len(cells)} names for {self.width} columns"
                )
        title = [row for row in rows[: start - len(self._top)] if not self._is_comment(row)]
        if title:
            self.notes.append(f"the text above the table, to line {title[-1].line}, was skipped")
        return [row for row in rows[start:] if not self._is_comment(row)]

    def _has_row_names(self, rows: list[Row]) -> bool:
        side = [row.cells[0] for row in rows if not self._is_comment(row)]
        if self.width == 2:  # One word above two columns is as likely a title.
            return names.mostly_text(side) or names.counts(side)
        return names.mostly_text(side) or names.could_be_names(side)

    def _take_numeric_header(self) -> None:
        if self.header or len(self.body) < 2 or len(self.body[1].cells) != self.width:
            return
        (line, top), below = self.body[0], self.body[1].cells
        if (
            len(top) == self.width - 1
            and not is_text(top[0])
            and self._has_row_names(self.body[1:])
        ):
            top = ["", *top]
        if len(top) == self.width and self._is_header(line, top, below):
            self.header, self.body = Row(line, top), self.body[1:]

    def _is_header(self, line: int, top: list[str], below: list[str]) -> bool:
        over_values = [j for j in self.columns if not is_text(below[j])]
        cells = [top[j] for j in over_values]
        if names.mostly_text(cells):
            return True
        corner, *others = (top[j] for j in self.columns)
        beside = [top[j] for j in over_values if j != self.columns[0]]
        over_number = is_text(corner) and self.columns[0] in over_values
        if others and (not corner or over_number) and names.could_be_names(beside):
            # Otherwise the corner is a value that is missing or mistyped.
            side = [row.cells[self.columns[0]] for row in self.body[1:] if self._is_whole(row)]
            if names.mostly_text(side) or names.could_be_names(side):
                return True
        if names.INDEX_HEADING.fullmatch(corner) and names.could_be_names(beside):
            return bool(beside)
        rest = (row.cells[j] for row in self.body[1:] if self._is_whole(row) for j in over_values)
        edge = names.Edge(f"line {line}", cells, len(self.body) - 1, rest, self.design)
        return bool(cells) and edge.is_names()

    def _is_whole(self, row: Row) -> bool:
        return len(row.cells) == self.width

    def _column(self, j: int) -> list[str]:
        return [row.cells[j] for row in self.body]

    def _take_name_columns(self) -> list[int]:
        trailing: list[int] = []
        while len(self.columns) > 1 and self._ends_with_names(self.columns[-1]):
            trailing.insert(0, self.columns.pop())
        leading: list[int] = []
        while len(self.columns) > 1 and self._holds_names(self.columns[0], first=not leading):
            leading.append(self.columns.pop(0))
        if self.design is None and len(leading + trailing) > len(self.columns):
            raise ValueError(f"line {self.body[0].line} holds more text than numbers")
        # On the right, a column whose text repeats holds remarks.
        known = names.known_labels(self.design)
        for j in trailing:
            cells = set(self._column(j))
            if len(cells) == len(self.body) > 1 or cells & known:
                leading.append(j)
            else:
                self.notes.append(f"the text in column {j + 1} was skipped")
        return leading

    def _ends_with_names(self, j: int) -> bool:
        words = all(cell[:1].isalpha() and is_text(cell) for cell in self._column(j))
        return words or self._is_headed_as_index(j)

    def _is_headed_as_index(self, j: int) -> bool:
        heading = self.header.cells[j] if self.header else ""
        # Among measurements, "sample" is as likely the name of a vector.
        if not names.INDEX_HEADING.fullmatch(heading) or (
            self.design and heading.lower() == "sample"
        ):
            return False
        cells = self._column(j)
        whole = all(is_text(cell) or cell.isdigit() for cell in cells)
        return whole and len(set(cells)) > max(2, len(cells) // 2)

    def _holds_names(self, j: int, first: bool) -> bool:
        cells = self._column(j)
        if names.mostly_text(cells) or self._is_headed_as_index(j):
            return True
        if not first:
            return names.is_numbering(cells)
        if set(cells) == names.known_labels(self.design):
            return True
        varied = len(cells) < 3 or len(set(map(number, cells)) - {0}) > 1
        if self.header and not self.header.cells[j] and varied:
            return True
        rest = (row.cells[k] for row in self.body for k in self.columns[1:])
        return names.Edge(
            f"column {j + 1}", cells, len(self.columns) - 1, rest, self.design
        ).is_names()

    def contents(self, decimal_mark: str) -> Contents:
        if not self.body:
            raise ValueError("holds no table of numbers")

        def place(index: int) -> str:
            i, j = divmod(index, len(self.columns))
            return f"line {self.body[i].line}, column {self.columns[j] + 1}"

        cells = [row.cells[j] for row in self.body for j in self.columns]
        matrix = numbers(cells, place, decimal_mark).reshape(len(self.body), -1)
        sides = [self._column(j) for j in self.name_columns]
        tops = [[row.cells[j] for j in self.columns] for row in self._top]
        for side, lines in (("row", sides), ("column", tops)):
            totalled = any(TOTAL.fullmatch(line[-1]) for line in lines) and len(matrix) > 1
            if totalled and np.allclose(matrix[-1], matrix[:-1].sum(axis=0), 1e-2, 0):
                matrix, lines[:] = matrix[:-1], [line[:-1] for line in lines]
                self.notes.append(f"the last {side} holds totals and was left out")
            elif totalled and self.design is None:
                raise ValueError(f"the last {side} is no true total; delete it, or rename it")
            matrix = matrix.T
        self._note_numbers_taken_as_names(sides, tops)
        row_labels, column_labels = (names.labels(lines, self.design) for lines in (sides, tops))
        return Contents(matrix, row_labels, column_labels, notes=tuple(self.notes), is_table=True)

    def _note_numbers_taken_as_names(self, sides: list[list[str]], tops: list[list[str]]) -> None:
        if self.header and not self.header.cells[0]:
            return  # An empty corner leaves no doubt.
        places = [f"column {j + 1}" for j in self.name_columns]
        places += [f"line {row.line}" for row in self._top]
        for place, line in zip(places, sides + tops, strict=True):
            if not names.mostly_text(line):
                self.notes.append(f"{place} was taken as names, not as values")
