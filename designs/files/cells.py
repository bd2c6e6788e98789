"""The cells of a table: which are numbers, which are text, and what the numbers are."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from designs.files.spreadsheet import FORMULA
from expanders.graph import Floats

INTEGER = re.compile(r"[-+]?[0-9]+")
NUMBER = re.compile(r"[-+−]?(?:[0-9]+(?:[.,][0-9]+|\.)?|[.,][0-9]+)(?:[eEdD][-+]?[0-9]+)?")
TOTAL = re.compile(r"(?:grand |row |column )?(?:total|sum)s?:?", re.IGNORECASE)
# Whatever was meant as a value, valid or not. Taken for text, it would pass for a label.
_VALUE = re.compile(
    r"[-+−(<>]?[$€£]?[.,]?[0-9][0-9.,'’\s]*(?:[ed][-+]?[0-9]+)?"
    r"(?:(?:[-+][0-9.]+(?:e[-+]?[0-9]+)?)?[ij]|\s?[%$€£])?\)?"
    r"|[-+]?(?:nan|inf|infinity|∞)|n/?a|<na>|null|none|true|false|[-–—?.]|#n/a|#[a-z/0]+[!?]",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([,.'’\s])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_TRUTH = {"true": 1.0, "false": 0.0}
_TO_PYTHON = str.maketrans("−,dD", "-.ee")


class Row(NamedTuple):
    line: int
    cells: list[str]


def tidy(rows: Iterable[tuple[int, Iterable[str]]]) -> Iterator[Row]:
    """Trim every cell, and drop trailing separators and blank rows."""
    for line, raw in rows:
        cells = list(map(str.strip, raw))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(line, cells)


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


def numbers(cells: list[str], place: Callable[[int], str], decimal_mark: str = "") -> Floats:
    """The values of a table's body. `decimal_mark` is the one that its dialect suggests."""
    joined = "".join(cells)
    if "," in joined or decimal_mark == ",":
        _require_one_reading(cells, place, decimal_mark)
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
        raise ValueError(f"{place(first)} must be a finite real number, got {got}")
    return values


def _require_one_reading(cells: list[str], place: Callable[[int], str], expected: str) -> None:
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
    return bool(special) or label != label.strip() or is_value(label)
