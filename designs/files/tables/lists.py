"""A design as lists: the pools of each sample, the samples of each pool, or one pair a line."""

import re
from dataclasses import replace
from typing import NoReturn

import numpy as np
from scipy import sparse

from designs.files.checks import require_storable
from designs.files.contents import Contents, OptionalLabels
from designs.files.tables.cells import Line, is_number, is_text, numbers, whole
from designs.files.tables.listing import Listing, are_indices
from designs.files.tables.table import as_labels
from expanders.graph import Floats

_ENTRY_HEADING = re.compile(r"value|weight|entry", re.IGNORECASE)


def read(listing: Listing, layout: str, is_asked: bool) -> Contents:
    """The design, with samples as columns. `is_asked` says that the user gave `layout`."""
    found, used = _pairs(listing) if layout == "pairs" else _lists(listing, layout, is_asked)
    n, p = found.matrix.shape
    notes = [f"read as a pooling list of {p:,} samples in {n:,} pools", *listing.notes]
    for j in sorted(set(range(listing.width)) - set(used)):
        if any(listing.column(j)):
            heading = "".join(listing.header[j : j + 1])
            notes.append(
                f"{f'the column {heading!r}' if heading else f'column {j + 1}'} was skipped"
            )
    return replace(found, notes=tuple(notes))


def _refuse(line: Line, rule: str) -> NoReturn:
    raise ValueError(f"line {line.number}: {rule}, got {' '.join(line.cells)[:60]!r}")


def _lists(listing: Listing, layout: str, is_asked: bool) -> tuple[Contents, list[int]]:
    """The design, and the columns that it came from. Each line's owner lists its members."""
    owner, member = ("sample", "pool") if layout == "samples" else ("pool", "sample")
    naming, columns = listing.headed(owner)[:1], listing.headed(member)
    if not naming and columns == [0] and listing.width > 1:
        raise ValueError(f"its first column is headed as {member}s, not as {owner}s")
    if not naming and 0 not in columns and listing.has_names is None:
        raise ValueError(
            f"its first column may number the {owner}s or hold {member}s; add a header line: "
            f"'{owner},{member}s' if the former, and else '{member} 1,{member} 2'"
        )
    if not naming and 0 not in columns and listing.has_names:
        naming = [0]
    if not columns:
        columns = listing.member_columns if naming == [0] else list(range(listing.width))
        columns = [j for j in columns if j not in naming]
        if len(listing.stems(columns)) > 1 and not is_asked:
            raise ValueError(
                f"its header does not say which columns list {member}s; head them '{member} 1', "
                f"'{member} 2' and so on, or give --layout {layout} if all do"
            )
    lists = listing.lists(columns)
    names = [name.removesuffix(":") for j in naming for name in listing.column(j)]
    are_numbers = 2 * sum(map(are_indices, lists)) > len(lists)
    # Zeros that only ever end a line are as likely padding as the first pool.
    may_count_from_0 = any("0" in listed[:-1] for listed in lists)
    # Where most names end at a colon, one without has probably swallowed its first member.
    colons = [name.endswith(":") for j in naming for name in listing.column(j)]
    if 2 * sum(colons) > len(colons) and not all(colons):
        _refuse(listing.body[colons.index(False)], "must have a colon between name and numbers")
    seen: set[str] = set()
    for i, (line, listed) in enumerate(zip(listing.body, lists, strict=True)):
        if not listed or (names and not names[i]) or (are_numbers and not are_indices(listed)):
            _refuse(line, f"must give a {owner}'s name and then the numbers of its {member}s")
        if len(set(listed)) < len(listed):
            _refuse(line, f"a {member} is listed twice")
        if "0" in listed and not (may_count_from_0 and is_asked):
            way_out = f" unless you give --layout {layout}" if may_count_from_0 else ""
            _refuse(line, f"{member}s are counted from 1{way_out}")
        if names and names[i] in seen:
            _refuse(line, f"the {owner} {names[i]!r} is listed again")
        seen.update(names[i : i + 1])
    places, labels = _numbered([m for listed in lists for m in listed], layout == "samples")
    owners = [i for i, listed in enumerate(lists) for _ in listed]
    found = Contents(_matrix(places, owners, np.ones(len(owners))), labels, as_labels(names))
    return found if layout == "samples" else found.transposed(), naming + columns


def _pairs(listing: Listing) -> tuple[Contents, list[int]]:
    both = listing.headed("sample")[:1] + listing.headed("pool")[:1]
    if len(both) < 2:
        both = (
            [1, 0] if listing.headed("pool") == [0] or listing.headed("sample") == [1] else [0, 1]
        )
    samples, pools = ([whole(cell) for cell in listing.column(j)] for j in both)
    are_numbers = 2 * sum(map(str.isdecimal, pools)) > len(pools)
    seen = set()
    for line, sample, pool in zip(listing.body, samples, pools, strict=True):
        is_sample = is_text(sample) or are_indices([sample])
        is_pool = are_indices([pool]) or (is_text(pool) and not are_numbers)
        if not (is_sample and is_pool) or line.cells[max(3, len(listing.header)) :]:
            _refuse(line, "must give one sample and one pool")
        if (sample, pool) in seen:
            _refuse(line, "repeats a pair")
        seen.add((sample, pool))
    entries = np.ones(len(samples))
    for j in range(listing.width):
        if j not in both and _holds_entries(listing, j, samples, pools):
            entries, both = _entries(listing, j), [*both, j]
            break
    (columns, column_labels), (rows, row_labels) = _numbered(samples), _numbered(pools)
    return Contents(_matrix(rows, columns, entries), row_labels, column_labels), both


def _holds_entries(listing: Listing, j: int, samples: list[str], pools: list[str]) -> bool:
    """Whether a further column beside the pairs gives their values, as in pandas' `melt`."""
    cells, heading = listing.column(j), "".join(listing.header[j : j + 1])
    if not listing.header or _ENTRY_HEADING.fullmatch(heading):
        return True
    if not heading or listing.kinds[j] or not any(map(is_number, cells)):
        return False
    # A column that is fixed for each sample, or for each pool, only describes that.
    if any(len(set(zip(side, cells, strict=True))) == len(set(side)) for side in (samples, pools)):
        return False
    if len(set(cells)) == 2 and 0 in _entries(listing, j):
        return True
    raise ValueError(
        f"the column {heading!r} differs from pair to pair; head it 'value' if it holds the "
        "design's entries, and otherwise delete it"
    )


def _entries(listing: Listing, j: int) -> Floats:
    return numbers(listing.column(j), lambda i: f"line {listing.body[i].number}, column {j + 1}")


def _numbered(names: list[str], allow_gaps: bool = False) -> tuple[list[int], OptionalLabels]:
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
