import subprocess
import sys

import pytest

import designs


def test_the_table_shows_each_plan_and_labels_its_context(cli):
    text = cli("plan", "-p", 10**6, "-s", 10, "--verbose").stdout
    rows = next(line for line in text.splitlines() if line.startswith("rows n"))
    plans = [designs.plan(10**6, 10, name) for name in ("recovery", "oracle", "expander")]
    assert rows.split()[2:] == [f"{plan.n:,}" for plan in plans]
    assert all(plan.statement in " ".join(text.split()) for plan in plans)
    for label in ("208,849", "de Castro's recipe", "union bound", "Gaussian", "packing bound"):
        assert label in text
    assert "No plan compresses" not in text


def test_the_front_door_shows_both_roads_and_nothing_for_specialists(cli, cli_json):
    text = cli("plan", "-p", 20_000, "-s", 30, "--max-degree", 70).stdout
    proved, build, typical, at_once, _, measure = text.replace("\\\n", "").splitlines()[:6]
    estimate = cli_json("plan", "-p", 20_000, "-s", 30)["typical_estimate"]
    assert "3,620 rows" in proved
    assert cli_json(*build.split()[1:])["n"] == 3620
    assert 200 < estimate["rows"] < 400
    estimated = cli_json("plan", "-p", 20_000, "-s", 30, "--max-degree", 70)["typical_estimate"]
    assert cli_json(*at_once.split()[1:])["n"] == estimated["rows"]
    assert f"about {estimate['rows']} rows" in typical
    assert "--max-degree 70 --guarantee typical --sigma 1 --amplitude 5" in measure
    assert "packing bound" not in text


def test_the_front_door_offers_no_command_that_would_be_refused(cli):
    for request, reason in [
        ("-p 1000000000000 -s 10", "reads every column"),
        ("-p 999 -s 3 --sigma 1 --amplitude 1 --normalize l2", "no number of rows"),
    ]:
        text = " ".join(cli("plan", *request.split()).stdout.split())
        assert reason in text
        assert "--guarantee typical" not in text


def test_the_front_door_never_leads_with_a_design_that_does_not_compress(cli):
    lead = cli("plan", "-p", 100_000, "-s", 500).stdout.partition("\n\n")[0]
    assert lead.startswith("For typical signals: about")
    assert "--no-measure" in lead
    assert lead.endswith("no design compresses for more than 314 non-zeros.")
    assert "expander-designs" not in cli("plan", "-p", 20, "-s", 19).stdout


def test_sigma_gives_the_entry_size_in_the_chosen_normalisation(cli, cli_json):
    request = ("-p", 20_000, "-s", 30, "--sigma", 2, "--guarantee", "oracle")
    l1 = cli_json("plan", *request)["plans"]["oracle"]
    binary = cli_json("plan", *request, "--normalize", "binary")["plans"]["oracle"]
    assert l1["entry_size"] == pytest.approx(2 * (5.327 + 3.291) * 75**0.5, rel=1e-3)
    assert binary["entry_size"] == pytest.approx(l1["entry_size"] / 75)
    assert "149" in cli("plan", *request).stdout
    built = cli("build", *request, "--amplitude", 10, "-o", "x.json")
    assert "about 149 or larger" in " ".join(built.stdout.split())
    assert "--normalize binary" in " ".join(built.stderr.split())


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
    text = cli("plan", "-p", p, "-s", s, "--verbose", "--sigma", 1).stdout
    assert "packing bound" in text
    assert max(map(len, text.splitlines())) <= 100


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
