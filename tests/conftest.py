import json

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from designs.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the command in an empty folder and check its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EXPANDER_DESIGNS_TRACEBACK", "1")

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def cli_json(cli):
    """Run the command with --json and parse its standard output strictly."""

    def run(*arguments, status=0):
        stdout = cli(*arguments, "--json", status=status).stdout
        return json.loads(stdout, parse_constant=pytest.fail)

    return run
