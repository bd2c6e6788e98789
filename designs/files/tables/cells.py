"""The cells of a table: which are numbers, which are text, and what the numbers are."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import isnan
from unicodedata import normalize

import numpy as np

from designs.files.spreadsheet import FORMULA, REWRITTEN
from designs.files.tables.headings import heading_kind
from expanders.graph import Floats

_NUMBER = re.compile(r"[-+−]?(?:[0-9]+(?:[.,][0-9]+|\.)?|[.,][0-9]+)(?:[eEdD][-+]?[0-9]+)?")
# This matches faulty values too, which would otherwise count as text and pass for labels.
_VALUE = re.compile(
    r"[-+−(<>]?[$€£]?[.,]?[0-9][0-9.,'’\s]*(?:[ed][-+]?[0-9]+)?"
    r"(?:(?:[-+][0-9.]+(?:e[-+]?[0-9]+)?)?[ij]|\s?[%$€£])?\)?"
    r"|[-+]?(?:nan|inf|infinity|∞)|n/?a|<na>|null|none|true|false|[-–—?.]|#n/a|#[a-z/0]+[!?]",
    re.IGNORECASE,
)
_MISSING = re.compile(r"(?:[-+]?nan|n/?a|<na>|#n/a|null|none)?", re.IGNORECASE)
_WHOLE_AS_FLOAT = re.compile(r"[0-9]{1,15}\.0+|[0-9](?:\.[0-9]+[eE]\+?|[eE]\+)[01]?[0-9]")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([,.'’\s])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_TRUTH = {"true": 1.0, "false": 0.0}
_TO_PYTHON = str.maketrans("−,dD", "-.ee")


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell) is not None


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None or not isnan(number(cell))


def whole(cell: str) -> str:
    """The digits of a whole number that pandas or NumPy wrote as 3.0 or 3.000e+00."""
    is_float = _WHOLE_AS_FLOAT.fullmatch(cell)
    return f"{float(cell):.0f}" if is_float and float(cell).is_integer() else cell


def are_distinct_whole_numbers(cells: Sequence[str]) -> bool:
    is_whole = all(cell[:1].isdecimal() and number(cell).is_integer() for cell in cells)
    return is_whole and len(set(cells)) == len(cells)


def mostly_text(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_text, cells)) > len(cells)


def is_index(cells: Sequence[str]) -> bool:
    """Whether the cells only count: 0, 1, 2, … or 1, 2, 3, …"""
    return any(all(number(cell) == i for i, cell in enumerate(cells, start)) for start in (0, 1))


@lru_cache(maxsize=1024)
def is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell) is not None


def is_text(cell: str) -> bool:
    return bool(cell) and not is_value(cell)


def number(cell: str) -> float:
    """The value of a cell, with either decimal mark, or NaN if it has none."""
    if _NUMBER.fullmatch(cell):
        return float(cell.translate(_TO_PYTHON))
    if grouped := _GROUPED.fullmatch(cell):
        return float(cell.replace(grouped[1], "").translate(_TO_PYTHON))
    return _TRUTH.get(cell.lower(), np.nan)


def numbers(
    cells: list[str], place: Callable[[int], str], decimal_mark: str = "", wanted: str = ""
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
        raise ValueError(f"{place(first)} must be {wanted or 'a finite real number'}, got {got}")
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
        elif _NUMBER.fullmatch(cell):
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


@lru_cache(maxsize=2**16)
def folded(name: str) -> str:
    """A name without the differences that retyping brings: "Well A01" becomes "wella1"."""
    plain = whole(normalize("NFKC", name).casefold().strip("':"))
    plain = re.sub(r"(?<![\d.,])0+(?=\d)", "", plain)
    return re.sub(r"(?<!\d)[\s_]+|[\s_]+(?!\d)", "", plain)


def guarded(label: str) -> str:
    """A label as a cell that neither a spreadsheet nor `unguarded` takes for anything else."""
    return f"'{label}'" if _needs_quotes(label) else label


def unguarded(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == "'"
    return cell[1:-1] if quoted else cell


def _needs_quotes(label: str) -> bool:
    special = label[:1] in "'#\ufeff" or FORMULA.match(label) or heading_kind(label) == "total"
    return bool(special or REWRITTEN.fullmatch(label)) or label != label.strip() or is_value(label)
