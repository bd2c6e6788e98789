"""What would be lost if a design were written over an existing file."""

import gzip
import re
from contextlib import suppress
from os import PathLike
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from designs.files.contents import METADATA_KEY

_SPARSE_NPZ_MEMBERS = {"format", "shape", "data", "indices", "indptr", "row", "col", "coords"}
_SPARSE_NPZ_MEMBERS |= {"offsets", "_is_array"}
_MAT_CONTAINERS = {"struct", "cell", "object", "opaque", "function"}
_WORD = re.compile(r"\d+\.?\d*(?:[eE][-+]?\d+)?(?!\w)|\w+")
_NAMES_SHOWN = 4


def refuse_shared_file(path: str | PathLike[str]) -> None:
    """Raise ValueError if `path` is a .mat or .npz file that holds more than one matrix."""
    names: list[str] = []
    list_variables = _SHARED_VARIABLES.get(Path(path).suffix.lower())
    if list_variables and Path(path).is_file():
        # The parsers may raise anything on a damaged file, which has no variables to keep.
        with suppress(Exception):
            names = list_variables(Path(path))
    if names:
        raise ValueError(
            f"{path}: holds {_listed(names)}, which saving a design there would delete; "
            "choose another name, or remove the file first"
        )


def refuse_lossy_rewrite(old: Path, new: Path) -> None:
    """Raise ValueError if `old` holds a word or a number that `new`, in the same format, lacks.

    This finds titles, comments, margins and attributes without knowing where a format keeps them.
    """
    kept = _words(new)
    if lost := [word for meaning, word in _words(old).items() if meaning not in kept]:
        raise ValueError(
            f"{old}: the output would replace an input, and lose its {_listed(lost)}; "
            "choose another name"
        )


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + ", …" * (len(names) > _NAMES_SHOWN)


def _shared_mat_variables(path: Path) -> list[str]:
    """The names of the variables, unless the file holds just one plain array."""
    import h5py
    from scipy.io import whosmat

    if h5py.is_hdf5(path):
        with h5py.File(path) as store:
            kinds = {
                name: np.bytes_(item.attrs.get("MATLAB_class", b"object")).decode()
                for name, item in store.items()
            }
    else:
        try:
            kinds = {name: kind for name, _, kind in whosmat(path)}
        except TypeError:  # SciPy cannot list a file that holds a MATLAB string, table or date.
            has_header = path.read_bytes().startswith(b"MATLAB")
            kinds = {"MATLAB objects": "object"} if has_header else {}
    kinds.pop(METADATA_KEY, None)
    is_plain = len(kinds) == 1 and _MAT_CONTAINERS.isdisjoint(kinds.values())
    return [] if is_plain else list(kinds)


def _shared_npz_variables(path: Path) -> list[str]:
    """The names of the arrays, unless the file holds just one, or just one sparse matrix."""
    with ZipFile(path) as archive:
        names = {name.removesuffix(".npy") for name in archive.namelist()} - {METADATA_KEY}
    if {"format", "shape", "data"} <= names:
        return sorted(names - _SPARSE_NPZ_MEMBERS)
    return sorted(names) if len(names) > 1 else []


_SHARED_VARIABLES = {".mat": _shared_mat_variables, ".npz": _shared_npz_variables}


def _words(path: Path) -> dict[str | float, str]:
    """Each word of the file's text, under a key that is the same for 1, 1.0 and 1e0."""
    words = dict.fromkeys(match[0] for match in _WORD.finditer(_text(path)))
    return {_meaning(word): word for word in words}


def _meaning(word: str) -> str | float:
    try:
        return abs(float(word)) if word[0].isdecimal() else word
    except ValueError:
        return word


def _text(path: Path) -> str:
    """All of a text file, or the recipe and the labels in a binary one."""
    import h5py
    from scipy.io import loadmat

    match path.suffix.lower():
        case ".npy":
            return ""
        case ".npz":
            with np.load(path) as archive:
                return str(archive.get(METADATA_KEY, ""))
        case ".mat" if h5py.is_hdf5(path):
            with h5py.File(path) as store:
                return "".join(map(chr, np.ravel(store.get(METADATA_KEY, []))))
        case ".mat":
            return "".join(loadmat(path, variable_names=[METADATA_KEY]).get(METADATA_KEY, ""))
        case ".gz":
            return gzip.decompress(path.read_bytes()).decode(errors="backslashreplace")
    return path.read_bytes().decode(errors="backslashreplace")
