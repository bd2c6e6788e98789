"""The status is the verdict, whoever reads the output and whatever goes wrong."""

import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import designs
import expanders
from designs.cli import COMMANDS, main
from designs.cli.output import print_json, print_note


def run_process(*arguments, **streams):
    return subprocess.run([sys.executable, "-m", "designs", *arguments], **streams)


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.fixture
def run_as_command(monkeypatch):
    def run(function, charset="utf-8"):
        monkeypatch.setattr(type(main), "get_command", lambda *_: click.command()(function))
        return CliRunner(charset).invoke(main, ["anything"], catch_exceptions=False)

    return run


def test_a_closed_pipe_changes_neither_the_work_nor_the_status(tmp_path, closed_pipe):
    def status(line):
        streams = {"stdout": closed_pipe, "stderr": closed_pipe}
        return run_process(*line.split(), cwd=tmp_path, **streams).returncode

    assert status("build --family gaussian -n 4 -p 3 -o x.npz") == 0
    assert designs.load(tmp_path / "x.npz").sha256 == designs.gaussian(4, 3).sha256
    assert status("verify x.npz -s 1 --constants coherence --require coherence<=1") == 0
    assert status("--help") == 0
    assert status("plan") == 2


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_results_that_cannot_be_stored_are_an_error():
    with open("/dev/full", "wb") as full:
        result = run_process("--version", stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 2
    assert result.stderr.startswith(b"error: standard output: ")


@pytest.mark.parametrize("charset", ["cp1252", "ascii"])
@pytest.mark.parametrize(
    "line",
    [
        "plan -p 1000 -s 2",
        "build -p 100 -s 1 -o y.npz",
        "verify x.npz -s 1 --constants udp",
        "--help",
        *(f"{name} --help" for name in COMMANDS),
    ],
)
def test_commands_stay_readable_in_a_small_encoding(tmp_path, monkeypatch, line, charset):
    monkeypatch.chdir(tmp_path)
    designs.save(expanders.reed_solomon(q=5, k=2), "x.npz")
    result = CliRunner(charset).invoke(main, line.split())
    assert result.exit_code == 0
    # A backslash at the end of a line continues a command.
    text = result.output_bytes.decode(charset).replace("\\\n", "")
    assert "\\" not in text, "a sign has no spelling"


def test_signs_are_spelt_and_labels_stay_distinct(run_as_command):
    def command():
        print_note("‖Xᵀz‖∞ ≤ λ₀ in 10⁻⁵ of Müller's 試料, Δ")
        print_json({"label": "試料 α"})

    result = run_as_command(command, "cp1252")
    expected = r"note: ||X^Tz||inf <= lambda_0 in 10^-5 of Müller's \u8a66\u6599, Delta"
    assert result.stderr_bytes.decode("cp1252").strip() == expected
    assert json.loads(result.stdout_bytes) == {"label": "試料 α"}


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (KeyError("k"), 4),
        (AssertionError(), 4),
        (EOFError(), 4),
        (OverflowError(), 2),
        (BrokenPipeError("a socket"), 2),
        (click.FileError("x"), 2),
        (KeyboardInterrupt(), 130),
    ],
)
def test_no_failure_passes_for_a_verdict(run_as_command, monkeypatch, error, status):
    def command():
        raise error

    monkeypatch.delenv("EXPANDER_DESIGNS_TRACEBACK", raising=False)
    result = run_as_command(command)
    assert result.exit_code == status
    assert result.stderr.startswith("error: ")
    assert "Traceback" not in result.stderr
    monkeypatch.setenv("EXPANDER_DESIGNS_TRACEBACK", "1")
    assert ("Traceback" in run_as_command(command).stderr) == (status == 4)
