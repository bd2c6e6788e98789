"""The experiments of the papers, one module each."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from designs.experiments.papers import de_castro, dossal, phase_transition
from designs.experiments.report.page import write_page
from designs.simulation.folder import REPORT, SUMMARY, Folder, Record
from designs.simulation.runner import Progress, Runner
from expanders._support.arguments import choice, integer

PAPERS = {
    "de-castro": de_castro.run,
    "dossal": dossal.run,
    "phase-transition": phase_transition.run,
}
CURVES = "curves.csv"


@dataclass(frozen=True)
class Reproduction:
    paper: str
    answer: tuple[str, ...]
    """What the results say, in a few sentences."""
    curves: tuple[Record, ...]
    """The rows of curves.csv."""
    violations: int
    """Of bounds that this package proves, so any is a bug. Printed bounds do not count."""
    unconverged: int
    report: Path


def reproduce(
    paper: str,
    out: str | os.PathLike[str],
    *,
    quick: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Reproduction:
    """Run "de-castro", "dossal" or "phase-transition" into the folder `out`, or resume it there.

    `quick` takes small sizes and few trials. The last three arguments are those of `Runner`.
    """
    paper, seed = choice("paper", paper, PAPERS), integer("seed", seed, 0)
    runner = Runner(jobs, cluster, progress)
    folder = Folder(out, {"experiment": paper, "quick": quick, "seed": seed}, [CURVES])
    found = PAPERS[paper](runner, folder, quick, seed)
    folder.write_csv(CURVES, found.curves)
    result = Reproduction(
        paper,
        tuple(found.page.answer),
        tuple(found.curves),
        found.violations,
        found.unconverged,
        folder.path / REPORT,
    )
    folder.write_json(SUMMARY, result)
    words = ["expander-designs", "reproduce", paper, "-o", os.fspath(out), "--seed", str(seed)]
    write_page(folder, found.page, shlex.join(words + ["--quick"] * quick), runner.processes)
    return result
