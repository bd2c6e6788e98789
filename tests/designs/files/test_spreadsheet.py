import numpy as np
import pytest
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from designs.files.spreadsheet import csv_bytes, write_rows

NAMES = ["0123456789", "1E5", "SEPT2", "=A1", "#N/A", " a,\nb ", "Ünï"]


def test_a_workbook_keeps_names_and_long_keys_as_text_and_numbers_as_numbers(tmp_path):
    key = np.uint64(2**63 + 1)
    rows = [[name, key, np.int64(7), -0.25, None, np.inf, np.True_] for name in NAMES]
    write_rows(tmp_path / "r.XLSX", list("abcdefg"), iter(rows))
    with (tmp_path / "r.XLSX").open("rb") as file:
        sheet = load_workbook(file).active
    expected = [(name, "9223372036854775809", 7, -0.25, None, "inf", True) for name in NAMES]
    assert list(sheet.values) == [tuple("abcdefg"), *expected]
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


def test_control_characters_of_barcodes_are_escaped_as_workbooks_do(tmp_path):
    write_rows(tmp_path / "r.xlsx", ["01\x1d21", "_x001D_"], [])
    (written,) = load_workbook(tmp_path / "r.xlsx").active.values
    assert list(map(unescape, written)) == ["01\x1d21", "_x001D_"]


def test_text_too_long_for_a_workbook_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(ValueError, match=r"write \.csv"):
        write_rows(tmp_path / "r.xlsx", ["name"], [["x" * 40_000]])
    assert not list(tmp_path.iterdir())


def test_csv_for_machines_guards_only_formulas():
    assert csv_bytes(NAMES[:4], [], exact=True) == b"0123456789,1E5,SEPT2,'=A1\n"
    signed = ["-5", "+44", "-2+3", "+A1"]
    assert csv_bytes(signed, [], exact=True) == b"-5,+44,'-2+3,'+A1\n"
    assert csv_bytes(signed, []) == b"'-5,'+44,'-2+3,'+A1\n"
