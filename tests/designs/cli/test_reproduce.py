import csv
from pathlib import Path

import pytest

import designs
from designs.experiments.papers import de_castro, dossal, phase_transition, two_bounds
from designs.experiments.records import where


@pytest.fixture
def curves(cli_json):
    def run(paper):
        found = cli_json("reproduce", paper, "--quick", "-o", "out", "--jobs", 1)
        with open("out/curves.csv", encoding="utf-8") as file:
            assert len(list(csv.DictReader(file))) == len(found["curves"])
        html = Path("out/report.html").read_text(encoding="utf-8")
        assert html.count("<img ") == len(list(Path("out/figures").glob("*.pdf"))) > 0
        return found["curves"]

    return run


def test_dossal_follows_the_law_across_the_transition(curves, monkeypatch):
    monkeypatch.setattr(dossal, "QUICK_SIZES", dossal.QUICK_SIZES[1:])
    rows = curves("dossal")
    for design in ("deterministic", "random", "gaussian"):
        for figure in (1, 2, 3):
            rates = [
                r["successes"] / r["trials"] for r in where(rows, design=design, figure=figure)
            ]
            assert len(rates) >= 10
            assert min(rates) < 0.1
            assert max(rates) > 0.85
    for row in where(rows, design="gaussian", figure=2):
        assert row["T"] == "inf"
        assert row["successes"] / row["trials"] == pytest.approx(row["law"], abs=0.1)


def test_de_castro_refutes_the_printed_bounds_alone(curves, monkeypatch):
    monkeypatch.setattr(de_castro, "QUICK_DEGREES", {})
    monkeypatch.setattr(two_bounds, "QUICK_SIZE", (7, 2))
    rows = curves("de-castro")
    with open("out/two-bounds.csv", encoding="utf-8-sig") as file:
        bounded = [row for row in csv.DictReader(file) if row["bound"]]
    assert all(float(row["error"]) < float(row["bound"]) for row in bounded)
    every, this = (
        max(int(row["s"]) for row in where(bounded, holds_for=kind))
        for kind in ("every signal", "this signal")
    )
    assert this > 2 * every == 6
    assert {row["family"] for row in rows} == {"reed-solomon", "guv"}
    assert all(row["n"] < row["p"] and row["trials"] > 30 for row in rows)
    assert not any(row["violations"] for row in where(rows, bounds="corrected"))
    for row in where(rows, bounds="printed", estimator="lasso", loss="l1"):
        assert row["violations"]
        # The Lasso shrinks one strong entry by λd = 6d√(log n), and 25.2√(log n) is printed.
        ratio = row["strong_error"] / row["strong_bound"]
        assert ratio == pytest.approx(row["degree"] / 4.2, rel=0.1)
        assert row["strong_error"] < row["strong_corrected_bound"]


def test_the_gaussian_transition_is_donoho_and_tanners(curves, monkeypatch):
    monkeypatch.setattr(phase_transition, "QUICK", (50, 15, (4, 6)))
    rows = curves("phase-transition")
    families = {*designs.planning.FAMILIES, "greedy", "random", "gaussian"}
    assert {row["design"] for row in rows} == families
    for row in where(rows, design="gaussian", s=1):
        assert row["s_half"] == pytest.approx(row["s_donoho_tanner"], rel=0.25)
    for row in rows:
        assert row["s_proved"] > 0 or row["design"] not in ("reed-solomon", "shortened", "packing")
        if row["design"] in ("random", "gaussian"):
            continue  # Their proofs are about one draw.
        assert row["s"] > row["s_proved"] or row["successes"] == row["trials"]


def test_an_unknown_paper_is_bad_input(cli):
    assert "dossal" in cli("reproduce", "donoho", "-o", "out", status=2).stderr
