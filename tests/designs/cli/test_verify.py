import json
from pathlib import Path

import numpy as np
import pytest

import designs
import expanders


@pytest.fixture
def file(cli):
    designs.save(expanders.reed_solomon(13, 3, 12), "x.npz")
    return "x.npz"


@pytest.mark.parametrize(
    ("requirement", "status"),
    [
        ("expansion<=1/12", 0),
        ("expansion < 1/12", 1),
        ("expansion<=0.0833333333333333", 1),
        ("overlap==2", 0),
        ("compatibility>=0.245", 3),
        ("expansion=<1", 2),
        ("girth>=6", 2),
        ("udp<=1e999999999", 2),
    ],
)
def test_a_requirement_sets_the_exit_status(cli, file, requirement, status):
    result = cli(
        "verify", file, "-s", 1, "--time-limit", 0, "--require", requirement, status=status
    )
    assert "Traceback" not in result.output


def test_json_lists_each_constant_once(cli_json, file):
    result = cli_json("verify", file, "-s", 1, "--set-size", 3, "--time-limit", 0)
    entries = {entry["name"]: entry for entry in result["constants"]}
    assert len(entries) == len(result["constants"]) == 10
    assert (entries["expansion"]["order"], entries["coherence"]["upper"]) == (3, "1/6")
    assert result["conclusions"]["expander"] == "proved"


def test_labels_and_conclusions_of_a_design_that_misses_a_twelfth(cli):
    table = [[0, 1, 2], [0, 3, 4], [1, 3, 5], [0, 1, 6]]
    design = designs.from_graph(expanders.from_neighbors(table))
    designs.save(design.annotated(column_labels=["[red]a", "b", "c", "d"]), "x.npz")
    text = cli("verify", "x.npz", "-s", 1).stdout
    assert "0 ([red]a), 3 (d)" in text
    assert "(2, 1/12)-expander, is refuted" in text
    assert "Lasso at λ" in text


def test_the_conclusions_come_first_and_fit_100_columns(cli, cli_json):
    names = [f"sample number {column}" for column in range(25)]
    design = designs.from_graph(expanders.reed_solomon(5, 2)).annotated(column_labels=names)
    designs.save(design, "x.npz")
    arguments = "verify", "x.npz", "-s", 6, "--time-limit", 0
    text = cli(*arguments, "--certificate", "c.json").stdout
    verdict = "proved up to s = 4; fails at s = 5"
    assert text.index(f"{verdict}, on these columns") < text.index("assess") < text.index("rip1")
    assert "4 (sample number 4)" in " ".join(text.split())
    assert text.endswith(f"{verdict}.\n")
    checked = cli("check", "x.npz", "c.json").stdout
    assert "fails at s = 5" in checked
    assert max(map(len, (text + checked).splitlines())) <= 100
    assert cli_json(*arguments)["recovery_threshold"]["witness_labels"] == names[:5]


def test_a_longer_time_limit_is_advised_only_where_it_could_help(cli, file):
    designs.save(expanders.reed_solomon(179, 4, 75, 10**9), "huge.json")
    hurried = "--constants", "overlap", "--time-limit", 0, "--require"
    text = cli("verify", "huge.json", "-s", 30, *hurried, "nullspace<1/2", status=3).stdout
    assert ("too many sign patterns" in " ".join(text.split()), "--time-limit" in text) == (
        True,
        False,
    )
    text = cli("verify", file, "-s", 1, *hurried, "compatibility>=0.245", status=3).stdout
    assert "--time-limit may decide" in " ".join(text.split())


def test_a_certificate_from_verify_to_check(cli, cli_json):
    designs.save(expanders.random_left_regular(18, 22, 4), "x.npz")
    cli("verify", "x.npz", "-s", 2, "--constants", "expansion,rip1", "--certificate", "c.json")
    assert "repeated: all pairs" in cli("check", "x.npz", "c.json").stdout
    content = json.loads(Path("c.json").read_text())
    Path("c.json").write_text(json.dumps(content, indent=1), encoding="utf-16")
    assert cli_json("check", "x.npz", "c.json")["accepted"]
    content["claims"][0]["upper"] = "1/12"
    Path("c.json").write_text(json.dumps(content))
    cli("check", "x.npz", "c.json", status=1)
    for text in ("{", "[]", json.dumps(content | {"version": 99})):
        Path("c.json").write_text(text)
        assert "c.json" in cli("check", "x.npz", "c.json", status=2).stderr


def test_the_design_is_never_overwritten(cli, file):
    cli("verify", file, "-s", 1, "--certificate", file, status=2)
    assert designs.load(file).shape == (156, 2197)


def test_expansion_of_a_matrix_that_is_no_graph(cli):
    designs.save(designs.gaussian(4, 5), "x.npz")
    assert (
        "left-regular"
        in cli("verify", "x.npz", "-s", 1, "--constants", "expansion", status=2).stderr
    )


def test_lost_rows_are_stated_and_named(cli, cli_json):
    labels = [f"P{row}" for row in range(12)]
    X = designs.from_graph(expanders.reed_solomon(3, 2, 4)).annotated(row_labels=labels)
    designs.save(X, "x.npz")
    options = "verify", "x.npz", "-s", 1, "--lost-rows", 2
    text = " ".join(cli(*options, "--certificate", "c.json").stdout.split())
    assert "in the worst case of 2 lost rows, exact recovery is proved up to s = 1; fails" in text
    assert "not covered for expansion, rip1, coherence, rip2 and de Castro's hypothesis" in text
    threshold = cli_json(*options)["recovery_threshold"]
    first, second = threshold["witness"]["lost_rows"]
    assert threshold["lost_row_labels"] == [labels[first], labels[second]]
    assert f"without rows {first} (P{first}), {second} (P{second})" in text
    assert "s = 1, in the worst case of 2 lost rows" in cli("check", "x.npz", "c.json").stdout
    cli(*options, "--require", "nullspace<1/2")
    cli(*options, "--require", "expansion<=1", status=2)


def test_the_witness_of_a_constant_names_its_lost_rows(cli, cli_json):
    designs.save(designs.from_matrix(np.eye(2), row_labels=["north", "east"]), "x.npz")
    options = "verify", "x.npz", "-s", 1, "--lost-rows", 1, "--constants", "nullspace"
    text = " ".join(cli(*options).stdout.split())
    assert "nullspace: 0, without row 0 (north)" in text
    assert "To measure how often with no row lost" in text
    assert cli_json(*options)["constants"][0]["lost_row_labels"] == ["north"]
