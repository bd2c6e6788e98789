"""The table of formats."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from designs.design import Design
from designs.files import matrix_market, npy, npz, recipe_json
from designs.files.contents import Contents, Progress, Source


@dataclass(frozen=True)
class Writer:
    write: Callable[[Design, BinaryIO, Progress], None]
    size: Callable[[Design], int] | None
    """About how many bytes the matrix takes, or None if it is not stored."""
    memory_per_entry: int = 0
    """Bytes for each non-zero, which is 0 for a writer that streams."""
    leaves_out: tuple[str, ...] = ()
    refuse_unfit: Callable[[Design], None] = lambda design: None


WRITERS = {
    ".npz": Writer(npz.write, npz.size),
    ".mtx": Writer(matrix_market.write, matrix_market.size),
    ".mtx.gz": Writer(matrix_market.write_gzipped, matrix_market.gzipped_size),
    ".npy": Writer(npy.write, npy.size, leaves_out=("recipe", "labels")),
    ".json": Writer(recipe_json.write, None, refuse_unfit=recipe_json.refuse_unfit),
}
READERS: dict[str, Callable[[Source], Contents]] = {
    ".npz": npz.read,
    ".mtx": matrix_market.read,
    ".mtx.gz": matrix_market.read,
    ".npy": npy.read,
    ".json": recipe_json.read,
}


def extension(path: Path) -> str:
    return "".join(path.suffixes[-2 if path.suffix.lower() == ".gz" else -1 :]).lower()


def read(source: Source) -> Contents:
    return READERS[extension(source.path)](source)
