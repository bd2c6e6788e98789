"""A report as data, and its rendering as one HTML file that needs nothing else."""

import platform
from base64 import b64encode
from collections.abc import Sequence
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


@dataclass(frozen=True)
class Section:
    heading: str
    text: str
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()


@dataclass(frozen=True)
class Page:
    title: str
    answer: Sequence[str]
    sections: Sequence[Section]
    method: Sequence[str]


def write_page(folder: Folder, page: Page, command: str, processes: int) -> None:
    """Write the report, and each of its plots as PDF and PNG."""
    import jinja2

    images, plots = {}, [plot for section in page.sections for plot in section.plots]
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


def listed(items: Sequence[object]) -> str:
    """The items in prose: "a", "a and b", "a, b and c"."""
    *first, last = map(str, items)
    return f"{', '.join(first)} and {last}" if first else last
