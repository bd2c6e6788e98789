import copy
import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import designs
import expanders
from designs.testing import design_matrices
from designs.verification import conclude
from designs.verification.certificate import digest
from expanders import Verdict

STORED = Path(__file__).parents[2] / "stored"
DESIGNS = {
    "algebraic": designs.from_graph(expanders.reed_solomon(5, 2)),
    "stored": designs.from_matrix(
        designs.from_graph(expanders.random_left_regular(18, 22, 4)).tocsc()
    ),
    "dense": designs.gaussian(10, 12),
    "irregular": designs.from_matrix(np.random.default_rng(0).random((10, 12)) < 0.3),
}


@pytest.fixture(scope="module")
def certificates():
    return {
        name: designs.verify(design, 2, kappa=0.7, c0=0.3).certificate()
        for name, design in DESIGNS.items()
    }


def forged(certificate, edit):
    """An edit with a fresh digest, so that only the mathematics can reject it."""
    content = copy.deepcopy(certificate)
    edit(content)
    return content | {"digest": digest(content)}


def claim(content, name):
    return next(entry for entry in content["claims"] if entry["name"] == name)


@pytest.mark.parametrize("name", DESIGNS)
def test_accepted_without_any_optimiser(name, certificates, monkeypatch):
    monkeypatch.setattr("highspy.Highs", pytest.fail)
    monkeypatch.setattr(
        "designs.constants.study.nonnegative_least_squares.solve_triangular", pytest.fail
    )
    result = designs.check(DESIGNS[name], certificates[name])
    assert result.problems == ()
    assert len(result.confirmed) == len(certificates[name]["claims"]) >= 8


@given(design_matrices(6, 7), st.integers(1, 3), st.sampled_from([None, 0]))
@settings(max_examples=25)
def test_whatever_verify_claims_checks(design, s, time_limit):
    result = designs.verify(design, min(s, design.shape[1]), kappa=0.6, time_limit=time_limit)
    assert designs.check(design, result.certificate()).problems == ()


@pytest.mark.parametrize("name", DESIGNS)
def test_no_end_of_any_claim_can_be_moved_inward(name, certificates):
    for index, entry in enumerate(certificates[name]["claims"]):
        if entry["upper"] == "inf":
            continue
        lower, upper = Fraction(entry["lower"]), Fraction(entry["upper"])
        step = upper / 1000 + Fraction(1, 10**6)
        for value in {upper - step, lower + step}:
            if value >= 0:

                def edit(content, index=index, value=value):
                    pinned = {
                        "lower": str(value),
                        "upper": str(value),
                        "exact": True,
                        "tight": True,
                    }
                    content["claims"][index] |= pinned

                assert not designs.check(DESIGNS[name], forged(certificates[name], edit))


def understate_a_search(content):
    content["facts"]["searches"][-1][1] -= 1


def repeat_a_witness_column(content):
    claim(content, "expansion").update(witness=[0] * 4, lower="3/4", upper="3/4")


def spoil_a_dual(value):
    def edit(content):
        for _, h in claim(content, "udp")["evidence"]["solved"]:
            h[:] = [value] * len(h)

    return edit


def failing(content):
    return content["conclusions"]["failing_witness"]


def lightest(witness):
    order = np.argsort(np.abs(witness["values"]))[: len(witness["support"])]
    return [witness["columns"][place] for place in order]


