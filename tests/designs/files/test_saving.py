import csv
import errno
import gzip
import os
import time
import tracemalloc
from types import SimpleNamespace

import networkx
import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import io, sparse

import designs
import expanders
from designs.files.spreadsheet import csv_bytes, write_rows

pytestmark = pytest.mark.usefixtures("folder")
WITH_METADATA = ["npz", "mtx", "mtx.gz", "mat"]
EXACT = [*WITH_METADATA, "npy", "csv", "tsv"]
in_one_folder = settings(suppress_health_check=list(HealthCheck))

VALUES = [
    st.sampled_from([0.0, 1.0]),
    st.integers(0, 6).map(float),
    st.floats(allow_nan=False, allow_infinity=False),
]
matrices = st.sampled_from(VALUES).flatmap(
    lambda values: arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=values)
)
AWKWARD = [
    "",
    " a ",
    "=1+1",
    "'",
    "007",
    "1",
    "2",
    "NA",
    "# x",
    "Total",
    "pool",
    "Tube 1: 4",
    "SEPT2",
    "a,b",
    'a"b',
    "a\r\nb",
    "é",
]
labels = st.sampled_from(AWKWARD) | st.text(
    st.characters(codec="utf-8", min_codepoint=1), max_size=4
)


@pytest.mark.parametrize("extension", EXACT)
@in_one_folder
@given(matrix=matrices)
@example(matrix=np.arange(12.0).reshape(3, 4))
@example(matrix=np.array([[0.0, 1], [0.5, 0.25]]))
@example(matrix=np.array([[0.0, 0.5], [1, 0.25]]))
@example(matrix=np.c_[np.arange(1.0, 7), np.ones(6)])
@example(matrix=np.array([[5.0, 3], [2, 1], [1, 1]]))
@example(matrix=np.array([[1.0, 1, 0, 1], [1, 0, 1, 1], [2, 1, 1, 2]]))
@example(matrix=np.array([[1.1, 1.2, 1.3, 1.4], [1, 0, 1, 1], [0, 1, 1, 0]]))
def test_values_come_back_exactly(extension, matrix):
    designs.save(matrix, f"x.{extension}")
    loaded = designs.load(f"x.{extension}", transpose=False)
    assert np.array_equal(loaded.toarray(), matrix)
    assert (loaded.row_labels, loaded.column_labels) == (None, None)


@pytest.mark.parametrize("extension", [*WITH_METADATA, "csv", "tsv"])
@in_one_folder
@given(matrix=matrices, data=st.data())
def test_labels_come_back_exactly(extension, matrix, data):
    rows, columns = (data.draw(st.none() | st.tuples(*[labels] * side)) for side in matrix.shape)
    designs.save(
        designs.from_matrix(matrix, row_labels=rows, column_labels=columns), f"x.{extension}"
    )
    loaded = designs.load(f"x.{extension}", transpose=False)
    assert np.array_equal(loaded.toarray(), matrix)
    assert (loaded.row_labels, loaded.column_labels) == (rows, columns)


@pytest.mark.parametrize("extension", [*WITH_METADATA, "json"])
@pytest.mark.parametrize(
    "recipe",
    [
        {"family": "guv", "q": 4, "k": 3, "m": 2, "h": 2, "normalize": "l2"},
        {"family": "random", "n": 9, "p": 300, "degree": 3, "seed": 2**100},
        {"family": "gaussian", "n": 4, "p": 9},
    ],
)
def test_the_recipe_travels(extension, recipe):
    design = designs.from_recipe(recipe)
    design = design.annotated(column_labels=[f"sample {j} " for j in range(design.shape[1])])
    assert designs.save(design, f"x.{extension}") == ()
    loaded = designs.load(f"x.{extension}")
    assert (loaded.recipe, loaded.sha256, loaded.notes) == (design.recipe, design.sha256, ())
    assert loaded.column_labels == design.column_labels


@pytest.mark.parametrize("extension", [*EXACT, "json", "alist", "graphml"])
def test_the_same_design_gives_the_same_bytes(extension, code, folder, monkeypatch):
    designs.save(code, f"a.{extension}")
    monkeypatch.setattr(time, "time", lambda: 1e9)
    monkeypatch.setattr(time, "asctime", lambda: "another day")
    designs.save(code, f"B.{extension.upper()}")
    assert (folder / f"a.{extension}").read_bytes() == (
        folder / f"B.{extension.upper()}"
    ).read_bytes()


@pytest.mark.parametrize(
    ("extension", "read"),
    [
        ("npz", lambda path: sparse.load_npz(path).toarray()),
        ("mtx", lambda path: io.mmread(path, spmatrix=False).toarray()),
        ("mtx.gz", lambda path: io.mmread(path, spmatrix=False).toarray()),
        ("mat", lambda path: io.loadmat(path, spmatrix=False)["X"].toarray()),
        ("npy", np.load),
        ("csv", lambda path: np.loadtxt(path, delimiter=",")),
        ("tsv", np.loadtxt),
    ],
)
def test_scipy_alone_opens_a_file_written_in_blocks(extension, read, code, monkeypatch):
    monkeypatch.setattr("designs.design.base.BLOCK_EDGES", 12)
    monkeypatch.setattr("designs.files.formats.npy.BLOCK_EDGES", 40)
    monkeypatch.setattr("designs.files.formats.matrix_market._LINES_AT_ONCE", 5)
    reports = []
    designs.save(code, f"x.{extension}", lambda *report: reports.append(report))
    assert np.array_equal(read(f"x.{extension}"), code.toarray())
    assert reports == sorted(reports)
    assert reports[-1][0] == reports[-1][1]


