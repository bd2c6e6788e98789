"""Options in messages: flags in a command, and keywords in Python."""

import json
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_in_command = ContextVar("in_command", default=False)


@contextmanager
def offering_flags() -> Iterator[None]:
    """Within the block, `offer` spells options as the command line does."""
    token = _in_command.set(True)
    try:
        yield
    finally:
        _in_command.reset(token)


def offer(**options: object) -> str:
    """The options as the user would type them. With `...` for a value, the option's name alone.

    Examples
    --------
    >>> print(offer(layout="pairs", transpose=False))
    layout="pairs", transpose=False
    >>> with offering_flags():
    ...     print(offer(layout="pairs", transpose=False, where={"Target Name": "N1"}, names=...))
    --layout pairs --no-transpose --where 'Target Name=N1' --names
    """
    if _in_command.get():
        return " ".join(_flag(name.replace("_", "-"), value) for name, value in options.items())
    return ", ".join(_keyword(name, value) for name, value in options.items())


def _flag(name: str, value: object) -> str:
    if value is ... or isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    if isinstance(value, Mapping):
        return " ".join(_flag(name, f"{key}={each}") for key, each in value.items())
    return f"--{name} {shlex.quote(','.join(value) if isinstance(value, list) else str(value))}"


def _keyword(name: str, value: object) -> str:
    if value is ...:
        return f"{name}="
    return f"{name}={value if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)}"
