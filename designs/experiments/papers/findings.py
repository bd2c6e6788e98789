"""What each paper's module hands back."""

from dataclasses import dataclass

from designs.experiments.report.page import Page
from designs.simulation.folder import Record


@dataclass(frozen=True)
class Findings:
    curves: list[Record]
    page: Page
    violations: int = 0
    unconverged: int = 0
