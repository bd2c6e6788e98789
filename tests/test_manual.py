"""Each page's `sh` and `python` blocks run in order in an empty folder, and its links resolve."""

import re
import shlex
from pathlib import Path

import pytest

import designs
import expanders

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_examples_run(page, cli):
    names = {"__name__": "manual"}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            status = re.search(r"# exits with (\d)", line)
            program, *arguments = shlex.split(line.removeprefix("scripts/run "), comments=True)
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
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    for name in package.__all__:
        assert getattr(package, name) is not None
        assert re.search(rf"`{name}\b", reference), name
