"""Binary formats, and what a recipe in a file is worth."""

import json
import pickle
import re
import struct
from io import BytesIO

import h5py
import numpy as np
import pytest
from numpy.lib import format as npy_format
from scipy import io, sparse

import designs

pytestmark = pytest.mark.usefixtures("folder")


def edited(design, metadata=(), **arrays):
    designs.save(design, "x.npz")
    with np.load("x.npz") as archive:
        stored = dict(archive)
    fields = {**json.loads(str(stored["expander_designs"])), **dict(metadata)}
    np.savez("x.npz", **{**stored, "expander_designs": json.dumps(fields), **arrays})
    return "x.npz"


def write_mat73(name, **variables):
    with h5py.File(name, "w", userblock_size=512) as store:
        for key, matrix in variables.items():
            if isinstance(matrix, dict):
                store.create_group(key).attrs["MATLAB_class"] = np.bytes_("struct")
                for field, value in matrix.items():
                    item = store[key].create_dataset(field, data=value.T)
                    item.attrs["MATLAB_class"] = np.bytes_("double")
            elif sparse.issparse(matrix):
                item = store.create_group(key)
                item.attrs["MATLAB_sparse"] = np.uint64(matrix.shape[0])
                item["data"], item["ir"] = matrix.data, matrix.indices.astype(np.uint64)
                item["jc"] = matrix.indptr.astype(np.uint64)
            else:
                item = store.create_dataset(key, data=matrix.T, compression="gzip")
            store[key].attrs.setdefault("MATLAB_class", np.bytes_("double"))
    with open(name, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def test_a_recipe_that_gives_the_matrix_earns_its_theorem(code):
    assert designs.load(edited(code)).graph.overlap_bound == 2


@pytest.mark.parametrize("part", ["indices", "data"])
def test_one_changed_entry_costs_the_recipe(code, part):
    matrix = code.tocsc()
    getattr(matrix, part)[-1] = {"indices": 6 + (matrix.indices[-1] + 1) % 3, "data": 0.3}[part]
    loaded = designs.load(edited(code, **{part: getattr(matrix, part)}))
    assert np.array_equal(loaded.toarray(), matrix.toarray())
    assert loaded.recipe is None
    assert loaded.graph is None or loaded.graph.overlap_bound == 3
    assert re.search(r"column 26, row \d is \S+ in the recipe and \S+ in the file", loaded.notes[0])


def test_a_missing_entry_is_named(code):
    data = code.tocsc().data
    data[3] = 0
    row = code.tocsc().indices[3]
    note = designs.load(edited(code, data=data)).notes[0]
    assert f"column 1, row {row} is 0.333333 in the recipe and 0 in the file" in note


@pytest.mark.parametrize(
    "recipe",
    [
        {"family": "random", "n": 9, "p": 10**8, "degree": 3},
        {"family": "greedy", "n": 5000, "p": 27, "degree": 3},
        {"family": "gaussian", "n": 10**4, "p": 10**5},
        {"family": "reed-solomon", "q": 2**31 - 1, "k": 2, "degree": 3, "p": 27},
        "reed-solomon",
    ],
)
def test_a_recipe_that_lies_about_its_size_is_not_built(code, recipe, monkeypatch):
    monkeypatch.setattr("designs.files.loading.from_recipe", lambda _: pytest.fail("it was built"))
    loaded = designs.load(edited(code, {"recipe": recipe}))
    assert (loaded.sha256, loaded.recipe, len(loaded.notes)) == (code.sha256, None, 1)


@pytest.mark.parametrize(
    "recipe", [{"family": "reed-solomon", "q": 3, "k": 30}, {"family": "new"}, {"version": 2}]
)
def test_any_other_false_recipe_is_dropped(code, recipe):
    loaded = designs.load(edited(code, {"recipe": recipe}))
    assert (loaded.sha256, loaded.recipe, len(loaded.notes)) == (code.sha256, None, 1)


def test_transposing_moves_the_labels_and_drops_the_recipe(code):
    loaded = designs.load(edited(code.annotated(row_labels=list("abcdefghi"))), transpose=True)
    assert np.array_equal(loaded.toarray(), code.toarray().T)
    assert (loaded.column_labels, loaded.recipe) == (tuple("abcdefghi"), None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"metadata": {"format_version": 2}}, "version 2 needs a newer"),
        ({"metadata": {"row_labels": ["a"]}}, "must be 9 row labels"),
        ({"indices": np.full(81, 9)}, "indices must be < 9"),
        ({"indices": np.full(81, -1)}, "indices must be >= 0"),
        ({"indices": np.zeros(81, int)}, r"row 1, column 1 \(counted from 1\) is listed twice"),
        ({"indptr": np.r_[0, 9, 3, np.arange(9, 82, 3)]}, "must not decrease"),
        ({"indptr": np.minimum(np.arange(0, 82, 3), 78)}, "must end at"),
        ({"data": np.r_[np.ones(80), np.inf]}, "column 27 .* finite number, got inf"),
        ({"data": np.ones(81) * 1j}, "complex"),
        ({"shape": np.array([10**9, 27])}, "more rows or columns than entries"),
        ({"shape": np.array([10**12, 27])}, "at most 2,147,483,647"),
    ],
)
def test_a_faulty_archive_is_refused(code, change, message):
    with pytest.raises(ValueError, match=f"x.npz: .*{message}"):
        designs.load(edited(code, **change))


