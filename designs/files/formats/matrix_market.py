"""MatrixMarket, plain or gzipped.

SciPy's reader stops at the first character that it does not expect, so that `0,5` is 0 and the
value in a `pattern` file vanishes. NumPy's strict parser reads the numbers here.
"""

import warnings
from dataclasses import replace
from gzip import GzipFile
from io import BytesIO
from itertools import islice
from typing import IO, Any, BinaryIO, NoReturn, TextIO

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from designs.design import Design, Matrix
from designs.files.checks import require_loadable
from designs.files.contents import (
    METADATA_KEY,
    Contents,
    InputFile,
    Progress,
    metadata_text,
    parse_metadata,
)
from designs.files.text import open_text
from expanders._support.arguments import choice

_BANNER = "%%matrixmarket"
_METADATA = f"%{METADATA_KEY} "
# The format allows lines of 1024 characters.
_METADATA_WIDTH = 960
_LINES_AT_ONCE = 2**18
_MIRROR_SIGNS = {"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}


def read(source: InputFile) -> Contents:
    return parse(*open_text(source))


def has_banner(text: TextIO) -> bool:
    first = next((line.lstrip(" ") for line in text if line.strip()), "")
    text.seek(0)
    return first.lower().startswith(_BANNER)


def parse(text: TextIO, size: int) -> Contents:
    lines = ((number, line.strip()) for number, line in enumerate(text, 1) if line.strip())
    layout, field, symmetry = _banner(next(lines, (1, ""))[1])
    pieces = []
    for number, line in lines:  # noqa: B007
        if line.startswith(_METADATA):
            pieces.append(line.removeprefix(_METADATA))
        elif not line.startswith("%"):
            break
    else:
        raise ValueError("is cut short before the line of sizes")
    found = parse_metadata("".join(pieces) or None)
    names = ["rows", "columns", "entries"][: 2 if layout == "array" else 3]
    if len(line.split()) != len(names) or not all(map(str.isdecimal, line.split())):
        raise ValueError(f"line {number}: must give {', '.join(names)}, got {line[:60]!r}")
    n, p, *declared = map(int, line.split())
    sign = _MIRROR_SIGNS[symmetry]
    if sign and n != p:
        raise ValueError(f"line {number}: a {symmetry} matrix must be square, got {n} × {p}")
    count = declared[0] if declared else n * (n + sign) // 2 if sign else n * p
    require_loadable((n, p), count, size // 2)
    fields = [("row", "i8"), ("column", "i8")] if declared else []
    body = _Body(text, number, fields if field == "pattern" else [*fields, ("value", "f8")])
    entries = body.read(count)
    matrix = _coordinate(body, entries, n, p, sign) if declared else _array(entries, n, p, sign)
    return replace(found, matrix=matrix)


def _banner(line: str) -> tuple[str, str, str]:
    words = line.lower().split()
    if len(words) != 5 or words[:2] != [_BANNER, "matrix"]:
        raise ValueError(
            f"must start like '%%MatrixMarket matrix coordinate real general', got {line[:60]!r}"
        )
    layout = choice("line 1: the layout", words[2], ("coordinate", "array"))
    fields = ("real", "double", "integer", "unsigned-integer", "pattern")
    field = choice("line 1: the field", words[3], fields[:-1] if layout == "array" else fields)
    return layout, field, choice("line 1: the symmetry", words[4], _MIRROR_SIGNS)


class _Body:
    """The lines after the sizes. They are read again only to name the place of a fault."""

    def __init__(self, text: TextIO, skipped: int, fields: list[tuple[str, str]]) -> None:
        self._text, self._skipped, self._fields = text, skipped, fields
        self.has_values = "value" in dict(fields)

    def read(self, count: int) -> NDArray[Any]:
        try:
            entries = self._parse(self._text)
        except ValueError:
            self.refuse(self._first_malformed(), f"must give {', '.join(dict(self._fields))}")
        if len(entries) > count:
            self.refuse(count, f"is past the {count:,} entries that the header declares")
        if len(entries) < count:
            raise ValueError(f"is cut short: it has {len(entries):,} of {count:,} entries")
        return entries

    def refuse(self, entry: int, cause: str) -> NoReturn:
        number, line = next(islice(self._lines(), entry, None))
        raise ValueError(f"line {number}: {cause}, got {line.strip()[:60]!r}")

    def _parse(self, lines: Any) -> NDArray[Any]:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Warns if empty.
            # Before NumPy 2.3, 2.7 passes for the index 2, with only this warning.
            warnings.simplefilter("error", DeprecationWarning)
            return np.loadtxt(lines, np.dtype(self._fields), comments="%", ndmin=1)

    def _lines(self) -> Any:
        self._text.seek(0)
        lines = islice(enumerate(self._text, 1), self._skipped, None)
        return ((number, line) for number, line in lines if line.partition("%")[0].strip())

    def _first_malformed(self) -> int:
        taken = -1

        def counted() -> Any:
            nonlocal taken
            for _, line in self._lines():
                taken += 1
                yield line

        try:
            self._parse(counted())
        except ValueError:
            return taken
        return 0


def _coordinate(body: _Body, entries: NDArray[Any], n: int, p: int, sign: int) -> Matrix:
    for name, most in (("row", n), ("column", p)):
        outside = (entries[name] < 1) | (entries[name] > most)
        if outside.any():
            body.refuse(int(outside.argmax()), f"the {name} must be from 1 to {most}")
    rows, columns = (entries[name].astype(np.int32) - 1 for name in ("row", "column"))
    values = entries["value"].copy() if body.has_values else np.ones(len(entries))
    if sign:
        off = rows != columns
        rows, columns = np.r_[rows, columns[off]], np.r_[columns, rows[off]]
        values = np.r_[values, sign * values[off]]
    return sparse.coo_array((values, (rows, columns)), shape=(n, p))


def _array(entries: NDArray[Any], n: int, p: int, sign: int) -> Matrix:
    if not sign:
        return entries["value"].reshape(p, n).T
    upper = np.zeros((n, n))
    upper[np.triu_indices(n, sign < 0)] = entries["value"]
    return upper.T + sign * np.triu(upper, 1)


def write(design: Design, file: IO[bytes], progress: Progress) -> None:
    from scipy.io import mmwrite

    n, p = design.shape
    text = metadata_text(design)
    file.write(b"%%MatrixMarket matrix coordinate real general\n")
    for start in range(0, len(text), _METADATA_WIDTH):
        file.write(f"{_METADATA}{text[start : start + _METADATA_WIDTH]}\n".encode())
    file.write(f"{n} {p} {design.nnz}\n".encode())
    for start, block in design.blocks():
        entries = block.tocoo()
        for first in range(0, entries.nnz, _LINES_AT_ONCE):
            part, lines = slice(first, first + _LINES_AT_ONCE), BytesIO()
            places = entries.row[part], entries.col[part] + start
            mmwrite(
                lines, sparse.coo_array((entries.data[part], places), (n, p)), symmetry="general"
            )
            lines.seek(0)
            next(line for line in lines if not line.startswith(b"%"))  # This part's own header.
            file.write(lines.read())
        progress(start + block.shape[1], p)


def write_gzipped(design: Design, file: BinaryIO, progress: Progress) -> None:
    with GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
        write(design, packed, progress)  # type: ignore[arg-type]


def size(design: Design) -> int:
    value = len(repr(design.scale)) + 2 + (not design.graph) if design.pattern else 23
    return design.nnz * (sum(len(str(side)) + 1 for side in design.shape) + value + 1)


def gzipped_size(design: Design) -> int:
    return size(design) // (5 if design.pattern else 2)
