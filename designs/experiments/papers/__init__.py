"""The experiments of the papers, one module each."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from designs.experiments.papers import de_castro, dossal, phase_transition, two_bounds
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
    """What `reproduce` found.

    Attributes
    ----------
    paper : str
        The name of the experiment.
    answer : tuple of str
        What the results say, in a few paragraphs.
    curves : tuple of dict
        The lines of curves.csv.
    violations : int
        How often a bound that this package proves failed. Any is a bug. The bounds as a paper
        printed them do not count.
    unconverged : int
        How many fits did not converge.
    report : pathlib.Path
        The file report.html.
    """

    paper: str
    answer: tuple[str, ...]
    curves: tuple[Record, ...]
    violations: int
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
    """Run the experiments of a paper, with deterministic designs beside the paper's own.

    Parameters
    ----------
    paper : {"de-castro", "dossal", "phase-transition"}
        The oracle inequalities of [1]_, as printed, corrected, and for the signal at hand; Figures
        1 to 3 of [2]_; or basis pursuit on every family, against the Donoho–Tanner curve.
    out : path
        The folder for report.html, summary.json, curves.csv, the figures and the tables. An
        interrupted run resumes there.
    quick : bool, default False
        Whether to take small sizes and few trials, which need seconds and not minutes.
    seed : int, default 0
        Decides the signals, the noise and the random designs.
    jobs : int, optional
        The number of local processes. By default all cores are used.
    cluster : str, optional
        The address of a Dask scheduler, whose workers then run the trials.
    progress : function, optional
        Called with ``(done, total)`` as the trials finish.

    Returns
    -------
    Reproduction

    Raises
    ------
    ValueError
        If an argument is invalid, or `out` holds another experiment.

    Notes
    -----
    In Dossal's curves, `successes` counts both conditions in Figure 1, (C₂) in Figure 2 and (C₁) in
    Figure 3. The columns `c1`, `c2` and `ties` count them apart. Products run in single precision,
    and any correlation that rounding could move across the threshold is computed again in double.

    References
    ----------
    .. [1] Y. de Castro, "Optimal designs for Lasso and Dantzig selector using expander codes",
       preprint.
    .. [2] C. Dossal, M.-L. Chabanol, G. Peyré and J. Fadili, "Sharp support recovery from noisy
       random measurements by ℓ₁ minimization", Applied and Computational Harmonic Analysis 33(1),
       24–43, 2012.

    Examples
    --------
    >>> result = designs.reproduce("de-castro", "paper", quick=True, jobs=1)
    >>> result.violations, result.report.name
    (0, 'report.html')
    """
    paper, seed = choice("paper", paper, PAPERS), integer("seed", seed, 0)
    runner = Runner(jobs, cluster, progress)
    outputs = [CURVES, *[two_bounds.CURVES] * (paper == "de-castro")]
    folder = Folder(out, {"experiment": paper, "quick": quick, "seed": seed}, outputs)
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
