import csv
import shutil
import subprocess

import pytest

from designs.experiments.report import latex
from designs.experiments.report.table import ReportTable, write_table
from designs.simulation.folder import Folder
from designs.simulation.intervals import Estimate

AWKWARD = [
    r"[a]_1 & 50% #2 {x} \input{none} ~^^M",
    '*<b>|c--d\n\n"e" !` Émile Łódź ℓ₁₂ ≤ λ',
    "設計 дизайн ą 🙂 \x00",
]


def test_a_csv_file_has_the_numbers_of_an_interval(tmp_path):
    table = ReportTable(
        ["", "=mine"], [["error", Estimate(0.123456, 0.1, 0.2)], ["x", ""]], name="t"
    )
    write_table(Folder(tmp_path, {}, ()), table)
    with open(tmp_path / "tables/t.csv", encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [
            ["", "'=mine", "'=mine, low", "'=mine, high"],
            ["error", "0.123456", "0.1", "0.2"],
            ["x", "", "", ""],
        ]
    assert r"error & 0.123 (0.1 to 0.2) \\" in (tmp_path / "tables/t.tex").read_text("ascii")


def test_a_users_text_is_never_a_command():
    assert latex.text(r"\x{$}_é") == r"\textbackslash{}x\{\$\}\_\'{e}"
    assert latex.text("ℓ₁ ≤ λω") == r"$\ell{}_1$ $\leq$ $\lambda\omega$"
    assert latex.text("[a-b--c]") == "[a-b-{}-c]"
    assert latex.text("中") == "{[U+4E2D]}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("main", ["short", "long", "paper"])
def test_a_table_compiles_alone_and_in_a_paper(tmp_path, main):
    every = "".join(map(chr, [*range(0x180), *range(0x391, 0x3CA), *range(0x2010, 0x2090)]))
    rows = [[name, name] for name in [*AWKWARD, *(every[i::9] for i in range(9))]]
    for name, copies in {"short": 1, "long": 9}.items():
        source = latex.document(AWKWARD[:2], copies * rows, {(0, 1)})
        (tmp_path / f"{name}.tex").write_text(source, "ascii")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
        r"\begin{table}\input{short}\end{table}\input{long}\typeout{went on}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", main]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert (b"went on" in log) == (main == "paper")
    assert b"Missing character" not in (tmp_path / f"{main}.log").read_bytes()
