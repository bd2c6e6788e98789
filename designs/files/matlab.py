"""MATLAB's .mat: versions 4 to 7 through SciPy, and 7.3, which is HDF5, through h5py."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from math import prod
from os import SEEK_END
from struct import unpack
from typing import Any, BinaryIO

import numpy as np
from scipy import sparse

from designs.design import Design, Matrix
from designs.files.checks import (
    MAX_DEFLATE_RATIO,
    require_loadable,
    require_room,
    require_valid_indices,
)
from designs.files.contents import (
    METADATA_KEY,
    Contents,
    InputFile,
    Progress,
    metadata_text,
    parse_metadata,
    parsed_as,
)

_KIND = "a MAT file"
# The metadata describes this variable, and no other that was saved beside it later.
_OUR_VARIABLE = "X"
_NUMERIC = {"double", "single", "logical", "sparse"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
# SciPy would put the time and the platform here.
_HEADER = b"MATLAB 5.0 MAT-file, written by expander-designs".ljust(116)
_MAX_VARIABLE_BYTES = 2**31 - 1024
# Codes of the version 5 format.
_ARRAY, _COMPRESSED, _ELEMENT_TYPES = 14, 15, {*range(1, 8), 9, 12, 13, 16, 17, 18}
_SPARSE_CLASS, _PLAIN_CLASSES, _COMPLEX = 5, range(4, 16), 0x800


def read(source: InputFile) -> Contents:
    import h5py

    room = MAX_DEFLATE_RATIO * source.path.stat().st_size
    with source.path.open("rb") as file:
        if file.read(32).startswith((b"# Created by Octave", b"# name:")):
            raise ValueError("is in Octave's text format; write it with save -v7")
        if not h5py.is_hdf5(source.path):
            return _read_classic(file, source, room)
        with parsed_as(_KIND):
            store = h5py.File(file)
        with store:
            return _read_hdf5(store, source, room)


def _read_classic(file: BinaryIO, source: InputFile, room: int) -> Contents:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import matfile_version

    with parsed_as(_KIND), warnings.catch_warnings(action="error"):
        if matfile_version(file)[0] == 1:
            _require_known_types(file)
        variables = {name: (shape, kind) for name, shape, kind in whosmat(file)}
    name = source.choose(
        {key: shape for key, (shape, kind) in variables.items() if kind in _NUMERIC}
    )
    shape, kind = variables[name]
    # A sparse matrix, which may call itself logical, stores at least a pointer for each column.
    stored = shape[1] if kind in ("sparse", "logical") else prod(shape)
    require_room(stored, room)
    wanted = [name, METADATA_KEY] if variables.get(METADATA_KEY, (0, 0))[1] == "char" else [name]
    with parsed_as(_KIND), warnings.catch_warnings(action="error"):
        loaded = loadmat(file, variable_names=wanted, spmatrix=False)
        matrix = loaded[name]
        require_valid_indices(matrix)
    text = (
        "".join(loaded[METADATA_KEY]) if METADATA_KEY in loaded and name == _OUR_VARIABLE else None
    )
    return replace(parse_metadata(text), matrix=matrix)


def _require_known_types(file: BinaryIO) -> None:
    """SciPy crashes where a damaged tag names no numeric type. Compressed data have a checksum."""
    file.seek(126)
    order = "<" if file.read(2) == b"IM" else ">"

    def elements(start: int, stop: int) -> Iterator[tuple[int, int, int]]:
        while start < stop:
            file.seek(start)
            kind, length = unpack(f"{order}II", file.read(8))
            length = 0 if kind >> 16 else length  # A small element lies within its tag.
            yield kind & 0xFFFF, start + 8, start + 8 + length
            start += 8 + length + (0 if kind == _COMPRESSED else -length % 8)

    for kind, start, stop in elements(128, file.seek(0, SEEK_END)):
        if kind == _ARRAY:
            file.seek(start + 8)
            (flags,) = unpack(f"{order}I", file.read(4))
            if (flags & 0xFF) in _PLAIN_CLASSES:
                types = [part for part, _, _ in islice(elements(start, stop), 8)]
                expected = (6 if flags & 0xFF == _SPARSE_CLASS else 4) + bool(flags & _COMPLEX)
                if len(types) != expected or not _ELEMENT_TYPES.issuperset(types):
                    raise ValueError(f"the variable at byte {start - 8} is malformed")


def _read_hdf5(store: Any, source: InputFile, room: int) -> Contents:
    import h5py

    def member(group: Any, name: str) -> Any:
        # Links and external storage would lead to other files.
        if not isinstance(group.get(name, getlink=True), h5py.HardLink):
            return None
        item = group[name]
        return (
            None if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual) else item
        )

    shapes: dict[str, tuple[int, ...]] = {}
    with parsed_as(_KIND):
        for name in store:
            item = member(store, name)
            kind = np.bytes_(b"" if item is None else item.attrs.get("MATLAB_class", b"")).decode()
            if kind not in _NUMERIC or "MATLAB_empty" in item.attrs:
                continue
            if "MATLAB_sparse" in item.attrs:
                shapes[name] = int(item.attrs["MATLAB_sparse"]), len(member(item, "jc")) - 1
            else:
                shapes[name] = item.shape[::-1]  # MATLAB's order is column-major.
    name = source.choose(shapes)
    with parsed_as(_KIND):
        is_sparse = "MATLAB_sparse" in store[name].attrs
        parts = [member(store[name], key) for key in ("data", "ir", "jc")] if is_sparse else []
        sizes = [part.size for part in parts or [store[name]]]
    require_loadable(shapes[name], max(sizes), room)
    with parsed_as(_KIND):
        matrix = _sparse(parts, shapes[name]) if is_sparse else _values(store[name]).T
        note = member(store, METADATA_KEY) if name == _OUR_VARIABLE else None
        text = (
            _values(note).astype("<u2").tobytes().decode("utf-16-le") if _fits(note, room) else None
        )
    return replace(parse_metadata(text), matrix=matrix)


def _fits(dataset: Any, room: int) -> bool:
    return dataset is not None and bool(dataset.size <= room)


def _values(dataset: Any) -> Any:
    values = dataset[()]
    return values["real"] + 1j * values["imag"] if values.dtype.names else values


def _sparse(parts: list[Any], shape: tuple[int, ...]) -> Matrix:
    data, rows, starts = (_values(part).ravel() for part in parts)
    matrix = sparse.csc_array((data, rows.astype(np.int64), starts.astype(np.int64)), shape=shape)
    require_valid_indices(matrix)
    return matrix


def write(design: Design, file: BinaryIO, progress: Progress) -> None:
    from scipy.io import savemat

    matrix = design.toarray() if _is_dense(design) else design.tocsc()
    savemat(file, {_OUR_VARIABLE: matrix, METADATA_KEY: metadata_text(design)})
    file.seek(0)
    file.write(_HEADER)
    progress(1, 1)


def _is_dense(design: Design) -> bool:
    return 3 * design.nnz > 2 * prod(design.shape)


def refuse_unfit(design: Design) -> None:
    if size(design) > _MAX_VARIABLE_BYTES:
        raise ValueError("a MAT file holds at most 2 GB in a variable; use .npz or .mtx")


def size(design: Design) -> int:
    return 8 * prod(design.shape) if _is_dense(design) else 12 * design.nnz + 4 * design.shape[1]
