"""The cells of a text file or of a workbook, before anything is known of their meaning."""

from os import PathLike
from typing import TextIO

from designs.files.contents import InputFile, opened
from designs.files.formats import excel
from designs.files.tables import splitting
from designs.files.tables.cells import Sheet
from designs.files.text import open_text
from expanders._support.memory import require_memory

_BYTES_PER_CHARACTER = 20


def read_sheet(
    path: str | PathLike[str], encoding: str | None = None, split_at_spaces: bool = True
) -> Sheet:
    """The cells of a file, as text. A list of names needs `split_at_spaces=False`."""
    with opened(path, encoding=encoding) as source:
        return sheet_of(source, split_at_spaces)


def sheet_of(source: InputFile, split_at_spaces: bool = True) -> Sheet:
    if excel.is_workbook(source):
        return excel.read_sheet(source)
    return splitting.split(text_lines(*open_text(source)), split_at_spaces)


def text_lines(text: TextIO, size: int) -> list[str]:
    require_memory(_BYTES_PER_CHARACTER * size, "reading it as a table")
    lines = text.readlines()
    if not any(map(str.strip, lines)):
        raise ValueError("is empty")
    # A table that `save` wrote with labels starts with an empty corner, and a label may hold NUL.
    if not lines[0].startswith((",", "\t")) and any("\0" in line for line in lines):
        raise ValueError(
            "has NUL bytes, so it is not text, and its extension names no other format; "
            "for UTF-16 without a byte-order mark, give --encoding utf-16-le"
        )
    # Octave's text format holds a plain table only if it has one dense matrix.
    kinds = [line[7:].strip() for line in lines if line.startswith("# type:")]
    if kinds[1:] or any("sparse" in kind or not kind.endswith("matrix") for kind in kinds):
        raise ValueError("is in Octave's text format; write it as a .mat file with save -v7")
    return lines
