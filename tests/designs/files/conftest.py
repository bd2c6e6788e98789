import numpy as np
import pytest

import designs
from designs.offers import offering_flags


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def file(folder):
    """Write text or bytes to a file in the working folder, and return its name."""

    def write(content, name="x.txt", encoding="utf-8"):
        (folder / name).write_bytes(
            content.encode(encoding) if isinstance(content, str) else content
        )
        return name

    return write


@pytest.fixture
def pattern():
    """All pairs of 4 rows."""
    return np.array(
        [[1, 1, 1, 0, 0, 0], [1, 0, 0, 1, 1, 0], [0, 1, 0, 1, 0, 1], [0, 0, 1, 0, 1, 1]]
    )


@pytest.fixture
def code():
    return designs.from_recipe({"family": "reed-solomon", "q": 3, "k": 3})


@pytest.fixture
def flags():
    """Messages offer options as a command does."""
    with offering_flags():
        yield
