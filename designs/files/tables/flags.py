"""Columns in which an instrument, or its user, marks wells as omitted or as not amplified."""

from designs.files.tables.cells import folded, is_missing, is_number, number
from designs.files.tables.headings import heading_kind
from designs.files.tables.table import Table

OMITTED, NOT_AMPLIFIED = "omitted", "not amplified"
FAILED = ("fail", "failed", "invalid", "inconclusive", "error")
_YES, _NO = ("true", "yes", "y", "1", "x"), ("false", "no", "n", "0")


def flag_columns(table: Table) -> list[int]:
    """A column with such a heading that holds other numbers than 0 and 1 is one of readings."""
    headed = table.headed("status", OMITTED, "included", NOT_AMPLIFIED, "amplified")
    return [j for j in headed if all(number(c) in (0, 1) for c in table.probe(j) if is_number(c))]


def mark(kind: str | None, cell: str) -> str | None:
    """What a cell says of its well: in its own words, or by a yes or no to its heading."""
    word = folded(cell)
    if kind == OMITTED:  # Whatever is written there, such as "bubble", is a reason to omit.
        return None if word in (*_NO, "-") or is_missing(cell) else OMITTED
    if word in FAILED or (kind == "included" and word in _NO):
        return OMITTED
    if (kind == NOT_AMPLIFIED and word in _YES) or (kind == "amplified" and word in _NO):
        return NOT_AMPLIFIED
    return heading_kind(cell)
