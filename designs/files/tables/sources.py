"""From a file to its sheets of cells: those of a workbook, or the one of a text file."""

from typing import TextIO

from designs.files.contents import InputFile
from designs.files.formats import excel
from designs.files.tables import splitting
from designs.files.tables.cells import is_value
from designs.files.tables.sheet import Sheet
from designs.files.text import open_text
from designs.offers import offer
from expanders._support.memory import require_memory

_BYTES_PER_CHARACTER = 20


def read_sheets(source: InputFile, split_at_spaces: bool = True) -> dict[str, Sheet]:
    """The sheets by name. That of a text file has the empty name."""
    if excel.is_workbook(source):
        return excel.read_sheets(source)
    return {"": splitting.split(text_lines(*open_text(source)), split_at_spaces)}


def read_sheet(source: InputFile, split_at_spaces: bool = True) -> Sheet:
    """The sheet that the user chose, or the only one. Names need `split_at_spaces=False`."""
    sheets = read_sheets(source, split_at_spaces)
    if len(sheets) == 1 and source.part is None:
        return next(iter(sheets.values()))
    shapes = {}
    for name, sheet in sheets.items():
        widths = [len(line.cells) for line in sheet.lines if any(map(is_value, line.cells))]
        shapes[name] = len(widths), max(widths, default=0)
    # A sheet of text beside one of numbers is taken for a cover page.
    filled = {name: shape for name, shape in shapes.items() if shape[0] and source.part is None}
    return sheets[source.choose(filled or shapes, "sheets", by_shape=False)]


def text_lines(text: TextIO, size: int) -> list[str]:
    require_memory(_BYTES_PER_CHARACTER * size, "reading it as a table")
    lines = text.readlines()
    if not any(map(str.strip, lines)):
        raise ValueError("is empty")
    # A table that `save` wrote with labels starts with an empty corner, and a label may hold NUL.
    if not lines[0].startswith((",", "\t")) and any("\0" in line for line in lines):
        raise ValueError(
            "has NUL bytes, so it is not text, and its extension names no other format; "
            f"for UTF-16 without a byte-order mark, give {offer(encoding='utf-16-le')}"
        )
    # Octave's text format holds a plain table only if it has one dense matrix.
    kinds = [line[7:].strip() for line in lines if line.startswith("# type:")]
    if kinds[1:] or any("sparse" in kind or not kind.endswith("matrix") for kind in kinds):
        raise ValueError("is in Octave's text format; write it as a .mat file with save -v7")
    return lines
