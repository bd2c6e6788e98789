import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A part may import only from its own layer and those before it.
LAYERS = [
    ["expanders"],
    ["expanders.constructions"],
    ["expanders.neighborhoods"],
    ["designs"],
    ["designs.files"],
    ["designs.constants", "designs.solvers"],
    ["designs.guarantees"],
    ["designs.planning", "designs.recovery", "designs.verification"],
    ["designs.experiments"],
    ["designs.testing"],
    ["designs.cli", "designs.__main__"],
]


def layer(module):
    parts = [(part, depth) for depth, parts in enumerate(LAYERS) for part in parts]
    return max((depth for part, depth in parts if f"{module}.".startswith(f"{part}.")), default=-1)


def test_imports_run_one_way():
    for path in [*(ROOT / "designs").rglob("*.py"), *(ROOT / "expanders").rglob("*.py")]:
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for name in node.names:
                    assert layer(prefix + name.name) <= layer(module), (module, name.name)


@pytest.mark.parametrize("arguments", [["--help"], ["plan", "-p", "1000000", "-s", "10"]])
def test_quick_commands_load_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "designs", *arguments]
    imports = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & {"scipy", "numba", "galois", "matplotlib"}
