"""Where basis pursuit stops recovering typical signals, for each family, against Donoho–Tanner.

If a signal is the only solution, so is any part of it. So a trial that adds entries one at a time
has one critical s, which bisection finds in a few fits and which decides its success at every s.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

import expanders
from designs.design import Design, from_graph
from designs.experiments.fixed_rows import algebraic_graph, best_within
from designs.experiments.papers.findings import Findings
from designs.experiments.records import where
from designs.experiments.report.page import Page, ReportTable, Section, listed
from designs.experiments.report.plots import Plot, Series, Shading
from designs.experiments.trials import errors, numerical_rank
from designs.guarantees.transition import gaussian_sparsity
from designs.recipes import from_recipe, gaussian
from designs.simulation import intervals
from designs.simulation.folder import Folder, Record
from designs.simulation.intervals import RISK, Estimate
from designs.simulation.portable import PortableDesign, build, portable
from designs.simulation.runner import Runner
from designs.simulation.seeds import seed_of, stream
from designs.simulation.signals import Signal, sparse_signal
from designs.solvers.basis_pursuit import basis_pursuit
from designs.verification import conclude

FAMILIES = (
    "reed-solomon",
    "random",
    "gaussian",
    "guv",
    "greedy",
    "shortened",
    "packing",
    "subsets",
)
_REDRAWN = ("random", "gaussian")
# Each of these holds the columns, the trials, and the numbers of rows in tenths of the columns.
FULL = (500, 41, (1, 2, 3, 4, 5))
QUICK = (120, 9, (2, 3, 5))
_SUBSET_DEGREES = (4, 3, 2)
_RECOVERED = 1e-6
_HIGHEST_SHARE = 0.6


class Trial(NamedTuple):
    family: str
    rows: int
    number: int


def _designs(family: str, heights: list[int], p: int, seed: int) -> Iterator[tuple[int, Design]]:
    """Each design of the family, with the number of rows that it was allowed."""
    if family == "subsets":
        # The degree alone decides the rows of this family, and no degree gives many.
        graphs = {g.n: g for g in (expanders.subsets(p, degree) for degree in _SUBSET_DEGREES)}
        yield from ((n, from_graph(graph, "l2")) for n, graph in graphs.items())
    elif family in ("shortened", "packing"):
        # One graph may be the best for several heights, and then the first of them stands.
        seen = set()
        for rows in heights:
            if (best := best_within(rows, p, family)) and best.n not in seen:
                seen.add(best.n)
                yield rows, from_recipe({**best.recipe, "normalize": "l2"})
    else:
        yield from ((rows, _design(family, rows, p, seed)) for rows in heights)


def _design(family: str, rows: int, p: int, seed: int) -> Design:
    """The algebraic families have about `rows` rows, and the others Reed–Solomon's shape."""
    graph = algebraic_graph(rows, p, 2 if family == "guv" else 1)
    if family == "gaussian":
        return gaussian(graph.n, p, seed, "l2")
    if family == "random":
        graph = expanders.random_left_regular(graph.n, p, graph.degree, seed)
    elif family == "greedy":
        graph = expanders.greedy(graph.n, p, graph.degree)
    return from_graph(graph, "l2")


