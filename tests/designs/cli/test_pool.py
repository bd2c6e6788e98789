import csv
from pathlib import Path

import numpy as np
import pytest
from openpyxl import load_workbook

import designs
import expanders
from designs import pooling
from designs.pooling.sheets import write_sheets

QUICK = ("--prevalence", "1%", "--readings", "ct", "--trials", 20, "--jobs", 1)
ODD_NAMES = ["=1+1", "007", "12", "1E5", "Zoë 李", "a,b", "-5", "SEPT2", "total", "N/A", "#3", "@x"]
AS_CELLS = [
    "'=1+1",
    "'007",
    "12",
    "'1E5",
    "Zoë 李",
    "a,b",
    "'-5",
    "'SEPT2",
    "total",
    "N/A",
    "#3",
    "'@x",
]


def rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write(path, lines):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(lines)


def words(result):
    return " ".join(result.output.split())


@pytest.fixture
def same_plan(monkeypatch):
    """Spare the search, where a test is about the files."""
    plan = pooling.plan(3, 0.5, "ct", trials=20, jobs=1)
    monkeypatch.setattr(pooling, "plan", lambda *arguments, **options: plan)


def test_from_a_list_of_odd_names_to_calls(cli, cli_json):
    names = ODD_NAMES + [f"S{number}" for number in range(12)]
    wells = [f"{row}{column}" for row in "CD" for column in range(1, 13)]
    write(
        "list.csv", [("Well", "Sample", "Plate"), *zip(wells, names, ["=rack"] * 24, strict=True)]
    )
    printed = cli("pool", "plan", "list.csv", *QUICK, "--max-pool-size", 8, "-o", "new/run").stdout
    assert "two-stage (Dorfman)" in printed
    assert printed.replace("─", "").isascii()
    assert max(map(len, printed.splitlines())) <= 100

    design, transfers = designs.load("new/run/design.csv"), rows("new/run/transfers.csv")
    assert list(design.column_labels) == names
    shown = AS_CELLS + names[12:]
    exact = [f"'{name}" if name[0] in "=@" else name for name in names]
    assert [(row["sample"], row["source_well"], row["pool"]) for row in transfers] == [
        (exact[j], wells[j], design.row_labels[i]) for j, i in np.argwhere(design.toarray().T)
    ]
    assert {row["source_plate"] for row in transfers} == {"'=rack"}

    # The lab follows the transfers, and reads the wells in which sample 007 ended up.
    loaded = {row["destination_well"] for row in transfers if row["sample"] == "007"}
    blank = rows("new/run/readings.csv")
    decode = ("pool", "decode", "new/run/design.csv", "new/run/readings.csv", "--readings", "ct")
    assert "holds no reading" in cli(*decode, status=2).stderr
    filled = [row | {"reading": 27.5 if row["well"] in loaded else "Undetermined"} for row in blank]
    write("new/run/readings.csv", [blank[0], *(row.values() for row in reversed(filled))])
    answer = cli_json(*decode, "--prevalence", 0.01, "-o", "calls.csv")
    open_samples = sorted(answer["positive"] + answer["retest"])
    assert 1 in open_samples
    assert len(open_samples) <= 8
    assert answer["suspect_pools"] == []
    calls = rows("calls.csv")
    assert [row["sample"] for row in calls] == shown
    assert [j for j, row in enumerate(calls) if row["call"] != "negative"] == open_samples
    assert float(calls[1]["probability"]) > 0.05


def test_an_export_is_decoded_by_the_command_that_the_plan_prints(cli):
    barcodes = [f"0123456789012345{number:03}" for number in range(24)]
    write("list.csv", [["barcode"], *zip(barcodes)])
    printed = cli("pool", "plan", "list.csv", *QUICK, "--weak", "20%", "-o", "run").stdout
    assert "tests with --weak 0" in printed
    assert "cheaper only at a higher risk" in " ".join(printed.split())
    transfers = rows("run/transfers.csv")
    headings, *copy = load_workbook("run/transfers.xlsx").active.values
    assert [dict(zip(headings, row, strict=True)) for row in copy] == transfers
    assert sorted({row["sample"] for row in transfers}) == barcodes

    loaded = {row["destination_well"] for row in transfers if row["sample"] == barcodes[5]}
    wells = [f"{row}{column}" for column in range(1, 13) for row in "ABCDEFGH"]
    cts = [(well, 24.5 if well in {*loaded, "H12"} else "Undetermined") for well in wells]
    write("EXPORT", [("Well Position", "CT"), *cts])
    command = printed.split("expander-designs")[-1].split("-o calls.csv")[0].replace("\\\n", "")
    assert "--weak 0.2" in command
    cli(*command.split(), "-o", "calls.xlsx")
    _, *calls = load_workbook("calls.xlsx").active.values
    assert [name for name, *_ in calls] == barcodes
    assert max(calls, key=lambda row: row[2])[0] == barcodes[5]
    assert calls[5][1] != "negative"


