"""A design as lists: the pools of each sample, the samples of each pool, or one pair a line."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from designs.files.checks import require_storable
from designs.files.contents import Contents, OptionalLabels
from designs.files.tables import listing
from designs.files.tables.cells import is_number, is_text, number, numbers, whole
from designs.files.tables.headings import NAMING, stem
from designs.files.tables.listing import are_indices, columns_of, lists_in
from designs.files.tables.matrix import as_labels
from designs.files.tables.table import Table
from designs.files.tables.wells import destinations
from designs.offers import offer
from expanders.graph import Floats


def read(table: Table, layout: str, is_asked: bool, chosen: list[int]) -> Contents:
    """The design. `is_asked` says that the user gave `layout`, and `chosen` are their columns."""
    table = table.without_totals()
    if not table.lines:
        raise ValueError("lists no sample")
    if layout == "pairs":
        used = chosen or _pair_columns(table)
        found = _pairs(table, used, bool(chosen))
    else:
        roles = ("sample", "pool") if layout == "samples" else ("pool", "sample")
        naming, columns = _list_columns(table, *roles, is_asked, chosen)
        found, used = _lists(table, *roles, is_asked, naming, columns), naming + columns
    n, p = found.matrix.shape
    notes = [f"read as a pooling list of {p:,} samples in {n:,} pools", *table.notes, *found.notes]
    unused = [] if chosen else sorted(set(range(table.width)) - set(used))
    notes += [f"{table.title(j)} was skipped" for j in unused if any(table.column(j))]
    return replace(found, notes=tuple(notes))


def _refuse(table: Table, rule: str, faults: Iterable[object]) -> None:
    """Name the first line that has a fault."""
    for line, fault in zip(table.lines, faults, strict=False):
        if fault:
            raise ValueError(f"line {line.number}: {rule}, got {' '.join(line.cells)[:60]!r}")


def _list_columns(
    table: Table, owner: str, member: str, is_asked: bool, chosen: list[int]
) -> tuple[list[int], list[int]]:
    """The column that names the lines, if there is one, and those that list their members."""
    if chosen:
        # The sample's columns come first, unless the heading or a list in the last denies it.
        is_last = table.kind(chosen[0]) != "pool" and not any(
            m[1:] for m in lists_in(table, chosen[-1:])
        )
        naming = chosen[1:][-1:] if owner == "pool" and is_last else chosen[:-1][:1]
        return naming, [j for j in chosen if j not in naming]
    naming, columns = columns_of(table, owner)[:1], columns_of(table, member)
    if not naming and columns == [0] and table.width > 1:
        raise ValueError(f"its first column is headed as {member}s, not as {owner}s")
    if not naming and 0 not in columns:
        if (has_names := listing.has_names(table)) is None:
            raise ValueError(
                f"its first column may number the {owner}s or hold {member}s; add a header line: "
                f"'{owner},{member}s' if the former, and else '{member} 1,{member} 2'"
            )
        naming = [0] * has_names
    if not columns:
        rest = listing.member_columns(table) if naming == [0] else range(table.width)
        columns = [j for j in rest if j not in naming]
        if len({stem(table.heading(j)) for j in columns if table.heading(j)}) > 1 and not is_asked:
            options = offer(layout=f"{owner}s", columns=...)
            raise ValueError(
                f"its header does not say which columns list {member}s; give {options}"
            )
    return naming, columns


def _lists(
    table: Table, owner: str, member: str, is_asked: bool, naming: list[int], columns: list[int]
) -> Contents:
    lists, notes = lists_in(table, columns), []
    names = table.column(naming[0]) if naming else list(map(str, range(len(lists))))
    # Where most names end at a colon, one without has probably swallowed its first member.
    if 2 * sum(name.endswith(":") for name in names) > len(names):
        _refuse(table, "must have a colon between name and numbers", (n[-1:] != ":" for n in names))
    names = [name.removesuffix(":") for name in names]
    if not is_asked:
        rule = f"{member}s are counted from 1 unless you give {offer(layout=f'{owner}s')}"
        _refuse(table, rule, ("0" in listed for listed in lists))
    # Zeros that only fill up lines to one length are padding. A list from 0 starts with it.
    starts = [listed[: len(listed) - listed.count("0")] for listed in lists]
    longest = max(map(len, lists))
    are_filled = (
        s == m or (s and "0" not in s and len(m) == longest)
        for s, m in zip(starts, lists, strict=True)
    )
    if starts != lists and all(are_filled) and table.sheet.delimiter != "[":
        lists, notes = starts, ["the zeros that end its shorter lines were taken as padding"]
    is_sound = are_indices if 2 * sum(are_indices(m[:1]) for m in lists) > len(lists) else bool
    rule = f"must give a {owner}'s name and then the numbers of its {member}s"
    _refuse(table, rule, (not (n and is_sound(m)) for n, m in zip(names, lists, strict=True)))
    _refuse(table, f"a {member} is listed twice", (len(set(m)) < len(m) for m in lists))
    owned: dict[str, list[str]] = {}
    for name, listed in zip(names, lists, strict=True):
        if set(owned.setdefault(name, listed)) != set(listed):
            rule = f"the {owner} {name!r} is listed again, with other {member}s"
            _refuse(table, rule, (other is listed for other in lists))
    places, labels = _numbered([m for each in owned.values() for m in each], owner == "sample")
    owners = [i for i, listed in enumerate(owned.values()) for _ in listed]
    notes += ["equal repeats of a line were counted once"] * (len(owned) < len(lists))
    matrix = _matrix(places, owners, np.ones(len(owners)))
    found = Contents(matrix, labels, as_labels(list(owned)), notes=tuple(notes))
    return found if owner == "sample" else found.transposed()


def _pair_columns(table: Table) -> list[int]:
    """The sample's column, the pool's, and that of the entries if there is one."""
    samples, pools = columns_of(table, "sample"), columns_of(table, "pool")
    both = samples[:1] + pools[:1]
    if len(both) < 2:
        both = [1, 0] if pools == [0] or samples == [1] else [0, 1]
    is_long = (line.cells[max(3, len(table.header)) :] for line in table.lines)
    _refuse(table, "must give one sample and one pool", is_long)
    for j in (j for j in range(table.width) if j not in both and table.kind(j) not in NAMING):
        cells, keys = table.column(j), list(map(table.key, both))
        # A column that is fixed for each sample, or for each pool, only describes that.
        varies = (
            table.heading(j)
            and any(map(is_number, cells))
            and all(_varies(cells, table.column(k)) for k in both)
        )
        is_melted = varies and len(set(cells)) == 2 and any(number(c) == 0 for c in set(cells))
        if not table.top or table.kind(j) == "value" or is_melted:
            return [*both, j]
        if varies:
            raise ValueError(
                f"{table.title(j)} differs from pair to pair; give "
                f"{offer(layout='pairs', columns=keys)}, and add it if it holds the entries"
            )
    return both


def _varies(cells: list[str], names: list[str]) -> bool:
    """Whether some name stands beside two different cells."""
    return len(set(zip(names, cells, strict=True))) > len(set(names))


def _pairs(table: Table, columns: list[int], is_chosen: bool) -> Contents:
    plates = [j for j in columns[1:] if table.kind(j) == "plate" and columns[2:]]
    if len(roles := [j for j in columns if j not in plates]) not in (2, 3):
        raise ValueError(f"for pairs, {offer(columns=...)} gives a sample, a pool and any entry")
    samples, pools = (list(map(whole, table.column(j))) for j in roles[:2])
    are_numbers = 2 * sum(map(str.isdecimal, pools)) > len(pools)
    for side, may_be_text in ((samples, True), (pools, not are_numbers)):
        faults = (not (are_indices([c]) or (may_be_text and is_text(c))) for c in side)
        _refuse(table, "must give one sample and one pool", faults)
    for j in plates:
        pools = list(map(" ".join, zip(table.column(j), pools, strict=True)))
    for j in destinations(table, table.headed("plate")) if table.kind(roles[1]) == "well" else ():
        if _varies(table.column(j), pools):
            keys = list(map(table.key, [roles[0], j, *roles[1:]]))
            raise ValueError(f"has the same well on several plates; give {offer(columns=keys)}")
    cells = table.column(roles[2]) if roles[2:] else ["1"] * len(pools)
    entries = numbers(cells, lambda i: table.place(i, roles[2]), table.sheet.decimal_mark)
    firsts: dict[tuple[str, str], int] = {}
    earliest = [
        firsts.setdefault(pair, i) for i, pair in enumerate(zip(samples, pools, strict=True))
    ]
    # A pair may recur for the sake of a column that the user left out, but not otherwise.
    repeats = entries[earliest] != entries if is_chosen else np.arange(len(pools)) > earliest
    _refuse(table, "repeats a pair", repeats)
    (places, sample_labels), (rows, pool_labels) = map(_numbered, zip(*firsts, strict=True))
    notes = ("equal repeats of a line were counted once",) * (len(firsts) < len(pools))
    return Contents(
        _matrix(rows, places, entries[list(firsts.values())]),
        pool_labels,
        sample_labels,
        notes=notes,
    )


def _numbered(names: Sequence[str], allow_gaps: bool = False) -> tuple[list[int], OptionalLabels]:
    """The place of each name, and the labels unless the names are the places themselves.

    Numbers with wide gaps between them are barcodes, unless the caller allows gaps.
    """
    distinct = list(dict.fromkeys(names))
    if are_indices(distinct) and (allow_gaps or max(map(int, distinct)) <= 2 * len(distinct)):
        first = min(1, *map(int, distinct))
        return [int(name) - first for name in names], None
    if all(re.search(r"\d", name) for name in distinct):  # So that P2 comes before P10.
        distinct.sort(key=lambda name: re.sub(r"\d+", lambda run: run[0].zfill(20), name))
    places = {name: place for place, name in enumerate(distinct)}
    return [places[name] for name in names], as_labels(distinct)


def _matrix(rows: list[int], columns: list[int], entries: Floats) -> sparse.coo_array:
    shape = max(rows) + 1, max(columns) + 1
    require_storable(shape, len(entries))
    return sparse.coo_array((entries, (rows, columns)), shape=shape)
