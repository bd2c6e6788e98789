import re
from fractions import Fraction
from inspect import signature

import numpy as np
import pytest

import designs
import expanders
from designs.cli.build import command
from expanders.constructions import FAMILIES

GUV = ["--family", "guv", "--q", 4, "--k", 3, "--m", 2, "--h", 2, "--degree", 3]


def test_every_parameter_of_every_family_is_an_option():
    families = [*FAMILIES.values(), designs.gaussian]
    needed = {name for family in families for name in signature(family).parameters}
    assert needed <= {option.name for option in command.params}


def test_a_family_is_built_as_the_library_builds_it(cli_json):
    facts = cli_json("build", *GUV, "--modulus", "2,0,0,1", "--normalize", "l2", "-o", "x.npz")
    graph = expanders.guv(q=4, k=3, m=2, h=2, degree=3, modulus=[2, 0, 0, 1])
    assert np.array_equal(designs.load("x.npz").graph.neighbors(), graph.neighbors())
    assert [facts[key] for key in ("n", "p", "degree", "nnz")] == [48, 64, 3, 192]
    assert facts["sha256"] == designs.from_graph(graph, "l2").sha256


@pytest.mark.parametrize("guarantee", ["oracle", "recovery"])
def test_a_plan_is_built_with_its_guarantee(cli, guarantee):
    output = cli("build", "-p", 1000, "-s", 2, "--guarantee", guarantee, "-o", "x.mtx").stdout
    plan = designs.plan(p=1000, s=2, guarantee=guarantee)
    assert designs.load("x.mtx").sha256 == plan.build().sha256
    assert plan.statement in " ".join(output.split())
    assert output.index(f"{plan.n} rows × 1,000 columns") < output.index("wrote x.mtx")


@pytest.mark.parametrize(
    "request_",
    [GUV, ["--family", "gaussian", "-n", 4, "-p", 30], ["-p", 300, "-s", 2, "--normalize", "l2"]],
)
def test_any_design_can_be_shuffled_and_keeps_a_recipe(cli, request_):
    cli("build", *request_, "-o", "plain.json")
    cli("build", *request_, "--shuffle", 0, "-o", "shuffled.json")
    plain, shuffled = designs.load("plain.json"), designs.load("shuffled.json")
    assert shuffled.sha256 == plain.shuffled(0).sha256 != plain.sha256


def test_a_plan_keeps_to_the_rows_and_the_degree(cli_json):
    facts = cli_json("build", "-p", 500, "--rows", 200, "--max-degree", 8, "-o", "x.json")
    assert facts["n"] <= 200
    assert facts["degree"] <= 8


def test_a_design_that_does_not_compress_is_built_and_said_so(cli):
    result = cli("build", "--family", "gaussian", "-n", 5, "-p", 5, "-o", "x.npy")
    assert "does not compress" in result.stderr
    assert np.array_equal(np.load("x.npy"), designs.gaussian(5, 5).toarray())


def test_a_recipe_holds_what_no_disk_could(cli, cli_json):
    huge = ["build", "--family", "reed-solomon", "--q", 179, "--k", 8]
    refused = cli(*huge, "-o", "x.npz", status=2)
    assert f"{179**8:,} columns" in refused.stdout
    assert "a .json file" in refused.stderr
    assert cli_json(*huge, "-o", "x.json")["sha256"] == cli_json("info", "x.json")["sha256"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o x.npz", "give -p and -s"),
        ("-s 3 -o x.npz", "needs -p"),
        ("-p 99 -s 3 --q 5 -n 9 -o x.npz", "a plan chooses -n, --q"),
        ("--family guv --q 4 --max-degree 3 -o x.npz", "takes --max-degree"),
        ("--family guv --q 4 --success 0.9 -o x.npz", "takes --success"),
        ("-p 99 -s 3 --amplitude 5 -o x.npz", "needs --sigma"),
        ("-p 99 -s 3 --guarantee typical -o x.npz", "needs sigma"),
        ("-p 99 -s 3 --shuffle -1 -o x.npz", "shuffle must be at least 0"),
        ("--family guv --q 4 -o x.npz", "needs k, m, h"),
        ("--family reed-solomon --q 5 --k 2 --seed 1 -o x.npz", "got seed"),
        ("--family reed-solomon --q 12 --k 2 -o x.npz", "nearest: 11, 13"),
        ("--family guv --modulus a,b -o x.npz", "must be integers"),
        ("--family guv -o x.pdf", "the extension must be one of"),
        ("--family guv -o missing/x.npz", "does not exist"),
        ("--family random -n 99 -p 10000000000000000 --degree 9 -o x.mtx", "of disk"),
    ],
)
def test_bad_input_gets_one_line_and_no_file(cli, tmp_path, arguments, message):
    error = cli("build", *arguments.split(), status=2).stderr
    assert message in error
    assert error.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_signs_are_added_to_the_design_that_would_be_built(cli):
    cli("build", *GUV, "--shuffle", 3, "-o", "plain.json")
    cli("build", *GUV, "--shuffle", 3, "--signed", "-o", "signed.npz")
    assert designs.load("signed.npz").recipe == designs.load("plain.json").signed().recipe


def test_a_signed_plan_claims_only_what_its_overlap_proves(cli_json):
    facts = cli_json(
        "build", "-p", 300, "-s", 5, "--guarantee", "recovery", "--signed", "-o", "x.npz"
    )
    claimed, kappa = re.search(r"at most (\d+) .*κ = ([\d/]+)", facts["guarantee"]).groups()
    gram = designs.load("x.npz").normalized("binary").toarray()
    gram = gram.T @ gram
    degree, overlap = int(gram[0, 0]), int(abs(np.triu(gram, 1)).max())
    assert Fraction(int(claimed) * overlap, degree + overlap) <= Fraction(kappa) < 0.5
    assert claimed == "2"


def test_what_signs_and_lost_rows_leave_unproved_is_said(cli):
    options = "-p", 300, "-s", 1, "--signed", "--lost-rows", 1, "--sigma", 1, "-o", "x.npz"
    text = " ".join(cli("build", *options).stdout.split())
    assert "This plan proves nothing of the signed design. With σ = 1 and no row lost" in text
