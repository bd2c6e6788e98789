"""The cells of a table: which are numbers, which are text, and what the numbers are."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from math import isnan
from typing import NamedTuple

import numpy as np

from designs.files.spreadsheet import FORMULA, REWRITTEN
from expanders.graph import Floats

NUMBER = re.compile(r"[-+−]?(?:[0-9]+(?:[.,][0-9]+|\.)?|[.,][0-9]+)(?:[eEdD][-+]?[0-9]+)?")
TOTAL = re.compile(r"(?:grand |row |column )?(?:total|sum)s?:?", re.IGNORECASE)
# This matches faulty values too, which would otherwise count as text and pass for labels.
_VALUE = re.compile(
    r"[-+−(<>]?[$€£]?[.,]?[0-9][0-9.,'’\s]*(?:[ed][-+]?[0-9]+)?"
    r"(?:(?:[-+][0-9.]+(?:e[-+]?[0-9]+)?)?[ij]|\s?[%$€£])?\)?"
    r"|[-+]?(?:nan|inf|infinity|∞)|n/?a|<na>|null|none|true|false|[-–—?.]|#n/a|#[a-z/0]+[!?]",
    re.IGNORECASE,
)
_MISSING = re.compile(r"(?:[-+]?nan|n/?a|<na>|#n/a|null|none)?", re.IGNORECASE)
_WHOLE_AS_FLOAT = re.compile(r"[0-9]{1,15}\.0+|[0-9](?:\.[0-9]+[eE]\+?|[eE]\+)[01]?[0-9]")
_RULE = re.compile(r"(?::?[-=]{3,}:?|```\w*)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([,.'’\s])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_TRUTH = {"true": 1.0, "false": 0.0}
_TO_PYTHON = str.maketrans("−,dD", "-.ee")


class Line(NamedTuple):
    number: int
    """Its place in the file, counted from 1."""
    cells: list[str]
    """Trimmed, and without the empty cells at its end."""
    width: int
    """How many cells the file gives it, the empty ones at its end included."""


class Sheet(NamedTuple):
    lines: list[Line]
    """The lines that are not blank."""
    delimiter: str = ""
    """Empty for a workbook, and for text with one cell on each line."""

    @property
    def decimal_mark(self) -> str:
        """Spreadsheets put semicolons between cells where the comma marks decimals."""
        return "," if self.delimiter == ";" else ""


def tidy(rows: Iterable[tuple[int, Sequence[str]]]) -> Iterator[Line]:
    """Trim every cell, and drop trailing separators and blank rows."""
    for line, raw in rows:
        cells = list(map(str.strip, raw))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Line(line, cells, len(raw))


def uncommented(sheet: Sheet) -> list[Line]:
    """The lines without `#` comments and rules. NumPy's header is a comment, and is kept."""

    # Between spaces, "#1" is a name, but "#pools" starts a comment.
    name = re.compile(r"#\d\w*" if sheet.delimiter == " " else r"#\w*")

    def is_comment(cells: list[str]) -> bool:
        if cells[0].startswith("#"):
            return not (cells[1:] and name.fullmatch(cells[0])) and not is_value(cells[0])
        return all(map(_RULE.fullmatch, cells))

    kept = [line for line in sheet.lines if not is_comment(line.cells)]
    above = [line for line in sheet.lines if kept and line.number == kept[0].number - 1]
    if above and sheet.delimiter != " " and len(above[0].cells) == len(kept[0].cells):
        first, *others = above[0].cells
        if all(map(is_text, others)) and any(map(is_number, kept[0].cells)):
            return [above[0]._replace(cells=[first.lstrip("# ") or "#", *others]), *kept]
    return kept


def without_footer(
    lines: list[Line], is_data: Callable[[Line], bool]
) -> tuple[list[Line], list[str]]:
    """Only a blank line tells a closing remark from a line that has lost its values."""
    if not lines:
        raise ValueError("holds only comments")
    last = next((i for i in reversed(range(len(lines))) if is_data(lines[i])), len(lines))
    for i in range(last + 1, len(lines)):
        if lines[i].number > lines[i - 1].number + 1:
            return lines[:i], [
                f"the text below the table, from line {lines[i].number}, was skipped"
            ]
    return lines, []


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell) is not None


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None or not isnan(number(cell))


