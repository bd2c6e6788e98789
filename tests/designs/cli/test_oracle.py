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


def test_no_certificate_is_undecided(cli):
    output = cli("oracle", "x.npz", "-s", 20, "--sigma", 1, status=3).stdout
    assert output == "Nothing is claimed: no certificate with κ < 1/2 was found at s = 20.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-s 1 --sigma 0", "sigma must be above 0"),
        ("-s 1 --sigma 1e300", "sigma must lie between"),
        ("-s 3000 --sigma 1", "at most 49"),
        ("-s 1 --sigma 1 --trials 0", "trials must be at least 1"),
        ("-s 1 --sigma 1 --jobs 0", "jobs must be at least 1"),
    ],
)
def test_bad_input(cli, arguments, message):
    assert message in cli("oracle", "x.npz", *arguments.split(), status=2).stderr
