from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

import designs
from designs.planning import NoPlanError


@pytest.mark.parametrize(
    ("p", "s", "lost_rows", "family"),
    [(12, 1, 1, "packing"), (13, 2, 1, "packing"), (9, 1, 2, "reed-solomon"), (4, 3, 2, None)],
)
def test_a_plan_keeps_its_kappa_whichever_rows_are_lost(p, s, lost_rows, family):
    plan = designs.plan(p, s, "recovery", lost_rows=lost_rows, family=family)
    X = plan.build().toarray()
    assert plan.kappa < Fraction(1, 2)
    for rows in combinations(range(plan.n), lost_rows):
        assert designs.nullspace(np.delete(X, rows, axis=0), s).lower <= plan.kappa


def test_each_lost_row_costs_one_seed():
    plans = [designs.plan(10**6, 10, "oracle", lost_rows=k) for k in range(4)]
    assert [plan.degree for plan in plans] == [plans[0].degree + k for k in range(4)]
    assert {plan.kappa for plan in plans} == {Fraction(1, 5)}
    assert plans[3].statement.endswith("This holds whichever 3 rows are lost.")
    assert designs.plan(10**6, guarantee="oracle", rows=plans[3].n, lost_rows=3).s == 10
    assert designs.plan(10**6, guarantee="oracle", rows=plans[3].n - 1, lost_rows=3).s == 9


def test_the_identity_is_repeated():
    X = designs.plan(7, 7, lost_rows=2).build("binary").toarray()
    assert np.array_equal(X, np.tile(np.eye(7), (3, 1)))
    with pytest.raises(NoPlanError, match=r"no design within the limits .* lost_rows = 2"):
        designs.plan(7, 7, lost_rows=2, max_degree=2)


@pytest.mark.parametrize("guarantee", ["expander", "typical"])
def test_other_guarantees_refuse_lost_rows(guarantee):
    with pytest.raises(ValueError, match="does not cover lost rows: use recovery or oracle"):
        designs.plan(1000, 3, guarantee, lost_rows=1)


def test_the_command_builds_what_it_plans(cli, cli_json):
    text = cli("plan", "-p", 4000, "-s", 5, "--lost-rows", 2).stdout
    build = next(line for line in text.splitlines() if "expander-designs build" in line)
    assert cli_json(*build.split()[1:])["n"] == designs.plan(4000, 5, "recovery", lost_rows=2).n
    assert "the expander guarantee does not cover lost rows" in text
