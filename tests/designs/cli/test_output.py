import re
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from designs.cli import output
from designs.cli.layout import table_lines

PROSE = "a proved expander with all of its seeds and then some more words " * 3


def test_a_table_wraps_its_prose_and_keeps_its_intervals(capsys):
    interval = "[0.1234567, 0.2345678]"
    output.print_table(["name", "value", "method"], [["udp", interval, PROSE]])
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) == 100
    assert interval in lines[2]
    assert " ".join(lines[2:]).split()[3:] == PROSE.split()


def test_columns_that_do_not_fit_continue_below_with_their_keys(capsys):
    numbers = [str(2**62 + place) for place in range(9)]
    output.print_table(["fit", "loss", *"abcdefghi"], [["lasso", "l1", *numbers]], keys=2)
    rows = [table.splitlines()[2].split() for table in capsys.readouterr().out.split("\n\n")]
    assert len(rows) == 3
    assert all(row[:2] == ["lasso", "l1"] for row in rows)
    assert [number for row in rows for number in row[2:]] == numbers


@given(
    st.lists(st.text("ab 試\n", max_size=150) | st.integers(0, 2**63).map(str), min_size=1),
    st.integers(60, 100),
)
def test_any_row_fits_and_no_number_is_folded(row, width):
    lines = list(table_lines([["heading"] * len(row), row], width, 1, "-"))
    assert max(map(cell_len, lines)) <= width
    assert set(filter(str.isdigit, row)) <= set(" ".join(lines).split())
    assert "".join(lines).count("試") >= "".join(row).count("試")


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
