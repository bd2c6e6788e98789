"""What each paper's module hands back, and how its pages pick rows out of it."""

from collections.abc import Iterable
from dataclasses import dataclass

from designs.experiments.report.page import Page
from designs.simulation.folder import Record


@dataclass(frozen=True)
class Findings:
    curves: list[Record]
    page: Page
    violations: int = 0
    unconverged: int = 0


def where(rows: Iterable[Record], **wanted: object) -> list[Record]:
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]
