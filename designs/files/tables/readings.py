"""Find, in a file of readings, the cells that belong to each row of a design.

The cells stay text here, because Ct values and yes/no answers have words of their own.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import NamedTuple

from designs.design import Design, DesignLike, as_design, dense
from designs.files.checks import checked_matrix
from designs.files.contents import Contents, InputFile, OptionalLabels, opened
from designs.files.formats import registry
from designs.files.tables.cells import (
    Line,
    Sheet,
    guarded,
    is_number,
    is_text,
    uncommented,
    unguarded,
)
from designs.files.tables.headings import heading_kind
from designs.files.tables.pool_column import holds_names, holds_words, match_lines
from designs.files.tables.pool_names import match_label_numbers, match_labels, match_numbers
from designs.files.tables.reading_table import DoesNotFit, IsReading, ReadingTable, both_ways
from designs.files.tables.sheets import sheet_of
from expanders._support.memory import require_memory

_READING_HEADING = re.compile(r"reading|result|value|signal|c[tq]", re.IGNORECASE)
_LIST_HEADING = re.compile(r"\D*(?:pool|pos|well|tube)\D*", re.IGNORECASE)
_POSITIVE_HEADING = re.compile(
    r"(?:(?:pos(?:itive)?|pool|well|tube|id|name|no|number|list|of)s?[\W_]*)+", re.IGNORECASE
)


class Cell(NamedTuple):
    text: str
    place: str


@dataclass(frozen=True)
class Readings:
    """The cells of a file that hold readings, each with the design's row that it belongs to."""

    n: int
    rows: list[int]
    """The design's row for each of the k lines that were kept. A row may repeat, or be absent."""
    vectors: list[list[str]]
    """For each of the m columns of readings, its k cells."""
    place: Callable[[int, int], str]
    """Where in the file the cell of a line and a vector stands."""
    names: OptionalLabels
    notes: tuple[str, ...]
    decimal_mark: str = ""

    def replicates(self, vector: int = 0) -> list[list[Cell]]:
        """The cells of each row of the design. A blank has the text "", an absent pool no cell."""
        cells: list[list[Cell]] = [[] for _ in range(self.n)]
        for i, (row, text) in enumerate(zip(self.rows, self.vectors[vector], strict=True)):
            cells[row].append(Cell(text, self.place(i, vector)))
        return cells


def read_readings(
    path: str | PathLike[str],
    X: DesignLike,
    names: str | None = None,
    values: str | Sequence[str] | None = None,
    encoding: str | None = None,
    is_reading: IsReading = is_number,
) -> Readings:
    """The cells that `load_measurements` turns into numbers, with the same arguments.

    `is_reading` says which cells are readings, and so tells them from headings and remarks.
    """
    design = as_design(X)
    with opened(path, encoding=encoding, measured_by=design) as source:
        found = find_readings(read_stored(source), design, names, values, is_reading)
    return replace(found, notes=tuple(f"{path}: {note}" for note in found.notes))


def listed_pools(
    path: str | PathLike[str], X: DesignLike, encoding: str | None = None
) -> list[int] | None:
    """The design's rows, ascending, if the file is only a list of distinct pools."""
    design = as_design(X)
    with opened(path, encoding=encoding, measured_by=design) as source:
        if not registry.holds_cells(source):
            return None
        for at_spaces in (False, True):
            sheet = sheet_of(source, at_spaces)
            lines = uncommented(sheet)
            heading = lines[0].cells if lines else []
            is_of_positives = True
            is_heading = len(heading) == 1 and _LIST_HEADING.fullmatch(heading[0])
            if is_heading and heading[0] not in (design.row_labels or ()):
                lines = lines[1:]
                is_of_positives = _says_positive(heading[0])
                if not lines:  # Only a heading that speaks of positives says that there are none.
                    return [] if is_of_positives and "pos" in heading[0].lower() else None
            cells = [cell for line in lines for cell in line.cells]
            # Several lines with separators are a table, even if its readings are blank.
            is_table = sheet.delimiter.strip(" ") or len(cells) > len(lines)
            if not cells or (len(lines) > 1 and is_table):
                return None
            if design.row_labels is None:
                rows = match_numbers(cells, design.shape[0]) if "0" not in cells else [None]
            elif None in (rows := match_labels(cells, design.row_labels)):
                rows = match_label_numbers(cells, design.row_labels)
            if len(found := {row for row in rows if row is not None}) == len(cells):
                if not is_of_positives:
                    raise ValueError(
                        f"is a list headed {heading[0]!r}, but a bare list must name the positive "
                        "pools: give a reading for each pool instead"
                    )
                return sorted(found)
    return None


