"""Tell text files and workbooks apart by their content, since a .txt or an .xls may be anything."""

import numpy as np
from scipy import sparse

from designs.files.contents import Contents, InputFile
from designs.files.formats import alist, excel, matrix_market, quasi_cyclic
from designs.files.tables import layouts, splitting
from designs.files.tables.sources import read_sheet, text_lines
from designs.files.text import open_text
from designs.offers import offer


def read(source: InputFile) -> Contents:
    if excel.is_workbook(source):
        return layouts.parse(read_sheet(source), source)
    text, size = open_text(source)
    if matrix_market.has_banner(text):
        return matrix_market.parse(text, size)
    lines = text_lines(text, size)
    del text
    suffixes = [suffix.lower() for suffix in source.path.suffixes[-2:]]
    if ".qc" in suffixes:
        return quasi_cyclic.parse(splitting.split(lines))
    if ".alist" in suffixes:
        contents = alist.parse(lines)
    elif not source.layout and not source.columns and alist.is_alist(lines):
        try:
            contents = alist.parse(lines)
        except ValueError as error:
            raise ValueError(f"{error} (if this is no alist, give {offer(layout=...)})") from error
    else:
        contents = layouts.parse(splitting.split(lines), source)
    if sparse.issparse(contents.matrix) and lines[-1][-1] not in "\r\n])":
        # Lists may have any length, so a file that was cut short shows only in having no final
        # line break and a last list shorter than all the others.
        weights = np.diff(sparse.csc_array(contents.matrix).indptr)
        if len(weights) > 2 and weights[-1] < weights[0] and (weights[:-1] == weights[0]).all():
            raise ValueError(
                f"line {len(lines)}: is cut short; if it is not, end it with a line break"
            )
    return contents
