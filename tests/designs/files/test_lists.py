"""Text formats that list the non-zeros: alist, pooling lists and MatrixMarket."""

import gzip

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import io, sparse

import designs

COLUMNS = "1 2\n3 1\n1 4\n2 3\n2 4\n3 4\n"
WEIGHTS = "2 2 2 2 2 2\n3 3 3 3\n"
ALIST = f"6 4\n2 3\n{WEIGHTS}{COLUMNS}1 2 3\n1 4 5\n2 4 6\n3 5 6\n"
SHORT = f"6 4\n2 3\n{COLUMNS}"
LIST = "".join(f"S{j} {line}\n" for j, line in enumerate(COLUMNS.splitlines(), 1))
BANNER = "%%MatrixMarket matrix coordinate"
MARKET = f"{BANNER} pattern general\n4 6 12\n" + "".join(
    f"{row} {j}\n" for j, line in enumerate(COLUMNS.splitlines(), 1) for row in line.split()
)
NAMES = ("S1", "S2", "S3", "S4", "S5", "S6")


@pytest.mark.parametrize("name", ["x.txt", "x.a", "x"])
@pytest.mark.parametrize(
    "content",
    [
        ALIST,
        SHORT,
        f"6 4\n2 3\n{WEIGHTS}{COLUMNS}",
        "# a code\n" + ALIST.replace(" ", "\t").replace("\n", " \r\n") + "\r\n",
        MARKET,
        MARKET.replace("general\n", "GENERAL\n%% made by hand\n\n").replace("\n", "\r\n").rstrip(),
    ],
)
def test_the_content_tells_the_format(name, content, file, pattern):
    assert np.array_equal(designs.load(file(content, name)).toarray(), pattern)


@pytest.mark.parametrize("lists", ["1 0\n1 2\n2 0\n1 2\n2 3\n", "1\n1 2\n2\n1 2\n2 3\n"])
def test_an_irregular_alist_with_and_without_padding(lists, file):
    design = designs.load(file(f"3 2\n2 2\n1 2 1\n2 2\n{lists}"))
    assert (design.toarray().tolist(), design.graph) == ([[1, 1, 0], [0, 1, 1]], None)


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        (LIST, NAMES),
        (LIST.replace(" ", ","), NAMES),
        ("Run 3\n" + LIST, NAMES),
        ("Plan\n\nsample;1;2\n" + LIST.replace(" ", ";") + "Total;12;17\n", NAMES),
        (",0,1\n" + LIST.replace(" ", ","), NAMES),
        (LIST.replace("S", ""), None),
        (LIST.replace("S", "90"), ("901", "902", "903", "904", "905", "906")),
        *(
            ("".join(form.format(*line.split()) for line in LIST.splitlines()), NAMES)
            for form in ('{},"{}, {}"\n', "{}: {}, {}\n", "{}\t{},{}\n", "{};{},{}\n", "{} {},{}\n")
        ),
    ],
)
def test_pooling_lists(content, labels, file, pattern):
    design = designs.load(file(content))
    assert np.array_equal(design.toarray(), pattern)
    assert design.column_labels == labels


def test_a_sample_may_be_in_any_number_of_pools(file):
    design = designs.load(file("a,2,,\nb,1,2,3\nc,3,1,\nd,1,,\n"))
    assert design.toarray().tolist() == [[0, 1, 1, 1], [1, 1, 0, 0], [0, 1, 1, 0]]


