import io
import re
from contextlib import redirect_stdout
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from designs.cli import output

PROSE = "a proved expander with all of its seeds and then some more words " * 3


def test_a_table_wraps_its_prose_and_keeps_its_intervals(capsys):
    interval = "[0.1234567, 0.2345678]"
    output.print_table(["name", "value", "method"], [["udp", interval, PROSE]])
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) == 100
    assert interval in lines[2]
    assert " ".join(lines[2:]).split()[3:] == PROSE.split()


def test_a_name_in_a_table_is_not_read_as_markup(capsys):
    output.print_table(["[b]sample"], [["[red]x[/red] :smile:"]])
    assert capsys.readouterr().out.splitlines()[::2] == ["[b]sample", "[red]x[/red] :smile:"]


@given(st.lists(st.text("ab 試\n", max_size=150) | st.integers(0, 2**63).map(str), min_size=1))
def test_a_table_loses_no_text_and_folds_no_number(row):
    with redirect_stdout(io.StringIO()) as printed:
        output.print_table(["heading"] * len(row), [row])
    assert set(filter(str.isdigit, row)) <= set(printed.getvalue().split())
    assert printed.getvalue().count("試") == "".join(row).count("試")


def test_a_paragraph_keeps_its_indentation_and_its_paths(capsys):
    path = "/long-folder" * 12
    output.print_paragraph(f"  {PROSE}\n\n{path}", indent=" ")
    first, second, *_, blank, last = capsys.readouterr().out.splitlines()
    assert re.match(r"  \w", first)
    assert re.match(r"   \w", second)
    assert 90 < len(first) <= 100
    assert (blank, last) == ("", path)


@pytest.mark.parametrize(("count", "shown"), [((3, 1000), "3 of 1,000 done"), (None, "still")])
def test_progress_without_a_terminal_comes_in_lines(monkeypatch, count, shown):
    printed = Event()

    def watch(text, err):
        if err and text.startswith(f"trials: {shown}"):
            printed.set()

    monkeypatch.setattr(output, "_SECONDS_BETWEEN_PROGRESS_LINES", 0.001)
    monkeypatch.setattr(output, "print_paragraph", watch)
    with output.progress_bar("trials") as report:
        if count:
            report(*count)
        assert printed.wait(60)


def test_quick_work_prints_no_progress(capsys):
    with output.progress_bar("trials") as report:
        report(1, 1)
    assert capsys.readouterr() == ("", "")
