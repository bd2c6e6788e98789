"""Tables as text, with commas, semicolons, tabs, bars or spaces between the cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, takewhile
from math import isnan, prod
from statistics import median_low
from typing import BinaryIO

import numpy as np

from designs.design import Design
from designs.files import names, table
from designs.files.cells import NUMBER, Row, guarded, is_text, number, tidy
from designs.files.contents import Contents, Progress, Source
from designs.files.spreadsheet import csv_line

_DELIMITERS = "\t;,| "
_SAMPLE_LINES = 30
_SAMPLE_WIDTH = 2000
_POOLS = re.compile(r"[0-9]+(?:[,; ]+[0-9]+)+")
_WORD_AND_NUMBER = re.compile(r"\s*([^\s,\"]*[^\s,\"0-9][^\s,\"]*) +[-+]?[0-9]+,")
_ONE_OR_TWO = re.compile(r"[-+]?[0-9]+(?:,[0-9]+(?:[eE][-+]?[0-9]+)?)?")
_ONLY_A_FRACTION = re.compile(r"^-0,|,0[0-9]|,[0-9]{10}|[eE]|^[^,]*$")


def parse(lines: list[str], source: Source) -> Contents:
    # A stray quote in an opening comment must not swallow the lines that follow.
    comments = [line.replace('"', "") for line in takewhile(lambda line: line[:2] == "# ", lines)]
    lines = comments + lines[len(comments) :]
    delimiter = _delimiter(lines[len(comments) :])
    if delimiter == "," and source.measured_by and _is_column_of_fractions(lines, source):
        delimiter = ";"
    rows = list(_rows(lines, delimiter))
    return table.parse(rows, source, "," if delimiter == ";" else "")


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").replace("\xa0", " ") for line in lines)
    reader = csv.reader(chain(lines, [""]), delimiter=delimiter, skipinitialspace=True)
    start, cells = 1, [""]
    with suppress(csv.Error):  # Its one fault here is a cell that is too long.
        for cells in reader:
            yield from tidy([(start, cells)])
            first, start = start, reader.line_num + 1
        if not cells:
            return
        start = first
    raise ValueError(f"line {start}: a quote is left open, or a cell is too long")


def _delimiter(lines: list[str]) -> str:
    """Of those that split numbers off most lines, the one that leaves the least text.

    `csv.Sniffer` goes by regularity alone, and so splits at decimal commas and in titles.
    """
    sample = [line for line in lines if line.strip()]
    # Where a label holds a line break, the last lines may start inside quotes.
    if not any(line.count('"') % 2 for line in sample):
        sample = list(map(_beginning, sample[-_SAMPLE_LINES:]))
    texts = {delimiter: _texts_beside_numbers(sample, delimiter) for delimiter in _DELIMITERS}
    if lines and lines[0][0] in ",;\t" and texts[lines[0][0]]:  # It follows an empty corner.
        return lines[0][0]
    most = max(map(len, texts.values()))
    # A title such as "Run 3" does not make two columns of one.
    if most < min(3, sum(bool(NUMBER.fullmatch(line.strip())) for line in sample)) or not most:
        return next((mark for mark in ",;" if sample and sample[-1].strip().endswith(mark)), "\t")
    candidates = [delimiter for delimiter in texts if 2 * len(texts[delimiter]) >= most]
    best = min(candidates, key=lambda delimiter: median_low(texts[delimiter]))
    # In "A 0,5" the name ends at the space, but in "pool 1,5" the first words repeat.
    words = [match[1] for line in sample if (match := _WORD_AND_NUMBER.match(line))]
    if best == "," and len(set(words)) == len(words) >= max(3, len(texts[","])):
        return " "
    return best


def _beginning(line: str) -> str:
    part = line[:_SAMPLE_WIDTH]
    return part + '"' * (part.count('"') % 2)


def _texts_beside_numbers(lines: list[str], delimiter: str) -> list[int]:
    """For each line that splits and has a number, how many of its cells are not numbers."""
    counts = []
    with suppress(ValueError):  # A fault is reported when the table is read.
        for _, cells in _rows(lines, delimiter):
            if (
                len(cells) == 2
                and _POOLS.fullmatch(cells[1])
                and (delimiter != "\t" or "," in cells[1])
            ):
                cells[1] = "1"
            others = [cell for cell in cells if isnan(number(cell))]
            if len(cells) > max(1, len(others)):
                counts.append(sum(map(bool, others)))
    return counts


def _is_column_of_fractions(lines: list[str], source: Source) -> bool:
    """Whether lines such as 12,5 hold one measurement with a decimal comma, and not two cells."""
    if max(map(len, lines)) > _SAMPLE_WIDTH:
        return False
    if next(line for line in reversed(lines) if line.strip()).strip().endswith(";"):
        return True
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