def _says_positive(heading: str) -> bool:
    """Whether a list with this heading can be of the positive pools."""
    return bool(_POSITIVE_HEADING.fullmatch(heading)) and not heading.lower().startswith("no")


def read_stored(source: InputFile) -> Sheet | Contents:
    """The cells of text or of a workbook, or the dense matrix of any other format."""
    if registry.holds_cells(source):
        return sheet_of(source)
    contents = registry.read(source)
    if contents.matrix is None:
        raise ValueError("holds a design's recipe, not measurements")
    matrix = checked_matrix(contents.matrix, allow_nan=True)
    matrix = matrix.reshape(matrix.shape[0], -1)
    require_memory(16 * matrix.shape[0] * matrix.shape[1], "these measurements")
    for labels, side in zip(
        (contents.row_labels, contents.column_labels), matrix.shape, strict=True
    ):
        if labels and len(labels) != side:
            raise ValueError("its labels do not fit its values")
    return replace(contents, matrix=dense(matrix))


def _as_sheet(contents: Contents) -> Sheet:
    """A stored matrix, as the table that `save` would write of it."""
    rows = [list(map(repr, row)) for row in dense(contents.matrix).tolist()]
    if contents.row_labels:
        rows = [[guarded(name), *row] for name, row in zip(contents.row_labels, rows, strict=True)]
    if contents.column_labels:
        rows.insert(
            0, [""] * bool(contents.row_labels) + list(map(guarded, contents.column_labels))
        )
    return Sheet([Line(number, row, len(row)) for number, row in enumerate(rows, 1)])


def find_readings(
    stored: Sheet | Contents,
    design: Design,
    names: str | None,
    values: str | Sequence[str] | None,
    is_reading: IsReading,
) -> Readings:
    sheet = stored if isinstance(stored, Sheet) else _as_sheet(stored)
    wanted = [values] if isinstance(values, str) else list(values or ())
    fits, misfits = [], []
    for table in both_ways(sheet, design, is_reading):
        try:
            fits.append(_readings(table, design, names, wanted, is_reading))
        except DoesNotFit as error:
            misfits.append(error)
        except ValueError:
            if not fits and not misfits:
                raise
        # If pools are absent, the other way round may still account for them all.
        if fits and len(set(fits[-1].rows)) == design.shape[0]:
            break
    if not fits:
        raise misfits[-1 if len(sheet.lines) == 1 else 0]
    best = max(fits, key=lambda found: len(set(found.rows)))
    return replace(best, decimal_mark=sheet.decimal_mark)


