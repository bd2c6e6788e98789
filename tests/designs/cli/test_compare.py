import csv
import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import designs

NAME = "=1+$x^$<img src=a onerror=b>"
SMALL = "-s", 1, "--trials", 3, "--no-sweep", "--family", "reed-solomon"


def test_the_folder_with_a_users_matrix_and_an_awkward_name(cli):
    np.save(f"{NAME}.npy", np.random.default_rng(0).normal(size=(12, 100)))
    run = cli("compare", f"{NAME}.npy", "-s", 1, "--trials", 3, "-o", "out", "--jobs", 1)
    assert len(run.stdout.splitlines()) <= 24
    assert re.search(r"^rows +21 +21 +21 +12 \*$", run.stdout, re.MULTILINE)
    assert run.stdout.splitlines()[-1] == f"Report: {Path('out/report.html')}"
    with open("out/trials.csv", encoding="utf-8-sig") as file:
        names = {row["design"] for row in csv.DictReader(file)}
    assert names == {"deterministic", "random", "gaussian", f"'{NAME}"}
    html = Path("out/report.html").read_text(encoding="utf-8")
    assert "<img src=a" not in html
    assert "&lt;img src=a" in html
    assert set(re.findall(r'(?:src|href)="(\w*)', html)) == {"data"}
    assert html.count("<img ") == len(list(Path("out/figures").glob("*.pdf"))) == 23
    for suffix in ("csv", "tex"):
        assert html.count("<table>") == len(list(Path("out/tables").glob(f"*.{suffix}"))) == 9
    assert html.index("<table") < html.index("<img ") < html.index("<h2>In words")
    summary = json.loads(Path("out/summary.json").read_bytes(), parse_constant=pytest.fail)
    for entry in summary["designs"]:
        saved = designs.load(Path("out", entry["file"]))
        assert np.linalg.norm(saved.toarray(), axis=0) == pytest.approx(1)
        assert saved.recipe == entry["recipe"]


def test_workers_and_interruptions_change_no_byte(cli, cli_json):
    cli_json("compare", "-p", 100, *SMALL, "-o", "out", "--jobs", 1)
    assert Path("out/deterministic.npz").exists()
    first, journal = Path("out/trials.csv").read_bytes(), Path("out/journal.jsonl")
    Path("out/trials.csv").unlink()
    records = journal.read_bytes()
    journal.write_bytes(records[: len(records) // 20])
    summary = cli_json("compare", "-p", 100, *SMALL, "-o", "out", "--jobs", 2)
    assert Path("out/trials.csv").read_bytes() == first
    assert summary == json.loads(Path("out/summary.json").read_bytes())
    refusal = cli("compare", "-p", 100, *SMALL, "-o", "out", "--seed", 1, status=2).stderr
    assert "seed is 0 there, 1 here" in refusal
    assert Path("out/trials.csv").read_bytes() == first


def test_the_report_quotes_a_command_that_repeats_it(cli_json, monkeypatch):
    monkeypatch.setattr("designs.experiments.report.page.render", lambda plot: {"png": b""})
    line = (
        "compare -p 100 -o out --rows 40 --family greedy --family guv --signed --baselines none "
        "--estimators recover,lasso --sparsities 2,3 --signal runs --noise outliers --lam 0.3 "
        "--nonnegative --trials 2"
    )
    summary = cli_json(*line.split(), "--jobs", 1)
    assert [design["name"] for design in summary["designs"]] == ["greedy", "guv", "signed"]
    assert {(cell["estimator"], cell["s"]) for cell in summary["cells"]} == set(
        product(["recover", "lasso"], [2, 3])
    )
    assert (summary["signal"], summary["noise"]) == ("runs", "outliers")
    assert f"<pre>expander-designs {line}</pre>" in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-s 1", "give p"),
        ("-p 100 -s 101", "at most 100"),
        ("-p 100 -s 1 --sigma -1", "sigma must be above 0"),
        ("-p 100 -s 1 --sigma 1e-7", "between 0.0001 and"),
        ("-p 100 -s 1 --family random", "got 'random'"),
        ("-p 100 -s 1 --jobs 2 --cluster tcp://127.0.0.1:1", "not both"),
        ("-p 1000000000 -s 10", "Gaussian baseline"),
        ("-p 1000000000 -s 10 --baselines gaussian", "of memory"),
        ("-p 100", "give s"),
        ("-p 100 -s 1 --sparsities 1,x", "'x' is not a valid integer"),
        ("-p 100 -s 1 --signal flat", "one of uniform"),
        ("-p 20000 -s 1 --rows 600 --family packing", "no packing design"),
        ("random.npy -p 100 -s 1", "file random.npy has 30, not 100"),
    ],
)
def test_bad_input_leaves_no_folder(cli, arguments, message):
    np.save("random.npy", np.ones((2, 30)))
    assert message in cli("compare", *arguments.split(), "-o", "out", status=2).stderr
    assert not Path("out").exists()
