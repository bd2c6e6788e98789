import numpy as np
import pytest
from openpyxl import Workbook
from scipy import io

import designs

Y = [0.5, 0.0, -1.25, 2.0]


@pytest.fixture
def labelled(pattern):
    return designs.from_matrix(pattern, row_labels=["pool é", "B", "C", "D"])


@pytest.mark.parametrize(
    "content",
    [
        "0.5\n0\n-1.25\n2\n",
        "0.5,0,-1.25,2",
        "0.5 0 -1.25 2\n",
        "0,5;0;-1,25;2;\n",
        "0,5 0 -1,25 2\n",
        "0,5\n0\n-1,25\n2\n",
        "0,5;\n0,0;\n-1,25;\n2,0;\n",
        "0.5,\n0,\n-1.25,\n2,\n",
        "Run 3\n\ny\n0,5\n0,0\n-1,25\n2,0\n",
        '"0,5"\n"0,0"\n"-1,25"\n"2,0"\n',
        "0\n0.5\n0.0\n-1.25\n2.0\n",
        ",0\n0,0.5\n1,0.0\n2,-1.25\n3,2.0\n",
        "0,1,2,3\n0.5,0.0,-1.25,2.0\n",
        ",0,1,2,3\n0,0.5,0.0,-1.25,2.0\n",
        '"x"\n"1" 0.5\n"2" 0\n"3" -1.25\n"4" 2\n',
        "0.0e0 0.5\n1.0e0 0\n2.0e0 -1.25\n3.0e0 2\n",
        "y,0.5,0,-1.25,2\n",
        "4,2\n1,0.5\n3,-1.25\n2,0\n",
        "well,y\nP3,-1.25\nP1,0.5\nP2,0\nP4,2\n",
        "y,pool\n2,4\n0.5,1\n0,2\n-1.25,3\n",
        "id,y\n17,0.5\n5,0\n90,-1.25\n8,2\n",
        "A 0,5\nB 0,0\nC -1,25\nD 2,0\n",
    ],
)
def test_one_vector_however_it_is_saved(content, file, pattern):
    values = designs.load_measurements(file(content), pattern).values
    assert (values.dtype, values.tolist()) == (np.float64, [[value] for value in Y])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1\n2\n3\n4\n", [[1], [2], [3], [4]]),
        ("0,1,2,3\n", [[0], [1], [2], [3]]),
        ("0,1\n1,0\n2,5\n3,7\n", [[1], [0], [5], [7]]),
        ("pool 1,5\npool 2,0\npool 3,1\npool 4,1\n", [[5], [0], [1], [1]]),
        ("blank,sample\n0,3\n0,5\n2,9\n0,7\n", [[0, 3], [0, 5], [2, 9], [0, 7]]),
        ("a,b\n0,1\n0,5\n2,5\n0,7\n", [[0, 1], [0, 5], [2, 5], [0, 7]]),
        ("1,2,3\n0,0,1\n5,0,1\n5,2,2\n", [[1, 2, 3], [0, 0, 1], [5, 0, 1], [5, 2, 2]]),
        ("0,1\n0,1\n0,0\n5,0\n5,2\n".replace(",", ";"), [[0, 1], [0, 0], [5, 0], [5, 2]]),
    ],
)
def test_counts_are_not_taken_for_an_index(content, expected, file, pattern):
    assert designs.load_measurements(file(content), pattern).values.tolist() == expected


@pytest.mark.parametrize(
    "content",
    [
        "pool,am,pm\nD,2,4\nB,0,0\npool é,0.5,1\nC,-1.25,-2.5\n",
        ",D,B,pool é,C\nam,2,0,0.5,-1.25\npm,4,0,1,-2.5\n",
        "am,pm,pool,remark\n2,4,D,ok\n0,0,B,ok\n0.5,1,pool é,ok\n-1.25,-2.5,C,ok\n",
        ",pool,am,pm\n0,d,2,4\n1,b,0,0\n2,POOL\xa0e\u0301,0.5,1\n3,c,-1.25,-2.5\n",
    ],
)
def test_labelled_values_go_to_their_rows(content, file, labelled):
    found = designs.load_measurements(file(content), labelled)
    assert found.values.tolist() == [[value, 2 * value] for value in Y]
    assert found.names == ("am", "pm")


def test_labels_that_are_numbers_match_before_they_count(file, pattern):
    design = designs.from_matrix(pattern, row_labels=["2", "1", "4", "3"])
    found = designs.load_measurements(file("1,0\n2,0.5\n3,2\n4,-1.25\n"), design)
    assert found.values[:, 0].tolist() == Y


def test_labels_decide_which_way_a_square_table_lies(file, labelled):
    name = file("D,C,B,pool é\n" + "2,-1.25,0,0.5\n" * 4)
    assert designs.load_measurements(name, labelled).values.T.tolist() == [Y] * 4


def test_labels_that_cannot_be_used_are_reported(file, pattern):
    found = designs.load_measurements(file("d,0.5\nc,0\nb,-1.25\na,2\n"), pattern)
    assert found.values[:, 0].tolist() == Y
    assert "file order" in found.notes[0]


@pytest.mark.parametrize("rows", [np.array([Y]), np.array([Y]).T, np.array([Y, Y[::-1]])])
def test_other_formats(rows, folder, pattern):
    np.save("y.npy", rows.squeeze())
    io.savemat("y.mat", {"y": rows})
    io.mmwrite("y.mtx", rows)
    book = Workbook()
    for row in rows.tolist():
        book.active.append(row)
    book.save("y.xlsx")
    for extension in ("npy", "mat", "mtx", "xlsx"):
        values = designs.load_measurements(f"y.{extension}", pattern).values
        assert np.array_equal(values, rows if len(rows) == 4 else rows.T)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1.5\n2\n3\n", "has 3 values, but the design has 4 rows"),
        ("0.0\n1.5\n2.5\n3.5\n4.5\n", "has 5 values, but the design has 4 rows"),
        ("0\n3\n0\n1\n1\n", "has 5 values.*heading from pandas"),
        ("0\n1.5\n2.5\n3.5\n", "names or values"),
        ("1,5\n1,5\n2,25\n7,5\n", "line 1: '1,5' may be one number with a decimal comma, or two"),
        ("1.5\ninf\n2\n3\n", "line 2, column 1 must be a finite"),
        ("A,1\nB,1.5\nC,2\nD,3\n", "unknown row 'A'"),
        ("B,1\nB,1.5\nC,2\nD,3\n", "has 'B' 2 times"),
    ],
)
def test_faults_are_named(content, message, file, labelled):
    with pytest.raises(ValueError, match=f"x.txt: .*{message}"):
        designs.load_measurements(file(content), labelled)


def test_a_long_row(file):
    y = np.random.default_rng(0).normal(size=20_000)
    name = file(",".join(map(repr, y.tolist())))
    assert np.array_equal(designs.load_measurements(name, np.ones((len(y), 1))).values[:, 0], y)
