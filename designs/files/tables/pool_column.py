"""Choose the column that names the pools, and give each line of readings its row."""

import re
from collections import Counter
from dataclasses import replace

from designs.design import Design
from designs.files.tables.cells import TOTAL, Line, counts, is_text, number, whole
from designs.files.tables.edges import MANY
from designs.files.tables.headings import heading_kind
from designs.files.tables.pool_names import (
    Matches,
    folded,
    match_label_numbers,
    match_labels,
    match_numbers,
    name_numbers,
)
from designs.files.tables.reading_table import DoesNotFit, IsReading, ReadingTable

_POOL_NAME = re.compile(r"p(?:ool)?\W?\d+")
_PROBE = 30
_WELL = re.compile(r"[a-p]\d{1,2}")


def holds_words(table: ReadingTable, j: int, is_reading: IsReading) -> bool:
    cells = list(filter(None, table.column(j)))
    cells = cells[:: 1 + len(cells) // _PROBE]
    return 2 * sum(is_text(cell) and not is_reading(cell) for cell in cells) > len(cells)


def holds_names(table: ReadingTable, j: int, design: Design, is_reading: IsReading) -> bool:
    """Whether a column names its lines, by its heading or its cells, and so holds no readings."""
    kind = heading_kind(table.heading(j))
    if kind not in (None, "sample"):  # "Sample" is as likely the name of a vector.
        return True
    if table.width == 1:
        return False
    if holds_words(table, j, is_reading):
        return j == 0 or kind == "sample"
    if j > 0 and any(number(cell) % 1 > 0 for cell in table.column(j)[:_PROBE]):
        return False
    return _holds_numbers_as_names(table, j, design, is_reading)


def _holds_numbers_as_names(
    table: ReadingTable, j: int, design: Design, is_reading: IsReading
) -> bool:
    """Whether numbers under no telling heading are the design's labels, or count its rows."""
    n = design.shape[0]
    cells = [whole(cell) for cell in table.column(j) if cell and not is_text(cell)]
    if j == 0 and not table.heading(0) and table.header:
        return all(number(cell).is_integer() for cell in cells)
    if not cells or not all(map(str.isdecimal, cells)):
        return j == 0 and set(cells) == set(design.row_labels or [None])
    numbers = list(map(int, cells))
    is_ascending = numbers == sorted(numbers)
    has_labels = len(_found(match_labels(cells, design.row_labels or ()))) == n
    is_run = len(set(numbers)) == n == max(numbers) - min(numbers) + 1 and len(numbers) % n == 0
    if j > 0:
        # Further right, such numbers are names only if nothing better is, and readings remain.
        kinds = [heading_kind(heading) for heading in table.header or ()]
        is_shuffled = is_run and min(numbers) < 2 and not is_ascending and not design.row_labels
        if not (has_labels or is_shuffled) or n < MANY or "pool" in kinds:
            return False
        return j < table.width - 1 or not holds_names(table, 0, design, is_reading)
    if has_labels or (is_run and ((n > 2 and min(numbers) < 2) or (n >= MANY and is_ascending))):
        return True
    is_beside_fractions = not all(map(str.isdecimal, table.column(1)))
    distinct = len(set(numbers))
    could_name = distinct > n / 2 if is_beside_fractions else is_ascending and distinct == n
    if could_name and len(cells) == n >= MANY and not table.header and not table.is_turned:
        raise ValueError(
            f"column 1 ({', '.join(cells[:3])}, …) may hold names or values; if names, give "
            "--names 1; if values, add a header line that gives each column a name"
        )
    return False


def match_lines(
    table: ReadingTable, naming: list[int], design: Design, is_chosen: bool
) -> tuple[ReadingTable, list[int], int | None]:
    """The lines that belong to the design, the row of each, and the column that said so.

    `naming` lists the columns that hold names, and `is_chosen` says that the user gave them.
    """
    n, notes = design.shape[0], list(table.notes)
    last = table.lines[-1].cells
    names = [last[j] for j in naming if j < len(last) and last[j] not in (design.row_labels or ())]
    if len(table.lines) > 1 and any(map(TOTAL.fullmatch, names)):
        notes.append("the last line holds totals and was left out")
        table = replace(table, lines=table.lines[:-1])
    column, matches = _best_column(table, naming, design, is_chosen)
    if matches is None:
        return _in_file_order(replace(table, notes=notes), naming, design), list(range(n)), column
    assert column is not None
    cells, found = table.column(column), _found(matches)
    unknown = [cell for cell, row in zip(cells, matches, strict=True) if row is None]
    rows = [row for row in matches if row is not None]
    if len(found) < n:
        first = next(row for row in range(n) if row not in found)
        label = (
            design.row_labels[first]
            if design.row_labels
            else first + (0 not in name_numbers(cells))
        )
        absent = f"no value for the design's row {_one_of(label, n - len(found))}"
        if unknown:
            raise DoesNotFit(
                f"has {absent}, and a value for the unknown row {_one_of(unknown[0], len(unknown))}"
            )
        if len(rows) > len(found):
            row, times = Counter(rows).most_common(1)[0]
            raise DoesNotFit(
                f"has {cells[rows.index(row)]!r} {times} times, and {absent}; "
                "if the repeats are replicates, give each absent pool a line with a blank reading"
            )
        notes.append(f"has {absent}")
    if unknown:
        notes.append(
            f"left out {_one_of(unknown[0], len(unknown))}, which the design has no row for"
        )
    if design.row_labels is None and rows != sorted(rows):
        notes.append(f"the values were put in the order of the numbers in {table.title(column)}")
    kept = [line for line, row in zip(table.lines, matches, strict=True) if row is not None]
    return replace(table, lines=kept, notes=notes), rows, column


def _found(matches: Matches) -> set[int | None]:
    return set(matches) - {None}


def _one_of(name: str | int, count: int) -> str:
    return repr(name) + (f" (and {count - 1:,} more)" if count > 1 else "")


def _best_column(
    table: ReadingTable, naming: list[int], design: Design, is_chosen: bool
) -> tuple[int | None, Matches | None]:
    """The column that matches most labels, or else the one that speaks of pools.

    Its matches are None if its names say nothing of the design's rows.
    """
    n, labels = design.shape[0], design.row_labels
    ranked: dict[tuple[int, bool], dict[int, Matches | None]] = {}
    for j in naming:
        cells, kind = table.column(j), heading_kind(table.heading(j))
        if kind in ("plate", "replicate") and not is_chosen:
            continue
        pool_names = sum(bool(_POOL_NAME.fullmatch(folded(cell))) for cell in cells)
        says_pool = is_chosen or kind == "pool" or 2 * pool_names > len(cells)
        matched = 0
        matches: Matches | None
        if labels is None:
            matches = _by_number(cells, n, says_pool, is_positional=kind in (None, "index"))
            if matches is None and not (says_pool or (kind == "well" and len(cells) == n)):
                continue
        else:
            matches = match_labels(cells, labels)
            matched = len(_found(matches))
            if not matched and (says_pool or not table.header):
                matches = match_label_numbers(cells, labels)
            is_index = not says_pool and counts(cells) and matched < len(cells)
            if is_index or not _found(matches):
                continue
        ranked.setdefault((matched, says_pool), {})[j] = matches
    if not ranked:
        return None, None
    best = ranked[max(ranked)]
    if len({tuple(matches or range(n)) for matches in best.values()}) > 1:
        options = " or ".join(f"--names {table.name_for_option(j)}" for j in best)
        raise ValueError(
            f"has several columns that could name the pools, and they disagree; give {options}"
        )
    return next(iter(best.items()))


def _by_number(cells: list[str], n: int, says_pool: bool, is_positional: bool) -> Matches | None:
    """The rows of a design without labels, if the names number them."""
    numbers, matches = name_numbers(cells), match_numbers(cells, n)
    found = len(_found(matches))
    if says_pool:
        if {0, n} <= set(numbers):
            raise ValueError(f"has both a pool 0 and a pool {n:,}, but the design has {n:,} rows")
        if found or None in numbers:
            return matches if found else None
        first = min(filter(None, numbers))  # They may run from 101, or from any other number.
        is_run = set(numbers) == set(range(first, first + n))
        return [k - first for k in filter(None, numbers)] if is_run else None
    if any(k is not None and row is None for k, row in zip(numbers, matches, strict=True)):
        return None
    # These must be complete: wells run on into the next row, and an index hides a lost line.
    if all(_WELL.fullmatch(folded(cell)) for cell in cells) or (is_positional and counts(cells)):
        return matches if found == n and None not in matches else None
    return matches if 2 * found > n else None


def _in_file_order(table: ReadingTable, naming: list[int], design: Design) -> ReadingTable:
    n, lines, notes = design.shape[0], table.lines, list(table.notes)
    is_about_pools = [heading_kind(table.heading(j)) not in ("plate", "replicate") for j in naming]
    named = [
        j
        for j, about in zip(naming, is_about_pools, strict=True)
        if about and not counts(table.column(j))
    ]
    if design.row_labels and named and len(set(table.column(named[0]))) > min(2, n - 1):
        raise DoesNotFit(
            f"has no value for the design's row {_one_of(design.row_labels[0], n)}, and a value "
            f"for the unknown row {_one_of(table.column(named[0])[0], len(lines))}; "
            "add a column with the design's names for the pools"
        )
    if table.width == 1 and len(lines) < n == lines[-1].number - lines[0].number + 1:
        # A spreadsheet saves an empty cell of a single column as a blank line.
        filled = {line.number: line for line in lines}
        lines = [
            filled.get(k, Line(k, [], 1)) for k in range(lines[0].number, lines[-1].number + 1)
        ]
        notes.append("its blank lines were taken as blank readings")
    if len(lines) != n:
        found = f"{len(lines):,}" + (" values" if table.width == 1 else " lines of values")
        raise DoesNotFit(f"has {found}, but the design has {n:,} rows")
    if named:
        notes.append("its names match no row of the design, so the values were taken in file order")
    return replace(table, lines=lines, notes=notes)