def whole(cell: str) -> str:
    """The digits of a whole number that pandas or NumPy wrote as 3.0 or 3.000e+00."""
    is_float = _WHOLE_AS_FLOAT.fullmatch(cell)
    return f"{float(cell):.0f}" if is_float and float(cell).is_integer() else cell


def are_distinct_whole_numbers(cells: Sequence[str]) -> bool:
    is_whole = all(cell[:1].isdecimal() and number(cell).is_integer() for cell in cells)
    return is_whole and len(set(cells)) == len(cells)


def mostly_text(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_text, cells)) > len(cells)


def counts(cells: Sequence[str], starts: Iterable[int] = (0, 1)) -> bool:
    """Whether the cells only count: 0, 1, 2, … or 1, 2, 3, …"""
    return any(all(number(cell) == i for i, cell in enumerate(cells, start)) for start in starts)


@lru_cache(maxsize=1024)
def is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell) is not None


def is_text(cell: str) -> bool:
    return bool(cell) and not is_value(cell)


def number(cell: str) -> float:
    """The value of a cell, with either decimal mark, or NaN if it has none."""
    if NUMBER.fullmatch(cell):
        return float(cell.translate(_TO_PYTHON))
    if grouped := _GROUPED.fullmatch(cell):
        return float(cell.replace(grouped[1], "").translate(_TO_PYTHON))
    return _TRUTH.get(cell.lower(), np.nan)


def numbers(
    cells: list[str], place: Callable[[int], str], decimal_mark: str = "", advice: str = ""
) -> Floats:
    """The values of a table's body. `decimal_mark` is the one that its dialect suggests."""
    joined = "".join(cells)
    if "," in joined or decimal_mark == ",":
        _require_clear_decimal_mark(cells, place, decimal_mark)
    try:
        # Python would read 1_000 and other scripts' digits too.
        values = np.array(cells, np.float64) if joined.isascii() and "_" not in joined else None
    except ValueError:
        values = None
    if values is None:
        values = np.fromiter(map(lru_cache(maxsize=1024)(number), cells), np.float64, len(cells))
    if not np.isfinite(values).all():
        first = int(np.isfinite(values).argmin())
        got = repr(cells[first][:40]) if cells[first] else "an empty cell"
        raise ValueError(f"{place(first)} must be a finite real number, got {got}{advice}")
    return values


def _require_clear_decimal_mark(
    cells: list[str], place: Callable[[int], str], expected: str
) -> None:
    """1,234 is read as a fraction only where the dialect or another cell shows the decimal mark."""
    sure: dict[str, str] = {}
    unsure: dict[str, str] = {}
    for cell in dict.fromkeys(cells):
        if _THOUSANDS.fullmatch(cell):
            unsure.setdefault(cell[-4], cell)
        elif NUMBER.fullmatch(cell):
            sure.setdefault("," if "," in cell else "." if "." in cell else "", cell)
        elif grouped := _GROUPED.fullmatch(cell):
            sure.setdefault({",": ".", ".": ","}.get(grouped[1], ""), cell)
    whole = sure.pop("", None)
    if len(sure) == 2:
        where = place(cells.index(sure[","]))
        raise ValueError(f"{where} has {sure[',']!r}, but another cell {sure['.']!r}; use one mark")
    for mark, cell in unsure.items():
        if mark not in (sure or expected) and (sure or whole or mark == "," or len(unsure) == 2):
            raise ValueError(
                f"{place(cells.index(cell))} has {cell!r}, where {mark!r} may mark decimals or "
                "thousands; save the numbers without thousands separators, with a decimal point"
            )


def guarded(label: str) -> str:
    """A label as a cell that neither a spreadsheet nor `unguarded` takes for anything else."""
    return f"'{label}'" if _needs_quotes(label) else label


def unguarded(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == "'"
    return cell[1:-1] if quoted else cell


def _needs_quotes(label: str) -> bool:
    special = label[:1] in "'#\ufeff" or FORMULA.match(label) or TOTAL.fullmatch(label)
    return bool(special or REWRITTEN.fullmatch(label)) or label != label.strip() or is_value(label)
