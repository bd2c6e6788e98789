"""MATLAB's .mat: versions 4 to 7 through SciPy, and 7.3, which is HDF5, through h5py."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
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
    from scipy.io import loadmat

    def load(names: list[str]) -> Any:
        with parsed_as(_KIND), warnings.catch_warnings(action="error"):
            return loadmat(file, variable_names=names, spmatrix=False)

    with parsed_as(_KIND), warnings.catch_warnings(action="error"):
        variables = _variables(file)
    shapes = {name: shape for name, (shape, kind) in variables.items() if kind in _NUMERIC}
    # SciPy lists a struct's fields only by loading them.
    structs = [name for name, entry in variables.items() if entry == ((1, 1), "struct")]
    loaded = load(structs) if structs and source.part not in shapes else {}
    fields = dict(chain.from_iterable(_fields(name, loaded.get(name)) for name in structs))
    name = source.choose(shapes | {key: value.shape for key, value in fields.items()})
    if name in fields:
        matrix, text = fields[name], None
    else:
        shape, kind = variables[name]
        # A sparse matrix, which may call itself logical, stores at least a pointer a column.
        require_room(shape[1] if kind in ("sparse", "logical") else prod(shape), room)
        is_ours = name == _OUR_VARIABLE and variables.get(METADATA_KEY, (0, 0))[1] == "char"
        loaded = load([name, METADATA_KEY] if is_ours else [name])
        matrix, text = loaded[name], "".join(loaded[METADATA_KEY]) if is_ours else None
    with parsed_as(_KIND):
        require_valid_indices(matrix)
    return replace(parse_metadata(text), matrix=matrix)


def _variables(file: BinaryIO) -> dict[str, tuple[tuple[int, ...], str]]:
    """The shape and class of each variable, apart from objects such as strings and tables."""
    from scipy.io import whosmat
    from scipy.io.matlab import matfile_version, varmats_from_mat

    parts = [file]
    if matfile_version(file)[0] == 1:
        _require_known_types(file)
        # `whosmat` fails on an object, so it is given one variable at a time.
        parts = [part for _, part in varmats_from_mat(file)]
    variables: dict[str, tuple[tuple[int, ...], str]] = {}
    for part in parts:
        with suppress(TypeError):
            variables |= {name: (shape, kind) for name, shape, kind in whosmat(part)}
    variables.pop("__function_workspace__", None)  # The bytes behind objects and functions.
    return variables


def _fields(name: str, value: Any) -> Iterator[tuple[str, Matrix]]:
    """The numeric arrays in a struct and in the structs within it, with names like `run.A`."""
    if sparse.issparse(value) or (type(value) is np.ndarray and value.dtype.kind in "biufc"):
        yield name, value
    elif type(value) is np.ndarray and value.size == 1:
        for field in value.dtype.names or ():
            yield from _fields(f"{name}.{field}", value[field].item())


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

    def check(first: int, last: int) -> None:
        for kind, start, stop in elements(first, last):
            if kind != _ARRAY or start == stop:
                continue
            file.seek(start + 8)
            (flags,) = unpack(f"{order}I", file.read(4))
            if (flags & 0xFF) in _PLAIN_CLASSES:
                types = [part for part, _, _ in islice(elements(start, stop), 8)]
                expected = (6 if flags & 0xFF == _SPARSE_CLASS else 4) + bool(flags & _COMPLEX)
                if len(types) != expected or not _ELEMENT_TYPES.issuperset(types):
                    raise ValueError(f"the variable at byte {start - 8} is malformed")
            else:
                check(start, stop)

    check(128, file.seek(0, SEEK_END))


def _member(group: Any, name: str) -> Any:
    """A member of an HDF5 group, unless a link or external storage leads to another file."""
    import h5py

    if not isinstance(group.get(name, getlink=True), h5py.HardLink):
        return None
    item = group[name]
    return None if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual) else item


def _hdf5_arrays(group: Any, prefix: str, visited: set[Any]) -> Iterator[tuple[str, Any]]:
    visited.add(group.id)
    for name in group:
        item = _member(group, name)
        if item is None or "MATLAB_empty" in item.attrs or item.id in visited:
            continue
        kind = np.bytes_(item.attrs.get("MATLAB_class", b"")).decode()
        if kind == "struct":
            yield from _hdf5_arrays(item, f"{prefix}{name}.", visited)
        elif kind in _NUMERIC:
            yield prefix + name, item


def _read_hdf5(store: Any, source: InputFile, room: int) -> Contents:
    with parsed_as(_KIND):
        arrays = dict(_hdf5_arrays(store, "", set()))
        shapes = {
            name: (int(item.attrs["MATLAB_sparse"]), len(_member(item, "jc")) - 1)
            if "MATLAB_sparse" in item.attrs
            else item.shape[::-1]  # MATLAB's order is column-major.
            for name, item in arrays.items()
        }
    name = source.choose(shapes)
    with parsed_as(_KIND):
        item = arrays[name]
        is_sparse = "MATLAB_sparse" in item.attrs
        parts = [_member(item, key) for key in ("data", "ir", "jc")] if is_sparse else [item]
        size = max(part.size for part in parts if part is not None)
    require_loadable(shapes[name], size, room)
    with parsed_as(_KIND):
        matrix = _sparse(parts, shapes[name]) if is_sparse else _values(item).T
        note = _member(store, METADATA_KEY) if name == _OUR_VARIABLE else None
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
    # A sparse matrix of zeros stores neither values nor rows.
    data, rows, starts = (np.zeros(0) if part is None else _values(part).ravel() for part in parts)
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
