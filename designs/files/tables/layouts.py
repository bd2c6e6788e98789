"""Choose how to read the cells of a design: as a table, or as one of three kinds of list.

A layout is taken if the user or the header names it, or if no other accounts for the cells.
Otherwise the error offers those that do.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from designs.files.contents import Contents, InputFile
from designs.files.formats import delimited
from designs.files.tables import listing, lists, matrix, mending
from designs.files.tables.cells import is_value
from designs.files.tables.header import Expected
from designs.files.tables.sheet import Line, Sheet
from designs.files.tables.table import Table
from designs.offers import offer

_MEANINGS = {
    "samples": "each line gives the pools of a sample",
    "pools": "each line gives the samples of a pool",
    "pairs": "each line is a sample and then a pool",
}


def parse(sheet: Sheet, source: InputFile) -> Contents:
    """The design in a sheet. The caller transposes it if `source` says so."""
    layout, transpose, keys = source.layout, source.transpose, source.columns
    if layout in (None, "table") and not keys and (saved := delimited.as_saved(sheet)):
        return _upright(saved, transpose)
    sheet = sheet.uncommented().without_footer(_is_data)
    lines = mending.with_bits_apart(mending.with_names_apart(sheet.lines))
    table = Table.of(sheet._replace(lines=lines), Expected(headings=keys))
    chosen = list(dict.fromkeys(table.find(key, "columns") for key in keys))
    if not layout and len(chosen) == 2:
        roles = replace(table.select(chosen), top=Line(0, ["sample", "pool"], 2))
        layout = listing.declared_layout(roles)
    elif chosen and layout in (None, "table"):
        table, chosen = table.select(chosen), []
    if transpose and not keys and listing.declared_layout(table) in ("pools", "pairs"):
        raise ValueError(f"its header says which are the pools; leave out {offer(transpose=True)}")
    layout = layout or listing.evident_layout(table)
    try:
        if layout in (None, "table"):
            return _as_table(table, bool(layout), transpose)
        return lists.read(table, str(layout), bool(source.layout), chosen)
    except ValueError as error:
        if chosen or not (ways := "; or ".join(_other_options(table, layout, bool(source.layout)))):
            raise
        raise ValueError(f"{error}; or give {ways}") from error


def _is_data(line: Line) -> bool:
    return any(map(is_value, line.cells)) or bool(re.search(r"\d\W*$", ",".join(line.cells[1:])))


def _as_table(table: Table, is_asked: bool, transpose: bool | None) -> Contents:
    found = matrix.read(table, is_literal=is_asked)
    if not is_asked and transpose is not False and listing.rivals_table(table, transpose):
        raise ValueError(
            f"may be a pooling list or a table; give {_orientations(found, layout='table')}"
        )
    corner, *others = listing.kinds(table) or [None]
    if transpose is None and corner == "sample" and set(others) == {"pool"}:
        return found.transposed()
    return found if corner == "pool" else _upright(found, transpose)


def _upright(found: Contents, transpose: bool | None) -> Contents:
    """People lay out tables either way round, so one with more rows than columns must be told."""
    n, p = found.matrix.shape
    if transpose is None and n > p:
        raise ValueError(f"has more rows than columns ({n:,} × {p:,}); give {_orientations(found)}")
    return found


def _orientations(found: Contents, **options: str) -> str:
    n, p = found.matrix.shape
    return (
        f"{offer(**options, transpose=True)} if each row holds the values of an unknown, such as a "
        f"sample; or {offer(**options, transpose=False)} if it is a measurement ({n:,} × {p:,})"
    )


def _other_options(table: Table, tried: str | None, is_asked: bool) -> Iterator[str]:
    """The other options that would work."""
    chosen = table.headed("sample")[:1] + table.headed("well")[-1:]
    if len(chosen) == 2 and not table.headed("pool"):
        keys = list(map(table.key, chosen))
        yield f"{offer(layout='pairs', columns=keys)} if each well is a pool"
    elif is_asked:
        return
    elif tried:
        with suppress(ValueError):
            _upright(matrix.read(table, is_literal=True), None)
            yield f"{offer(layout='table')} if its numbers are values"
    elif table.lines[1:] and (
        listing.looks_like_lists(table) or sum(map(is_value, table.lines[-1].cells)) < 3
    ):
        for layout, meaning in _MEANINGS.items():
            with suppress(ValueError):
                n, p = lists.read(table, layout, True, []).matrix.shape
                yield f"{offer(layout=layout)} if {meaning} ({n:,} × {p:,})"
                if layout == "pairs":
                    yield f"{offer(layout=layout, transpose=True)} if the pool comes first"
