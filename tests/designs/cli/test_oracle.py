import shlex

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def expander(cli):
    cli("build", "--family", "reed-solomon", "--q", 7, "--k", 2, "--degree", 6, "-o", "x.npz")


def test_the_corrected_bounds_hold(cli_json):
    found = cli_json("oracle", "x.npz", "-s", 1, "--sigma", 1, "--trials", 10)
    assert (found["normalization"], found["bounds"], len(found["checks"])) == ("l1", "corrected", 4)
    for check in found["checks"]:
        assert (check["trials"], check["violations"]) == (10, 0)
        assert 0 < check["worst_ratio"] < 1


def test_the_printed_bounds_are_refuted_and_labelled(cli):
    printed = "--bounds", "printed"
    output = cli("oracle", "x.npz", "-s", 1, "--sigma", 1, "--trials", 4, *printed, status=1).stdout
    assert "The bounds as printed were violated" in output
    assert "normalisation l1" in output


def test_no_certificate_is_undecided_and_gives_a_command_that_works(cli):
    lines = cli("oracle", "x.npz", "-s", 12, "--sigma", 1, "--trials", 3, status=3).stdout
    first, *_, last = lines.splitlines()
    assert first == "Nothing is claimed: no certificate with κ < 1/2 was found at s = 12."
    assert "for the signal at hand held in all" in cli(*shlex.split(last)[1:]).stdout


def test_lams_and_a_covariance_from_a_file(cli, cli_json):
    np.savetxt("noise.csv", np.eye(42) / 100, delimiter=",")
    arguments = "oracle", "x.npz", "-s", 1, "--sigma", 1, "--trials", 2, "--lam", "0.1,0.2"
    found = cli_json(*arguments, "--signal", "uniform", "--covariance", "noise.csv")
    assert [row["judged"] for row in found["by_lam"]] == [0, 2, 0, 2]
    assert "Medians for sparse signals" in cli(*arguments, "--bounds", "signal", status=3).stdout


def test_a_list_of_variances_is_refused_for_its_shape(cli):
    np.savetxt("variances.csv", np.arange(1, 43) / 7)
    arguments = "oracle", "x.npz", "-s", 1, "--sigma", 1, "--covariance", "variances.csv"
    assert "covariance must be 42 × 42" in cli(*arguments, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-s 1 --sigma 0", "sigma must be above 0"),
        ("-s 1 --sigma 1e300", "sigma must lie between"),
        ("-s 3000 --sigma 1", "at most 49"),
        ("-s 1 --sigma 1 --trials 0", "trials must be at least 1"),
        ("-s 1 --sigma 1 --lam 1,x", "not a valid float"),
        ("-s 1 --sigma 1 --lam 1,-1", "each λ must be above 0"),
        ("-s 1 --sigma 1 --lam 1 --bounds printed", "the paper's λ"),
        ("-s 1 --sigma 1 --signal spiky", "signal must be one of"),
        ("-s 1 --sigma 1 --amplitude 0", "amplitude must be above 0"),
        ("-s 1 --sigma 1 --covariance x.npz", "covariance must be 42 × 42"),
        ("-s 1 --sigma 1 --jobs 0", "jobs must be at least 1"),
    ],
)
def test_bad_input(cli, arguments, message):
    assert message in cli("oracle", "x.npz", *arguments.split(), status=2).stderr
