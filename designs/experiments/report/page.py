"""A report as data, and its rendering as one HTML file that needs nothing else."""

import platform
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

import joblib

from designs.experiments.report.font import small_font
from designs.experiments.report.plots import Plot, render
from designs.experiments.report.table import ReportTable as ReportTable
from designs.experiments.report.table import write_table
from designs.simulation.folder import FIGURES, REPORT, Folder
from designs.simulation.processes import worker_pool

_PACKAGES = ("expander-designs", "numpy", "scipy", "numba", "highspy", "matplotlib")


@dataclass(frozen=True)
class Section:
    heading: str
    text: str
    """Each line is a paragraph."""
    tables: Sequence[ReportTable] = ()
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
    """Write the report, each of its plots as PDF and PNG, and each table as CSV and LaTeX."""
    import jinja2

    sections = list(filter(None, (page.opening, *page.sections)))
    tables = [table for section in sections for table in section.tables]
    names = {id(table): table.name or f"table-{place}" for place, table in enumerate(tables, 1)}
    for table in tables:
        write_table(folder, replace(table, name=names[id(table)]))
    images, plots = {}, [plot for section in sections for plot in section.plots]
    with small_font(" ".join(plot.words for plot in plots)) as font:
        calls = (joblib.delayed(render)(replace(plot, font=font)) for plot in plots)
        rendered = worker_pool(processes)(calls)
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
        page=page,
        images=images,
        name_of=lambda table: names[id(table)],
        command=command,
        versions=versions,
    )
    folder.write(REPORT, html.encode())


def listed(items: Sequence[object], conjunction: str = "and") -> str:
    """The items in prose: "a", "a and b", "a, b and c"."""
    *first, last = map(str, items)
    return f"{', '.join(first)} {conjunction} {last}" if first else last
