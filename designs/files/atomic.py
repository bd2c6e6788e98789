"""Replace a file whole or not at all, and never a file that the running command reads."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copymode
from typing import BinaryIO
from uuid import uuid4

_inputs: list[Path] = []


def split_part(path: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """The file, and the variable or sheet in it, that a name such as `data.mat:A` stands for."""
    whole, _, part = os.fspath(path).rpartition(":")
    if not os.path.exists(path) and os.path.isfile(whole):
        return Path(whole), part
    return Path(path), None


def same_file(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    """Whether both names lead to one existing file, however they are spelt or linked."""
    # `writable_target` resolves `missing/../name` to `name`, although no such path can be opened.
    files = [os.path.realpath(split_part(path)[0]) for path in (one, other)]
    return all(map(os.path.isfile, files)) and os.path.samefile(*files)


@contextmanager
def protecting(path: Path) -> Iterator[None]:
    """Within the block, `path` is an input, which nothing in this module replaces."""
    _inputs.append(path)
    try:
        yield
    finally:
        _inputs.remove(path)


def refuse_inputs(*outputs: str | os.PathLike[str]) -> None:
    """Raise ValueError if any of `outputs`, which need not exist, is a protected input."""
    for output in outputs:
        for path in _inputs:
            if same_file(output, path):
                raise ValueError(
                    f"{output}: the output would replace an input, {path}; choose another name"
                )


def writable_target(path: str | os.PathLike[str]) -> Path:
    """The file that `path` leads to, if one can be put there."""
    refuse_inputs(path)
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise ValueError(f"{path}: the folder {Path(path).parent} does not exist")
    if target.exists() and not target.is_file():
        raise ValueError(f"{path}: is not a regular file")
    return target


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a new file, which takes the place of `path` once it is complete and on disk."""
    target = writable_target(path)
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        with draft.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)
