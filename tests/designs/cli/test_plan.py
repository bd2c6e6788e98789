import subprocess
import sys

import pytest

import designs


def test_the_table_shows_each_plan_and_labels_its_context(cli):
    text = cli("plan", "-p", 10**6, "-s", 10).stdout
    rows = next(line for line in text.splitlines() if line.startswith("rows n"))
    plans = [designs.plan(10**6, 10, name) for name in ("recovery", "oracle", "expander")]
    assert rows.split()[2:] == [f"{plan.n:,}" for plan in plans]
    assert all(plan.statement in text for plan in plans)
    for label in ("208,849", "de Castro's recipe", "union bound", "Gaussian", "packing bound"):
        assert label in text
    assert "No plan compresses" not in text


def test_json_holds_a_recipe_that_builds(cli_json):
    found = cli_json("plan", "-p", 2000, "-s", 3)
    oracle = found["plans"]["oracle"]
    assert (oracle["kappa"], oracle["compresses"], found["refusals"]) == ("1/5", True, {})
    assert designs.from_recipe(oracle["recipe"]).shape == (oracle["n"], 2000)
    assert found["context"]["random"]["failure_probability"] <= 0.01


def test_it_says_when_nothing_compresses(cli):
    assert designs.plan(1000, 3, "expander").compresses
    assert not designs.plan(1000, 4, "expander").compresses
    assert "the largest s that does is 3." in cli("plan", "-p", 1000, "-s", 5).stdout
    assert "no s does" in cli("plan", "-p", 1000, "-s", 5, "--max-degree", 1).stdout


def test_rows_and_limits(cli, cli_json):
    request = ("plan", "-p", 384, "--rows", 48, "--max-degree", 6, "--max-row-weight", 48)
    found = cli_json(*request)
    best = found["plans"]["recovery"]
    assert (best["s"], best["n"], best["max_row_weight"]) == (2, 40, 48)
    assert found["refusals"]["expander"] in cli(*request).stdout


def test_one_family_and_one_guarantee(cli_json):
    plans = cli_json("plan", "-p", 999, "-s", 2, "--family", "guv", "--guarantee", "oracle")[
        "plans"
    ]
    assert {name: plan["recipe"]["m"] for name, plan in plans.items()} == {"oracle": 2}


@pytest.mark.parametrize(
    ("p", "s"), [(1, 1), (2, 2), (2**63 - 1, 1), (2**63 - 1, 10**9), (2**63 - 1, 2**63 - 1)]
)
def test_the_ends_of_the_range(cli, cli_json, p, s):
    assert all(plan["n"] <= p for plan in cli_json("plan", "-p", p, "-s", s)["plans"].values())
    assert "packing bound" in cli("plan", "-p", p, "-s", s).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-p 100", "give either -s"),
        ("-p 100 -s 2 --rows 9", "give either -s"),
        ("-p 100 -s 200", "at most 100, got 200"),
        ("-p 1000 --rows 5", "rows must be at least 13"),
        ("-p 100 -s 2 --family greedy", "must be one of"),
    ],
)
def test_bad_requests_get_one_line(cli, arguments, message):
    result = cli("plan", *arguments.split(), status=2)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_planning_loads_nothing_heavy():
    code = (
        "import sys; from designs.cli import main;"
        "main(['plan', '-p', '384', '-s', '2'], standalone_mode=False);"
        "sys.exit(', '.join({'numba', 'galois', 'scipy'} & sys.modules.keys()) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, check=False)
    assert result.returncode == 0, result.stderr