def _readings(
    table: ReadingTable,
    design: Design,
    names: str | None,
    values: list[str],
    is_reading: IsReading,
) -> Readings:
    chosen = [table.find(name, "--values") for name in values]
    naming = [] if names is None else [table.find(names, "--names")]
    free = [j for j in range(table.width) if j not in chosen + naming]
    labelling = [j for j in free if holds_names(table, j, design, is_reading)]
    naming = naming or [j for j in free if j in labelling or holds_words(table, j, is_reading)]
    table, rows, pool_column = match_lines(table, naming, design, is_chosen=names is not None)
    others = [j for j in range(table.width) if j != pool_column]
    if not table.header and pool_column:  # A plate's number stands before the well.
        labelling += [j for j in range(pool_column) if len(set(table.column(j))) == 1]
    notes = list(table.notes)
    if not chosen:
        candidates = [j for j in others if j not in labelling]
        chosen = _reading_columns(table, candidates, is_reading, notes)
    _require_whole_lines(table, chosen)
    if len(set(rows)) < len(rows):
        _require_replicates(table, rows, others, chosen, labelling)
        notes.append(f"{len(rows):,} lines were taken as replicates of {len(set(rows)):,} pools")
    if pool_column is None and len(chosen) == design.shape[0] > 1:
        notes.append("is square, and each column was taken as one vector")
    headings = tuple(unguarded(table.heading(j)) for j in chosen)
    is_named = any(headings) and headings != tuple(map(str, range(len(headings))))
    return Readings(
        design.shape[0],
        rows,
        list(map(table.column, chosen)),
        lambda i, vector: table.place(i, chosen[vector]),
        headings if is_named else None,
        tuple(notes),
    )


def _reading_columns(
    table: ReadingTable, columns: list[int], is_reading: IsReading, notes: list[str]
) -> list[int]:
    """A column with even one reading holds readings, so that a mistyped cell is not skipped."""
    columns = [j for j in columns if table.heading(j) or any(table.column(j))]
    found = [
        j
        for j in columns
        if any(map(is_reading, filter(None, table.column(j))))
        or _READING_HEADING.fullmatch(table.heading(j))
        or (not table.header and not any(map(is_text, table.column(j))))
    ] or columns[-1:]
    if not found:
        raise DoesNotFit("has no column of readings; if one was taken for names, give --values")
    if skipped := [table.title(j) for j in columns if j not in found]:
        notes.append(
            f"no readings were found in {', '.join(skipped[:5])}" + ", …" * bool(skipped[5:])
        )
    return found


def _require_whole_lines(table: ReadingTable, chosen: list[int]) -> None:
    """In a line with too few or too many cells, nothing says which column a reading is in."""
    last = max(chosen)
    for i, line in enumerate(table.lines):
        is_beyond = table.header and last >= len(table.header) and line.cells[last:]
        # A comma that splits 1,05 leaves a number that no program writes.
        is_remnant = not table.header and chosen[1:] and re.fullmatch(r"0\d+", line.cells[-1])
        if is_beyond or is_remnant:
            raise ValueError(
                f"{table.place(i, last)} has no heading; if commas stand inside numbers, "
                "save the file with decimal points and without thousands separators"
            )
        if table.is_turned and not line.width:
            raise ValueError(f"a line ends before column {line.number}, and others do not")
        if line.width <= last and any(line.cells[j : j + 1] for j in chosen):
            raise ValueError(
                f"line {line.number} ends at cell {line.width}, and others at {last + 1}"
            )


def _require_replicates(
    table: ReadingTable, rows: list[int], others: list[int], chosen: list[int], labelling: list[int]
) -> None:
    """Refuse repeats of a pool that another column, such as a plate or a target, tells apart."""
    most = Counter(rows).most_common(1)[0][1]
    for j in others:
        cells, kind = table.column(j), heading_kind(table.heading(j))
        pairs = len(set(zip(rows, cells, strict=True)))
        if j not in labelling and any(map(is_number, cells)):
            # Readings differ between replicates too, but a run's number recurs with every pool.
            is_factor = len(set(cells)) == most
            tells_apart = is_factor and pairs == len(rows) and chosen != [j]
        else:
            # Replicates have wells and line numbers of their own.
            is_own = kind in ("replicate", "well") or (
                all(map(str.isdecimal, cells)) and kind in ("index", None)
            )
            tells_apart = pairs > len(set(rows)) and not is_own and j not in chosen
        if tells_apart:
            raise ValueError(
                f"pools repeat, and {table.title(j)} tells the repeats apart, so they may not be "
                "replicates; keep the lines of one of its values, or delete it if they are"
            )
