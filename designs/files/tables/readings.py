"""Find, in a file of readings, the cells that belong to each row of a design."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from os import PathLike
from typing import NamedTuple

import numpy as np

from designs.design import Design
from designs.files.contents import InputFile
from designs.files.tables import flags, reading_table
from designs.files.tables.cells import folded, is_number, is_text, is_value, mostly_text, numbers
from designs.files.tables.header import Expected
from designs.files.tables.headings import NAMING, READING
from designs.files.tables.pool_column import POOL_NAME, holds_names, match_lines
from designs.files.tables.sheet import Line, Sheet
from designs.files.tables.table import Table, listed
from designs.files.tables.wells import plate_name, read_plate_map
from designs.offers import offer
from expanders.graph import Floats


class ReadingCells(NamedTuple):
    table: Table
    """Only the lines that belong to the design."""
    rows: list[int]
    """The design's row for each line. A row may repeat, or be absent."""
    columns: list[int]
    """Those that hold readings."""

    def keeping(self, kept: list[bool]) -> "ReadingCells":
        return ReadingCells(self.table.keeping(kept), list(compress(self.rows, kept)), self.columns)

    def values(self, meaning: Callable[[str], float | None], wanted: str) -> Floats:
        """A line for each of `rows`. `meaning` gives the value of a word, and None for a number."""
        table, k = self.table, len(self.rows)
        cells = [cell for j in self.columns for cell in table.column(j)]
        meanings = list(map(meaning, cells))
        at = [i for i, each in enumerate(meanings) if each is None]
        values = np.array(meanings, float)
        values[at] = numbers(
            [cells[i] for i in at],
            lambda i: table.place(at[i] % k, self.columns[at[i] // k]),
            table.sheet.decimal_mark,
            wanted,
        )
        return values.reshape(len(self.columns), k).T


class ReadingsFinder:
    """Holds the options of `load_measurements`. `is_reading` tells readings from other cells."""

    def __init__(
        self,
        design: Design,
        names: str | None,
        values: str | Sequence[str] | None,
        where: Mapping[str, object] | None,
        wells: str | PathLike[str] | None,
        encoding: str | None,
        is_reading: Callable[[str], bool] = is_number,
    ) -> None:
        if not isinstance(where or {}, Mapping):
            raise ValueError(f"where must map columns to values, got {where!r}")
        self.design, self.is_reading = design, is_reading
        self.names = [] if names is None else [str(names)]
        self.values = [values] if isinstance(values, str) else list(map(str, values or ()))
        self.where = {str(key): str(value) for key, value in (where or {}).items()}
        self.plates = {} if wells is None else read_plate_map(wells, design, encoding)
        labels = [*(design.row_labels or ()), *(well for _, well in self.plates)]
        known = set(map(folded, filter(is_text, labels)))
        self.expected = Expected(
            lambda cell: is_value(cell) or is_reading(cell) or cell.startswith("<"),
            lambda cell: folded(cell) in known if known else POOL_NAME.fullmatch(folded(cell)),
            [*self.names, *self.values, *self.where],
        )

    def find(
        self,
        sheets: Mapping[str, Sheet],
        source: InputFile,
        narrow: Callable[[ReadingCells], ReadingCells] = lambda found: found,
    ) -> ReadingCells:
        """The readings. `narrow` chooses among the columns of readings, unless the user did."""
        found = self._cells(self._best_table(sheets, source))
        found = found if self.values else narrow(found)
        table = found.table
        taken = {*found.columns, *(table.find(key, "where") for key in self.where)}
        remarks = [j for j in range(table.width) if j not in taken and table.kind(j) not in NAMING]
        table, kept = flags.obeyed(table, remarks, found.columns)
        return found._replace(table=table).keeping(kept)

    def _best_table(self, sheets: Mapping[str, Sheet], source: InputFile) -> Table:
        """That of the sheet or section which the user chose, or of the one that fits."""
        parts: dict[str, Sheet] = {}
        for name, sheet in sheets.items():
            for k, (title, section) in enumerate(reading_table.sections(sheet, self.expected), 1):
                key = name if name and k == 1 else title
                key = key if key and key not in parts else f"{name}-{k}".lstrip("-")
                if source.part in (None, name, key):
                    parts[key] = section
        if not parts:
            raise ValueError(f"has no sheet or section {source.part!r}")
        # A section with a fault stays a rival, or another one would be read in its place.
        ranks = {key: self._rank(parts[key]) if len(parts) > 1 else () for key in parts}
        highest = max(ranks.values())
        best = [key for key in parts if ranks[key] == highest]
        plates = {plate for plate, _ in self.plates}
        if len(plates) > 1 and all("plate" in k.lower() and plate_name(k) in plates for k in best):
            table = _stacked({key: self._table(parts[key]) for key in best})
        elif len(best) == 1:
            table = self._table(parts[best[0]])
        else:
            example = shlex.quote(f"{source.path.name}:{best[0]}")
            raise ValueError(f"holds several tables: {listed(best)}; choose one, as in {example}")
        note = f"of {listed(parts)}, only {listed(best)} was read"
        return table.noting(note) if len(best) < len(parts) else table

    def _rank(self, section: Sheet) -> tuple[int, bool, bool, bool]:
        """How likely a section is to hold the readings: by its header, and then by its fit."""
        table, fits = Table.of(section, self.expected), False
        asked = set(map(folded, self.expected.headings)) & set(map(folded, table.header))
        has_names = any(map(self.expected.has_name, section.lines))
        with suppress(ValueError):
            fits = has_names or bool(self._cells(self._table(section)).rows)
        has_readings = any(
            self._is_of_readings(table, j)
            for j in range(table.width)
            if table.kind(j) not in NAMING
        )
        return len(asked), has_readings, bool(table.headed("ct")), fits

    def _table(self, section: Sheet) -> Table:
        table = reading_table.table_of(section, self.expected, self.design, bool(self.plates))
        if not table.lines or not (table.top or any(map(self.expected.is_data, table.lines))):
            raise ValueError("holds no readings")
        for key, value in self.where.items():
            cells = table.column(j := table.find(key, "where"))
            table = table.keeping(folded(cell) == folded(value) for cell in cells)
            if not table.lines:
                raise ValueError(f"has no {value!r} in {table.title(j)}, but {listed(cells)}")
        return table

    def _cells(self, table: Table) -> ReadingCells:
        """Each column has one role: the user gave it, or it holds flags, names or readings."""
        chosen = list(dict.fromkeys(table.find(key, "values") for key in self.values))
        named = next((table.find(key, "names") for key in self.names), None)
        selecting = [table.find(key, "where") for key in self.where]
        taken = {*chosen, *selecting, *flags.flag_columns(table)}
        free = [j for j in range(table.width) if j not in taken]
        naming = [j for j in free if j == named or holds_names(table, j, self.design)]
        table, rows, pool = match_lines(table, naming, named, self.design, self.plates)
        others = [j for j in free if j not in (pool, named)]
        # Without a header, a constant column before the pools gives their plate.
        naming += [j for j in range(pool or 0) if not table.top and len(set(table.column(j))) == 1]
        if not chosen:
            table, chosen = self._reading_columns(table, others, naming)
        _require_whole_lines(table, chosen)
        if len(set(rows)) < len(rows):
            _require_replicates(table, rows, [j for j in others if [j] != chosen], naming)
            table = table.noting(
                f"{len(rows):,} lines were taken as replicates of {len(set(rows)):,} pools"
            )
        if pool is None and len(chosen) == self.design.shape[0] > 1:
            table = table.noting("is square, and each column was taken as one vector")
        return ReadingCells(table, rows, chosen)

    def _is_of_readings(self, table: Table, j: int) -> bool:
        """A column with even one reading holds readings, so that a mistyped cell is not skipped."""
        is_blank = not table.top and not any(map(is_text, table.probe(j)))
        has_reading = any(self.is_reading(line.cell(j)) for line in table.lines)
        return has_reading or is_blank or table.kind(j) in READING

    def _gives_answers(self, cells: list[str]) -> bool:
        """A status that is mostly filled in, with "positive" or "negative", may be the reading."""
        return mostly_text(cells) and all(map(self.is_reading, filter(is_text, cells)))

    def _reading_columns(
        self, table: Table, others: list[int], naming: list[int]
    ) -> tuple[Table, list[int]]:
        # Words under an unknown heading, past the first column, may be faulty readings.
        are_words = [
            j for j in naming if j and not table.kind(j) and any(map(is_text, table.probe(j)))
        ]
        columns = [j for j in others if j not in naming or j in are_words]
        columns = [j for j in columns if table.heading(j) or any(table.column(j))]
        found = [j for j in columns if self._is_of_readings(table, j)]
        statuses = [j for j in table.headed("status", "amplified") if j not in others]
        found += [j for j in statuses if self._gives_answers(table.column(j))]
        found = sorted(found) or statuses[:1] or columns[-1:]
        if not found:
            raise ValueError(f"has no column of readings; choose one with {offer(values=...)}")
        skipped = listed(table.key(j) for j in columns if j not in found)
        return table.noting(*[f"found no readings in the columns {skipped}"] * bool(skipped)), found


def _stacked(plates: Mapping[str, Table]) -> Table:
    """The tables of several plates as one, with a last column that gives each line's plate."""
    first, *others = plates.values()
    if any((table.header, table.width) != (first.header, first.width) for table in others):
        raise ValueError(f"its tables {listed(plates)} must have the same columns")

    def extended(line: Line, cell: str) -> Line:
        return Line(line.number, [*map(line.cell, range(first.width)), cell], first.width + 1)

    lines = [extended(line, plate) for plate, table in plates.items() for line in table.lines]
    return replace(first, top=extended(first.top or Line(0, [], 0), "plate"), lines=lines)


def _require_whole_lines(table: Table, chosen: list[int]) -> None:
    """In a line with too few or too many cells, nothing says which column a reading is in."""
    last = max(chosen)
    for i, line in enumerate(table.lines):
        is_beyond = table.top and last >= len(table.header) and line.cells[last:]
        # A comma that splits 1,05 leaves a number that no program writes.
        if is_beyond or (not table.top and chosen[1:] and re.fullmatch(r"0\d+", line.cells[-1])):
            raise ValueError(
                f"{table.place(i, last)} has no heading; if commas stand inside numbers, "
                "save the file with decimal points and without thousands separators"
            )
        if line.width <= last and any(map(line.cell, chosen)):
            raise ValueError(f"line {line.number} ends at cell {line.width}, and others later")


def _require_replicates(
    table: Table, rows: list[int], others: list[int], naming: list[int]
) -> None:
    """Refuse repeats of a pool that another column, such as a plate or a target, tells apart."""
    most = Counter(rows).most_common(1)[0][1]
    for j in others:
        cells, kind = table.column(j), table.kind(j)
        pairs = len(set(zip(rows, cells, strict=True)))
        if j in naming:  # Replicates have wells and line numbers of their own.
            is_counter = kind in ("counter", "name", None) and all(map(str.isdecimal, cells))
            is_own = is_counter or kind in ("replicate", "well", "tube")
            tells_apart = pairs > len(set(rows)) and not is_own
        else:  # Readings differ too, but the number of a run or a cycle recurs with every pool.
            tells_apart = len(set(cells)) == most and pairs == len(rows)
        if tells_apart:
            raise ValueError(
                f"pools repeat, and {table.title(j)} tells the repeats apart ({listed(cells)}); "
                f"choose one, as with {offer(where={table.key(j): cells[0]})}, or delete the "
                "column if they are replicates"
            )
