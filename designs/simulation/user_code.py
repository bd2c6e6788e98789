"""Calls into a user's functions, whose failures must say which function failed, and where."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def failures_named(what: str, where: str) -> Iterator[None]:
    """Turn any error into a ValueError, whose message also survives the way back from a worker."""
    try:
        yield
    except Exception as error:
        kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
        raise ValueError(f"{what} failed {where}: {kind}{error}") from error
