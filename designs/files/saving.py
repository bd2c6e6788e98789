"""Write a design in the format that the extension names."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from shutil import disk_usage

from designs.design import Design, DesignLike, as_design
from designs.files.atomic import replacing, writable_target
from designs.files.checks import require_storable
from designs.files.contents import Progress
from designs.files.formats.alist import non_zero_value
from designs.files.formats.c_header import identifier
from designs.files.formats.registry import FORMATS, Format, extension
from designs.files.losses import refuse_shared_file
from designs.offers import offer
from expanders._support.arguments import choice
from expanders._support.memory import format_bytes, require_memory
from expanders.graph import Graph, Ints


def check_output(path: str | PathLike[str], design: Design | None = None) -> int | None:
    """Refuse what `save` would refuse, and return about how many bytes the matrix will take."""
    chosen = _format(path)
    folder = writable_target(path).parent
    refuse_shared_file(path)
    if design is None:
        return None
    try:
        chosen.refuse_unfit(design)
        if chosen.size is None:
            return None
        size, free = chosen.size(design), disk_usage(folder).free
        if size > free:
            raise ValueError(
                f"would take about {format_bytes(size)} of disk, and {format_bytes(free)} is free"
            )
        require_storable(design.shape, design.nnz)
        require_memory(chosen.memory * design.nnz, "writing it")
    except ValueError as error:
        advice = "; a .json file holds the recipe alone, at any size" if design.recipe else ""
        raise ValueError(f"{path}: {error}{advice}") from error
    return size


def check_shape(path: str | PathLike[str], n: int, p: int, degree: int) -> None:
    """Refuse a size that `save` would refuse, before time is spent on building the design."""
    check_output(path, as_design(_Unbuilt(n, p, degree, {"family": "unbuilt"})))


class _Unbuilt(Graph):
    def _fill(self, columns: Ints, rows: Ints) -> None:
        raise AssertionError("only the size is known")


def save(
    X: DesignLike, path: str | PathLike[str], progress: Progress | None = None
) -> tuple[str, ...]:
    """Write a design in the format that the extension names.

    Parameters
    ----------
    X : Design, graph or matrix
        What to write. Its recipe and labels go with it where the format has room for them.
    path : str or path
        Ends in .npz, .mtx, .mtx.gz, .mat, .npy, .csv, .tsv, .alist or .graphml, in .h for a C
        header, or in .json for the recipe alone. An existing file is replaced whole or not at all.
    progress : callable, optional
        Called as ``progress(done, total)`` while the file is written.

    Returns
    -------
    tuple of str
        Notes on what the format left out.

    Raises
    ------
    ValueError
        If the extension is unknown, the format cannot hold the design, the disk has no room
        for it, or `path` is a .mat or .npz file that holds other variables.
    OSError
        If writing fails.

    Examples
    --------
    >>> designs.save(expanders.reed_solomon(q=5, k=3), "x.npz")
    ()
    >>> designs.load("x.npz").shape
    (25, 125)
    """
    held, chosen = as_design(X), _format(path)
    check_output(path, held)
    assert chosen.write
    stem = Path(path).stem
    named = {"stem": stem} if chosen.needs_stem else {}
    with replacing(path) as file:
        chosen.write(held, file, progress or (lambda done, total: None), **named)
    return tuple(f"{path}: {note}" for note in _notes(held, chosen, stem))


def _format(path: str | PathLike[str]) -> Format:
    written = [name for name, entry in FORMATS.items() if entry.write]
    return FORMATS[choice(f"{path}: the extension", extension(Path(path)), written)]


def _notes(design: Design, chosen: Format, stem: str) -> Iterator[str]:
    if "scale" in chosen.leaves_out and (scale := non_zero_value(design)) != 1:
        yield f"the scale was left out: the format holds only 0 and 1, and each 1 was {scale!r}"
    if "recipe" in chosen.leaves_out and design.recipe:
        yield "the recipe was left out: the format has no room for it"
    if "labels" in chosen.leaves_out and (design.row_labels or design.column_labels):
        yield "the labels were left out: the format has no room for them"
    if chosen.is_table and design.shape[0] > design.shape[1]:
        yield f"has more rows than columns, so reading it will need {offer(transpose=False)}"
    if chosen.needs_stem and (name := identifier(stem)) != stem:
        yield f"C does not allow that name, so its functions are {name}_column and {name}_add"
