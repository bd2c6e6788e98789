import csv
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import designs
import expanders

DESIGN = designs.from_graph(expanders.reed_solomon(7, 3), "binary")
LABELS = [f"=s{column}" for column in range(343)]


@pytest.fixture
def files(cli):
    designs.save(DESIGN.annotated(column_labels=LABELS), "x.npz")
    noise = 0.01 * np.random.default_rng(0).standard_normal((49, 3))
    signals = DESIGN.columns([3, 100, 200, 300]) @ np.array([[2, 5, 0, 0], [0] * 4, [1] * 4]).T
    np.savetxt("one.txt", (signals + noise)[:, 0])
    np.savetxt("many.csv", signals + noise, delimiter=",", header="a,b,c", comments="")


@pytest.mark.usefixtures("files")
class TestRecover:
    def test_one_vector(self, cli, cli_json):
        arguments = "recover", "x.npz", "one.txt", "-s", 2, "--sigma", 0.01
        result = cli_json(*arguments)
        assert (result["support"], result["labels"]) == ([3, 100], ["=s3", "=s100"])
        assert result["reliable"]
        assert result["values"] == pytest.approx([2, 5], abs=result["error_bar"])
        assert "at most 2 non-zeros" in cli(*arguments).stdout

    def test_many_vectors_of_which_one_has_too_many_entries(self, cli):
        cli("recover", "x.npz", "many.csv", "-s", 2, "--sigma", 0.01, "-o", "out.csv", status=3)
        rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
        assert [row["vector"] for row in rows] == list("aabcccc")
        assert [row["reliable"] for row in rows] == ["True"] * 3 + ["False"] * 4
        assert list(rows[0].values())[1:4] == ["3", "4", "'=s3"]

    def test_a_workbook_keeps_every_digit_of_a_key(self, cli):
        key, sketch = 2**63 - 2, designs.plan(2**63 - 1, 2, "recovery").build("binary")
        designs.save(sketch, "sketch.json")
        np.savetxt("y.csv", sketch.columns([key]) @ [2.5])
        cli("recover", "sketch.json", "y.csv", "-s", 2, "--sigma", 0, "-o", "out.xlsx")
        row = dict(zip(*openpyxl.load_workbook("out.xlsx").active.values, strict=True))
        assert (row["index_from_0"], row["value"]) == (str(key), pytest.approx(2.5))

    def test_a_long_list_is_printed_in_part(self, cli, cli_json):
        designs.save(designs.from_matrix(np.eye(210)), "each.npz")
        np.savetxt("y.csv", 10.0 + np.arange(210))
        arguments = "recover", "each.npz", "y.csv", "--sigma", 0, "--no-background"
        lines = cli(*arguments).stdout.splitlines()
        assert lines[3].split()[:3] == ["11", "10", "20"]
        assert lines[203].startswith("These are the 200 largest entries")
        assert len(cli_json(*arguments)["support"]) == 210

    def test_the_verdict_comes_first_and_counts_both_ways(self, cli, cli_json):
        y = np.loadtxt("one.txt")
        y[10] += 5
        y[20] = np.nan
        np.savetxt("spoilt.txt", y)
        arguments = "recover", "x.npz", "spoilt.txt", "--sigma", 0.01, "--no-background"
        lines = cli(*arguments).stdout.splitlines()
        assert lines[0].startswith("Reliable. 2 entries were found, and none larger than 0.03")
        assert lines[1].split()[:7] == ["label", "number", "(from", "1)", "index", "(from", "0)"]
        assert lines[3].split()[:3] == ["=s3", "4", "3"]
        assert "Note: readings that do not fit were set aside: 11 (counted from 1)." in lines
        result = cli_json(*arguments)
        assert (result["outliers"], result["missing"]) == ([10], [20])
        assert 0.01 < result["detection_limit"] < 0.04
        assert cli(*arguments, "-s", 1, status=3).stdout.startswith("UNRELIABLE")

    @pytest.mark.parametrize(
        ("options", "cause"),
        [
            (["--sigma", 0], "noisy"),
            (["-o", "many.csv"], "replace an input"),
            (["--sigma", -1], "at least 0"),
        ],
    )
    def test_bad_input(self, cli, options, cause):
        assert cause in cli("recover", "x.npz", "many.csv", *options, status=2).stderr
