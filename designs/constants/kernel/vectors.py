"""Proofs that a vector lies in a design's kernel, which a small residual alone does not give."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import fsum, inf

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, qr

from designs.constants.kernel.exact import annihilates, with_rows_separated
from designs.constants.study.block import Block, compact_columns
from designs.constants.study.rounding import Rounding
from designs.constants.study.witness import Witness
from designs.design import Design
from designs.guarantees.kappa import RECOVERY_KAPPA
from expanders._support.arguments import integer
from expanders.bound import Number
from expanders.graph import Floats

Values = tuple[float, ...] | tuple[int, ...]


@dataclass(frozen=True, eq=False)
class KernelVector:
    """A vector within `distance`, in ℓ₁, of the kernel of the design without `lost_rows`.

    The distance is 0 for integers that cancel exactly, and infinite if nothing is proved.
    """

    columns: tuple[int, ...]
    values: Values
    distance: float
    rounding: Rounding
    lost_rows: tuple[int, ...] = ()

    @cached_property
    def _sizes(self) -> dict[int, int | float]:
        """The size of each entry by its column, from the largest to the smallest."""
        entries = zip(self.columns, map(abs, self.values), strict=True)
        return dict(sorted(entries, key=lambda entry: -entry[1]))

    def share_on(self, support: Iterable[int]) -> Number:
        """A lower bound on ‖γ_S‖₁/‖γ‖₁ for a true kernel vector γ."""
        if self.distance == inf:
            return Fraction(0)
        inside, total = [self._sizes[column] for column in support], self._sizes.values()
        if not self.distance:
            return Fraction(int(sum(inside)), int(sum(total)))
        least = self.rounding.down(fsum(inside)) - self.distance
        share = least / (self.rounding.up(fsum(total)) + self.distance)
        return float(self.rounding.down(share)) if share > 1e-200 else Fraction(0)

    def share(self, s: int) -> Number:
        """The share of the s largest entries, which never falls as s grows."""
        return self.share_on(self._largest(s))

    @cached_property
    def failing_size(self) -> int | None:
        """The fewest entries that are proved to hold half of the ℓ₁ norm."""
        sizes = range(1, len(self.columns) + 1)
        place = bisect_left(sizes, True, key=lambda s: self.share(s) >= RECOVERY_KAPPA)
        return sizes[place] if place < len(sizes) else None

    def witness(self, s: int) -> Witness:
        """The vector with its s largest entries as S."""
        support = tuple(sorted(self._largest(s)))
        return Witness(self.columns, self.values, support, in_kernel=True, lost_rows=self.lost_rows)

    def failure(self, s: int) -> Witness | None:
        """The witness of a signal with at most s non-zeros that basis pursuit does not recover.

        With exactly half of the norm a solver may return the signal by luck, although it has a
        rival. So one more entry is taken where s allows, which makes the rival strictly better.
        """
        size = self.failing_size
        if size is None or size > s:
            return None
        return self.witness(size + (size < s and self.share(size) == RECOVERY_KAPPA))

    def tied_rival(self, failure: Witness) -> Witness | None:
        """The rest of the vector as a failure of its own, if it is as large and as sparse.

        The two signals have the same readings, so any decoder misses one of them.
        """
        rest = tuple(sorted({*self.columns} - {*failure.support}))
        if not 0 < len(rest) <= len(failure.support) or self.share_on(rest) < RECOVERY_KAPPA:
            return None
        return replace(failure, values=tuple(-value for value in self.values), support=rest)

    def _largest(self, s: int) -> list[int]:
        return list(self._sizes)[:s]


class KernelVectors:
    """The known kernel vectors of a design that may lose `most_lost` rows. Each is proved once."""

    def __init__(self, design: Design, rounding: Rounding, most_lost: int = 0) -> None:
        self.design, self._rounding, self.most_lost = design, rounding, most_lost
        self._vectors: dict[tuple[tuple[int, ...], Values, tuple[int, ...]], KernelVector] = {}

    def add(
        self, columns: Iterable[int], values: Values, lost_rows: tuple[int, ...] = ()
    ) -> KernelVector:
        """Evaluate a vector that is thought to lie in the kernel without these rows, and keep it.

        It names only those of the rows on which it is not proved to vanish.
        """
        key = tuple(columns), values, lost_rows
        if key not in self._vectors:
            integer("the number of a witness's lost rows", len(lost_rows), 0, self.most_lost)
            for row in lost_rows:
                integer("a lost row", row, 0, self.design.shape[0] - 1)
            vector = KernelVector(key[0], values, inf, self._rounding, lost_rows)
            for rows in dict.fromkeys([self._rows_with_residual(vector), lost_rows]):
                if vector.distance == inf:
                    vector = replace(vector, lost_rows=rows)
                    vector = replace(vector, distance=self._distance(vector))
            self._vectors[key] = vector
        return self._vectors[key]

    def share_of(self, witness: Witness) -> Number:
        """What a witness proves of the share that a kernel vector has on its support."""
        if not witness.in_kernel:
            return Fraction(0)
        return self.add(witness.columns, witness.values, witness.lost_rows).share_on(
            witness.support
        )

    def best(self, s: int) -> KernelVector | None:
        """The vector whose s largest entries have the largest share. Ties go to the sparsest."""
        proved = [vector for vector in self._vectors.values() if vector.distance < inf]
        return max(proved, key=lambda vector: (vector.share(s), -len(vector.columns)), default=None)

    def by_failing_size(self) -> list[KernelVector]:
        """The vectors that show a failure, by its size, then its lost rows, then its clarity."""
        failing = [(size, v) for v in self._vectors.values() if (size := v.failing_size)]
        failing.sort(
            key=lambda item: (
                item[0],
                len(item[1].lost_rows),
                -item[1].share(item[0]),
                len(item[1].columns),
            )
        )
        return [vector for _, vector in failing]

    @property
    def failing_size(self) -> int | None:
        """The fewest non-zeros of a signal that is proved to fail."""
        return min(filter(None, (v.failing_size for v in self._vectors.values())), default=None)

    def _rows_with_residual(self, vector: KernelVector) -> tuple[int, ...]:
        if not vector.lost_rows:
            return ()
        largest = max(map(abs, vector.values)) or 1
        gamma = np.array([value / largest for value in vector.values])
        entries = sparse.coo_array(self.design.columns(vector.columns))
        terms = entries.data * gamma[entries.coords[1]]
        on_rows = {row: terms[entries.coords[0] == row] for row in vector.lost_rows}
        return tuple(row for row, on in on_rows.items() if abs(on.sum()) > 1e-9 * abs(on).sum())

    def _distance(self, vector: KernelVector) -> float:
        columns, lost_rows = vector.columns, vector.lost_rows
        whole = tuple(value for value in vector.values if isinstance(value, int))
        if len(whole) == len(vector.values):
            entries = compact_columns(self.design, columns, lost_rows)
            return 0 if annihilates(entries, whole) else inf
        matrix = Block.of(self.design, columns, lost_rows).matrix
        gamma, separated = np.array(vector.values, float), with_rows_separated(matrix)
        forms = [matrix] if separated is matrix else [matrix, separated]
        with np.errstate(all="ignore"):
            return min(_distance_bound(form, gamma, self._rounding) for form in forms)


def _distance_bound(matrix: Floats, gamma: Floats, rounding: Rounding) -> float:
    """Above the ℓ₁ distance from γ to the kernel of a matrix A whose rows are independent.

    If ‖AR − I‖₁ < ½ for some R, then δ = R(AR)⁻¹Aγ has Aδ = Aγ, and ‖δ‖₁ ≤ 2·‖R‖₁·‖Aγ‖₁.
    The error terms allow for entries of A that have been rounded once.
    """
    n, count = matrix.shape
    if n >= count:
        return inf
    orthogonal, triangle = qr(matrix.T, mode="economic", check_finite=False)
    inverse = orthogonal @ lapack.dtrtri(triangle)[0].T
    defect = abs(matrix @ inverse - np.eye(n)) + rounding.error(abs(matrix) @ abs(inverse), count)
    if not rounding.norm_up(defect.T, 1).max() < 0.5:
        return inf
    residual = rounding.norm_up(rounding.product_up(matrix, gamma), 1)
    distance = float(rounding.up(2 * rounding.norm_up(inverse.T, 1).max() * residual))
    return distance if distance < inf else inf