FORGERIES = {
    "search": ("stored", understate_a_search),
    "no searches": (
        "stored",
        lambda c: (
            c["facts"].update(searches=[], all_pairs=False)
            or claim(c, "expansion").update(upper="1/12", lower="1/12")
        ),
    ),
    "repeated column": ("stored", repeat_a_witness_column),
    "pair of one column": ("stored", lambda c: claim(c, "overlap").update(witness=[1, 1])),
    "no duals": ("dense", lambda c: claim(c, "udp")["evidence"].update(solved=[])),
    "zero duals": ("dense", spoil_a_dual(0.0)),
    "nan duals": ("dense", spoil_a_dual(float("nan"))),
    "huge duals": ("dense", spoil_a_dual(1e308)),
    "kappa": ("dense", lambda c: claim(c, "udp")["parameters"].update(kappa="1/2")),
    "order": ("dense", lambda c: claim(c, "rip1").update(order=3)),
    "s": ("dense", lambda c: c.update(s=3)),
    "kernel": (
        "algebraic",
        lambda c: claim(c, "nullspace")["witness"]["values"].__setitem__(0, 99),
    ),
    "recipe": ("algebraic", lambda c: c["design"]["recipe"].update(q=25, k=1, degree=1)),
    "recovery": ("algebraic", lambda c: c["conclusions"].update(recovery_s=5)),
    "hypothesis": ("algebraic", lambda c: c["conclusions"].update(expander="proved")),
    "pair": ("algebraic", lambda c: c["conclusions"]["oracle_pair"].update(delta=1.0)),
    "normalisation": ("algebraic", lambda c: c["design"].update(normalization="binary")),
    "inexact index": ("algebraic", lambda c: claim(c, "udp")["witness"]["support"].append(0.5)),
    "failing size": ("algebraic", lambda c: c["conclusions"].update(failing_s=4)),
    "failing size alone": (
        "dense",
        lambda c: c["conclusions"].update(failing_s=2, failing_witness=None),
    ),
    "failing columns": ("algebraic", lambda c: failing(c)["columns"].__setitem__(-1, 24)),
    "failing support": ("dense", lambda c: failing(c).update(support=lightest(failing(c)))),
    "failing values": ("dense", lambda c: failing(c)["values"].__setitem__(0, 5.0)),
    "refutation": ("algebraic", lambda c: c["conclusions"].update(recovery="refuted")),
    "missing part": ("algebraic", lambda c: c.pop("facts")),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_forgeries_are_rejected(forgery, certificates):
    name, edit = FORGERIES[forgery]
    assert designs.check(DESIGNS[name], forged(certificates[name], edit)).problems


def test_any_edit_and_any_other_matrix_is_rejected(certificates):
    design, content = DESIGNS["algebraic"], copy.deepcopy(certificates["algebraic"])
    assert "another matrix" in designs.check(design.normalized("l2"), content).problems[0]
    claim(content, "rip1")["upper"] = "1"
    assert "edited" in designs.check(design, content).problems[0]


def test_a_certificate_follows_the_matrix_with_or_without_its_recipe(certificates):
    design = DESIGNS["algebraic"]
    assert designs.check(design.toarray(), certificates["algebraic"])
    assert designs.check(design, designs.verify(design.toarray(), 1, kappa=0.4).certificate())


@pytest.mark.parametrize("name", ["algebraic", "dense"])
def test_certificates_of_version_1_still_check(name):
    assert designs.check(DESIGNS[name], STORED / f"certificate-1-{name}.json").problems == ()


def test_certificates_of_version_2_still_check():
    result = designs.check(designs.gaussian(8, 10, seed=1), STORED / "certificate-2-dense.json")
    assert result.problems == ()
    assert len(result.recovery) == 2


def test_the_threshold_may_rest_on_an_enumeration_at_another_order():
    X = designs.gaussian(8, 10, seed=1)
    result = designs.verify(X, 1, constants=[])
    content = result.certificate()
    assert result.threshold.exact
    assert designs.check(X, content)

    def drop(content):
        content["claims"] = [entry for entry in content["claims"] if entry["order"] == 1]

    assert "exact recovery is shown up to" in designs.check(X, forged(content, drop)).problems[0]


def test_columns_beyond_the_integers_of_a_float_survive_the_file(tmp_path):
    X = designs.from_graph(expanders.reed_solomon(1009, 6, 12)).shuffled(1)
    result = designs.verify(X, 4, constants=["nullspace"], time_limit=0)
    result.save_certificate(tmp_path / "c.json")
    stored = failing(json.loads((tmp_path / "c.json").read_text()))
    assert stored["columns"] == list(result.threshold.witness.columns)
    assert any(float(column) != column for column in stored["columns"])
    assert "fails at s = 4" in designs.check(X, tmp_path / "c.json").recovery[-1]


def test_conclusions_on_either_side_of_a_twelfth():
    at, past = (conclude(expanders.reed_solomon(13, 3, degree), 1) for degree in (12, 11))
    assert (at.expander, past.expander) == (Verdict.PROVED, Verdict.REFUTED)
    assert (at.recovery_s, at.recovery) == (5, Verdict.PROVED)


def test_recovery_is_refuted_where_columns_repeat():
    conclusions = conclude(np.array([[1.0, 1, 0], [2, 2, 1]]), 1)
    assert (conclusions.recovery, conclusions.recovery_s) == (Verdict.REFUTED, 0)
    assert conclusions.udp is conclusions.expander is None


@pytest.mark.parametrize("X", [designs.gaussian(18, 22), expanders.reed_solomon(4, 2)], ids=repr)
def test_the_largest_proved_sparsity_has_a_null_space_constant_below_half(X):
    conclusions = conclude(X, 1)
    assert conclusions.recovery_s >= 3
    assert designs.nullspace(X, conclusions.recovery_s).lower < 0.5
    assert designs.udp(X, 1, conclusions.udp.kappa).lower <= conclusions.udp.delta


def test_a_degenerate_quadratic_program_is_no_error():
    design = designs.from_graph(expanders.reed_solomon(16, 3, 12, 500), "l2")
    assert conclude(design, 1).udp.kappa < 0.5


def test_entries_of_wildly_different_sizes(tmp_path):
    rng = np.random.default_rng(0)
    speckled = rng.normal(size=(16, 17)) * np.where(rng.random((16, 17)) < 0.3, 1e-300, 1)
    for X in (np.vstack([speckled] * 2), rng.normal(size=(6, 9)) * np.logspace(-250, 90, 9)):
        designs.verify(X, 1).save_certificate(tmp_path / "c.json")
        assert designs.check(X, tmp_path / "c.json").problems == ()
