from itertools import pairwise
from pathlib import Path

import designs
import expanders


def test_the_hash_survives_every_format(cli_json):
    design = designs.from_graph(expanders.reed_solomon(q=4, k=3), "binary")
    designs.save(design, "x.json")
    chain = ["json", "npz", "mtx", "mtx.gz", "mat", "npy", "csv", "tsv", "alist", "npz"]
    for one, other in pairwise(chain):
        assert cli_json("convert", f"x.{one}", f"x.{other}")["sha256"] == design.sha256
    assert cli_json("info", "x.npz")["sha256"] == design.sha256


def test_a_lost_scale_is_reported(cli):
    designs.save(expanders.reed_solomon(q=4, k=3), "x.npz")
    assert "the scale was left out" in cli("convert", "x.npz", "x.alist").stderr


def test_a_table_is_turned_in_place(cli):
    Path("x.csv").write_text(",r,s\na,1,0\nb,0,1\nc,1,1\n")
    cli("convert", "x.csv", "x.csv", "--transpose")
    assert Path("x.csv").read_text() == ",a,b,c\nr,1,0,1\ns,0,1,1\n"


def test_bad_input_leaves_the_output_alone(cli):
    Path("x.csv").write_text("1,0,1\n0,nan,1\n")
    Path("y.npz").write_text("old")
    assert "x.csv: line 2, column 2" in cli("convert", "x.csv", "y.npz", status=2).stderr
    assert Path("y.npz").read_text() == "old"
    assert "the extension" in cli("convert", "missing.csv", "y.pdf", status=2).stderr
