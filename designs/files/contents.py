"""What a reader is given and what it returns, and the metadata that files carry."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from designs.design import Design, Matrix
from designs.files.atomic import split_part
from expanders._support.arguments import integer

FORMAT_VERSION = 1
METADATA_KEY = "expander_designs"

OptionalLabels = tuple[str, ...] | None
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class InputFile:
    """A file to read, and what the caller knows of it."""

    path: Path
    part: str | None = None
    """The variable or sheet that the user chose, as in `data.mat:A`."""
    transpose: bool | None = None
    layout: str | None = None
    encoding: str | None = None
    columns: tuple[str, ...] = ()
    measured_by: Design | None = None
    """The design that was measured, if the file holds readings."""

    def choose(
        self, shapes: Mapping[str, tuple[int, ...]], kind: str = "matrices", by_shape: bool = True
    ) -> str:
        """The name of the array that the user chose, or else of the only one whose shape fits."""
        names = [name for name, shape in shapes.items() if by_shape and self._fits(shape)]
        names = names or list(shapes)
        if self.part is not None:
            names = [name for name in shapes if name == self.part]
        if len(names) == 1:
            return names[0]
        if not shapes:
            raise ValueError("holds no table or array of numbers")
        listed = ", ".join(
            f"{name} ({' × '.join(map(str, shapes[name]))})" for name in names or shapes
        )
        if not names:
            raise ValueError(f"has no {self.part!r}; it holds {listed}")
        raise ValueError(
            f"holds several {kind}: {listed}; choose one, as in {self.path.name}:{names[0]}"
        )

    def _fits(self, shape: tuple[int, ...]) -> bool:
        if self.measured_by is None:
            return len(shape) == 2 and min(shape) > 1
        n, p = self.measured_by.shape
        return n in shape and shape not in ((n, p), (p, n))


@dataclass(frozen=True)
class Contents:
    """A file's matrix as it is stored, not yet checked. A recipe alone has no matrix."""

    matrix: Matrix
    row_labels: OptionalLabels = None
    column_labels: OptionalLabels = None
    recipe: Any = None
    notes: tuple[str, ...] = ()

    def transposed(self) -> "Contents":
        rows, columns = self.column_labels, self.row_labels
        return replace(self, matrix=self.matrix.T, row_labels=rows, column_labels=columns)


@contextmanager
def opened(path: str | PathLike[str], **known: Any) -> Iterator[InputFile]:
    """Yield the file to read. Any fault becomes a ValueError that starts with its name."""
    try:
        source = InputFile(*split_part(path), **known)
        size = source.path.stat().st_size
        if not source.path.is_file():
            raise ValueError("is not a regular file")
        if not size:
            raise ValueError("is empty")
        yield source
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror or error}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


@contextmanager
def parsed_as(kind: str) -> Iterator[None]:
    """Surround a library's parser, which may raise anything on a damaged file."""
    try:
        yield
    except (MemoryError, PermissionError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise ValueError(f"is cut short, damaged or not {kind} ({cause})") from error


def metadata(design: Design) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "recipe": design.recipe,
        "row_labels": design.row_labels,
        "column_labels": design.column_labels,
    }


def metadata_text(design: Design) -> str:
    """ASCII JSON without white space, which survives being wrapped and trimmed."""
    return json.dumps(metadata(design), separators=(",", ":")).replace(" ", r"\u0020")


def parse_metadata(text: str | None) -> Contents:
    """The recipe and the labels, for the reader to add its matrix to."""
    if text is None:
        return Contents(None)
    with parsed_as("valid JSON in its metadata"):
        fields = json.loads(text)
    return from_metadata_fields(fields)


def from_metadata_fields(fields: Any) -> Contents:
    if not isinstance(fields, dict):
        raise ValueError("its metadata must be a JSON object")
    version = integer("format_version", fields.get("format_version"))
    if version > FORMAT_VERSION:
        raise ValueError(
            f"format version {version} needs a newer expander-designs; "
            f"this one reads up to version {FORMAT_VERSION}"
        )
    rows, columns = (_labels(fields, key) for key in ("row_labels", "column_labels"))
    return Contents(None, rows, columns, fields.get("recipe"))


def _labels(fields: dict[str, Any], key: str) -> OptionalLabels:
    labels = fields.get(key)
    if labels is None:
        return None
    if not isinstance(labels, list) or not all(isinstance(label, str) for label in labels):
        raise ValueError(f"{key} must be a list of strings")
    return tuple(labels)
