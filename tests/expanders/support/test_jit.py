import os
import sys
from importlib import import_module

import pytest
from numba.core.caching import IndexDataCacheFile

CALLEE = "from expanders._support.jit import kernel\n@kernel\ndef step(x): return x + {}\n"
CALLER = """from expanders._support.jit import kernel
from callee import step
@kernel
def double(x): return 2 * step(x)
"""


def fresh_caller():
    """The kernel as a new process would have it: not compiled, but with the cache on disk."""
    for name in ("callee", "caller"):
        sys.modules.pop(name, None)
    return import_module("caller").double


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    (tmp_path / "caller.py").write_text(CALLER)
    return tmp_path


def test_two_writers_that_miss_each_other_keep_their_own_code(folder, monkeypatch):
    assert fresh_caller()(1) == 4
    # The second process read the index before the first wrote it, and its own index is lost.
    with monkeypatch.context() as racing:
        racing.setattr(IndexDataCacheFile, "_load_index", lambda self: {})
        racing.setattr(IndexDataCacheFile, "_save_index", lambda self, overloads: None)
        assert fresh_caller()(0.25) == 2.5
    later = fresh_caller()
    assert later(1) == 4
    assert [str(types) for types in later.signatures] == ["(int64,)"]
    assert later.stats.cache_hits


def test_a_caller_is_recompiled_when_its_callee_changes(folder):
    assert fresh_caller()(1) == 4
    (folder / "callee.py").write_text(CALLEE.format(10))
    os.utime(folder / "callee.py", (0, 0))
    assert fresh_caller()(1) == 22
