"""Set up a comparison, run its trials, and write its folder."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import ceil

from designs.design import Design, DesignLike, as_design, from_graph
from designs.experiments import oracle_checks
from designs.experiments.comparison import results
from designs.experiments.comparison.answer import answer
from designs.experiments.comparison.page import page
from designs.experiments.comparison.results import DETERMINISTIC, Comparison, Entrant
from designs.experiments.comparison.trials import (
    NOISE_FACTORS,
    REDRAWN,
    Trial,
    Trials,
    common_lam,
    ladder,
)
from designs.experiments.oracle_trials import Inequalities
from designs.experiments.report.page import write_page
from designs.experiments.trials import MAX_TRIALS, noise_scale, numerical_rank, warm_up
from designs.files import save
from designs.planning import plan
from designs.recipes import gaussian
from designs.simulation.folder import SUMMARY, Folder, Record
from designs.simulation.portable import portable
from designs.simulation.runner import Progress, Runner
from designs.verification import Conclusions, conclude
from expanders import random_left_regular
from expanders._support.arguments import integer
from expanders._support.memory import require_memory

BUILT_IN = (DETERMINISTIC, *REDRAWN)
TRIALS_CSV = "trials.csv"
_ORACLE_TRIALS = 40
# With less noise on entries of size 1, the errors would be those of the solvers' tolerance.
_LEAST_SIGMA = 1e-4
# The sweep goes on while any design ranks the support first more often than this.
_FAILED = 1 / 3


def compare(
    p: int | None = None,
    s: int | None = None,
    *,
    given: Mapping[str, DesignLike] | None = None,
    out: str | os.PathLike[str] | None = None,
    family: str | None = None,
    sigma: float = 0.1,
    sweep: bool = True,
    trials: int = 20,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    command: str | None = None,
) -> Comparison:
    """Compare the `oracle` plan for (p, s) with a random graph and a Gaussian matrix of its shape.

    `given` adds designs by name, and sets p. All get unit ℓ₂ columns, the same signals with entries
    of size 1 to 2, and the same noise of deviation `sigma`. `sweep` also raises s until all fail,
    and varies the noise. With `out`, the results go into that folder, or resume there, and the
    report quotes `command`. `jobs`, `cluster` and `progress` are those of `Runner`.
    """
    own = {name: as_design(design) for name, design in (given or {}).items()}
    p = _column_count(p, own)
    s, sigma = integer(f"s, with p = {p},", s, 1, p), noise_scale(sigma, _LEAST_SIGMA)
    trials, seed = integer("trials", trials, 1, MAX_TRIALS), integer("seed", seed, 0)
    runner = Runner(jobs, cluster, progress)
    designs = _built_in(p, s, family, seed, runner)
    designs |= {name: design.normalized("l2") for name, design in own.items()}
    stems = [*BUILT_IN, *(f"given-{number}" for number in range(1, len(own) + 1))]
    files = {name: f"{stem}.npz" for name, stem in zip(designs, stems, strict=True)}
    settings = {"p": p, "s": s, "family": family, "sigma": sigma, "sweep": bool(sweep)}
    settings |= {"trials": trials, "seed": seed}
    folder = None
    if out is not None:
        claim = {
            "experiment": "compare",
            **settings,
            "plan": designs[DETERMINISTIC].recipe,
            "given": [(name, designs[name].sha256) for name in own],
        }
        folder = Folder(out, claim, [TRIALS_CSV, *files.values()])
        for name, design in designs.items():
            save(design, folder.path / files[name])

    with runner.meanwhile(conclude, [(design, s) for design in designs.values()]) as proofs:
        warm_up(designs.values())
        rows = _run_trials(designs, s, sigma, sweep, trials, seed, runner, folder)
    conclusions = dict(zip(designs, proofs, strict=True))
    entrants = _entrants(designs, files, conclusions, sigma, seed, runner, folder)
    groups = results.grouped(rows)
    timeless = tuple({key: row[key] for key in row if key != "seconds"} for row in rows)
    found = results.cells(groups), results.contrasts(groups), results.overall(groups, sigma)
    result = Comparison(p, s, sigma, common_lam(p, sigma), trials, seed, entrants, *found, timeless)
    result = replace(result, answer=tuple(answer(result)))
    if folder:
        folder.write_csv(TRIALS_CSV, timeless)
        folder.write_json(SUMMARY, result.summary())
        arguments = [f"{key}={value!r}" for key, value in settings.items()]
        arguments += [f"given={own!r}"] * bool(own)
        command = command or f"designs.compare({', '.join(arguments)})"
        write_page(folder, page(result, designs), command, runner.processes)
    return result


def _column_count(p: int | None, given: Mapping[str, Design]) -> int:
    for name, design in given.items():
        if not isinstance(name, str) or name in BUILT_IN:
            raise ValueError(f"a name must be text other than {', '.join(BUILT_IN)}, got {name!r}")
        p = design.shape[1] if p is None else p
        if design.shape[1] != p:
            raise ValueError(
                f"all designs must have the same columns: {name} has {design.shape[1]}, not {p}"
            )
    if p is None:
        raise ValueError("give p, the number of columns, or a design of your own")
    return integer("p", p)


def _built_in(p: int, s: int, family: str | None, seed: int, runner: Runner) -> dict[str, Design]:
    planned = plan(p, s, "oracle", family=family)
    n, degree = planned.n, planned.degree
    # The saved draw, and in each worker a draw and the next.
    require_memory(
        8 * n * p * (1 + 2 * runner.processes),
        f"the Gaussian baseline of {n:,} × {p:,} in each worker",
        "lower p or s",
    )
    random = from_graph(random_left_regular(n, p, degree, seed), "l2")
    return dict(
        zip(BUILT_IN, (planned.build("l2"), random, gaussian(n, p, seed, "l2")), strict=True)
    )


def _entrants(
    designs: Mapping[str, Design],
    files: Mapping[str, str],
    conclusions: Mapping[str, Conclusions],
    sigma: float,
    seed: int,
    runner: Runner,
    folder: Folder | None,
) -> tuple[Entrant, ...]:
    tests = {
        name: Inequalities(portable(designs[name]), found.udp, sigma, "corrected", seed)
        for name, found in conclusions.items()
        if found.udp
    }
    records = oracle_checks.measure(tests, _ORACLE_TRIALS, runner, folder)
    entrants = []
    for name, design in designs.items():
        found = conclusions[name]
        if name in tests:
            oracle = oracle_checks.judge(design, tests[name], records[name])
        else:
            reason = oracle_checks.unmet_hypothesis(design, found.s, found, "corrected")
            oracle = oracle_checks.unchecked(design, found.s, sigma, "corrected", reason)
        entrants.append(
            Entrant(
                name=name,
                file=files[name],
                n=design.shape[0],
                degree=design.graph.degree if design.graph else None,
                rank=numerical_rank(design),
                nbytes=design.nbytes,
                recipe=design.recipe,
                redrawn=name in REDRAWN,
                recovery_s=found.recovery_s,
                recovery_route=found.recovery_route,
                expander=found.expander,
                oracle=oracle,
            )
        )
    return tuple(entrants)


def _run_trials(
    designs: Mapping[str, Design],
    s: int,
    sigma: float,
    sweep: bool,
    trials: int,
    seed: int,
    runner: Runner,
    folder: Folder | None,
) -> list[Record]:
    work = Trials({name: portable(design) for name, design in designs.items()}, seed)

    def run(sparsities: Sequence[int], factors: Sequence[float] = ()) -> list[Record]:
        # Trial by trial, so that one draw serves all of its points and the pace is even.
        # Other noise levels number their trials on from the last, and so have their own.
        tasks = [
            task
            for number, name in product(range(trials), designs)
            for task in (
                *(Trial(name, size, sigma, number) for size in sparsities),
                *(
                    Trial(name, s, sigma * factor, number + level * trials)
                    for level, factor in enumerate(factors, 1)
                ),
            )
        ]
        return [row for found in runner.run(work, tasks, folder) for row in found]

    n, p = max(design.shape for design in designs.values())
    sparsities = ladder(s, n, p) if sweep else [s]
    rows = run(sparsities, NOISE_FACTORS if sweep else ())
    last = sparsities[-1]
    while sweep and last < min(n, p) and _best_rate(rows, last, sigma) > _FAILED:
        last = min(n, p, ceil(1.15 * last))
        rows += run([last])
    names = list(designs)
    return sorted(
        rows,
        key=lambda r: (names.index(r["design"]), r["estimator"] != "lasso", r["s"], r["trial"]),
    )


def _best_rate(rows: list[Record], s: int, sigma: float) -> float:
    groups = results.grouped(row for row in rows if (row["s"], row["sigma"]) == (s, sigma))
    return max(sum(row["ranked_support"] for row in own) / len(own) for own in groups.values())
