"""Any graph with its columns in a scrambled order."""

from hashlib import sha256

import numpy as np

from expanders._support.arguments import integer
from expanders._support.threads import split_range
from expanders.graph import Floats, Graph, Ints, Recipe

# A recipe must always give the same graph, so the rounds and their keys can never change.
_ROUNDS = 6
_WORK_AN_INDEX = 30


class Shuffle:
    """The permutation of 0 … p − 1 that a seed stands for.

    Column 0 keeps its place, so what a family knows about its first column still holds.
    """

    def __init__(self, p: int, seed: int) -> None:
        self.p, self.seed = p, integer("the seed of a shuffle", seed, 0)
        digests = (sha256(f"shuffle,{self.seed},{turn}".encode()) for turn in range(_ROUNDS))
        self.keys = np.array([int.from_bytes(d.digest()[:8]) for d in digests], np.uint64)

    def old_places(self, columns: Ints) -> Ints:
        """Where these columns stood before the shuffle."""
        return self._permuted(columns, inverse=False)

    def new_places(self, columns: Ints) -> Ints:
        """Where the shuffle takes these columns."""
        return self._permuted(columns, inverse=True)

    def extended(self, recipe: Recipe | None) -> Recipe | None:
        """The recipe with this shuffle after any earlier ones."""
        return recipe and {**recipe, "shuffle": [*recipe.get("shuffle", ()), self.seed]}

    def _permuted(self, columns: Ints, inverse: bool) -> Ints:
        from expanders._support.permutation_kernels import permute

        indices, bits = np.array(columns, np.int64), (self.p - 1).bit_length()
        split_range(
            lambda start, stop: permute(self.keys, bits, self.p, inverse, indices[start:stop]),
            indices.size,
            _WORK_AN_INDEX,
        )
        return indices


class ShuffledGraph(Graph):
    """No constant depends on the order of the columns, so every proof carries over."""

    def __init__(self, graph: Graph, seed: int) -> None:
        self._graph, self._shuffle = graph, Shuffle(graph.p, seed)
        super().__init__(graph.n, graph.p, graph.degree, self._shuffle.extended(graph.recipe))

    @property
    def unshuffled(self) -> Graph:
        return self._graph.unshuffled

    def from_unshuffled(self, columns: Ints) -> Ints:
        return self._shuffle.new_places(self._graph.from_unshuffled(columns))

    @property
    def nbytes(self) -> int:
        return self._graph.nbytes

    @property
    def scan_work(self) -> float:
        return self._graph.scan_work

    @property
    def overlap_bound(self) -> int:
        return self._graph.overlap_bound

    @property
    def expansion_theorem(self) -> tuple[int, int]:
        return self._graph.expansion_theorem

    @property
    def is_transitive(self) -> bool:
        return self._graph.is_transitive

    def columns_near_first(self) -> list[int]:
        hints = np.array(self._graph.columns_near_first(), np.int64)
        return sorted(self._shuffle.new_places(hints).tolist())

    def largest_sum(self, r: Floats) -> float:
        return self._graph.largest_sum(r)

    def most_rows_among(self, rows: Ints) -> int:
        return self._graph.most_rows_among(rows)

    def _fill(self, columns: Ints, rows: Ints) -> None:
        self._graph._fill(self._shuffle.old_places(columns), rows)

    def _correlate(self, r: Floats, start: int, sums: Floats) -> None:
        if sums.size == self.p:
            # The family's own product is the fast one, and it needs consecutive columns.
            self._graph.correlate(r).take(self._shuffle.old_places(np.arange(self.p)), out=sums)
        else:
            super()._correlate(r, start, sums)
