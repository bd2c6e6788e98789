"""The table of formats."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from designs.design import Design
from designs.files.contents import Contents, InputFile
from designs.files.formats import (
    alist,
    any_text,
    c_header,
    delimited,
    excel,
    graphml,
    matlab,
    matrix_market,
    npy,
    npz,
    recipe_json,
)
from designs.files.text import open_text


@dataclass(frozen=True)
class Format:
    read: Callable[[InputFile], Contents]
    write: Callable[..., None] | None = None
    """Takes the design, a binary file and a `Progress`, and with `needs_stem` also `stem`."""
    size: Callable[[Design], int] | None = None
    """About how many bytes the matrix takes, if it is stored."""
    memory: int = 0
    """The bytes of memory that writing takes for each non-zero, or 0 if it works in blocks."""
    leaves_out: tuple[str, ...] = ()
    refuse_unfit: Callable[[Design], object] = lambda design: None
    is_table: bool = False
    needs_stem: bool = False


def _table(delimiter: str) -> Format:
    write = partial(delimited.write, delimiter=delimiter)
    return Format(any_text.read, write, delimited.size, 40, ("recipe",), is_table=True)


FORMATS = {
    ".npz": Format(npz.read, npz.write, npz.size),
    ".mtx": Format(matrix_market.read, matrix_market.write, matrix_market.size),
    ".mtx.gz": Format(matrix_market.read, matrix_market.write_gzipped, matrix_market.gzipped_size),
    ".mat": Format(matlab.read, matlab.write, matlab.size, 40, (), matlab.refuse_unfit),
    ".npy": Format(npy.read, npy.write, npy.size, 0, ("recipe", "labels")),
    ".csv": _table(","),
    ".tsv": _table("\t"),
    ".alist": Format(
        any_text.read,
        alist.write,
        alist.size,
        40,
        ("scale", "recipe", "labels"),
        alist.non_zero_value,
    ),
    ".json": Format(recipe_json.read, recipe_json.write, refuse_unfit=recipe_json.refuse_unfit),
    ".graphml": Format(graphml.read, graphml.write, graphml.size, 1200),
    ".h": Format(
        c_header.read,
        c_header.write,
        leaves_out=("labels",),
        refuse_unfit=c_header.refuse_unfit,
        needs_stem=True,
    ),
}


def extension(path: Path) -> str:
    return "".join(path.suffixes[-2 if path.suffix.lower() == ".gz" else -1 :]).lower()


def _reader(source: InputFile) -> Callable[[InputFile], Contents]:
    """A file is text or a workbook if its extension names no format. So are lists in JSON."""
    name = extension(source.path)
    is_listed = (
        name == ".json" and source.layout and open_text(source)[0].read(99).strip()[:1] == "["
    )
    return FORMATS[name].read if name in FORMATS and not is_listed else any_text.read


def read(source: InputFile) -> Contents:
    return _reader(source)(source)


def holds_cells(source: InputFile) -> bool:
    """Whether the file is a workbook, or text that is not MatrixMarket."""
    return _reader(source) is any_text.read and (
        excel.is_workbook(source) or not matrix_market.has_banner(open_text(source)[0])
    )
