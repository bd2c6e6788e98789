"""Tables of values as people save them."""

import numpy as np
import pytest
from openpyxl import Workbook

import designs

POOLS = ("pool é", "pool 2", "−3 °C", "D")
SAMPLES = ("S 1", "S 2", "S 3", "S 4", "105", "S 6")
REALS = np.arange(-11.5, 12).reshape(4, 6) * [1, 0.5, 0.25, 0.125, 1, 1.5]
COUNT = list(range(7))

# The header, the first cells of each row, and the labels that they should give.
LAYOUTS = {
    "bare": (None, [[]] * 4, None, None),
    "pandas": (["", *COUNT[:6]], [[i] for i in range(4)], None, None),
    "pandas without index": (COUNT[:6], [[]] * 4, None, None),
    "pandas without header": (None, [[i] for i in range(4)], None, None),
    "pandas with a named index": (["well", *COUNT[:6]], [[i] for i in range(4)], None, None),
    "counted from 1": (["", *COUNT[1:]], [[i + 1] for i in range(4)], None, None),
    "R": (SAMPLES, [[i + 1] for i in range(4)], None, SAMPLES),
    "header": (SAMPLES, [[]] * 4, None, SAMPLES),
    "row names": (None, [[name] for name in POOLS], POOLS, None),
    "both": (["name", *SAMPLES], [[name] for name in POOLS], POOLS, SAMPLES),
    "index and names": (["", "pool", *SAMPLES], list(enumerate(POOLS)), POOLS, SAMPLES),
    "barcodes": (
        ["", *range(90, 30, -10)],
        [[7], [5], [8], [2]],
        tuple("7582"),
        ("90", "80", "70", "60", "50", "40"),
    ),
}


def grid(layout, matrix):
    header, sides, _, _ = LAYOUTS[layout]
    body = [[*side, *row] for side, row in zip(sides, matrix.tolist(), strict=True)]
    return ([list(header)] if header else []) + body


def text(rows, delimiter=",", mark="."):
    def cell(value):
        if isinstance(value, str):
            return f'"{value}"' if delimiter in value or (delimiter == " " and not value) else value
        return str(value).replace(".", mark)

    return "".join(delimiter.join(map(cell, row)) + "\n" for row in rows)


def assert_read(name, layout, matrix):
    design = designs.load(name)
    assert design.toarray().tolist() == matrix.tolist()
    assert (design.row_labels, design.column_labels) == LAYOUTS[layout][2:]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dialect", [",.", ";,", ";.", "\t.", "\t,", " .", " ,", "|."])
def test_layouts_in_every_dialect(layout, dialect, file, pattern):
    for matrix in (pattern, pattern / 2, REALS):
        assert_read(file(text(grid(layout, matrix), *dialect)), layout, matrix)


HABITS = {
    "CRLF": lambda clean: clean.replace("\n", "\r\n"),
    "CR": lambda clean: clean.replace("\n", "\r"),
    "no last line break": str.rstrip,
    "title": lambda clean: f"Pooling plan, run 3\n\n{clean}",
    "padded title": lambda clean: f"Plan,,,,,,\n,,,,,,\n{clean}",
    "comments": lambda clean: f'# a 6" plate\n{clean}# end\n',
    "footer": lambda clean: f"{clean}\nChecked, and found right\n",
    "blank lines": lambda clean: clean.replace("\n", "\n \n"),
    "trailing separators": lambda clean: clean.replace("\n", ",,\n"),
    "spaces": lambda clean: clean.replace(",", " , "),
    "quotes": lambda clean: text(
        [[f'"{cell}"' for cell in line.split(",")] for line in clean.splitlines()]
    ),
    "margin": lambda clean: "".join(f",,{line}\n" for line in clean.splitlines()),
}


@pytest.mark.parametrize("layout", ["bare", "pandas", "pandas without index", "both", "row names"])
@pytest.mark.parametrize("habit", HABITS)
def test_habits_change_nothing(layout, habit, file, pattern):
    assert_read(file(HABITS[habit](text(grid(layout, pattern))), "X.CSV"), layout, pattern)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding, file):
    design = designs.load(file("été;1;0;1\nµ – 5 €;0;1;1\n", encoding=encoding))
    assert design.row_labels == ("été", "µ – 5 €")
    assert designs.load(file("1;0;1\n0;1;1\n", encoding=encoding)).shape == (2, 3)


@pytest.mark.parametrize("layout", [layout for layout in LAYOUTS if layout != "R"])
def test_workbooks_follow_the_same_rules(layout, pattern, folder):
    book = Workbook()
    book.active.append(["About this plan"])
    sheet = book.create_sheet("plan")
    for row in [["Title"], [], *([None, *row] for row in grid(layout, pattern))]:
        sheet.append(row)
    book.save("x.XLSX")
    assert_read("x.XLSX", layout, pattern)


def test_utf_8_is_never_judged_by_its_language(file):
    assert designs.load(file("bµ\x01±,1,0,1\nc,0,1,1\n")).row_labels == ("bµ\x01±", "c")


