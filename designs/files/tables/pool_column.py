"""Choose the column that names the pools, and give each line of readings its row."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from designs.design import Design
from designs.files.tables import wells
from designs.files.tables.cells import folded, is_index, is_text, whole
from designs.files.tables.edges import MANY
from designs.files.tables.headings import NAMING, READING, WELL
from designs.files.tables.pool_names import (
    Matches,
    match_labels,
    match_pools,
    name_numbers,
    named_rows,
)
from designs.files.tables.sheet import Line
from designs.files.tables.table import Table, listed
from designs.offers import offer

POOL_NAME = re.compile(r"p(?:ool)?\W?\d+")


class NamingEvidence(NamedTuple):
    """What speaks for a column as the one that names the pools."""

    known: int
    """How many pools it names by label or by mapped well."""
    says_pool: bool
    matches: Matches | None
    """None leaves the lines in the order of the file."""


def holds_names(table: Table, j: int, design: Design) -> bool:
    """Whether a column names its lines, by its heading or its cells."""
    if table.kind(j) in NAMING - {"sample"}:  # "Sample" is as likely the name of a vector.
        return True
    if table.kind(j) in READING or table.width == 1:
        return False
    if 2 * table.expected.count_values(probe := table.probe(j)) < len(probe):
        return True
    cells = [whole(cell) for cell in table.column(j) if cell and not is_text(cell)]
    if not cells or not all(map(str.isdecimal, cells)):
        return j == 0 and set(cells) == set(design.row_labels or [None])
    return _are_numbers_of_pools(table, j, cells, design)


def _are_numbers_of_pools(table: Table, j: int, cells: list[str], design: Design) -> bool:
    """Whether a column of whole numbers holds labels or an index, and not readings."""
    n, labels, numbers = design.shape[0], design.row_labels or (), list(map(int, cells))
    distinct, is_ascending = len(set(numbers)), numbers == sorted(numbers)
    has_labels = distinct >= n and len(named_rows(match_labels(cells, labels))) == n
    is_consecutive = distinct == n == max(numbers) - min(numbers) + 1 and len(numbers) % n == 0
    counts_pools = is_consecutive and min(numbers) < 2
    if j > 0:
        # Further right, such numbers are names only if nothing better is, and readings remain.
        is_shuffled = counts_pools and not is_ascending and not labels
        could_name = (has_labels or is_shuffled) and n >= MANY and not table.headed("pool")
        return could_name and (j < table.width - 1 or not holds_names(table, 0, design))
    if has_labels or (counts_pools and n > 2) or (is_consecutive and is_ascending and n >= MANY):
        return True
    if table.top:
        return not table.heading(0)
    is_beside_fractions = not all(map(str.isdecimal, table.column(1)))
    could_name = distinct > n / 2 if is_beside_fractions else is_ascending and distinct == n
    if could_name and len(cells) == n >= MANY and not table.is_turned:
        raise ValueError(
            f"column 1 ({', '.join(cells[:3])}, …) may hold names or values; if names, give "
            f"{offer(names='1')}; if values, add a header line that gives each column a name"
        )
    return False


def match_lines(
    table: Table, naming: list[int], chosen: int | None, design: Design, plates: wells.PlateMap
) -> tuple[Table, list[int], int | None]:
    """The lines that belong to the design, the row of each, and the column that said so.

    `naming` lists the columns that hold names, and `chosen` is the one that the user gave.
    """
    n = design.shape[0]
    if chosen is not None and not (plates and _numbers_wells(table, chosen)):
        naming = [chosen]
    claims = {j: c for j in naming if (c := _claim(table, j, design, plates, j == chosen))}
    column = max(claims, key=lambda j: claims[j][:2], default=None)
    best = NamingEvidence(0, False, None) if column is None else claims[column]
    matches = best.matches
    if rivals := [j for j, claim in claims.items() if _contradicts(claim, best, n, bool(plates))]:
        options = " or ".join(offer(names=table.key(j)) for j in claims if j in (column, *rivals))
        raise ValueError(f"has columns that name the pools differently; give {options}")
    if plates and matches is None:
        plate, well = next(iter(plates))
        raise ValueError(
            f"has none of the pools' plates and wells, such as plate {plate or 1}, well {well}; "
            f"give them as the file of {offer(wells=...)} does, in columns or as a whole grid"
        )
    if column is None or matches is None:
        return _in_file_order(table, naming, design), list(range(n)), column
    rows = [row for row in matches if row is not None]
    notes = _account_for(table, column, matches, design)
    if design.row_labels is None and rows != sorted(rows):
        notes.append(f"the values were put in the order that {table.title(column)} gives")
    return table.keeping(row is not None for row in matches).noting(*notes), rows, column


def _contradicts(claim: NamingEvidence, best: NamingEvidence, n: int, has_map: bool) -> bool:
    """An equal claim must agree throughout. So must wells and labels, where both name a pool."""
    ours, theirs = (list(each.matches or range(n)) for each in (claim, best))
    if claim[:2] == best[:2]:
        return ours != theirs
    differ = (a != b and None not in (a, b) for a, b in zip(ours, theirs, strict=False))
    return has_map and claim.known > 0 and any(differ)


def _claim(
    table: Table, j: int, design: Design, plates: wells.PlateMap, is_chosen: bool
) -> NamingEvidence | None:
    """Labels and mapped wells count most, then numbers in a column that speaks of pools."""
    cells, kind, labels = table.column(j), table.kind(j), design.row_labels
    if kind in ("plate", "replicate") and not is_chosen:
        return None
    are_pools = [POOL_NAME.fullmatch(folded(cell)) for cell in table.probe(j)]
    says_pool = is_chosen or kind == "pool" or 2 * are_pools.count(None) < len(are_pools)
    matches = match_labels(cells, labels) if labels else []
    if plates and kind in ("well", "tube", None) and not (says_pool and named_rows(matches)):
        matches = wells.match_wells(wells.places(table, j), plates)
    # An index that runs past labels such as 2 to 9 matches them by accident.
    if named_rows(matches) and (says_pool or None not in matches or not is_index(cells)):
        return NamingEvidence(len(named_rows(matches)), says_pool or bool(plates), matches)
    # An index must not stand in for names that fail to match.
    if not says_pool and (plates or (labels and (table.top or is_index(cells)))):
        return None
    numbered = None if _numbers_wells(table, j) else _by_number(cells, design, says_pool)
    # Unlabelled pools may stand in the order of their wells, whatever another column says.
    is_in_order = kind == "well" and len(cells) == design.shape[0] and not labels
    return NamingEvidence(0, says_pool, numbered) if numbered or says_pool or is_in_order else None


def _by_number(cells: list[str], design: Design, says_pool: bool) -> Matches | None:
    """The rows, if the names number them."""
    n, numbers = design.shape[0], name_numbers(cells)
    matches = match_pools(cells, design, may_start_at_0=True)
    count, first = len(named_rows(matches)), min(k or 0 for k in numbers)
    if says_pool and not design.row_labels:
        if {0, n} <= set(numbers):
            raise ValueError(f"has both a pool 0 and a pool {n:,}, but the design has {n:,} rows")
        if not count and set(numbers) == set(range(first, first + n)):  # From 101, say.
            return [(k or 0) - first for k in numbers]
    if says_pool:
        return matches if count else None
    # Wells run on into the next row, and an index hides a lost line, so these must be complete.
    if is_index(cells) or all(map(WELL.fullmatch, cells)):
        return matches if count == n and None not in matches else None
    return matches if 2 * count > n and matches.count(None) == numbers.count(None) else None


def _numbers_wells(table: Table, j: int) -> bool:
    """A well's number is never a pool's, since a control may stand in well 1."""
    return table.kind(j) == "well" and all(whole(cell).isdecimal() for cell in table.probe(j))


def _account_for(table: Table, j: int, matches: Matches, design: Design) -> list[str]:
    """Notes on absent pools or on unknown rows. With both, a pool may have been misnamed."""
    n, labels, cells = design.shape[0], design.row_labels, table.column(j)
    absent = [
        labels[row] if labels else f"pool {row + 1}"
        for row in sorted(set(range(n)) - named_rows(matches))
    ]
    # The empty wells of a plate are no unknown rows.
    pairs = zip(table.lines, matches, strict=True)
    unknown = [x.cell(j) for x, row in pairs if row is None and x.cells != [x.cell(j), ""]]
    lack = f"has no value for the design's row {_one_of(absent)}"
    if absent and unknown:
        raise ValueError(f"{lack}, and a value for the unknown row {_one_of(unknown)}")
    row, times = max(Counter(matches).items(), key=lambda item: item[1] * (item[0] is not None))
    if absent and times > 1 and row is not None:
        raise ValueError(
            f"has {cells[matches.index(row)]!r} {times} times, and {lack}; "
            "if the repeats are replicates, give each absent pool a line with a blank reading"
        )
    extra = f"left out {_one_of(unknown)}, which the design has no row for"
    return [lack] * bool(absent) + [extra] * bool(unknown)


def _one_of(names: list[str]) -> str:
    return listed(names[:1]) + f" (and {len(names) - 1:,} more)" * (len(names) > 1)


def _in_file_order(table: Table, naming: list[int], design: Design) -> Table:
    n, lines, labels = design.shape[0], table.lines, design.row_labels
    named = [j for j in naming if table.kind(j) not in ("plate", "replicate")]
    is_in_doubt = labels or len(lines) != n
    # An index says nothing, but wells that only count may hide a control.
    named = [
        j
        for j in named
        if not is_index(table.column(j)) or (is_in_doubt and table.kind(j) == "well")
    ]
    of_wells = set(named) & {*wells.well_columns(table), *table.headed("well")}
    has_wells = labels and WELL.fullmatch(labels[0])
    if not has_wells and any(is_in_doubt or _numbers_wells(table, j) for j in of_wells):
        raise wells.missing_map_error()
    if labels and named and len(set(table.column(named[0]))) > min(2, n - 1):
        _account_for(table, named[0], [None] * len(lines), design)
    if table.width == 1 and len(lines) < n == lines[-1].number - lines[0].number + 1:
        # A spreadsheet saves an empty cell of a single column as a blank line.
        filled = {line.number: line for line in lines}
        lines = [filled.get(k, Line(k, [], 1)) for k in range(min(filled), max(filled) + 1)]
        table = replace(table, lines=lines).noting("its blank lines were taken as blank readings")
    if len(lines) != n:
        count = f"{len(lines):,}" + (" values" if table.width == 1 else " lines of values")
        raise ValueError(f"has {count}, but the design has {n:,} rows")
    note = "its names match no row of the design, so the values were taken in file order"
    return table.noting(note) if named else table
