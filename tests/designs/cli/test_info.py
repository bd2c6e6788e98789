from pathlib import Path

import designs
import expanders


def test_an_irregular_labelled_table(cli, cli_json):
    Path("x.csv").write_text(",a,b,c,d\nr,1,0,1,1\ns,0,1,1,0\n")
    facts = cli_json("info", "x.csv")
    assert [facts[key] for key in ("n", "p", "degree", "nnz", "recipe")] == [2, 4, None, 5, None]
    assert (facts["column_weights"], facts["row_weights"]) == ([1, 2], [2, 3])
    assert facts["row_labels"] == ["r", "s"]
    output = cli("info", "x.csv").stdout
    assert "not a left-regular graph" in output
    assert "'a', 'b', 'c', …" in output


def test_a_graph_shows_its_recipe_and_normalisation(cli):
    designs.save(designs.from_graph(expanders.reed_solomon(q=5, k=3), "l2"), "x.npz")
    output = cli("info", "x.npz").stdout
    assert "25 rows × 125 columns, left degree 5, 625 non-zeros, normalisation: l2" in output
    assert "reed-solomon, q = 5, k = 3" in output
    assert "row weights     25\n" in output


def test_a_tall_table_asks_which_way_it_lies(cli, cli_json):
    Path("x.csv").write_text("1,0\n0,1\n1,1\n")
    assert "--no-transpose" in cli("info", "x.csv", status=2).stderr
    assert cli_json("info", "x.csv", "--transpose")["n"] == 2
    assert cli_json("info", "x.csv", "--no-transpose")["n"] == 3


def test_the_layout_and_the_encoding_can_be_given(cli, cli_json):
    Path("x.txt").write_bytes("пул 1,1,2,3\nпул 2,3,4\n".encode("cp1251"))
    facts = cli_json("info", "x.txt", "--layout", "pools", "--encoding", "cp1251")
    assert (facts["n"], facts["p"], facts["row_labels"]) == (2, 4, ["пул 1", "пул 2"])


def test_a_missing_file_and_a_folder(cli):
    assert cli("info", "x.npz", status=2).stderr == "error: x.npz: No such file or directory\n"
    assert "not a regular file" in cli("info", ".", status=2).stderr
