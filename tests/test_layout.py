"""Imports run one way, and quick commands stay quick."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A part may import only from its own layer and those before it.
LAYERS = [
    ["expanders._support"],
    ["expanders"],
    ["expanders.constructions"],
    ["expanders.neighborhoods"],
    ["designs"],
    ["designs.files", "designs.solvers"],
    ["designs.constants", "designs.guarantees"],
    ["designs.recovery"],
    ["designs.simulation"],
    ["designs.planning", "designs.verification"],
    ["designs.experiments", "designs.pooling"],
    ["designs.testing", "designs.estimators"],
    ["designs.cli", "designs.__main__"],
]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("designs", "expanders")
    for path in (ROOT / package).rglob("*.py")
}


def layer(module):
    parts = [(part, depth) for depth, parts in enumerate(LAYERS) for part in parts]
    return max((len(part), depth) for part, depth in parts if f"{module}.".startswith(f"{part}."))[
        1
    ]


def home(module, name):
    """The module that `module.name` comes from, through any lazy exports."""
    stub = MODULES[module].with_suffix(".pyi")
    for node in ast.parse(stub.read_text("utf-8")).body if stub.exists() else []:
        if node.module and name in [alias.name for alias in node.names]:
            return home(f"{module}.{node.module}", name)
    return f"{module}.{name}" if f"{module}.{name}" in MODULES else module


def imported(source):
    """Our modules that this code uses, by `import`, by `from … import`, or as `designs.name`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (a.name for a in node.names if a.name in MODULES and "." in a.name)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import would pass unseen"
            if node.module in MODULES:
                yield from (home(node.module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Attribute):
            package = getattr(node.value, "id", None)
            if package in MODULES and (module := home(package, node.attr)) != package:
                yield module


@pytest.fixture(scope="module")
def imports():
    return {name: set(imported(path.read_text("utf-8"))) for name, path in MODULES.items()}


def test_imports_run_one_way(imports):
    upward = [
        (user, used) for user in imports for used in imports[user] if layer(used) > layer(user)
    ]
    assert not upward


def test_imports_form_no_circle(imports):
    order = TopologicalSorter({user: used - {user} for user, used in imports.items()})
    assert set(order.static_order()) == set(MODULES)


@pytest.mark.parametrize("code", ["from designs import verify", "import designs\ndesigns.verify"])
def test_an_import_through_the_package_is_traced(code):
    assert [layer(module) for module in imported(code)] == [layer("designs.verification")]


@pytest.mark.parametrize("arguments", [["--help"], ["plan", "-p", "1000000", "-s", "10"]])
def test_quick_commands_load_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "designs", *arguments]
    imports = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & {"scipy", "numba", "galois", "matplotlib"}
