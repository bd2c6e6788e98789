"""The folder of a comparison: the settings that it is claimed for, and the files that it gets."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from designs.experiments.comparison.lineup import Lineup
from designs.experiments.comparison.names import BASELINES, SIGNED
from designs.experiments.comparison.results import Comparison
from designs.experiments.comparison.settings import Settings
from designs.files import save
from designs.simulation.folder import SUMMARY, Folder, Record

TRIALS_CSV = "trials.csv"
PATTERNS_CSV = "runs-and-strides.csv"


def deciding_arguments(
    settings: Settings,
    lineup: Lineup,
    rows: int | None,
    family: str | None,
    families_named: bool,
    baselines_named: bool,
) -> dict[str, Any]:
    """The checked arguments that decide the results, with None for an option that was not used."""
    scenario, [signal] = settings.scenario, settings.scenario.signals
    methods = {
        name: "function" if callable(estimator.method) else estimator.method
        for name, estimator in settings.estimators.items()
    }
    are_plain_names = list(methods) == list(methods.values())
    return {
        "p": settings.p,
        "s": scenario.s,
        "rows": rows and int(rows),
        "family": family,
        "families": list(lineup.families) if families_named else None,
        "baselines": [b for b in lineup.baselines if b in BASELINES] if baselines_named else None,
        "estimators": (list(methods) if are_plain_names else methods)
        if settings.estimators_named
        else None,
        "sparsities": settings.sparsities and list(settings.sparsities),
        "signal": None if scenario.signal == "uniform" else signal,
        "noise": None if scenario.noise == "gaussian" else scenario.noise_name,
        "sigma": scenario.sigma,
        "amplitude": None if scenario.amplitude == 1 else scenario.amplitude,
        "nonnegative": scenario.nonnegative or None,
        "sweep": settings.sweep,
        "budget": None if settings.budget == 1 else settings.budget,
        "trials": settings.trials,
        "seed": settings.seed,
        "lam": settings.lam,
        "signed": SIGNED in lineup.rivals or None,
    }


def claim_folder(
    out: str | os.PathLike[str],
    arguments: Mapping[str, Any],
    lineup: Lineup,
    given: Sequence[str],
    functions: Mapping[str, str],
) -> Folder:
    """The folder, with the designs saved in it."""
    settings = {
        "experiment": "compare",
        **arguments,
        "plan": lineup.designs[lineup.families[0]].recipe,
        "given": [(name, lineup.designs[name].sha256) for name in given],
    }
    folder = Folder(out, settings, [TRIALS_CSV, PATTERNS_CSV, *lineup.files.values()])
    # Finished results are protected. An unfinished folder stays open to a function that has been
    # mended, whose trials are recorded under its own digest.
    if (summary := folder.path / SUMMARY).exists():
        before = json.loads(summary.read_bytes()).get("functions", {})
        if changed := [
            key for key in {**functions, **before} if before.get(key) != functions.get(key)
        ]:
            raise ValueError(
                f"{out}: holds a finished experiment with another function for the {changed[0]} "
                "(its code, or a value that it uses, has changed); choose another folder"
            )
    for name, design in lineup.designs.items():
        save(design, folder.path / lineup.files[name])
    return folder


def write_results(folder: Folder, result: Comparison, patterned: list[Record]) -> None:
    """`patterned` holds the trials on runs and strides."""
    folder.write_csv(TRIALS_CSV, result.rows)
    if patterned:
        folder.write_csv(PATTERNS_CSV, for_csv(patterned))
    folder.write_json(SUMMARY, result.summary())


def for_csv(records: list[Record]) -> tuple[Record, ...]:
    """Without timings, so that the bytes can be repeated, and without a column that is empty."""
    has_verdicts = any(record["reliable"] is not None for record in records)
    omitted = {"seconds"} if has_verdicts else {"seconds", "reliable"}
    return tuple({key: r[key] for key in r if key not in omitted} for r in records)
