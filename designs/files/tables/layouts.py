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
from designs.files.tables import lists, table
from designs.files.tables.cells import (
    Line,
    Sheet,
    is_text,
    is_value,
    uncommented,
    whole,
    without_footer,
)
from designs.files.tables.listing import Listing, members

_NAME_AND_MEMBER = re.compile(
    r"(?!\d+[: ]\d)(.{1,200}?)(?: ?(?::|=|->|→| - ) ?|(?<=\d) (?=\W?\d))([^:=]*\d\W*)"
)
_MEANINGS = {
    "samples": "each line gives the pools of a sample",
    "pools": "each line gives the samples of a pool",
    "pairs": "each line is a sample and then a pool",
}


def parse(sheet: Sheet, source: InputFile) -> Contents:
    """The design in a sheet. The caller transposes it if `source` says so."""
    if source.layout in (None, "table") and (saved := delimited.as_saved(sheet)):
        return _upright(saved, source.transpose, iter([]))
    lines, notes = without_footer(uncommented(sheet), _is_data)
    found = _interpreted(_with_bits_apart(_with_names_apart(lines)), sheet.decimal_mark, source)
    return replace(found, notes=(*found.notes, *notes))


def _is_data(line: Line) -> bool:
    return any(map(is_value, line.cells)) or bool(re.search(r"\d\W*$", ",".join(line.cells[1:])))


def _with_names_apart(lines: list[Line]) -> list[Line]:
    """Split first cells such as "Tube 1: 4", if the part before the number names the line."""
    starts = [_NAME_AND_MEMBER.fullmatch(line.cells[0]) for line in lines]
    top = lines[0].cells
    is_header = not (top[0] and any(map(is_value, top))) and len(top) == len(lines[-1].cells) > 1
    if 2 * len({start[1] for start in starts if start}) <= len(lines) or (
        is_header and not starts[0]
    ):
        return lines
    apart = [
        Line(line.number, [f"{start[1]}:", start[2], *line.cells[1:]], line.width + 1)
        if start
        else line
        for line, start in zip(lines, starts, strict=True)
    ]
    # Before a row of values, "chr1:500" is one label, but "Pool 1: 0" holds the first value.
    are_bits = {start[2] for start in starts if start} <= {"0", "1"}
    is_row = all(map(is_value, lines[-1].cells[1:])) and not Listing(apart).looks_like_lists
    return lines if is_row and lines[-1].cells[1:] and not are_bits else apart


def _with_bits_apart(lines: list[Line]) -> list[Line]:
    """Give each digit a cell, if the lines end in words such as 0010110."""
    pattern = re.compile(f"[01]{{{max(3, len(lines[-1].cells[-1]))}}}")
    start = next((i for i, line in enumerate(lines) if pattern.fullmatch(line.cells[-1])), 0)
    words = [line.cells[-1] for line in lines[start:] if len(line.cells) < 3]
    if len(words) < len(lines) - start or not all(map(pattern.fullmatch, words)):
        return lines
    if not any(word[0] == "0" for word in words) and len(words[0]) < 5:
        return lines
    # Its header has one heading for all the digits, and so is only a title.
    title = [Line(line.number, [" ".join(line.cells)], 1) for line in lines[:start]]
    return title + [
        line._replace(cells=[*line.cells[:-1], *line.cells[-1]]) for line in lines[start:]
    ]


def _interpreted(lines: list[Line], decimal_mark: str, source: InputFile) -> Contents:
    listing = Listing(lines)
    layout = source.layout or listing.declared_layout
    if not layout and _is_list_of_samples(listing):
        layout = "samples"
    if layout is None or layout == "table":
        return _as_table(lines, listing, decimal_mark, source)
    if source.transpose and listing.declared_layout in ("pools", "pairs"):
        raise ValueError("its header says which are pools and samples; leave out --transpose")
    try:
        return lists.read(listing, layout, is_asked=bool(source.layout))
    except ValueError as error:
        if source.layout or not _is_wide_table(lines, decimal_mark):
            raise
        raise ValueError(f"{error}; if its numbers are values, give --layout table") from error


