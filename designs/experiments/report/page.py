"""A report as data, and its rendering as one HTML file that needs nothing else."""

import platform
from base64 import b64encode
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib.metadata import version

import joblib

from designs.experiments.report.plots import Plot, render
from designs.simulation.folder import FIGURES, REPORT, Folder

_PACKAGES = ("expander-designs", "numpy", "scipy", "numba", "highspy", "matplotlib")


@dataclass(frozen=True)
class Table:
    """The first cell of a row is its heading."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    folded: str = ""
    """If given, the table is hidden behind these words until a reader opens it."""
    marked: Collection[tuple[int, int]] = ()
    """The (row, column) of each cell that should stand out."""


@dataclass(frozen=True)
class Section:
    heading: str
    text: str
    """Each line is a paragraph."""
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()


@dataclass(frozen=True)
class Page:
    title: str
    answer: Sequence[str]
    """The paragraphs of the box near the top."""
    sections: Sequence[Section]
    method: Sequence[str]
    opening: Section | None = None
    """If given, its tables come before the box, and its plots after it."""


def write_page(folder: Folder, page: Page, command: str, processes: int) -> None:
    """Write the report, and each of its plots as PDF and PNG."""
    import jinja2

    sections = filter(None, (page.opening, *page.sections))
    images, plots = {}, [plot for section in sections for plot in section.plots]
    rendered = joblib.Parallel(processes)(map(joblib.delayed(render), plots))
    for plot, files in zip(plots, rendered, strict=True):
        images[plot.name] = b64encode(files["png"]).decode()
        for extension, content in files.items():
            folder.write(f"{FIGURES}/{plot.name}.{extension}", content)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    versions = {"Python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
    html = environment.get_template("page.html").render(
        page=page, images=images, command=command, versions=versions
    )
    folder.write(REPORT, html.encode())


def listed(items: Sequence[object], conjunction: str = "and") -> str:
    """The items in prose: "a", "a and b", "a, b and c"."""
    *first, last = map(str, items)
    return f"{', '.join(first)} {conjunction} {last}" if first else last
