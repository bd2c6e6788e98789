"""The folder of `oracle`: its trials, the further fits that its plots need, and the page."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import inf

import numpy as np

from designs.experiments.inequalities import tables
from designs.experiments.inequalities.curves import CAPTION, curve_plot, curve_rows
from designs.experiments.inequalities.results import (
    ESTIMATOR_NAMES,
    MAIN_LOSSES,
    OracleResult,
    count_violations,
    most_useful,
)
from designs.experiments.inequalities.trials import SOLVERS, OracleTest, measure
from designs.experiments.records import where
from designs.experiments.report.page import Page, Section, listed, write_page
from designs.simulation.folder import REPORT, SUMMARY, Folder, Record
from designs.simulation.portable import build
from designs.simulation.runner import Runner

TRIALS, CURVES = OUTPUTS = "trials.csv", "curves.csv"
_PLOTTED_TRIALS = 10
_PLOTTED_AMPLITUDES = 9
# A single λ is shown among these multiples of it.
_LAM_FACTORS = (0.5, 0.7, 1, 1.4, 2, 4, 8)
_TITLES = {
    "corrected": "Oracle inequalities for every signal",
    "printed": "de Castro's oracle inequalities as printed",
    "signal": "Oracle inequalities for the signal at hand",
}


def write_report(
    test: OracleTest,
    result: OracleResult,
    trials: int,
    runner: Runner,
    folder: Folder,
    command: str,
) -> OracleResult:
    """Write the folder, and return the result with its report."""
    folder.write_csv(TRIALS, result.records())
    sweeps = {"amplitude": _amplitude_sweep(test, result)}
    if test.bounds != "printed":
        sweeps["lam"] = _lam_sweep(test)
    # If the user's own trials sweep λ at one amplitude, they are the ones to plot.
    further = {name: sweep for name, sweep in sweeps.items() if sweep != test.first_kinds()}
    records = measure(further, min(trials, _PLOTTED_TRIALS), runner, folder)
    violations = sum(count_violations(test, found) for found in records.values())
    signal, noise = test.kinds(0)
    records.setdefault("lam", where(result.records(), signal=signal, noise=noise))
    curves = {name: list(curve_rows(test, records[name], name)) for name in sweeps}
    if rows := [row for curve in curves.values() for row in curve]:
        folder.write_csv(CURVES, rows)
    result = replace(
        result, plot_violations=violations, report=folder.path / REPORT, fits=result.records()
    )
    folder.write_json(SUMMARY, result)
    write_page(folder, _page(test, result, curves), command, runner.processes)
    return result


def _lam_sweep(test: OracleTest) -> OracleTest:
    """At the given amplitude, or at the largest of the trials."""
    noise, lams, amplitudes = test.kinds(0)[1], {}, {}
    for estimator in SOLVERS:
        given = test.lams_of(estimator, noise)
        lams[estimator] = given if len(given) > 1 else [given[0] * f for f in _LAM_FACTORS]
        amplitudes[estimator] = test.amplitude_range(estimator, noise)[1:]
    return replace(test.first_kinds(), lams=lams, amplitudes=test.amplitudes or amplitudes)


def _amplitude_sweep(test: OracleTest, result: OracleResult) -> OracleTest:
    """At the λ that suits the ℓ₁ bound, and on to well past where that beats answering zero."""
    noise, lams, amplitudes = test.kinds(0)[1], {}, {}
    for estimator in SOLVERS:
        best = most_useful(test, result.by_lam, estimator, "l1")
        starts = [best[f"{loss}_beats_zero_from"] or inf for loss in MAIN_LOSSES]
        ends = [start * factor for start in starts if start < inf for factor in (0.1, 10)]
        ends += test.amplitudes.get(estimator, test.amplitude_range(estimator, noise))
        low, high = min(ends), max(ends)
        lams[estimator] = [best["lam"]]
        amplitudes[estimator] = np.geomspace(
            min(low, high / 100), high, _PLOTTED_AMPLITUDES
        ).tolist()
    return replace(test.first_kinds(), lams=lams, amplitudes=amplitudes)


def _page(test: OracleTest, result: OracleResult, curves: dict[str, list[Record]]) -> Page:
    signal, noise = test.kinds(0)
    setting = f"The signals are {signal}, and the noise is {noise}."
    sections = []
    if rows := curves.get("lam"):
        marks = {"λ₀": test.levels[noise]}
        plots = [curve_plot(rows, *pair, marks) for pair in product(SOLVERS, MAIN_LOSSES)]
        text = (
            f"{setting} The amplitude is {_fixed(rows, 'amplitude')}, and λ₀ is the noise level. "
            + CAPTION
        )
        sections.append(Section("Against λ", text, plots=plots))
    if rows := curves["amplitude"]:
        plots = []
        for estimator, loss in product(SOLVERS, MAIN_LOSSES):
            start = most_useful(test, result.by_lam, estimator, "l1")[f"{loss}_beats_zero_from"]
            plots.append(curve_plot(rows, estimator, loss, {"": start or inf}))
        text = (
            f"{setting} λ is {_fixed(rows, 'lam')}. A bound says something only where it lies "
            "below the error of answering zero. If it gets there, a vertical line marks the place."
        )
        sections.append(Section("Against the amplitude", text, plots=plots))
    sections += [
        Section(
            "At each λ",
            "Medians over the judged fits: the ratio of error to bound, and the amplitude from "
            "which the bound beats answering zero.",
            [tables.by_lam(result.by_lam, ("estimator", "signal", "noise"))],
        ),
        Section(
            "Every check",
            "A fit is off the event if its noise is larger than the bounds assume. The worst error "
            "is that of the judged fit with the largest ratio of error to bound.",
            [tables.checks(result)],
        ),
    ]
    answer = [tables.setting(build(test.source), result).replace("\n", "; ") + "."]
    answer += tables.conclusion(result)
    signals, noises = (listed(list(kinds), "or") for kinds in (test.signals, test.levels))
    method = [
        f"{TRIALS} has a line for each trial, estimator and λ. Signals are {signals}, and the "
        f"Gaussian noise is {noises}. A fit is judged only if it converged and its noise is as "
        "small as the bounds assume.",
        f"{CURVES} has the points of the plots. Where the trials do not sweep a variable, the "
        f"plots take up to {_PLOTTED_TRIALS} signals through further fits, which are judged too.",
    ]
    return Page(_TITLES[test.bounds], answer, sections, method)


def _fixed(rows: Sequence[Record], key: str) -> str:
    """The value that a sweep holds fixed, in words."""
    values = {row["estimator"]: f"{row[key]:.3g}" for row in rows}
    if len(set(values.values())) == 1:
        return f"{rows[0][key]:.3g}"
    return listed([f"{value} for the {ESTIMATOR_NAMES[name]}" for name, value in values.items()])
