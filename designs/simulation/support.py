"""The one judge of a trial: how the non-zeros of an estimate compare with those of the signal."""

from dataclasses import dataclass

import numpy as np

from designs.simulation.signals import Signal
from expanders.graph import Floats


@dataclass(frozen=True)
class SupportMatch:
    missed: Floats
    """The sizes of the sought entries that the estimate lacks."""
    has_false_entry: bool
    """Whether the estimate has a non-zero where the signal has none."""
    ranked_first: bool
    """Whether the estimate's largest entries are the sought ones, whatever follows them."""

    @property
    def exact(self) -> bool:
        return not (self.missed.size or self.has_false_entry)


def match_support(estimate: Signal, truth: Signal, s: int) -> SupportMatch:
    """The s largest entries of `truth` are sought. Its others may be listed or not."""
    sought = truth.largest(s)
    leading = estimate.largest(sought.support.size)
    return SupportMatch(
        missed=abs(sought.values[~np.isin(sought.support, estimate.support)]),
        has_false_entry=not np.isin(estimate.support, truth.support).all(),
        ranked_first=bool(np.isin(sought.support, leading.support).all()),
    )
