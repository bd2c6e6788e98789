"""Replace a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copymode
from typing import BinaryIO
from uuid import uuid4


def writable_target(path: str | os.PathLike[str]) -> Path:
    """The file that `path` leads to, if one can be put there."""
    target = Path(path).resolve()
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
