from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import designs
import expanders
from designs.design.differences import differences
from designs.testing import design_matrices

X = designs.from_graph(expanders.reed_solomon(5, 3, 4, 60), "binary").toarray()
LABELS = {"row_labels": [f"P{i}" for i in range(20)], "column_labels": [f"S{j}" for j in range(60)]}
ROWS, COLUMNS = (np.random.default_rng(0).permutation(size) for size in X.shape)


def cut(matrix, row=6, column=1):
    matrix = matrix.copy()
    matrix[row, column] = 0
    return matrix


@pytest.fixture
def diff(cli):
    def run(first, second, status=1):
        designs.save(first, "a.npz")
        designs.save(second, "b.csv")
        return " ".join(cli("diff", "a.npz", "b.csv", status=status).stdout.split())

    return run


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (cut(X), "differ: column 1, row 6 is 1 in A and 0 in B"),
        (X / 3, "only the scale differs B is 0.333333333333333 times A"),
        (cut(X) / 4, "0.25 times A in most entries column 1, row 6 is 1 in A and 0 in B"),
        (X[:, [1, 0, *range(2, 60)]], "columns in another order, which moves 0 to place 1, 1 to"),
        (X[ROWS], "only the order differs B has the rows in another order"),
        (-2 * X[ROWS][:, COLUMNS], "only the scale and the order differ B is -2 times A"),
        (X * (-1) ** np.arange(60), "differ: 120 entries differ, in columns 1, 3, 5"),
        (np.delete(X, 7, axis=0), "differ: only A has row 7"),
        (np.delete(cut(X), [7, 9], axis=0), "only A has rows 7, 9 column 1, row 6 is 1 in A"),
        (np.insert(X, 3, 1, axis=1), "differ: only B has column 3"),
        (cut(cut(X), 0, 0), "2 entries differ, in columns 0, 1, and in rows 0, 6"),
        (X + np.eye(20, 60) * X * 1e-15, "column 0, row 0 is 1.0 in A and 1.000000000000001 in B"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_difference_is_named(diff, second, words):
    assert words in diff(X, second)


def test_labels_decide_what_is_compared(diff):
    first = designs.from_matrix(X, **LABELS)
    assert diff(first, X, status=0).endswith("The matrices are equal.")
    assert "only the order differs" in diff(first, first[ROWS][:, COLUMNS])
    damaged = designs.from_matrix(cut(X), **LABELS)[1:][:, COLUMNS]
    assert "only A has row 'P0'" in diff(first, damaged)
    assert diff(first, damaged).endswith("column 'S1', row 'P6' is 1 in A and 0 in B")
    swapped = first.annotated(column_labels=["S1", "S0", *first.column_labels[2:]])
    assert "16 entries differ, in columns 'S0', 'S1'" in diff(first, swapped)
    renamed = first.annotated(column_labels=["new", *first.column_labels[1:]])
    assert "column 'S0' of A is called 'new' in B" in diff(first, renamed, status=0)


def test_reading_options_go_to_the_table(cli, cli_json):
    designs.save(np.array([[1, 1, 0], [0, 1, 1]]), "a.npz")
    Path("b.txt").write_text("1 0\n1 1\n1 1\n")
    found = cli_json("diff", "b.txt", "a.npz", "--transpose", "--layout", "table", status=1)
    assert found["entries"] == [{"row": 0, "column": 2, "first": 1.0, "second": 0.0}]
    assert (found["equal"], found["only"], found["columns"]["changed"]) == (False, None, [2])


def test_designs_that_are_never_stored():
    large = designs.from_graph(expanders.reed_solomon(101, 6, 8))
    assert differences(large, large).equal
    assert differences(large, large.shuffled().normalized("binary")).only == ["scale", "order"]
    found = differences(large, designs.from_graph(expanders.reed_solomon(101, 6, 9)))
    assert found.compared_columns
    assert found.rows.only_in_second == list(range(808, 909))


def test_a_difference_that_is_certain_is_reported_at_any_size(cli, cli_json):
    for name, p in (("a.json", 10**8), ("b.json", 10**9)):
        designs.save(designs.from_graph(expanders.reed_solomon(101, 6, 8, p)), name)
    assert "in their number of columns" in cli("diff", "a.json", "b.json", status=1).stdout
    found = cli_json("diff", "a.json", "b.json", status=1)
    assert (found["equal"], found["only"]) == (False, None)


def test_designs_that_agree_as_far_as_they_are_read_are_not_called_equal():
    first = designs.from_graph(expanders.reed_solomon(101, 6, 8, 10**8))
    second = designs.from_graph(expanders.reed_solomon(101, 5, 8, 10**8))
    with pytest.raises(ValueError, match="agree in their first 16,384 columns"):
        differences(first, second)


def test_designs_with_very_many_rows_are_compared_by_recipe_or_refused():
    first, second = (
        designs.from_graph(expanders.guv(1024, 2, 4, h, degree=2, p=2000)) for h in (2, 3)
    )
    assert differences(first, first).equal
    with pytest.raises(ValueError, match="comparing designs of 2,199,023,255,552 rows"):
        differences(first, second)


@given(design_matrices(5, 5), design_matrices(5, 5), st.randoms())
def test_the_verdicts_are_true_of_any_two_matrices(first, second, random):
    a, b = first.toarray(), second.toarray()
    assert differences(first, second).equal == np.array_equal(a, b)
    moved = a[:, random.sample(range(a.shape[1]), a.shape[1])]
    only = differences(first, designs.from_matrix(moved)).only
    assert only is not None
    assert (only == []) == np.array_equal(a, moved)
