"""Turn a lab's file of yes/no answers or Ct values into the array that `decode` takes."""

import re
from collections.abc import Sequence
from functools import partial
from os import PathLike

import numpy as np

from designs.design import Design
from designs.files.tables.cells import is_missing, is_number, numbers
from designs.files.tables.pool_names import match_label_numbers, match_labels
from designs.files.tables.readings import Cell, listed_pools, read_readings
from expanders.graph import Floats

_NEGATIVE = "neg|negative|not detected|undetected"
_FAILED = "fail|failed|invalid|inconclusive|error"
_WORDS = {
    "yes-no": {
        "+|pos|positive|yes|y|true|detected": 1.0,
        f"-|−|–|no|n|false|{_NEGATIVE}": 0.0,
        _FAILED: np.nan,
    },
    "ct": {
        f"undetermined|undet|no ct|no cq|no cp|no amp|no amplification|inf|{_NEGATIVE}": 0.0,
        _FAILED: np.nan,
    },
}
_EXPECTED = {
    "yes-no": "1 or 0, + or -, pos or neg, true or false, or failed",
    "ct": "a Ct value, Undetermined, No Ct, 0 or failed",
}
# Like a blank, these mean no amplification on some instruments and no result on others.
_DASH_OR_ND = re.compile(r"[-−–—]+|n[./]?d\.?", re.IGNORECASE)
_REPLICATE_HEADING = re.compile(
    r"(?:c[tqp]|reading|result|value)?[\s_.-]*\(?(?:rep(?:licate)?|r)?[\s_.#-]*(?:\d+|[a-d])?\)?",
    re.IGNORECASE,
)


def _spelling(word: str) -> str:
    return re.sub(r"[\s_.']", "", word).casefold()


_MEANINGS = {
    kind: {_spelling(word): value for words, value in table.items() for word in words.split("|")}
    for kind, table in _WORDS.items()
}


def read_pool_readings(
    path: str | PathLike[str],
    design: Design,
    readings: str,
    blank: str | None = None,
    failed: Sequence[str] = (),
    names: str | None = None,
    values: Sequence[str] | None = None,
    encoding: str | None = None,
) -> tuple[Floats, list[str]]:
    """A row of replicates for each pool, with NaN where one failed, and notes for the user.

    `blank` says what an empty cell or N/A means, and `failed` names pools to leave out.
    """
    left_out = _named_pools(design, failed)
    may_be_list = readings == "yes-no" and names is None and values is None
    if may_be_list and (positive := listed_pools(path, design, encoding)) is not None:
        y = np.zeros((design.shape[0], 1))
        y[positive], y[left_out] = 1, np.nan
        note = (
            f"was read as a list of the positive pools ({len(positive):,}); all others are negative"
        )
        return y, [f"{path}: {note}"]

    found = read_readings(path, design, names, values, encoding, partial(_is_reading, readings))
    columns = [found.replicates(vector) for vector in range(len(found.vectors))]
    cells = [[cell for column in columns for cell in column[row]] for row in range(found.n)]
    for row in left_out:
        cells[row] = []
    notes = []
    try:
        if len(columns) > 1 and values is None:
            _require_replicate_headings(found.names or ())
            notes.append(f"its {len(columns)} columns of readings were taken as replicates")
        flat = [cell for pool in cells for cell in pool]
        read = _values(flat, readings, blank, found.decimal_mark, notes)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    counts = np.array(list(map(len, cells)))
    y = np.full((found.n, max(counts.max(), 1)), np.nan)
    y[np.arange(y.shape[1]) < counts[:, None]] = read
    return y, [*found.notes, *(f"{path}: {note}" for note in notes)]


def pool_names(design: Design) -> Sequence[str]:
    return design.row_labels or [f"pool {number}" for number in range(1, design.shape[0] + 1)]


def _named_pools(design: Design, names: Sequence[str]) -> list[int]:
    labels, rows = pool_names(design), []
    for name in names:
        matches = match_labels([name], labels) + match_label_numbers([name], labels)
        if (row := next((row for row in matches if row is not None), None)) is None:
            raise ValueError(f"--failed must name a pool, such as {labels[0]!r}, got {name!r}")
        rows.append(row)
    return rows


def _is_reading(readings: str, text: str) -> bool:
    return _spelling(text) in _MEANINGS[readings] or is_number(text)


def _require_replicate_headings(headings: Sequence[str]) -> None:
    """Other targets, controls and other batches also come as columns, and must not be merged."""
    if not all(map(_REPLICATE_HEADING.fullmatch, headings)):
        raise ValueError(
            f"has several columns of readings ({', '.join(headings[:6])}); choose one with "
            "--values, or repeat --values for replicates"
        )


def _values(
    cells: list[Cell], readings: str, blank: str | None, decimal_mark: str, notes: list[str]
) -> Floats:
    values, numeric, blanks = np.empty(len(cells)), [], []
    for place, (text, where) in enumerate(cells):
        if _spelling(text) in _MEANINGS[readings]:
            values[place] = _MEANINGS[readings][_spelling(text)]
        elif is_missing(text) or _DASH_OR_ND.fullmatch(text):
            blanks.append(place)
        elif is_number(text) and text.casefold() not in ("true", "false"):
            numeric.append(place)
        else:
            raise ValueError(f"{where} must be {_EXPECTED[readings]}, got {text[:40]!r}")
    texts = [cells[place].text for place in numeric]
    values[numeric] = numbers(texts, lambda i: cells[numeric[i]].place, decimal_mark)
    if not any(cell.text for cell in cells):
        raise ValueError("holds no reading; fill it in, with 0 for a negative pool")
    if blanks:
        text, where = cells[blanks[0]]
        count = f"{len(blanks):,} of {len(cells):,} readings"
        if blank is None:
            raise ValueError(
                f"{where} is {repr(text) if text else 'blank'} ({count} are blank or N/A), which "
                "may mean a negative pool or a failed one; fill them in, or give "
                "--blank negative or --blank failed"
            )
        values[blanks] = 0 if blank == "negative" else np.nan
        notes.append(f"{count} are blank or N/A, and were taken as {blank}")
    return values
