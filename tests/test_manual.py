"""Each page's `sh` and `python` blocks run in order in an empty folder, and its links resolve.

A `c` block is saved there, under the name in its first comment.
"""

import inspect
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import designs
import expanders

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(sh|python|c)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_examples_run(page, cli):
    names = {"__name__": "manual"}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        if language == "c":
            Path(code.split()[1]).write_text(code)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            status = re.search(r"# exits with (\d)", line)
            program, *arguments = shlex.split(line.removeprefix("scripts/run "), comments=True)
            if program == "gcc":
                subprocess.run(line, shell=True, check=True)
                continue
            assert program == "expander-designs"
            cli(*arguments, status=int(status[1]) if status else 0)


@pages
def test_links_resolve(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / (target or page.name)
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("package", [designs, expanders])
def test_every_public_name_exists_and_is_documented(package):
    # A name counts if it is one of the code spans in the first cell of a table's row.
    first_cells = re.findall(r"^\| (.*?) \|", (ROOT / "docs" / "api.md").read_text("utf-8"), re.M)
    documented = re.findall(r"(?:^|, )`(\w+)(?:\([^`]*\))?`", "\n".join(first_cells), re.M)
    assert set(package.__all__) <= set(documented), set(package.__all__) - set(documented)
    assert all(getattr(package, name) is not None for name in package.__all__)


def test_the_reference_names_parameters_as_the_code_does():
    text, wrong = (ROOT / "docs" / "api.md").read_text("utf-8"), []
    owners = designs, expanders, designs.pooling, designs.Design
    for name, listed in re.findall(r"`(\w+)\((\w[\w, =]*)\)`", text):
        known = [inspect.signature(getattr(o, name)).parameters for o in owners if hasattr(o, name)]
        if known and not any(set(re.findall(r"(?:^|, )(\w+)", listed)) <= set(k) for k in known):
            wrong.append(name)
    assert not wrong


def public_objects():
    """The functions and classes of both packages, and of their public modules."""
    for package in (designs, expanders):
        for name in package.__all__:
            member = getattr(package, name)
            if not inspect.ismodule(member):
                yield f"{package.__name__}.{name}", member
                continue
            for inner in getattr(member, "__all__", dir(member)):
                value = getattr(member, inner)
                is_own = getattr(value, "__module__", "").startswith(member.__name__)
                if is_own and callable(value) and not inner.startswith("_"):
                    yield f"{member.__name__}.{inner}", value


def test_every_public_name_has_a_full_docstring():
    lacking = []
    for name, member in public_objects():
        text = inspect.getdoc(member) or ""
        if not re.search(r"^Examples\n-+\n(.*\n)*>>> ", text, re.M):
            lacking.append((name, "an example"))
        if inspect.isfunction(member):
            heads = re.findall(
                r"^([\w*, ]+?)(?: : .*)?$", text.partition("Parameters\n---")[2], re.M
            )
            described = re.findall(r"\w+", " ".join(heads))
            lacking += [
                (name, a) for a in inspect.signature(member).parameters if a not in described
            ]
    assert not lacking
