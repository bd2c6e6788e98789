"""Read a lab's list of samples: their names, and their plates and wells if it gives them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile
from os import PathLike
from typing import NamedTuple

from designs.files.tables.cells import Line, unguarded
from designs.files.tables.headings import heading_kind
from designs.files.tables.pool_names import folded
from designs.files.tables.sheets import read_sheet

_WELL = re.compile(r"[A-P][:-]?(?:0?[1-9]|1\d|2[0-4])", re.IGNORECASE)
_DONOR = re.compile(
    r"(?:patient|subject|participant|donor|animal|accession)s?[ _.-]?(?:id|no|number|name|code)?",
    re.IGNORECASE,
)
_COUNTER = re.compile(r"index|no\.?|nr\.?|#|row|col(?:umn)?|unnamed: \d+|", re.IGNORECASE)
_WELL_HEADINGS = {"wellposition": 0, "well": 1}
_HEADER_ADVICE = "add a header such as sample,plate,well, and put quotes around names with commas"


class Position(NamedTuple):
    plate: str
    well: str


@dataclass(frozen=True)
class SampleList:
    names: list[str]
    positions: list[Position] | None
    """Where each sample stands, if the list gives wells."""
    notes: list[str]


class _Columns(NamedTuple):
    name: int
    plate: int | None = None
    well: int | None = None


def read_sample_list(
    path: str | PathLike[str], names: str | None = None, encoding: str | None = None
) -> SampleList:
    """The samples in a text file or workbook. `names` is the heading of the column of names."""
    lines = read_sheet(path, encoding, split_at_spaces=False).lines
    try:
        found = _sample_list(list(dropwhile(lambda line: line.cells[0][:2] == "# ", lines)), names)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    return SampleList(found.names, found.positions, [f"{path}: {note}" for note in found.notes])


def _sample_list(lines: list[Line], heading: str | None) -> SampleList:
    top = next((i for i, line in enumerate(lines) if _is_header(line, heading)), None)
    # Below the first line, a header must be wider than the titles above it, or it may be a sample.
    if top and any(len(line.cells) >= len(lines[top].cells) for line in lines[:top]):
        top = None
    if top is not None:
        header, lines = lines[top], lines[top + 1 :]
        columns = _headed_columns(header.cells, lines, heading)
        if wide := [line.number for line in lines if len(line.cells) > header.width]:
            raise ValueError(f"line {wide[0]} has more cells than the header; {_HEADER_ADVICE}")
    elif heading is not None:
        raise ValueError(f"has no column headed {heading!r}")
    else:
        if len(lines) == 1:
            lines = [Line(lines[0].number, [cell], 1) for cell in lines[0].cells]
        columns = _plain_columns(lines)

    places = [(_cell(line, columns.plate), _cell(line, columns.well)) for line in lines]
    # A list of a whole plate has lines for its empty wells.
    kept = [
        i for i, line in enumerate(lines) if _cell(line, columns.name) or _has_more(line, columns)
    ]
    empty = len(lines) - len(kept)
    notes = [f"wells without a sample were left out: {empty:,}"] if empty else []
    lines, positions = [lines[i] for i in kept], [Position(*places[i]) for i in kept]
    if not lines:
        raise ValueError("lists no sample")
    names = [_cell(line, columns.name) for line in lines]
    if columns.name == columns.well and columns.plate is not None:
        names = [" ".join(position) for position in positions]
    _require_distinct(lines, names, "name")
    if columns.well is None:
        if columns.plate is not None:
            raise ValueError(
                "gives plates but no wells; add a column headed well, or drop the plates"
            )
        assumed = "gives no wells, so the samples are taken to stand in its order, in A1, A2, ..."
        return SampleList(names, None, [*notes, assumed])
    for line, (plate, well) in zip(lines, positions, strict=True):
        if not well or (columns.plate is not None and not plate):
            raise ValueError(f"line {line.number} has no {'plate' if well else 'well'}")
    _require_distinct(
        lines, [f"{plate} {folded(well).upper()}" for plate, well in positions], "well"
    )
    return SampleList(names, positions, notes)


def _cell(line: Line, column: int | None) -> str:
    return "" if column is None or column >= len(line.cells) else unguarded(line.cells[column])


def _has_more(line: Line, columns: _Columns) -> bool:
    return any(cell for column, cell in enumerate(line.cells) if column not in columns)


def _kind(heading: str) -> str | None:
    return "sample" if _DONOR.fullmatch(heading) else heading_kind(heading)


def _is_header(line: Line, heading: str | None) -> bool:
    if heading is not None:
        return folded(heading) in map(folded, line.cells)
    return any(map(_kind, line.cells)) and not any(map(_WELL.fullmatch, line.cells))


def _headed_columns(header: list[str], lines: list[Line], heading: str | None) -> _Columns:
    kinds = list(map(_kind, header))
    if "well" not in kinds and len(header) > 1:
        for column, kind in enumerate(kinds):
            if kind is None and all(_WELL.fullmatch(_cell(line, column)) for line in lines):
                kinds[column] = "well"

    def headed(kind: str | None) -> list[int]:
        return [column for column in range(len(header)) if kinds[column] == kind]

    # A heading such as "Well Position" beside "Well" marks the column with A1, and not with 1.
    wells = sorted(headed("well"), key=lambda column: _WELL_HEADINGS.get(folded(header[column]), 2))
    plate, well = next(iter(headed("plate")), None), next(iter(wells), None)
    if heading is not None:
        return _Columns(list(map(folded, header)).index(folded(heading)), plate, well)
    for choices in (headed("sample"), headed("index"), headed(None), wells):
        naming = [j for j in choices if len(header) == 1 or not _COUNTER.fullmatch(header[j])]
        if len(naming) > 1:
            listed = " or ".join(repr(header[column]) for column in naming[:4])
            raise ValueError(f"the samples' names may be in {listed}; choose with --names")
        if naming:
            return _Columns(naming[0], plate, None if len(header) == 1 else well)
    raise ValueError("no column names the samples; choose one with --names")


def _plain_columns(lines: list[Line]) -> _Columns:
    """Without a header: names alone, or with wells, or with wells and plates, in any order."""
    width = max((len(line.cells) for line in lines), default=1)
    if width == 1:
        return _Columns(0)
    columns = [[_cell(line, column) for line in lines] for column in range(width)]
    wells = [j for j, cells in enumerate(columns) if all(map(_WELL.fullmatch, cells))]
    # Names such as P1 look like wells too, and stand before them.
    others = [column for column in range(width) if column not in wells[-1:]]
    naming = [column for column in others if len(set(columns[column])) == len(lines)]
    if not wells or width > 3 or (width == 3 and len(naming) != 1):
        raise ValueError(f"has {width} columns, and nothing says what they hold; {_HEADER_ADVICE}")
    name = (naming or others)[0]
    return _Columns(name, next((column for column in others if column != name), None), wells[-1])


def _require_distinct(lines: list[Line], keys: Sequence[str], what: str) -> None:
    seen: dict[str, int] = {}
    for line, key in zip(lines, keys, strict=True):
        if not key.strip():
            raise ValueError(f"line {line.number} has no {what}")
        if key in seen:
            raise ValueError(
                f"lines {seen[key]} and {line.number} have the same {what}, {key.strip()!r}; "
                "each sample needs its own"
            )
        seen[key] = line.number
