"""Refuse work that would not fit in memory, before it starts."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# Below this many bytes, asking the system costs more than the allocation.
_ALWAYS_FITS = 2**26
_OWN_GROUPS = Path("/proc/self/cgroup")
_ALL_GROUPS = Path("/sys/fs/cgroup")
# For versions 2 and 1 of Linux's control groups: the controller, the file with the limit, the
# file with the usage, and the statistic for cached files that the kernel drops first.
_GROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def format_bytes(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB", "TB", "PB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.3g} EB"


def require_memory(nbytes: int, what: str, advice: str = "") -> None:
    """Refuse an allocation that would not fit, before it is made."""
    if nbytes <= _ALWAYS_FITS:
        return
    available = available_memory()
    if nbytes > 0.8 * available:
        raise ValueError(
            f"{what} would take {format_bytes(nbytes)} of memory, and "
            f"{format_bytes(available)} is free{'; ' if advice else ''}{advice}"
        )


def available_memory() -> int:
    """The bytes that are free on the machine, or within a container's or a batch job's limit."""
    import psutil

    return int(min([psutil.virtual_memory().available, *_room_in_control_groups()]))


def _room_in_control_groups() -> Iterator[int]:
    """What is left under the limit of this process's group, and of each group that contains it."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []:
        _, controller, name = line.split(":", 2)
        if controller not in _GROUP_FILES:
            continue
        limit_file, usage_file, droppable = _GROUP_FILES[controller]
        group = Path(name.lstrip("/"))
        for folder in (_ALL_GROUPS / controller / part for part in (group, *group.parents)):
            # A container sees only some of these folders, and "max" stands for no limit.
            with suppress(OSError, ValueError):
                limit, usage = (int((folder / f).read_text()) for f in (limit_file, usage_file))
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield max(0, limit - usage + int(statistics.get(droppable, 0)))
