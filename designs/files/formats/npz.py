"""SciPy's sparse .npz with our metadata beside it, and NumPy's archives of named arrays."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, BinaryIO
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from designs.design import Design, Matrix
from designs.files.checks import require_storable, require_unpackable, require_valid_indices
from designs.files.contents import (
    METADATA_KEY,
    Contents,
    InputFile,
    Progress,
    metadata_text,
    parse_metadata,
    parsed_as,
)
from designs.files.formats import npy
from expanders.graph import index_dtype

_KIND = "an .npz archive"
_UNIX = 3


def read(source: InputFile) -> Contents:
    with parsed_as(_KIND):
        archive = ZipFile(source.path)
    with archive:
        require_unpackable(archive, source.path.stat().st_size)
        members = {
            member.filename.removesuffix(".npy"): member
            for member in archive.infolist()
            if member.filename.endswith(".npy")
        }

        def array(name: str) -> NDArray[Any]:
            with archive.open(members[name]) as file:
                return npy.read_array(file, members[name].file_size)

        headers = {}
        for name, member in members.items():
            with parsed_as(_KIND):
                file = archive.open(member)
            headers[name] = npy.read_header(file, member.file_size)
        if not {"format", "shape", "data"} <= members.keys():
            shapes = {name: shape for name, (shape, kind) in headers.items() if kind.kind != "U"}
            return Contents(array(source.choose(shapes)))
        found = parse_metadata(str(array(METADATA_KEY)) if METADATA_KEY in members else None)
        shape, entries = array("shape"), int(np.prod(headers["data"][0]))
        if shape.dtype.kind not in "iu" or shape.ndim != 1:
            raise ValueError("its shape must be a list of integers")
        require_storable(tuple(shape.tolist()), entries)
    return replace(found, matrix=_sparse_matrix(source, entries))


def _sparse_matrix(source: InputFile, entries: int) -> Matrix:
    with parsed_as("a valid sparse matrix"), source.path.open("rb") as file:
        matrix = sparse.load_npz(file)
        require_valid_indices(matrix)
        if matrix.data.size != entries:  # SciPy drops entries past the last pointer.
            raise ValueError("indptr must end at the number of entries")
        return matrix


def write(design: Design, file: BinaryIO, progress: Progress) -> None:
    p, nnz = design.shape[1], design.nnz
    index = _index_type(design).newbyteorder("<").str

    def blocks(sweep: int) -> Iterator[sparse.csc_array]:
        for start, block in design.blocks():
            yield block
            progress(sweep * p + start + block.shape[1], 3 * p)

    def pointers() -> Iterator[NDArray[Any]]:
        ends = np.zeros(1, np.int64)
        yield ends
        for block in blocks(0):
            ends = ends[-1] + block.indptr[1:]
            yield ends

    with ZipFile(file, "w") as archive:

        def add(name: str, shape: tuple[int, ...], dtype: str, parts: Iterable[Any]) -> None:
            # With no date, platform or compression, the same design gives the same bytes.
            member = ZipInfo(f"{name}.npy")
            member.create_system, member.external_attr = _UNIX, 0o644 << 16
            with archive.open(member, "w", force_zip64=True) as stream:
                npy.write_array(stream, shape, dtype, parts)

        text = metadata_text(design)
        add(METADATA_KEY, (), f"<U{len(text)}", [np.array(text)])
        add("format", (), "|S3", [np.array("csc")])
        add("shape", (2,), "<i8", [np.array(design.shape)])
        add("indptr", (p + 1,), index, pointers())
        add("indices", (nnz,), index, (block.indices for block in blocks(1)))
        add("data", (nnz,), "<f8", (block.data for block in blocks(2)))


def _index_type(design: Design) -> np.dtype[Any]:
    return index_dtype(max(design.nnz, *design.shape))


def size(design: Design) -> int:
    return 8 * design.nnz + _index_type(design).itemsize * (design.nnz + design.shape[1])
