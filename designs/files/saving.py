"""Write a design in the format that the extension names."""

from os import PathLike
from pathlib import Path
from shutil import disk_usage

from designs.design import Design, DesignLike, as_design
from designs.files.atomic import replacing, writable_target
from designs.files.checks import require_storable
from designs.files.contents import Progress
from designs.files.formats import WRITERS, Writer, extension
from expanders.arguments import choice
from expanders.machine import format_bytes, require_memory


def check_output(path: str | PathLike[str], design: Design | None = None) -> int | None:
    """Refuse what `save` would refuse, and return about how many bytes the matrix will take."""
    writer = _writer(path)
    folder = writable_target(path).parent
    if design is None:
        return None
    try:
        writer.refuse_unfit(design)
        if writer.size is None:
            return None
        size, free = writer.size(design), disk_usage(folder).free
        if size > free:
            raise ValueError(
                f"would take about {format_bytes(size)} of disk, and {format_bytes(free)} is free"
            )
        require_storable(design.shape, design.nnz)
        require_memory(writer.memory_per_entry * design.nnz, "writing it")
    except ValueError as error:
        advice = "; a .json file holds the recipe alone, at any size" if design.recipe else ""
        raise ValueError(f"{path}: {error}{advice}") from error
    return size


def save(
    design: DesignLike, path: str | PathLike[str], progress: Progress | None = None
) -> tuple[str, ...]:
    """Replace `path`, whole or not at all, and return notes on what its format left out.

    `progress(done, total)` is called as the work goes on.
    """
    held, writer = as_design(design), _writer(path)
    check_output(path, held)
    with replacing(path) as file:
        writer.write(held, file, progress or (lambda done, total: None))
    has = {
        "scale": held.nnz and held.columns([0]).max() != 1,
        "recipe": held.recipe,
        "labels": held.row_labels or held.column_labels,
    }
    return tuple(
        f"the {part} {'were' if part == 'labels' else 'was'} left out: "
        f"{extension(Path(path))} has no room for it"
        for part in writer.leaves_out
        if has[part]
    )


def _writer(path: str | PathLike[str]) -> Writer:
    return WRITERS[choice(f"{path}: the extension", extension(Path(path)), WRITERS)]
