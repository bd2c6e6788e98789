"""What a comparison can be asked for by name. It loads nothing heavy, so `--help` can read it."""

from designs import planning
from designs.recovery.decoders import DECODERS

DETERMINISTIC = "deterministic"
"""The name of the design that the planner chooses among all families."""
GREEDY = "greedy"
SIGNED = "signed"
"""The name of the greedy graph with chosen signs."""
FAMILIES = (*planning.FAMILIES, GREEDY)
RANDOM, GAUSSIAN = BASELINES = ("random", "gaussian")
"""These are drawn anew for each trial. A user's matrix never is, even if it came from a seed."""
RECOVER = "recover"
ESTIMATORS = (*(name for name, decoder in DECODERS.items() if decoder.is_estimator), RECOVER)
"""A decoder that has no estimate of its own takes part through `recover`."""
DEFAULT_ESTIMATORS = tuple(name for name, decoder in DECODERS.items() if decoder.takes_lam)
