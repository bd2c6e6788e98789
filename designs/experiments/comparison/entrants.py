"""What is proved of each design of a comparison, and the test of its oracle inequalities."""

from collections.abc import Sequence

from designs.experiments import oracle_checks
from designs.experiments.comparison.lineup import Lineup
from designs.experiments.comparison.request import Request
from designs.experiments.comparison.results import Entrant
from designs.experiments.oracle_trials import Inequalities
from designs.experiments.trials import numerical_rank
from designs.simulation.folder import Folder
from designs.simulation.runner import Runner
from designs.verification import Conclusions

_ORACLE_TRIALS = 40


def entrants(
    request: Request,
    lineup: Lineup,
    proofs: Sequence[Conclusions],
    runner: Runner,
    folder: Folder | None,
) -> tuple[Entrant, ...]:
    """`proofs` has the conclusions for each design of the lineup, in its order."""
    # The inequalities scale with the noise, so a comparison without noise may test them at any σ.
    sigma, conclusions = (
        request.scenario.sigma or 1.0,
        dict(zip(lineup.designs, proofs, strict=True)),
    )
    tests = {
        name: Inequalities(lineup.portable(name), found.udp, sigma, "corrected", request.seed)
        for name, found in conclusions.items()
        if found.udp
    }
    records = oracle_checks.measure(tests, _ORACLE_TRIALS, runner, folder)
    entered = []
    for name, design in lineup.designs.items():
        found = conclusions[name]
        if name in tests:
            oracle = oracle_checks.judge(design, tests[name], records[name])
        else:
            reason = oracle_checks.unmet_hypothesis(design, found.s, found, "corrected")
            oracle = oracle_checks.unchecked(design, found.s, sigma, "corrected", reason)
        entered.append(
            Entrant(
                name=name,
                file=lineup.files[name],
                n=design.shape[0],
                degree=design.graph.degree if design.graph else None,
                rank=numerical_rank(design),
                nbytes=design.nbytes,
                recipe=design.recipe,
                redrawn=name in lineup.baselines,
                recovery_s=found.recovery_s,
                recovery_route=found.recovery_route,
                expander=found.expander,
                oracle=oracle,
            )
        )
    return tuple(entered)
