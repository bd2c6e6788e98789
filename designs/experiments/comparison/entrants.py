"""What is proved of each design of a comparison, and the test of its oracle inequalities."""

from collections.abc import Sequence
from dataclasses import replace

from designs.design import Design
from designs.experiments.comparison.lineup import Lineup
from designs.experiments.comparison.results import Entrant
from designs.experiments.comparison.settings import Settings
from designs.experiments.inequalities.run import check_designs
from designs.experiments.trials import numerical_rank
from designs.simulation.folder import Folder
from designs.simulation.runner import Runner
from designs.verification import Conclusions, survey
from designs.verification.claims import Claim

_ORACLE_TRIALS = 40
_CONSTANTS = ("expansion", "rip1", "nullspace", "udp", "compatibility")
# At 230 × 2,000 this work gives nearly the intervals of `verify`, in a quarter of its extra time.
_CONSTANTS_WORK = 1.2e9
# The searches go on for as long as they may, so an infinite budget must not reach them.
_LARGEST_BUDGET = 20

Proofs = tuple[Conclusions, dict[str, Claim]]


def prove(design: Design, s: int, budget: float) -> Proofs:
    work = _CONSTANTS_WORK * min(budget, _LARGEST_BUDGET)
    conclusions, claims = survey(design, s, _CONSTANTS, work)
    # A witness may have thousands of entries, and `verify` is there to show one.
    return conclusions, {name: replace(claim, witness=None) for name, claim in claims.items()}


def entrants(
    settings: Settings,
    lineup: Lineup,
    proofs: Sequence[Proofs],
    runner: Runner,
    folder: Folder | None,
) -> tuple[Entrant, ...]:
    """`proofs` has what `prove` gave for each design of the lineup, in its order."""
    # The inequalities scale with the noise, so a comparison without noise may test them at any σ.
    sigma, proved = settings.scenario.sigma or 1.0, dict(zip(lineup.designs, proofs, strict=True))
    sources = {name: (lineup.portable(name), found) for name, (found, _) in proved.items()}
    oracles = check_designs(sources, sigma, settings.seed, _ORACLE_TRIALS, runner, folder)
    entered = []
    for name, design in lineup.designs.items():
        found, constants = proved[name]
        entered.append(
            Entrant(
                name=name,
                file=lineup.files[name],
                n=design.shape[0],
                degree=design.pattern.degree if design.pattern else None,
                rank=numerical_rank(design),
                nbytes=design.nbytes,
                recipe=design.recipe,
                redrawn=name in lineup.baselines,
                recovery_s=found.recovery_s,
                recovery_route=found.recovery_route,
                expander=found.expander,
                oracle=oracles[name],
                constants=constants,
            )
        )
    return tuple(entered)
