"""Certificates of damaged and signed matrices, and those that allow for lost rows."""

from pathlib import Path

import numpy as np
import pytest

import designs
import expanders
from designs.verification.certificate import digest

STORED = Path(__file__).parents[2] / "stored"
GRAPH = designs.from_graph(expanders.reed_solomon(5, 2), "binary")
PLANE = GRAPH.toarray()
CUT = PLANE - np.outer(np.eye(25)[0], np.eye(25)[0])
SIGNED = PLANE * np.where(np.add.outer(np.arange(25) ** 2, np.arange(25) ** 3) % 7 < 3, -1, 1)
CASES = {"graph": (GRAPH, 1), "cut": (CUT, 1), "signed": (SIGNED, 1), "cut and whole": (CUT, 0)}


@pytest.fixture(scope="module")
def certificates():
    constants = ["overlap", "nullspace", "udp"]
    return {
        name: designs.verify(X, 1, constants, kappa=0.45, lost_rows=lost_rows).certificate()
        for name, (X, lost_rows) in CASES.items()
    }


def problems(X, content):
    return designs.check(X, content | {"digest": digest(content)}).problems


def with_conclusions(content, **changes):
    return content | {"conclusions": content["conclusions"] | changes}


@pytest.mark.parametrize("name", CASES)
def test_a_certificate_proves_no_more_than_it_says(name, certificates):
    (X, lost_rows), content = CASES[name], certificates[name]
    stated = content["conclusions"]
    assert (content["version"], stated["lost_rows"], problems(X, content)) == (3, lost_rows, ())
    assert problems(X, with_conclusions(content, lost_rows=lost_rows + 1))
    assert problems(X, with_conclusions(content, recovery_s=stated["failing_s"]))
    for key in ("kappa", "delta"):
        pair = stated["oracle_pair"] | {key: 0.01}
        assert problems(X, with_conclusions(content, oracle_pair=pair))


@pytest.mark.parametrize("rows", [[], [24], [0, 5], [-25], [25], [0.5], "0"])
def test_a_failing_signal_needs_just_its_rows(rows):
    content = designs.verify(np.eye(25), 1, [], lost_rows=1).certificate()
    witness = content["conclusions"]["failing_witness"]
    assert (witness["lost_rows"], problems(np.eye(25), content)) == ([0], ())
    forged = with_conclusions(content, failing_witness=witness | {"lost_rows": rows})
    assert problems(np.eye(25), forged)
    assert problems(np.eye(25), with_conclusions(content, lost_rows=0))


def test_a_failure_for_one_set_of_rows_is_not_confirmed_for_all():
    X = np.vstack([np.eye(2), [0, 1]])  # It fails only without row 0.
    content = designs.verify(X, 1, ["nullspace"], lost_rows=1).certificate()
    content = with_conclusions(content, failing_witness=None)
    result = designs.check(X, content | {"digest": digest(content)})
    assert result.recovery == (
        "basis pursuit fails at s = 1, on some signal, in the worst case of 1 lost row",
    )


def test_another_matrix_with_too_many_rows_to_compare_is_rejected():
    first, second = (expanders.guv(1024, 2, 4, h, degree=2, p=2000) for h in (2, 3))
    content = designs.verify(first, 1, [], time_limit=0).certificate()
    assert designs.check(second, content).problems == (
        "the certificate is for another matrix: the hash differs",
    )


def test_no_claim_of_the_whole_matrix_passes_for_one_with_lost_rows():
    for name in ("rip1", "nullspace"):
        content = designs.verify(GRAPH, 1, [name]).certificate()
        empty = {"recovery_s": 0, "recovery": "undecided", "expander": None, "oracle_pair": None}
        assert not problems(GRAPH, with_conclusions(content, **empty))
        assert problems(GRAPH, with_conclusions(content, lost_rows=1, **empty))


def test_a_large_matrix_is_checked_by_its_pattern_alone():
    X = designs.plan(5000, 3, "recovery").build()[1:]
    content = designs.verify(X, 2, []).certificate()
    assert content["conclusions"]["oracle_pair"]["route"] == "the pattern of non-zeros"
    assert not problems(X, content)
    facts = content["facts"] | {"all_overlaps": False, "all_products": False}
    assert problems(X, content | {"facts": facts})


def test_another_matrix_is_told_where_it_differs(certificates):
    with_recipe = designs.check(CUT, certificates["graph"]).problems[0]
    assert with_recipe.endswith("column 0, row 0 is 1 in the certified matrix and 0 in this one")
    assert designs.check(PLANE[1:], certificates["graph"]).problems[0].endswith("has row 0")
    labelled = GRAPH.annotated(column_labels=[f"S{j}" for j in range(25)])
    without = designs.check(labelled, certificates["cut"]).problems[0]
    assert without.endswith("they differ in column 'S0', and in row 0")


@pytest.mark.parametrize(
    ("file", "X"), [("2-signed", SIGNED), ("2-irregular", CUT), ("3-lost-rows", CUT)]
)
def test_stored_certificates_still_check(file, X):
    assert designs.check(X, STORED / f"certificate-{file}.json").problems == ()
