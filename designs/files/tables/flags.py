"""Columns in which an instrument, or its user, marks wells as omitted or as not amplified."""

import re
from dataclasses import replace

from designs.files.tables.cells import folded, is_missing, is_number, is_text, number
from designs.files.tables.headings import heading_kind
from designs.files.tables.table import Table

OMITTED, NOT_AMPLIFIED = "omitted", "not amplified"
# Excel saves TRUE and FALSE in the language of its user.
_YES = re.compile("true|t|yes|y|1|x|checked|wahr|vrai|vero|verdadero")
_NO = re.compile("false|f|no|n|0|-|unchecked|falsch|faux|falso")


def flag_columns(table: Table) -> list[int]:
    """A column with such a heading that holds other numbers than 0 and 1 is one of readings."""
    headed = table.headed("status", "flag", OMITTED, "included", NOT_AMPLIFIED, "amplified")
    return [j for j in headed if all(number(c) in (0, 1) for c in table.probe(j) if is_number(c))]


def obeyed(table: Table, remarks: list[int], readings: list[int]) -> tuple[Table, list[bool]]:
    """The table with 0 where `remarks` say that nothing amplified, and which lines to keep."""
    flags, lines, kept = flag_columns(table), list(table.lines), [True] * len(table.lines)
    for j in remarks:
        marks = _marks(table, j, table.kind(j) if j in flags else None)
        for word, meaning in ((OMITTED, "failed"), (NOT_AMPLIFIED, "negative")):
            if count := marks.count(word):
                note = f"{table.title(j)} marks {count:,} as {word}, which count as {meaning}"
                table = table.noting(note)
        if NOT_AMPLIFIED in marks and table.header.count(table.heading(j)) > 1:
            raise ValueError(f"has {table.title(j)} twice; keep only that of the wanted target")
        for i, mark in enumerate(marks):
            kept[i] &= mark != OMITTED
            if mark == NOT_AMPLIFIED:
                cells = list(map(lines[i].cell, range(table.width)))
                for k in readings:
                    cells[k] = "0" if is_number(cells[k]) or is_missing(cells[k]) else cells[k]
                lines[i] = lines[i]._replace(cells=cells)
        if not any(kept):
            raise ValueError(f"has no reading that is not omitted; see {table.title(j)}")
    return replace(table, lines=lines), kept


def _marks(table: Table, j: int, kind: str | None) -> list[str | None]:
    """A wrong omission costs a retest, but a wrong 0 clears a sample, so only flags can give 0."""
    cells = table.column(j)
    if kind == "included" and any(_YES.fullmatch(folded(cell)) for cell in cells):
        cells = [cell or "no" for cell in cells]  # Beside ticks, a blank is a no.
    marks = {cell: _mark(kind, cell) for cell in set(cells) if not table.expected.is_name(cell)}
    return [mark if kind or mark == OMITTED else None for mark in map(marks.get, cells)]


def _mark(kind: str | None, cell: str) -> str | None:
    """What a cell says of its well: by a yes or no to its heading, or in its own words."""
    if kind and _YES.fullmatch(folded(cell)):
        return OMITTED if kind == "flag" else kind
    if kind and _NO.fullmatch(folded(cell)):
        return {"included": OMITTED, "amplified": NOT_AMPLIFIED}.get(kind)
    if kind == OMITTED and not is_missing(cell):
        return OMITTED  # Whatever is written there, such as "bubble", is the reason.
    return heading_kind(cell) if is_text(cell) else None
