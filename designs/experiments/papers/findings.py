"""What each paper's module hands back, and how its pages pick rows out of it."""

from collections.abc import Iterable
from dataclasses import dataclass

from designs.experiments.folder import Row
from designs.experiments.report.page import Page


@dataclass(frozen=True)
class Findings:
    curves: list[Row]
    page: Page
    violations: int = 0
    unconverged: int = 0


def where(rows: Iterable[Row], **wanted: object) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]
