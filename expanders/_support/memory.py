"""Refuse work that would not fit in memory, before it starts."""

# Below this many bytes, asking the system costs more than the allocation.
_ALWAYS_FITS = 2**26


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
    import psutil

    available = psutil.virtual_memory().available
    if nbytes > 0.8 * available:
        raise ValueError(
            f"{what} would take {format_bytes(nbytes)} of memory, and "
            f"{format_bytes(available)} is free{'; ' if advice else ''}{advice}"
        )
