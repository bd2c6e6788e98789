"""Read measurement vectors, and put them in the order of a design's rows."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from os import PathLike
from unicodedata import normalize

import numpy as np

from designs.design import Design, DesignLike, as_design, dense
from designs.files import formats
from designs.files.checks import checked_matrix
from designs.files.contents import Contents, Labels, opened
from designs.files.names import counts
from expanders._support.memory import require_memory
from expanders.graph import Floats, Ints

_NUMBERED = re.compile(r"(\D*)([0-9]{1,18})")


@dataclass(frozen=True)
class Measurements:
    values: Floats
    """n × m: a column for each vector, in the order of the design's rows."""
    names: Labels = None
    """The names of the m vectors, if the file has them."""
    notes: tuple[str, ...] = ()
    """What a user should know of how the file was read."""


def load_measurements(path: str | PathLike[str], design: DesignLike) -> Measurements:
    """The vectors in a file, as its columns or its rows. Labelled values go to their rows."""
    held = as_design(design)
    with opened(path, measured_by=held) as source:
        contents = formats.read(source)
        if contents.matrix is None:
            raise ValueError("holds a design's recipe, not measurements")
        matrix = checked_matrix(contents.matrix)
        matrix = matrix.reshape(matrix.shape[0], -1)
        contents = replace(contents, matrix=matrix)
        if any(
            labels and len(labels) != side
            for labels, side in zip(
                (contents.row_labels, contents.column_labels), matrix.shape, strict=True
            )
        ):
            raise ValueError("its labels do not fit its values")
        notes = list(contents.notes)
        contents = _oriented(contents, held, notes)
        require_memory(16 * matrix.shape[0] * matrix.shape[1], "these measurements")
        values = dense(contents.matrix)[_order(contents.row_labels, held, notes)]
    values.flags.writeable = False
    return Measurements(values, contents.column_labels, tuple(f"{path}: {note}" for note in notes))


def _oriented(contents: Contents, design: Design, notes: list[str]) -> Contents:
    n, known = design.shape[0], set(map(_folded, design.row_labels or ()))
    ways = [contents, contents.transposed()]
    named = [way for way in ways if known.intersection(map(_folded, way.row_labels or ()))]
    fitting = [way for way in ways if way.matrix.shape[0] == n]
    if len(fitting) == 2 and len(named) != 1 and n > 1:
        notes.append("is square, and each column was taken as one vector")
    if best := [way for way in named if way.matrix.shape[0] == n] or fitting or named:
        return best[0]
    rows, columns = contents.matrix.shape
    found = f"{rows * columns:,}" if 1 in (rows, columns) else f"{rows:,} × {columns:,}"
    raise ValueError(f"has {found} values, but the design has {n:,} rows")


def _order(labels: Labels, design: Design, notes: list[str]) -> Ints:
    """For each row of the design, the row of the file."""
    n, wanted = design.shape[0], design.row_labels
    if labels is None or labels == wanted:
        return np.arange(n)
    if wanted is None:
        return _order_by_number(labels, notes)
    if set(labels) != set(wanted) and set(map(_folded, labels)) == set(map(_folded, wanted)):
        labels, wanted = tuple(map(_folded, labels)), tuple(map(_folded, wanted))
    for owner, names in (("the design", wanted), ("the file", labels)):
        name, count = Counter(names).most_common(1)[0]
        if count > 1:
            raise ValueError(f"cannot be matched by label: {owner} has {name!r} {count} times")
    places = {label: place for place, label in enumerate(labels)}
    faults = {
        "no value for the design's row": [name for name in wanted if name not in places],
        "a value for the unknown row": sorted(places.keys() - set(wanted), key=places.__getitem__),
    }
    if causes := [f"{fault} {_some(names)}" for fault, names in faults.items() if names]:
        raise ValueError(f"has {', and '.join(causes)}")
    return np.array([places[name] for name in wanted])


def _folded(label: str) -> str:
    """Without the differences of case, spacing and encoding that retyping brings."""
    return " ".join(normalize("NFKC", label).casefold().split())


def _order_by_number(labels: tuple[str, ...], notes: list[str]) -> Ints:
    """Labels such as `3` or `pool 3` still say where they go, if they number all the rows."""
    parts = [_NUMBERED.fullmatch(label) for label in labels]
    numbers = [part[2] for part in parts if part and parts[0] and part[1] == parts[0][1]]
    if len(numbers) < len(labels) or not counts(sorted(numbers, key=int)):
        notes.append("the design's rows have no labels, so the values were taken in file order")
        return np.arange(len(labels))
    if not counts(numbers):
        notes.append("the values were put in the order of the numbers in their labels")
    return np.argsort(list(map(int, numbers)))


def _some(names: list[str]) -> str:
    return repr(names[0]) + (f" (and {len(names) - 1:,} more)" if names[1:] else "")