def test_several_sheets_of_numbers_are_listed(folder):
    book = Workbook()
    book.active.append([1, 0, 1])
    book.create_sheet("second").append([0, 1])
    book.save("x.xlsx")
    with pytest.raises(ValueError, match=r"Sheet \(1 × 3\), second \(1 × 2\)"):
        designs.load("x.xlsx")
    assert designs.load("x.xlsx:second").toarray().tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("0,1,1\n1,0,1\n", [[0, 1, 1], [1, 0, 1]]),
        ("1,2,3\n4,5,6\n", [[1, 2, 3], [4, 5, 6]]),
        ("0.0,1.0,2.0\n3.0,4.0,5.0\n", [[0, 1, 2], [3, 4, 5]]),
        ("TRUE,FALSE,True\nfalse,TRUE,TRUE\n", [[1, 0, 1], [0, 1, 1]]),
        ("  1.0e+00 \t0  −2\n  0\t1D-1 .5\n", [[1, 0, -2], [0, 0.1, 0.5]]),
        (
            "1,0.5,2.0,1.5\n2,0.1,0.2,0.3\n3,4.5,0.0,1.0\n",
            [[0.5, 2, 1.5], [0.1, 0.2, 0.3], [4.5, 0, 1]],
        ),
        ("#1,1,0,1\n#2,0,1,1\n", [[1, 0, 1], [0, 1, 1]]),
        ("1_1,1,0,1\n1_2,0,1,1\n", [[1, 0, 1], [0, 1, 1]]),
        ("1,250;0;1\n0;1,500;1\n", [[1.25, 0, 1], [0, 1.5, 1]]),
        ("1.234,5;0;1\n0;2 000;1\n", [[1234.5, 0, 1], [0, 2000, 1]]),
        (",a,b,c,Total\nr,1,0,1,2\ns,0,1,1,2\nTotal,1,1,2,4\n", [[1, 0, 1], [0, 1, 1]]),
        (",a,b,c,d,e\nno,1,2,3,4,5\nr,0,1,1,0,1\n", [[0, 1, 1, 0, 1]]),
        (",a,b,c\nr,1,2,3\ns,4,5,6\n", [[1, 2, 3], [4, 5, 6]]),
    ],
)
def test_values_that_look_like_something_else(content, expected, file):
    assert designs.load(file(content)).toarray().tolist() == expected


def test_wide_quoted_rows(file):
    matrix = np.eye(3, 40_000, dtype=int)
    content = text([[f'"{value}.0"' for value in row] for row in matrix.tolist()], ";")
    assert np.array_equal(designs.load(file(content)).toarray(), matrix)


def test_a_tall_table_needs_to_be_told(file, pattern):
    name = file(text(zip(*grid("both", pattern), strict=True)))
    with pytest.raises(ValueError, match=r"6 × 4.*transpose=True.*transpose=False"):
        designs.load(name)
    assert designs.load(name, transpose=False).row_labels == SAMPLES
    design = designs.load(name, transpose=True)
    assert (design.toarray().tolist(), design.row_labels) == (pattern.tolist(), POOLS)


def test_rounded_values_are_still_a_graph(code, file):
    design = designs.load(file(text(code.toarray().round(3).tolist())))
    assert np.array_equal(design.graph.neighbors(), code.graph.neighbors())
    assert design.scale == 0.333


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,0,1,1\n0,1\n1,1,0,0\n", "line 2 ends at cell 2, and others at 4"),
        ("1,0,1\n0,1,0,1\n1,1,0,0\n", "line 1 ends at cell 3"),
        ("a,1,0,1\nb,0,1,1\nc\n", "line 3 ends at cell 1"),
        ("a,b,c\n1,0,1,0\n1,1,0,1\n", "line 1 has 3 names for 4 columns"),
        ("1,0,x,1\n0,1,1,0\n", "line 1, column 3 .* got 'x'"),
        ("l,0,1,1\n0,1,1,0\n1,1,0,0\n", "line 1, column 1 .* got 'l'"),
        (",0.5,0.25\n0.1,0.2,0.3\n", "line 1, column 1 .* an empty cell"),
        ("1,,0,1\n0,,1,1\n", "line 1, column 2 .* an empty cell"),
        ("NA,NA,NA\n0,1,1\n", "line 1, column 1 .* got 'NA'"),
        ("nan,1,0\ninf,0,1\n", "line 1, column 1 .* got 'nan'"),
        ("(1+2j),1,0\n(0+1j),0,1\n", r"line 1, column 1 .* got '\(1\+2j\)'"),
        ("1,0,1\n0,1_0,1e999\n", "line 2, column 2"),
        ("p,a,b,c\nq,x,x,x\nr,1,0,1\n", "line 2, column 2"),
        ("0,5;1;0\n0.5;0;1\n", "use one mark"),
        ("1,250\t0\t1\n0\t1\t1\n", "'1,250'.*decimals or thousands"),
        ("1.250;0;1\n0;1;1\n", "'1.250'.*decimals or thousands"),
        ("10,20,35,40,55\n0.5,0.1,0.2,0.3,0.4\n", "line 1 .* names or values"),
        ("r,1,0,1\ns,0,1,1\nsum,1,1,7\n", "no true total"),
        ('1,0,1\n# see,"notes\n0,1,1\n', "line 2: a quote is left open"),
        ("a,b\nc,d\n", "no table of numbers"),
        (" \n\n", "is empty"),
    ],
)
def test_faults_are_named_with_their_place(content, message, file):
    with pytest.raises(ValueError, match=f"x.txt: .*{message}"):
        designs.load(file(content))