def _as_table(
    lines: list[Line], listing: Listing, decimal_mark: str, source: InputFile
) -> Contents:
    """The table, unless the user gave no layout and a list fits the cells too."""
    layout, transpose = source.layout, source.transpose
    # The lists are tried only if an error is going to offer them.
    options = iter([]) if layout else _list_options(listing)
    try:
        found = table.read(lines, decimal_mark, is_literal=bool(layout))
    except ValueError as error:
        is_listlike = listing.looks_like_lists or not any(map(is_value, listing.body[-1].cells))
        if is_listlike and listing.body[1:] and (offered := "; or ".join(options)):
            raise ValueError(f"{error}; if it is a pooling list, give {offered}") from error
        raise
    if not layout and _could_be_lists(listing, transpose) and (rivals := list(options)):
        offered = "; or ".join(rivals + _table_options(found, "--layout table "))
        raise ValueError(f"may be a pooling list or a table; give {offered}")
    corner, *others = listing.kinds or [None]
    if transpose is None and corner == "sample" and set(others) == {"pool"}:
        return found.transposed()
    return found if corner == "pool" else _upright(found, transpose, options)


def _is_wide_table(lines: list[Line], decimal_mark: str) -> bool:
    with suppress(ValueError):
        n, p = table.read(lines, decimal_mark, is_literal=True).matrix.shape
        return bool(n <= p)
    return False


def _is_list_of_samples(listing: Listing) -> bool:
    """Names with numbers after them are samples with their pools, unless a table is as likely."""
    if not listing.looks_like_lists or not listing.has_names:
        return False
    names, lengths = listing.column(0), {len(line.cells) - 1 for line in listing.body}
    # In pairs most names repeat, and names such as "Pool 1" are not those of samples.
    if 4 * len(set(names)) < 3 * len(names) or all(name[:4].lower() == "pool" for name in names):
        return False
    is_table = len(lengths) == 1 and all(
        members([c]) == [whole(c)] for c in listing.body[0].cells[1:]
    )
    return not is_table or len(names) > max(lengths)


def _could_be_lists(listing: Listing, transpose: bool | None) -> bool:
    """Whether the lines of a sound table could as well be lists of pools."""
    if not listing.looks_like_lists or transpose is False:
        return False
    if len(listing.body) > listing.width - bool(listing.has_names):
        return True
    # A wide table with a header, or in which no number recurs, is not taken for lists.
    cells = [cell for line in listing.body for cell in line.cells if cell and not is_text(cell)]
    return transpose is None and not listing.header and len(set(cells)) < len(cells)


def _list_options(listing: Listing) -> Iterator[str]:
    has_fitted = False
    for layout, meaning in _MEANINGS.items():
        # A third cell beside a pair would be its value, which is a last resort.
        if layout == "pairs" and has_fitted and listing.width > 2:
            return
        with suppress(ValueError):
            n, p = lists.read(listing, layout, is_asked=True).matrix.shape
            has_fitted = True
            yield f"--layout {layout} if {meaning} ({n:,} × {p:,})"
            if layout == "pairs":
                yield f"--layout pairs --transpose if the pool comes first ({p:,} × {n:,})"


def _table_options(found: Contents, prefix: str) -> list[str]:
    n, p = found.matrix.shape
    return [
        f"{prefix}--transpose if each row holds the values of an unknown, such as a sample",
        f"{prefix}--no-transpose if each holds those of a measurement ({n:,} × {p:,})",
    ]


def _upright(found: Contents, transpose: bool | None, list_options: Iterator[str]) -> Contents:
    """People lay out tables either way round, so one with more rows than columns must be told."""
    n, p = found.matrix.shape
    if transpose is None and n > p:
        options = "; or ".join([*list_options, *_table_options(found, "")])
        raise ValueError(f"has more rows than columns ({n:,} × {p:,}): give {options}")
    return found
