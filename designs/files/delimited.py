"""Tables as text, with commas, semicolons, tabs, bars or spaces between the cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from math import prod
from typing import BinaryIO

import numpy as np

from designs.design import Design
from designs.files import names, table
from designs.files.cells import NUMBER, Row, guarded, is_text, is_value, tidy
from designs.files.contents import Contents, Progress, Source
from designs.files.spreadsheet import csv_line

_DELIMITERS = "\t;,| "
_SAMPLE_LINES = 30
_SAMPLE_WIDTH = 20_000
_INTEGERS = re.compile(r"[0-9]+(?:[,; ]+[0-9]+)+,?")
_WORD_AND_NUMBER = re.compile(r"\s*([^\s,\"]*[^\s,\"0-9][^\s,\"]*) +[-+]?[0-9]+,")
_ONE_OR_TWO = re.compile(r"[-+]?[0-9]+(?:,[0-9]+(?:[eE][-+]?[0-9]+)?)?")
_ONLY_A_FRACTION = re.compile(r"^-0,|,0[0-9]|,[0-9]{10}|[eE]|^[^,]*$")


def parse(lines: list[str], source: Source) -> Contents:
    delimiter = _delimiter(lines)
    if delimiter == "," and source.measured_by and _is_column_of_fractions(lines, source):
        delimiter = ";"
    rows = list(_rows(lines, delimiter))
    return table.parse(rows, source, "," if delimiter == ";" else "")


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").replace("\xa0", " ") for line in lines)
    # A stray quote in a comment must not swallow the lines that follow.
    lines = (line.replace('"', "") if line.startswith("# ") else line for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        yield from tidy((reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}; is a quote left open?") from error


def _delimiter(lines: list[str]) -> str:
    """The one that leaves the most lines with numbers, and then the least text.

    `csv.Sniffer` goes by regularity alone, and so splits at decimal commas and in titles.
    """
    filled = [line for line in lines if line.strip() and not line.startswith("# ")]
    # A label may hold line breaks, so a sample of lines need not start outside quotes.
    whole = len(filled) <= _SAMPLE_LINES or any(line.count('"') % 2 for line in filled)
    sample = filled if whole else [line[:_SAMPLE_WIDTH] for line in filled[-_SAMPLE_LINES:]]

    def merit(delimiter: str) -> tuple[int, int]:
        def is_numeric(cell: str) -> bool:
            listed = _INTEGERS.fullmatch(cell) and (delimiter != "\t" or "," in cell)
            return bool(listed or NUMBER.fullmatch(cell)) or (cell.isalpha() and is_value(cell))

        split, text = 0, 0
        try:
            for _, cells in _rows(sample, delimiter):
                numeric = sum(map(is_numeric, cells))
                split += numeric > 0 and len(cells) > 1
                text += (sum(map(bool, cells)) - numeric) * (numeric > 0)
        except ValueError:
            return -1, 0
        # A title alone, such as "Run 3", does not make a single column two.
        return (split, -text) if split > 2 or split >= len(sample) // 3 else (0, 0)

    merits = {delimiter: merit(delimiter) for delimiter in _DELIMITERS}
    best = max(merits, key=merits.__getitem__)
    if not merits[best][0]:  # One column, perhaps with a separator at the end of each line.
        return next((mark for mark in ",;" if filled and filled[-1].strip().endswith(mark)), "\t")
    # In "A 0,5" the name ends at the space, but in "pool 1,5" the first words repeat.
    words = [match[1] for line in sample if (match := _WORD_AND_NUMBER.match(line))]
    if best == "," and len(set(words)) == len(words) >= max(3, merits[","][0]):
        return " "
    return best


def _is_column_of_fractions(lines: list[str], source: Source) -> bool:
    """Whether lines such as 12,5 hold one measurement with a decimal comma, and not two cells."""
    rows = list(_rows(lines, ";"))
    start = next((i for i, row in enumerate(rows) if _ONE_OR_TWO.fullmatch(row.cells[0])), None)
    if start is None:
        return False
    body = [row.cells[0] for row in rows[start:] if not row.cells[0].startswith("#")]
    while is_text(body[-1]):
        body.pop()
    if not all(map(_ONE_OR_TWO.fullmatch, body)):
        return False
    firsts = [cell.partition(",")[0] for cell in body]
    heading = rows[start - 1].cells[0] if start else None
    if set(firsts) == names.known_labels(source.measured_by) or (
        len(firsts) > 2 and names.counts(sorted(firsts, key=float))
    ):
        return False
    if heading and heading.count(",") == 1 and rows[start - 1].line + 1 == rows[start].line:
        return lines[rows[start - 1].line - 1].count('"') == 2 and heading[0] != ","
    if any(map(_ONLY_A_FRACTION.search, body)) or (heading and len(heading.split()) == 1):
        return True
    raise ValueError(
        f"line {rows[start].line}: {body[0]!r} may be one number with a decimal comma, or two; "
        "add a header line that gives each column a one-word name"
    )


def write(design: Design, file: BinaryIO, progress: Progress, delimiter: str) -> None:
    n, p = design.shape
    matrix = design.tocsc().tocsr()
    framed = _needs_frame(design)
    if framed:
        file.write(csv_line(["", *_names(design.column_labels, p)], delimiter))
    for i, name in enumerate(_names(design.row_labels, n)):
        cells, span = np.full(p, "0", object), slice(*matrix.indptr[i : i + 2])
        values, places = np.unique(matrix.data[span], return_inverse=True)
        words = ["1" if value == 1 else repr(value) for value in values.tolist()]
        cells[matrix.indices[span]] = np.array(words, object)[places]
        file.write(csv_line([name] * framed + cells.tolist(), delimiter))
        progress(i + 1, n)


def _names(labels: tuple[str, ...] | None, count: int) -> list[str]:
    return list(map(guarded, labels) if labels else map(str, range(count)))


def _needs_frame(design: Design) -> bool:
    """A header and an index, for labels or where the first values would be taken for names."""
    n, p = design.shape
    edges = design.correlate(np.arange(n) == 0), design @ (np.arange(p) == 0)
    numbered = any(
        len(edge) > 1 and (edge % 1 == 0).all() and len(np.unique(edge)) == len(edge)
        for edge in edges
    )
    return bool(design.row_labels or design.column_labels or numbered)


def size(design: Design) -> int:
    return 2 * prod(design.shape) + design.nnz * (len(repr(design.scale)) if design.graph else 19)