def critical_sparsity(design: Design, signal: Signal) -> tuple[int, int]:
    """How many leading entries of `signal` are recovered, and how many fits did not converge."""
    recovered, failed, unconverged = 0, signal.support.size + 1, 0
    # Fits far past the transition are the slowest, so the search starts near it.
    s = min(failed - 1, max(1, round(gaussian_sparsity(*design.shape))))
    step = max(1, s // 8)
    while failed - recovered > 1:
        part = signal.first(s)
        fit = basis_pursuit(design, part.image(design))
        unconverged += not fit.converged
        if errors(design, fit, part)["l1"] <= _RECOVERED * s:
            recovered, s = s, min(s + step, (s + failed) // 2)
        else:
            failed, s = s, max(s - step, (s + recovered) // 2)
        step *= 2
    return recovered, unconverged


def _run_trial(
    sources: Mapping[tuple[str, int], PortableDesign], seed: int, trial: Trial
) -> tuple[int, int]:
    draw = seed_of(seed, "draw", *trial) if trial.family in _REDRAWN else None
    design = build(sources[trial.family, trial.rows], draw)
    rng = stream(seed, "phase-transition", trial.rows, trial.number)
    return critical_sparsity(design, sparse_signal(rng, design.shape[1], trial.rows))


def run(runner: Runner, folder: Folder, quick: bool, seed: int) -> Findings:
    p, trials, tenths = QUICK if quick else FULL
    heights = [p * tenth // 10 for tenth in tenths]
    designs = {
        (family, rows): design
        for family in FAMILIES
        for rows, design in _designs(family, heights, p, seed)
    }
    sources = {key: portable(design) for key, design in designs.items()}
    tasks = [Trial(*key, number) for number in range(trials) for key in designs]
    with runner.in_background(conclude, [(design, 1) for design in designs.values()]) as proofs:
        results = runner.run(partial(_run_trial, sources, seed), tasks, folder)
    curves, lines = [], []
    for place, ((family, _), design) in enumerate(designs.items()):
        critical = [s for s, _ in results[place :: len(designs)]]
        n, half = design.shape[0], intervals.median(critical, least=0)
        line = {
            "design": family,
            "n": n,
            "p": p,
            "degree": design.graph.degree if design.graph else None,
            "rank": numerical_rank(design),
            "s_half": half.value,
            "s_half_low": half.low,
            "s_half_high": half.high,
            "s_donoho_tanner": gaussian_sparsity(n, p),
            "s_proved": proofs[place].recovery_s,
        }
        lines.append(line | {"critical": critical})
        for s in range(1, max(max(critical) + 1, int(_HIGHEST_SHARE * n)) + 1):
            successes = sum(s <= reached for reached in critical)
            rate = intervals.rate(successes, trials)
            counts = {"trials": trials, "successes": successes, "low": rate.low, "high": rate.high}
            curves.append(line | {"s": s} | counts)
    unconverged = sum(count for _, count in results)
    return Findings(curves, _page(lines, trials, unconverged), unconverged=unconverged)


def _half(line: Record) -> Estimate:
    return Estimate(line["s_half"], line["s_half_low"], line["s_half_high"])


def _page(lines: list[Record], trials: int, unconverged: int) -> Page:
    p = lines[0]["p"]
    answer = [
        f"With p = {p}, basis pursuit recovers half of all signals up to these multiples of the "
        "Donoho–Tanner sparsity: "
        + listed([f"{_span(where(lines, design=family))} for {family}" for family in FAMILIES])
        + ".",
        " ".join(filter(None, (_verdict(where(lines, design=f), len(lines)) for f in FAMILIES)))
        or "The trials resolve no family from the curve.",
        f"Proofs, which cover every signal, reach s = {max(line['s_proved'] for line in lines)} at "
        f"most, where the 50% lines reach s = {max(line['s_half'] for line in lines):g}.",
    ]
    if unconverged:
        answer.append(f"{unconverged:,} fits did not converge, and were judged as they stood.")
    curve = _donoho_tanner(lines)
    halves = [
        _half_line(where(lines, design=family), colour) for colour, family in enumerate(FAMILIES)
    ]
    table = [
        [
            line["design"],
            str(line["n"]),
            str(line["rank"]),
            str(line["degree"] or "not a graph"),
            str(_half(line)),
            f"{line['s_donoho_tanner']:.1f}",
            str(line["s_proved"]),
        ]
        for line in lines
    ]
    headers = ["family", "rows", "rank", "degree", "50% at s", "Donoho–Tanner s", "proved s"]
    sections = [
        Section(
            "The 50% lines",
            "Below its line, a family recovers most signals exactly. Bars are 95% intervals. The "
            "Donoho–Tanner curve is the limit for large Gaussian matrices, and proves nothing. "
            "Reed–Solomon graphs have fewer independent rows than n, as the table shows.",
            [ReportTable(headers, table, "The lines in numbers")],
            [Plot("lines", f"All families, p = {p}", "n / p", "s / n", [*halves, curve])],
        ),
        Section(
            "Each family",
            "The shade is the rate of exact recovery. The proved s of a random family is that of "
            "one draw.",
            plots=[
                _family_plot(where(lines, design=family), half, curve)
                for family, half in zip(FAMILIES, halves, strict=True)
            ],
        ),
    ]
    method = [
        f"Each size has {trials} trials without noise. Signals have random places and signs, "
        "columns have unit ℓ₂ norm (l2), and the random and Gaussian designs are drawn anew for "
        "each trial. GUV has m = 2 and h = 2. Shortened and packing graphs are those of least "
        "coherence within each number of rows, and subsets have degree 2, 3 or 4. Since the "
        "places are random, shuffling a graph's columns would not move its line.",
        "A signal that is the only solution stays so when entries are removed. Each trial finds "
        "by bisection the largest s that is recovered. The 50% line is the median of these, with "
        "an interval between two order statistics. In a tie, the solver's choice counts.",
    ]
    return Page("The phase transition of basis pursuit", answer, sections, method)


def _span(lines: list[Record]) -> str:
    shares = [line["s_half"] / line["s_donoho_tanner"] for line in lines]
    return f"{min(shares):.2f} to {max(shares):.2f}"


def _verdict(lines: list[Record], comparisons: int) -> str:
    """Where the simultaneous interval is clear of the curve, by more than rounding to a whole s."""
    sides: dict[str, list[int]] = {"below": [], "above": []}
    for line in lines:
        half = intervals.median(line["critical"], RISK / comparisons)
        if half.high + 1 < line["s_donoho_tanner"]:
            sides["below"].append(line["n"])
        elif half.low > line["s_donoho_tanner"]:
            sides["above"].append(line["n"])
    found = [f"{side} the curve at n = {listed(rows)}" for side, rows in sides.items() if rows]
    return f"The {lines[0]['design']} family is {', and '.join(found)}." if found else ""


def _donoho_tanner(lines: list[Record]) -> Series:
    shares = [line["n"] / line["p"] for line in lines]
    grid = np.linspace(min(shares), max(shares), 30).tolist()
    return Series("Donoho–Tanner", grid, [gaussian_sparsity(x, 1) / x for x in grid])


def _half_line(lines: list[Record], colour: int) -> Series:
    shares = [line["n"] / line["p"] for line in lines]
    return Series(lines[0]["design"], shares, [_half(x).times(1 / x["n"]) for x in lines], colour)


def _family_plot(lines: list[Record], half: Series, curve: Series) -> Plot:
    shares = np.array(half.x)
    middles = (shares[1:] + shares[:-1]) / 2
    before, after = (
        (middles[0], middles[-1]) if middles.size else (1.1 * shares[0], 0.9 * shares[0])
    )
    edges = np.concatenate([[2 * shares[0] - before], middles, [2 * shares[-1] - after]])
    heights = np.linspace(0, _HIGHEST_SHARE, 121)
    reached = np.array([np.divide(line["critical"], line["n"]) for line in lines])
    rates = (reached >= heights[1:, None, None]).mean(axis=2)
    series = [
        Series("50% line", half.x, half.y, 4),
        curve,
        Series("proved s", half.x, [line["s_proved"] / line["n"] for line in lines], 1, "", "s"),
    ]
    shading = Shading(edges, heights, rates, "rate of exact recovery", "Blues")
    family = lines[0]["design"]
    return Plot(f"success-{family}", family, "n / p", "s / n", series, shading=shading)
