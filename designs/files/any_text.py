"""Tell text files apart by their content, since a .txt may be anything."""

from designs.files import alist, delimited, matrix_market
from designs.files.contents import Contents, Source
from designs.files.text import open_text
from expanders.machine import require_memory

_BYTES_PER_CHARACTER = 20


def read(source: Source) -> Contents:
    text, size = open_text(source.path)
    first = next((line.strip() for line in text if line.strip()), "")
    text.seek(0)
    if first.lower().startswith(matrix_market.BANNER):
        return matrix_market.parse(text, size)
    require_memory(_BYTES_PER_CHARACTER * size, "reading it as a table")
    lines = text.readlines()
    del text
    if any("\0" in line for line in lines):
        raise ValueError("is not text, and its extension names no format that can be read")
    if not first:
        raise ValueError("is empty")
    named_alist = ".alist" in (suffix.lower() for suffix in source.path.suffixes[-2:])
    if named_alist or (source.measured_by is None and alist.is_alist(lines)):
        return alist.parse(lines)
    return delimited.parse(lines, source)
