"""The examples in docstrings run in an empty folder, with the three usual imports made."""

import numpy as np
import pytest

import designs
import expanders


@pytest.fixture(autouse=True)
def _docstring_example(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace.update(np=np, designs=designs, expanders=expanders)
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
