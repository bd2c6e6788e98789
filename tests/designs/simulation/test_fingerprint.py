import os
import subprocess
import sys
import threading
from functools import cache, partial

import numpy as np
import pytest

from designs.simulation.fingerprint import fingerprint

SCRIPT = """
import functools
import numpy as np
import helpers

LEVEL, TABLE = 1, np.arange(3)

class Decoder:
    steps = 2
    def __init__(self, tol): self.tol = tol
    def __call__(self, y): return y * self.steps + self.tol + 3

@functools.cache
def cached(): return 4

def even(n): return n == 0 or odd(n - 1)
def odd(n): return n != 0 and even(n - 5)

def make(weight):
    def decode(X, y, scale=6):
        if "a" in {"a", "b", "c"}:
            y = [helpers.shrink(value) for value in y]
        return np.abs(y) + LEVEL + TABLE + cached() + even(1) + Decoder(7)(y) + weight
    return decode

function = make(8)
"""
HELPERS = "def shrink(x): return x - 9"


def digest(script, helpers, monkeypatch):
    for name, code in (("helpers", helpers), ("script", script)):
        module = type(sys)(name)
        monkeypatch.setitem(sys.modules, name, module)
        exec(code, vars(module))
    return fingerprint(module.function)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 1, np", "= 2, np"),
        ("arange(3)", "arange(4)"),
        ("steps = 2", "steps = 3"),
        ("tol + 3", "tol - 3"),
        ("return 4", "return 5"),
        ("n - 5", "n - 1"),
        ("scale=6", "scale=7"),
        ("np.abs", "np.sign"),
        ("make(8)", "make(9)"),
        ("x - 9", "x + 9"),
    ],
)
def test_any_change_that_could_alter_a_result_alters_the_digest(old, new, monkeypatch):
    edited = SCRIPT.replace(old, new), HELPERS.replace(old, new)
    assert digest(*edited, monkeypatch) != digest(SCRIPT, HELPERS, monkeypatch)


def test_comments_and_unused_code_do_not(monkeypatch):
    edited = f"# A remark.\nUNUSED = 3\n{SCRIPT}", f"{HELPERS}\ndef other(): pass"
    assert digest(*edited, monkeypatch) == digest(SCRIPT, HELPERS, monkeypatch)


def test_another_process_finds_the_same_digest(tmp_path):
    (tmp_path / "helpers.py").write_text(HELPERS)
    ending = "from designs.simulation.fingerprint import *\nprint(fingerprint(function))"
    (tmp_path / "script.py").write_text(SCRIPT + ending)
    command = [sys.executable, tmp_path / "script.py"]
    first, second = (
        subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second


def test_a_library_function_counts_with_its_arguments():
    digests = [fingerprint(partial(np.linalg.lstsq, rcond=rcond)) for rcond in (1, 1, 2)]
    assert digests[0] == digests[1] != digests[2]
    assert fingerprint(cache(lambda: 1)) != fingerprint(cache(lambda: 2))


def test_what_cannot_be_described_matches_nothing():
    lock = threading.Lock()

    def function():
        return lock

    assert fingerprint(function) != fingerprint(function)
