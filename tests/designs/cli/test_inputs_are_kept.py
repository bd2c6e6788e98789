import os
import struct
from pathlib import Path

import click
import h5py
import numpy as np
import pytest
from openpyxl import Workbook
from scipy.io import savemat

import designs
import expanders
from designs.cli import main
from designs.cli.paths import INPUT, OUTPUT
from designs.files.atomic import replacing

MATRIX = np.array([[1.0, 0, 1], [0, 1, 1]])


def contents():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


@pytest.fixture
def refused(cli):
    def run(*arguments):
        before = contents()
        message = cli(*arguments, status=2).stderr
        assert contents() == before
        return message

    return run


@pytest.mark.parametrize(
    "output", ["data.mat", "sub/../data.mat", "absent/../data.mat", "soft", "hard", "data.mat:B"]
)
def test_no_spelling_of_an_input_is_written(refused, output):
    savemat("data.mat", {"A": MATRIX, "B": MATRIX})
    Path("sub").mkdir()
    os.symlink("data.mat", "soft")
    os.link("data.mat", "hard")
    for source in ("data.mat:A", Path("data.mat:A").absolute(), "soft:A"):
        # The value of -s would be refused too, but only once work has begun.
        message = refused("verify", source, "-s", 0, "--certificate", output)
        assert "would replace an input" in message


def test_a_workbook_is_kept_when_a_sheet_is_read(refused):
    book = Workbook()
    book.active.append([1, 0, 1])
    book.save("book.xlsx")
    os.symlink("book.xlsx", "out.csv")
    assert "would replace" in refused("verify", "book.xlsx:Sheet", "-s", 1, "--certificate=out.csv")
    assert "would replace" in refused("convert", "book.xlsx:Sheet", "out.csv")


def test_an_input_inside_an_output_folder_is_kept(refused, monkeypatch):
    @click.command()
    @click.argument("names", type=INPUT)
    @click.argument("folder", type=OUTPUT)
    def command(names, folder):
        with replacing(folder / "design.csv") as file:
            file.write(b"new")

    monkeypatch.setattr(type(main), "get_command", lambda *_: command)
    Path("design.csv").write_text("the only list of names")
    assert "would replace an input" in refused("write", "design.csv", ".")
    command.callback(None, Path())  # The protection ends with the command.
    assert Path("design.csv").read_text() == "new"


def test_every_path_of_every_command_is_an_input_or_an_output():
    def unguarded(command):
        if isinstance(command, click.Group):
            for name in command.list_commands(None):
                yield from ((name, *rest) for rest in unguarded(command.get_command(None, name)))
        for parameter in command.params:
            if isinstance(parameter.type, click.Path) and parameter.type not in (INPUT, OUTPUT):
                yield (parameter.name,)

    assert list(unguarded(main)) == [("convert", "source")]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("data.mat", lambda name: savemat(name, {"A": MATRIX, "y": [1.0, 2.0]})),
        ("data.mat", lambda name: savemat(name, {"A": MATRIX, "y": "a remark"})),
        ("data.npz", lambda name: np.savez(name, A=MATRIX, y=[1.0, 2.0])),
    ],
)
def test_other_variables_are_never_deleted(refused, name, write):
    write(name)
    assert "'A', 'y'" in refused("convert", f"{name}:A", name)
    with pytest.raises(ValueError, match="would delete"):
        designs.save(designs.load(f"{name}:A"), name)


def test_a_struct_and_an_array_beside_a_sparse_matrix_are_kept(refused):
    savemat("data.mat", {"run": {"A": MATRIX, "y": [1.0, 2.0]}})
    assert "holds 'run'" in refused("convert", "data.mat:run.A", "data.mat")
    designs.save(MATRIX, "x.npz")
    np.savez("data.npz", **np.load("x.npz"), y=[1.0, 2.0])
    assert "holds 'y'" in refused("convert", "data.npz", "data.npz")


def test_a_matlab_object_beside_the_matrix_is_kept(refused):
    savemat("data.mat", {"A": MATRIX})
    # An array of class 17, which is how MATLAB stores a string, a table or a date.
    names = b"".join(struct.pack("2I8s", 1, len(w), w) for w in (b"title", b"MCOS", b"string"))
    opaque = struct.pack("6I", 14, 16 + len(names), 6, 8, 17, 0) + names
    Path("data.mat").write_bytes(Path("data.mat").read_bytes() + opaque)
    assert "would delete" in refused("convert", "data.mat:A", "data.mat")


def test_a_version_7_3_file_keeps_its_variables(refused):
    with h5py.File("data.mat", "w", userblock_size=512) as store:
        for name in "AB":
            store.create_dataset(name, data=MATRIX.T).attrs["MATLAB_class"] = np.bytes_("double")
    assert "'A', 'B'" in refused("convert", "data.mat:A", "data.mat")


@pytest.mark.parametrize("header", ["% measured in May\n", ""])
def test_a_file_is_rewritten_only_if_it_loses_no_word(cli, refused, header):
    body = "2 3 3\n1 1 1.0\n2 2 1e0\n2 3 0.50\n"
    Path("x.mtx").write_text(f"%%MatrixMarket matrix coordinate real general\n{header}{body}")
    if header:
        assert "lose its 'measured', 'in', 'May'" in refused("convert", "x.mtx", "x.mtx")
    else:
        cli("convert", "x.mtx", "x.mtx", "--transpose")
        assert designs.load("x.mtx").shape == (3, 2)


@pytest.mark.parametrize("extension", ["npz", "mat", "mtx.gz", "npy", "csv", "alist", "json"])
def test_our_own_files_are_rewritten_unchanged(cli, extension):
    name = f"x.{extension}"
    designs.save(designs.from_graph(expanders.reed_solomon(q=4, k=3), "binary"), name)
    before = contents()
    cli("convert", name, name)
    assert contents() == before


@pytest.mark.parametrize("name", ["x.npz", "x.mat"])
def test_a_recipe_is_not_lost_by_turning_a_file_in_place(refused, name):
    designs.save(expanders.reed_solomon(q=4, k=3), name)
    assert "'family'" in refused("convert", name, name, "--transpose")
