"""Choose how to read the cells of a design: as a table, or as one of three kinds of list.

A layout is taken if the user or the header names it, or if no other accounts for the cells.
Otherwise the error offers those that do.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from designs.files import delimited, table
from designs.files.cells import Line, Sheet, is_text, is_value, uncommented, without_footer
from designs.files.contents import Contents, InputFile
from designs.files.lists import Listing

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
    found = _interpreted(_with_bits_apart(lines), sheet.decimal_mark, source)
    return replace(found, notes=(*found.notes, *notes))


def _is_data(line: Line) -> bool:
    return any(map(is_value, line.cells)) or bool(re.search(r"\d\W*$", ",".join(line.cells[1:])))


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
    listing, transpose = Listing(lines), source.transpose
    layout = source.layout or listing.declared_layout
    if not layout and _is_list_of_samples(listing):
        layout = "samples"
    if layout and layout != "table":
        if transpose and listing.declared_layout in ("pools", "pairs"):
            raise ValueError("its header says which are pools and samples; leave out --transpose")
        return listing.read(layout, is_asked=bool(source.layout))
    options = iter([]) if layout else _list_options(listing)
    try:
        found = table.read(lines, decimal_mark, is_literal=bool(layout))
    except ValueError as error:
        is_listlike = listing.looks_like_lists or not any(map(is_value, listing.body[-1].cells))
        if is_listlike and (offered := "; or ".join(options)):
            raise ValueError(f"{error}; if it is a pooling list, give {offered}") from error
        raise
    if not layout and _could_be_lists(listing, transpose) and (rivals := list(options)):
        offered = "; or ".join(rivals + _table_options(found, "--layout table "))
        raise ValueError(f"may be a pooling list or a table; give {offered}")
    corner, *others = listing.kinds[listing.margin :] or [None]
    if transpose is None and corner == "sample" and set(others) == {"pool"}:
        return found.transposed()
    return found if corner == "pool" else _upright(found, transpose, options)


def _is_list_of_samples(listing: Listing) -> bool:
    """Names with numbers after them are samples with their pools, unless a table is as likely."""
    if not listing.looks_like_lists or not listing.has_names:
        return False
    names = [line.cells[listing.margin] for line in listing.body]
    lengths = set(map(len, listing.probe))
    is_pairs = lengths == {1} and len(set(names)) < len(names)
    if is_pairs or all(name.lower().startswith("pool") for name in names):
        return False
    is_rectangular = lengths == {listing.width - listing.margin - 1}
    return not is_rectangular or len(names) > max(lengths)


def _could_be_lists(listing: Listing, transpose: bool | None) -> bool:
    """Whether the lines of a sound table could as well be lists of pools."""
    is_tall = len(listing.body) > listing.width - listing.margin - bool(listing.has_names)
    if not listing.looks_like_lists or transpose is False:
        return False
    if is_tall:
        return True
    # A wide table with a header, or in which no number recurs, is no pooling design in disguise.
    cells = [cell for line in listing.body for cell in line.cells if cell and not is_text(cell)]
    return transpose is None and not listing.header and len(set(cells)) < len(cells)


def _list_options(listing: Listing) -> Iterator[str]:
    for layout, meaning in _MEANINGS.items():
        with suppress(ValueError):
            n, p = listing.read(layout, is_asked=True).matrix.shape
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