@pytest.mark.parametrize("extension", ["npz", "mtx"])
def test_writing_holds_only_a_block(extension, folder, monkeypatch):
    monkeypatch.setattr("designs.design.base.BLOCK_EDGES", 2**13)
    graph = expanders.reed_solomon(q=31, k=3)
    designs.save(expanders.reed_solomon(q=31, k=1), f"x.{extension}")  # Imports take memory too.
    tracemalloc.start()
    designs.save(graph, f"x.{extension}")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (folder / f"x.{extension}").stat().st_size / 4


def test_matrix_market_lines_stay_within_the_format(code, folder):
    designs.save(code.annotated(column_labels=["a long name " * 9] * 27), "x.mtx.gz")
    lines = gzip.decompress((folder / "x.mtx.gz").read_bytes()).splitlines()
    assert max(map(len, lines)) <= 1024


def test_an_alist_is_written_as_mackay_defines_it(folder):
    notes = designs.save(0.5 * np.array([[1, 1, 0], [0, 1, 0]]), "x.alist")
    assert (folder / "x.alist").read_text() == "3 2\n2 2\n1 2 0\n2 1\n1 0\n1 2\n0 0\n1 2\n2 0\n"
    assert ["scale was left out" in note and "0.5" in note for note in notes] == [True]
    assert designs.load("x.alist").toarray().tolist() == [[1, 1, 0], [0, 1, 0]]


@in_one_folder
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=5)).filter(np.any))
def test_any_pattern_comes_back_from_an_alist(matrix):
    assert designs.save(matrix, "x.alist") == ()
    assert np.array_equal(designs.load("x.alist").toarray(), matrix)


def test_notes_say_what_was_left_out(code):
    notes = " ".join(designs.save(code.annotated(row_labels=list("abcdefghi")), "x.npy"))
    assert "recipe was left out" in notes
    assert "labels were left out" in notes
    assert "transpose=False" in designs.save(np.ones((3, 2)), "x.csv")[0]


def test_networkx_reads_graphml_back_to_the_graph(code):
    designs.save(code.annotated(row_labels=["<a>\x01", *"bcdefghi"]), "x.graphml")
    graph = networkx.read_graphml("x.graphml")
    assert np.array_equal(expanders.from_networkx(graph).neighbors(), code.graph.neighbors())
    assert {weight for _, _, weight in graph.edges(data="weight")} == {1 / 3}
    assert graph.nodes["27"]["label"] == "<a> "
    with pytest.raises(ValueError, match="only written"):
        designs.load("x.graphml")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("x.xlsx", "the extension must be one of .npz"),
        ("missing/x.mtx", "does not exist"),
        ("x.json", "this design has none"),
        ("x.alist", "only 0 and 1"),
    ],
)
def test_what_cannot_be_written_is_refused(name, message, folder):
    with pytest.raises(ValueError, match=message):
        designs.save([[1, 2, 0]], name)
    assert not list(folder.iterdir())


def test_a_design_too_large_for_the_disk_is_pointed_to_json(code, monkeypatch):
    monkeypatch.setattr("designs.files.saving.disk_usage", lambda path: SimpleNamespace(free=500))
    with pytest.raises(ValueError, match=r"500 B is free; a \.json"):
        designs.save(code, "x.npz")
    assert designs.save(code, "x.json") == ()


@pytest.mark.parametrize("extension", [*EXACT, "alist"])
@pytest.mark.parametrize(
    "fault", [OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), KeyboardInterrupt()]
)
def test_a_failed_write_leaves_the_old_file(extension, fault, code, file, folder):
    def fail(done, total):
        raise fault

    name = file("old", f"x.{extension}")
    with pytest.raises(type(fault)):
        designs.save(code, name, fail)
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [(name, "old")]


@pytest.mark.parametrize("extension", [*EXACT, "json", "alist"])
def test_a_shuffled_design_comes_back(extension):
    design = designs.from_graph(expanders.reed_solomon(q=3, k=3), "binary").shuffled(5).shuffled(1)
    designs.save(design, f"x.{extension}")
    loaded = designs.load(f"x.{extension}")
    assert np.array_equal(loaded.toarray(), design.toarray())
    assert loaded.recipe == (design.recipe if extension in [*WITH_METADATA, "json"] else None)


def test_names_that_a_spreadsheet_would_rewrite_stay_text():
    names = ["007", "1E5", "1234567890123456", "1-2", "SEPT2", "S1", "12"]
    assert csv_bytes(names, []) == b"'007,'1E5,'1234567890123456,'1-2,'SEPT2,S1,12\n"


def test_no_label_of_a_design_starts_a_formula(folder):
    names = ["=A1", "+1", "-x", "@y", " =z"]
    designs.save(designs.from_matrix(np.eye(5), row_labels=names, column_labels=names), "x.csv")
    rows = list(csv.reader((folder / "x.csv").read_text().splitlines()))
    assert {cell[0] for cell in rows[0][1:] + [row[0] for row in rows[1:]]} == {"'"}


def test_results_keep_text_as_text_and_numbers_as_numbers(folder):
    rows = [["=1+1", np.float64(-0.1), None], ["a,\rb", np.int64(-3), 1 / 3]]
    expected = b"'@x,y,z\n'=1+1,-0.1,\n\"a,\rb\",-3,0.3333333333333333\n"
    assert csv_bytes(["@x", "y", "z"], rows) == expected
    write_rows("r.csv", ["@x", "y", "z"], rows)
    assert (folder / "r.csv").read_bytes() == expected
