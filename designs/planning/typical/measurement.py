"""Run the trials that the search asks for, and turn the confirmed rung into a plan."""

from collections import Counter
from dataclasses import replace

import numpy as np

from designs.planning.limits import NoPlanError
from designs.planning.plans import TypicalPlan
from designs.planning.typical.formula import TypicalRequest
from designs.planning.typical.ladder import Ladder, Rung, expected_trials
from designs.planning.typical.search import Test, climb, confirmation_trials
from designs.simulation import portable
from designs.simulation.assessment import Assessment
from designs.simulation.decoding_trials import FAILURES, SUCCESS, run_trials
from designs.simulation.runner import Progress, Runner
from designs.strict_json import dumps
from expanders._support.budget import Budget
from expanders.constructions.blueprint import Blueprint
from expanders.neighborhoods.overlap import bound_overlap

_LEAST_TRIALS_A_PROCESS = 4


def measured_plan(
    request: TypicalRequest,
    ladder: Ladder,
    shuffle: int,
    seed: int,
    runner: Runner,
    progress: Progress | None,
) -> TypicalPlan:
    trials = _Trials(request, shuffle, seed, runner, progress)
    rungs = ladder.rungs
    count = confirmation_trials(
        request.success, rungs[min(ladder.start, len(rungs) - 1)].scenario.s
    )
    found = climb(
        rungs, ladder.start, request.success, count, lambda i, t: trials.passes(rungs[i], t)
    )
    if found is None:
        raise NoPlanError(trials.last_failure)
    rung, test = rungs[found[0]], found[1]
    by_spread = {
        each.scenario.spread: Assessment.of(trials.outcomes(each, test), each.scenario, test.risk)
        for each in trials.at_each_spread(rung)
    }
    graph = _with_measured_bounds(request.finished(rung.blueprint, shuffle))
    s = rung.scenario.s
    return TypicalPlan.with_evidence(graph, request.p, s, request.with_s(s).conditions, by_spread)


class _Trials:
    """Tests read outcomes in the order of the trials, so the number of workers changes nothing."""

    def __init__(
        self,
        request: TypicalRequest,
        shuffle: int,
        seed: int,
        runner: Runner,
        progress: Progress | None,
    ) -> None:
        self._request, self._shuffle, self._seed = request, shuffle, seed
        self._runner, self._progress = runner, progress
        self._outcomes: dict[str, list[str]] = {}
        self.last_failure = ""

    def outcomes(self, rung: Rung, test: Test) -> list[str]:
        """Those of the test's trials that have been run."""
        return self._outcomes.setdefault(self._label(rung, test), [])

    def at_each_spread(self, rung: Rung) -> list[Rung]:
        scenarios = (replace(rung.scenario, spread=spread) for spread in self._request.spreads)
        return [Rung(rung.blueprint, scenario) for scenario in scenarios]

    def passes(self, rung: Rung, test: Test) -> bool:
        return all(self._passes(each, test) for each in self.at_each_spread(rung))

    def _passes(self, rung: Rung, test: Test) -> bool:
        outcomes, kinds = self.outcomes(rung, test), len(rung.scenario.signals)
        failures = [0] * kinds
        allowed_of_a_kind = test.allowed_share * test.trials / kinds
        for trial in range(test.trials):
            if trial == len(outcomes):
                outcomes += self._next_wave(rung, test, trial)
            failures[trial % kinds] += outcomes[trial] != SUCCESS
            if test.is_lost(trial + 1, sum(failures)) or max(failures) > allowed_of_a_kind:
                self.last_failure = _explain(rung, outcomes[: trial + 1], self._request.success)
                return False
        return True

    def _label(self, rung: Rung, test: Test) -> str:
        sizes = [rung.scenario.s, rung.scenario.spread]
        return dumps(["plan", self._seed, test.name, *sizes, rung.blueprint.recipe], None)

    def _next_wave(self, rung: Rung, test: Test, done: int) -> list[str]:
        """Waves start small, so that a doomed design wastes little, and grow as it survives."""
        size = max(_LEAST_TRIALS_A_PROCESS * self._runner.processes, done // 2)
        if self._runner.cluster:
            size = test.trials
        if self._progress:
            so_far = sum(map(len, self._outcomes.values()))
            total = max(expected_trials(self._request), so_far + test.trials - done)
            self._progress(so_far, total)
        wave = range(done, min(test.trials, done + size))
        label = self._label(rung, test)
        recipe = self._request.finished(rung.blueprint, self._shuffle).recipe
        return run_trials(recipe, rung.scenario, label, wave, self._runner)


def _explain(rung: Rung, outcomes: list[str], success: float) -> str:
    failures = Counter(outcome for outcome in outcomes if outcome != SUCCESS)
    return (
        f"no design was confirmed at a success rate of {success:g}. The last one tried, with "
        f"{rung.blueprint.n:,} rows and s = {rung.scenario.s:,}, failed {failures.total()} of "
        f"{len(outcomes)} trials (mostly: {FAILURES[failures.most_common(1)[0][0]]}). Lower the "
        "success or the noise, raise the amplitude, or relax the limits"
    )


def _with_measured_bounds(blueprint: Blueprint) -> Blueprint:
    """A stored graph promises little in advance, so its overlap and its rows are measured."""
    graph = portable.build(blueprint.recipe).graph if blueprint.stored else None
    if graph is None:
        return blueprint
    graph = graph.unshuffled
    weights = sum(np.bincount(rows.ravel(), minlength=graph.n) for _, rows in graph.blocks())
    overlap = bound_overlap(graph, Budget()).upper
    return replace(blueprint, overlap=overlap, max_row_weight=int(np.max(weights)))
