"""What is proved of each design of a comparison, and the test of its oracle inequalities."""

from collections.abc import Sequence

from designs.experiments.comparison.lineup import Lineup
from designs.experiments.comparison.request import Request
from designs.experiments.comparison.results import Entrant
from designs.experiments.inequalities.run import check_designs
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
    sources = {name: (lineup.portable(name), found) for name, found in conclusions.items()}
    oracles = check_designs(sources, sigma, request.seed, _ORACLE_TRIALS, runner, folder)
    entered = []
    for name, design in lineup.designs.items():
        found = conclusions[name]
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
                oracle=oracles[name],
            )
        )
    return tuple(entered)
