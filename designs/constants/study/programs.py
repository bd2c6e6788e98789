"""The convex programs of one study, which several constants share."""

from collections.abc import Callable, Hashable

from designs.constants.kernel.program import KernelProgram
from designs.constants.study.block import Block
from designs.constants.study.nonnegative_least_squares import affordable, nearest_mixture
from expanders._support.budget import Budget
from expanders.graph import Floats

_MAX_KEPT_NUMBERS = 2**24
_LOOKUP_WORK = 100_000


def pattern_key(v: Floats) -> Hashable:
    """The non-zero entries of v, which take less room than v itself."""
    support = v.nonzero()[0]
    return support.tobytes(), v[support].tobytes()


class Programs:
    """Keeps solutions: `hs1` needs the QPs of `udp`, and the restricted eigenvalue those of φ."""

    def __init__(self) -> None:
        self._linear: dict[Block, KernelProgram] = {}
        self._mixtures: dict[Hashable, Floats] = {}
        self._kept_numbers = 0

    def linear(self, block: Block) -> KernelProgram:
        """The LP over the block's kernel, which starts from its last solution."""
        if block not in self._linear:
            self._linear[block] = KernelProgram(block.matrix)
        return self._linear[block]

    def mixture(
        self,
        key: Hashable,
        shape: tuple[int, int],
        build: Callable[[], tuple[Floats, Floats]],
        budget: Budget,
    ) -> Floats | None:
        """The non-zero solution of `nearest_mixture` for the points and heights from `build`.

        `key` identifies the program, and `shape` is that of its points.
        """
        if key in self._mixtures:
            return self._mixtures[key] if budget.take(_LOOKUP_WORK + shape[1]) else None
        if not affordable(*shape, budget):
            return None
        weights, finished = nearest_mixture(*build(), budget)
        if not weights.any():
            return None
        if finished and self._kept_numbers < _MAX_KEPT_NUMBERS:
            self._mixtures[key] = weights
            self._kept_numbers += weights.size
        return weights