def test_a_bare_recipe_loads_at_any_size(file):
    name = file('{"family": "reed-solomon", "q": 179, "k": 8}', "x.json", "utf-8-sig")
    assert designs.load(name).shape == (179**2, 179**8)
    with pytest.raises(ValueError, match="cannot be transposed"):
        designs.load(name, transpose=True)
    with pytest.raises(ValueError, match="holds no recipe"):
        designs.load(file("[[0, 1]]", "x.json"))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
def test_every_layout_of_scipy_loads(pattern, layout):
    sparse.save_npz("x.npz", sparse.coo_array(pattern.astype(np.uint8)).asformat(layout))
    assert np.array_equal(designs.load("x.npz").toarray(), pattern)


WRITERS = [
    ("x.mat", lambda name, **arrays: io.savemat(name, arrays)),
    ("x.MAT", lambda name, **arrays: io.savemat(name, arrays, appendmat=False, format="4")),
    ("x.mat", write_mat73),
    ("x.npz", np.savez_compressed),
]


@pytest.mark.parametrize(("name", "write"), WRITERS)
def test_the_one_matrix_is_found_and_several_are_listed(name, write, pattern):
    y = np.arange(4.0)[:, None]
    write(name, H=pattern.astype(np.uint8), y=y, n=np.array([[4]]))
    assert np.array_equal(designs.load(name).toarray(), pattern)
    assert np.array_equal(designs.load_measurements(name, pattern).values, y)
    write(name, A=pattern, B=pattern[:3])
    with pytest.raises(ValueError, match=rf"several matrices: A \(4 × 6\), B \(3 × 6\).*{name}:A"):
        designs.load(name)
    assert np.array_equal(designs.load(f"{name}:B").toarray(), pattern[:3])
    with pytest.raises(ValueError, match="has no 'C'"):
        designs.load(f"{name}:C")


def test_a_sparse_matrix_in_mat_73(pattern):
    write_mat73("x.mat", H=sparse.csc_array(pattern / 2))
    assert np.array_equal(designs.load("x.mat").toarray(), pattern / 2)


@pytest.mark.parametrize("write", [WRITERS[0][1], write_mat73])
def test_matrices_inside_structs(write, pattern):
    write("x.mat", run={"A": pattern, "y": np.ones((4, 1))})
    assert np.array_equal(designs.load("x.mat").toarray(), pattern)
    assert designs.load_measurements("x.mat", pattern).values.tolist() == [[1]] * 4
    write("x.mat", run={"A": pattern}, B=pattern[:3])
    with pytest.raises(ValueError, match=r"run\.A \(4 × 6\)"):
        designs.load("x.mat")
    assert np.array_equal(designs.load("x.mat:run.A").toarray(), pattern)


def test_objects_and_their_workspace_are_passed_over(pattern, folder, file):
    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)

    def array(matlab_class, *parts):
        return element(14, element(6, struct.pack("<II", matlab_class, 0)) + b"".join(parts))

    # As MATLAB stores a string: an opaque variable, and bytes in a variable without a name.
    workspace = array(
        9, element(5, struct.pack("<ii", 2, 4)), element(1, b""), element(2, bytes(8))
    )
    opaque = array(17, *(element(1, name) for name in (b"title", b"MCOS", b"string")), workspace)
    io.savemat("x.mat", {"A": pattern})
    data = (folder / "x.mat").read_bytes()
    name = file(data[:128] + opaque + data[128:] + workspace, "x.mat")
    assert np.array_equal(designs.load(name).toarray(), pattern)
    with pytest.raises(ValueError, match="holds no table or array"):
        designs.load(file(data[:128] + opaque + workspace, "x.mat"))


def test_a_damaged_mat_tag_does_not_reach_scipy(pattern, folder, file):
    io.savemat("x.mat", {"A": pattern})
    data = bytearray((folder / "x.mat").read_bytes())
    data[176] = 14
    with pytest.raises(ValueError, match="byte 128 is malformed"):
        designs.load(file(data, "x.mat"))


def test_a_tall_matrix_in_a_binary_format_loads_as_stored(pattern):
    np.save("x.npy", pattern.T)
    loaded = designs.load("x.npy")
    assert loaded.shape == (6, 4)
    assert "transpose=True" in loaded.notes[0]


class Tripwire:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


def test_no_pickle_is_loaded(file):
    objects = np.array([[Tripwire()] * 2] * 2)
    np.save("x.npy", objects)
    np.savez("x.npz", A=objects)
    np.savez("y.npz", format=objects, shape=[2, 2], data=[1.0])
    pickled = pickle.dumps(Tripwire())
    for name in ("x.npy", "x.npz", "y.npz", file(pickled, "y.npy"), file(pickled, "x.pkl")):
        with pytest.raises(ValueError, match=name):
            designs.load(name)


def test_an_array_header_is_held_to_the_size_of_its_file(file):
    header = BytesIO()
    fields = {"descr": "<f8", "fortran_order": False, "shape": (10**4, 10**5)}
    npy_format.write_array_header_1_0(header, fields)
    with pytest.raises(ValueError, match="more than the file could hold"):
        designs.load(file(header.getvalue() + bytes(64), "x.npy"))


@pytest.mark.parametrize(
    "extension", ["npz", "npy", "mat", "mtx", "mtx.gz", "json", "alist", "csv"]
)
def test_missing_empty_and_cut_files_are_refused(extension, code, file, folder):
    name = f"x.{extension}"
    with pytest.raises(ValueError, match=f"{name}: No such file"):
        designs.load(name)
    designs.save(code, name)
    data = (folder / name).read_bytes()
    with pytest.raises(ValueError, match=f"{name}: .*(cut short|ends at|line)"):
        designs.load(file(data[: len(data) * 3 // 5], name))
    with pytest.raises(ValueError, match=f"{name}: is empty"):
        designs.load(file("", name))
