"""Tell text files apart by their content, since a .txt may be anything."""

import numpy as np
from scipy import sparse

from designs.files import alist, delimited, matrix_market
from designs.files.contents import Contents, Source
from designs.files.text import open_text
from expanders._support.memory import require_memory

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
        raise ValueError(
            "has NUL bytes, so it is not text, and its extension names no other format"
        )
    if not first:
        raise ValueError("is empty")
    named_alist = ".alist" in (suffix.lower() for suffix in source.path.suffixes[-2:])
    if named_alist or (source.measured_by is None and alist.is_alist(lines)):
        contents = alist.parse(lines)
    else:
        contents = delimited.parse(lines, source)
    if sparse.issparse(contents.matrix) and lines[-1][-1] not in "\r\n":
        # Lists may have any length, so only this shows that the last one is incomplete.
        weights = np.diff(sparse.csc_array(contents.matrix).indptr)
        if len(weights) > 2 and weights[-1] < weights[0] and (weights[:-1] == weights[0]).all():
            raise ValueError(
                f"line {len(lines)}: is cut short; if it is not, end it with a line break"
            )
    return contents
