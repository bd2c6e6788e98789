"""NumPy's .npy: one dense array."""

from collections.abc import Iterable
from math import prod
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from designs.design import Design, dense
from designs.files.checks import require_room
from designs.files.contents import Contents, InputFile, Progress, parsed_as
from expanders.graph import BLOCK_EDGES


def read(source: InputFile) -> Contents:
    with source.path.open("rb") as file:
        return Contents(read_array(file, source.path.stat().st_size))


def read_header(file: IO[bytes], size: int) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """The shape and type of the array in a file of `size` bytes."""
    file.seek(0)
    with parsed_as("a NumPy array"):
        if npy_format.read_magic(file) == (1, 0):
            shape, _, dtype = npy_format.read_array_header_1_0(file)
        else:
            shape, _, dtype = npy_format.read_array_header_2_0(file)
    if not dtype.hasobject:
        require_room(prod(shape), (size - file.tell()) // max(dtype.itemsize, 1))
    return shape, dtype


def read_array(file: IO[bytes], size: int) -> NDArray[Any]:
    if read_header(file, size)[1].hasobject:
        raise ValueError("holds pickled objects, which are never loaded; save an array of numbers")
    file.seek(0)
    with parsed_as("a NumPy array"):
        return npy_format.read_array(file, allow_pickle=False)


def write(design: Design, file: BinaryIO, progress: Progress) -> None:
    n, p = design.shape
    width = max(1, BLOCK_EDGES // n)

    def blocks() -> Iterable[NDArray[Any]]:
        for start in range(0, p, width):
            yield dense(design.columns(np.arange(start, min(start + width, p))))
            progress(min(start + width, p), p)

    write_array(file, (n, p), "<f8", blocks())


def write_array(
    file: IO[bytes], shape: tuple[int, ...], dtype: str, blocks: Iterable[NDArray[Any]]
) -> None:
    """Write an array, in column-major order, without ever holding all of it."""
    header = {"descr": dtype, "fortran_order": len(shape) > 1, "shape": shape}
    npy_format.write_array_header_1_0(file, header)
    for block in blocks:
        file.write(block.astype(dtype, copy=False).tobytes("F"))


def size(design: Design) -> int:
    return 8 * prod(design.shape)