@pytest.mark.parametrize("layout", [np.array, sparse.coo_array])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
def test_matrix_market_as_scipy_writes_it(layout, symmetry, folder):
    square = np.random.default_rng(0).normal(size=(4, 4))
    matrix = {"general": square[:3], "symmetric": square + square.T}.get(
        symmetry, square - square.T
    )
    with gzip.open("x.mtx.gz", "wb") as packed:
        io.mmwrite(packed, layout(matrix), symmetry=symmetry)
    assert np.array_equal(designs.load("x.mtx.gz").toarray(), matrix)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ALIST.replace("3 1\n", "5 1\n"), "line 6: a row must be from 1 to 4, got 5"),
        (ALIST.replace("3 1\n", "1 1\n"), "line 6: a row must not be listed twice"),
        (ALIST.replace("3 1\n", "3 x\n"), "line 6: an alist holds only counts"),
        (ALIST.replace("3 1\n", "3\n"), "line 7: the list must end where its weight says"),
        (ALIST.replace("3 1\n", "4 1\n"), "line 4: a row's weight must fit"),
        (ALIST.replace("1 4 5", "1 4 6"), "line 12: the row's list must agree"),
        (ALIST[:-6], "cut short"),
        (SHORT[:-4], "declares 6 columns, but lists 5"),
        (SHORT[:-3], "line 8: is cut short"),
        (SHORT.replace("6 4", "6 1000000000"), "more rows or columns than entries"),
        (LIST.replace("S1 1 2", "S1 x 2"), "line 1: must give a sample's name"),
        (LIST.replace("S2 3 1", "S2 3 3"), "line 2: a pool is listed twice"),
        (LIST.replace("S2 3 1", "S2 3 0"), "line 2: pools are counted from 1"),
        (LIST.replace("S2 3 1", "S2 3 999999999"), "more rows or columns than entries"),
        (LIST.replace("S4", "S2"), "line 4: the sample 'S2' is listed again"),
        (LIST[:-3], "line 6: is cut short"),
        ("a 1 2 3\nb 2 4 5\n", "pooling list or a table"),
        (MARKET.replace("\n3 2\n", "\n% c\n5 2\n"), "line 6: the row must be from 1 to 4"),
        (MARKET.replace("\n3 2\n", "\n3 0\n"), "line 5: the column must be from 1 to 6"),
        (MARKET.replace("\n3 2\n", "\n1 2\n"), "row 1, column 2 .* listed twice"),
        (MARKET.replace("\n3 2\n", "\n3 2 0.5\n"), "line 5: must give row, column, got"),
        (MARKET.replace("\n3 2\n", "\n3 2.7\n"), "line 5: must give row, column, got"),
        (MARKET + "4 1\n", "line 15: is past the 12 entries"),
        (MARKET[:-4], "has 11 of 12 entries"),
        (MARKET.replace("4 6 12", "4 6 999999999999"), "more than the file could hold"),
        (f"{BANNER} real general\n2 3 2\n1 1 1\n2 2 0,5\n", "line 4: must give row, column, value"),
        (f"{BANNER} real general\n2 3 1\n2 3 nan\n", "row 2, column 3 .* got nan"),
        (f"{BANNER} complex general\n2 3 1\n2 3 1 1\n", "got 'complex'"),
        (f"{BANNER} real symmetric\n2 3 1\n2 1 1\n", "must be square"),
        (f"{BANNER} real general\n", "cut short"),
    ],
)
def test_faults_are_named_with_their_place(content, message, file):
    with pytest.raises(ValueError, match=f"x.txt: .*{message}"):
        designs.load(file(content))


TABLE = 'Plan\n,a,"b c",d\nr,1,0,0.5\ns,0,1,1e3\n'
pieces = st.sampled_from([*'019,;\t \n"#-.ex%', "", "nan", "9" * 12, "9" * 30, "\0", "é"])
mutations = st.lists(
    st.tuples(st.integers(0, 200), st.integers(0, 4), pieces), min_size=1, max_size=3
)
in_one_folder = settings(max_examples=100, suppress_health_check=list(HealthCheck))


def mutated(content, changes):
    for place, length, piece in changes:
        start = place % len(content)
        content = content[:start] + piece + content[start + length :]
    return content


def outcome(read, *arguments):
    try:
        return read(*arguments)
    except ValueError as error:
        return str(error)


@pytest.mark.parametrize("content", [SHORT, LIST, MARKET, TABLE, "y\n0,5\n1,25\n0\n2,5\n"])
@in_one_folder
@given(changes=mutations)
def test_a_mutated_file_gives_values_or_one_line(content, changes, file, pattern):
    name = file(mutated(content, changes))
    for result in (
        outcome(lambda: designs.load(name).tocsc().data),
        outcome(lambda: designs.load_measurements(name, pattern).values),
    ):
        if isinstance(result, str):
            assert result.startswith("x.txt: ")
            assert "\n" not in result
        else:
            assert not np.isinf(result).any()


@in_one_folder
@given(changes=mutations.map(lambda changes: changes[:1]))
def test_one_mutation_never_turns_a_full_alist_into_another_matrix(changes, file, pattern):
    result = outcome(designs.load, file(mutated(ALIST, changes), "x.alist"))
    assert isinstance(result, str) or np.array_equal(result.toarray(), pattern)
