"""The sheets of each version of `pool plan`. Later releases must decode them: rewrite none."""

import csv
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("version", "wells"),
    [(1, "transfers.csv"), (1, "readings.csv"), (2, "transfers.csv"), (2, "readings.xlsx")],
)
def test_an_export_is_decoded_against_stored_sheets(cli_json, version, wells):
    folder = Path(__file__).with_name(f"pooling-sheets-{version}")
    with (folder / "transfers.csv").open(encoding="utf-8") as file:
        transfers = list(csv.DictReader(file))
    assert transfers[0]["sample"] == {1: "'0123456789", 2: "0123456789"}[version]
    loaded = {row["destination_well"] for row in transfers if row["source_well"] == "A1"}
    used = sorted({row["destination_well"] for row in transfers})
    lines = [f"{well},{25.5 if well in loaded else 'Undetermined'}" for well in used]
    Path("export.csv").write_text("\n".join(["Well,Ct", *lines]))
    options = ("--wells", folder / wells, "--readings", "ct", "--prevalence", "1%")
    answer = cli_json("pool", "decode", folder / "design.csv", "export.csv", *options)
    assert answer["samples"][:3] == ["0123456789", "=A1", "Zoë"]
    assert answer["probability"][0] == max(answer["probability"]) > 0.1