def test_a_plan_says_when_pooling_does_not_pay(cli, cli_json):
    request = ("pool", "plan", 6, *QUICK, "--prevalence", 0.5)
    assert "does not pay" in words(cli(*request))
    answer = cli_json(*request)
    assert (answer["pays"], answer["expected_tests"], answer["n"]) == (False, 6, 6)


@pytest.mark.parametrize(("wells", "last"), [(96, ("2", "A4")), (384, ("1", "E4"))])
def test_wells_run_along_rows_and_on_to_the_next_plate(tmp_path, wells, last):
    labels = [f"x{number}" for number in range(100)]
    design = designs.from_matrix(np.eye(100), row_labels=labels, column_labels=labels)
    write_sheets(design, tmp_path, None, wells)
    plate, well = last
    expected = ["x99", f"sample plate {plate}", well, "x99", f"pool plate {plate}", well]
    assert list(rows(tmp_path / "transfers.csv")[-1].values()) == expected


@pytest.mark.usefixtures("same_plan")
@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("readings.csv", (b"A2,", b"A2,31.5"), "has been filled in"),
        ("design.csv", (b"sample 1", b"sample 9"), "is from another plan"),
    ],
)
def test_a_plan_replaces_nothing_but_itself(cli, name, change, message):
    request = ("pool", "plan", 3, *QUICK, "-o", "run")
    cli(*request)
    cli(*request)
    Path("run", name).write_bytes(Path("run", name).read_bytes().replace(*change))
    before = {path: path.read_bytes() for path in Path("run").iterdir()}
    assert message in cli(*request, status=2).stderr
    assert {path: path.read_bytes() for path in Path("run").iterdir()} == before


@pytest.mark.usefixtures("same_plan")
def test_a_workbook_that_may_be_filled_in_is_never_replaced(cli):
    request = ("pool", "plan", 3, *QUICK, "-o", "run")
    cli(*request)
    Path("run/readings.xlsx").write_bytes(b"filled in")
    cli(*request)
    Path("run/design.csv").unlink()
    assert "may be from another plan" in cli(*request, status=2).stderr
    assert Path("run/readings.xlsx").read_bytes() == b"filled in"


def test_a_plan_keeps_its_own_input(cli):
    Path("transfers.csv").write_text("a\nb\n")
    refusal = cli("pool", "plan", "transfers.csv", *QUICK, "-o", ".", status=2)
    assert "replace an input" in refusal.stderr


@pytest.fixture
def pbest(cli):
    design = designs.from_graph(expanders.reed_solomon(8, 3, 6, 384))
    designs.save(design, "design.npz")
    return design.toarray() > 0


def test_decode_counts_from_one_in_words_and_from_zero_in_json(cli, cli_json, pbest):
    y = pbest[:, 0].copy()
    y[47] = True
    Path("y.txt").write_text(", ".join(map(str, np.flatnonzero(y) + 1)))
    decode = ("pool", "decode", "design.npz", "y.txt", "--readings", "yes-no", "--failed", 2)
    decode += ("--weak", 0)
    printed = words(cli(*decode))
    assert "sample 1 positive over 99%" in printed
    assert "look wrong: pool 48." in printed
    assert "have no reading: pool 2." in printed
    answer = cli_json(*decode)
    assert [answer[key] for key in ("positive", "retest", "suspect_pools")] == [[0], [], [47]]


def test_readings_that_do_not_fit_exit_with_3_and_clear_nobody(cli, pbest):
    np.savetxt("y.txt", np.arange(48) < 8, fmt="%d")
    decode = ("pool", "decode", "design.npz", "y.txt", "--readings", "yes-no", "-o", "calls.csv")
    assert "No set of samples explains" in words(cli(*decode, status=3))
    assert {(row["call"], row["probability"]) for row in rows("calls.csv")} == {("retest", "")}
