"""Proofs that a vector lies in a design's kernel, which a small residual alone does not give."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import fsum, inf

import numpy as np
from scipy.linalg import lapack, qr

from designs.constants.kernel.exact import annihilates, with_rows_separated
from designs.constants.study.block import Block, compact_columns
from designs.constants.study.rounding import Rounding
from designs.constants.study.witness import Witness
from designs.design import Design
from designs.guarantees.kappa import RECOVERY_KAPPA
from expanders.bound import Number
from expanders.graph import Floats

Values = tuple[float, ...] | tuple[int, ...]


@dataclass(frozen=True, eq=False)
class KernelVector:
    """A vector whose ℓ₁ distance from the kernel is at most `distance`.

    The distance is 0 for integers that cancel exactly, and infinite if nothing is proved.
    """

    columns: tuple[int, ...]
    values: Values
    distance: float
    rounding: Rounding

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
        return Witness(self.columns, self.values, tuple(sorted(self._largest(s))), in_kernel=True)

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
        return Witness(self.columns, tuple(-value for value in self.values), rest, in_kernel=True)

    def _largest(self, s: int) -> list[int]:
        return list(self._sizes)[:s]


class KernelVectors:
    """The kernel vectors that are known for one design. Each is proved only once."""

    def __init__(self, design: Design, rounding: Rounding) -> None:
        self.design, self._rounding = design, rounding
        self._vectors: dict[tuple[tuple[int, ...], Values], KernelVector] = {}

    def add(self, columns: Iterable[int], values: Values) -> KernelVector:
        """Evaluate a vector that is thought to lie in the kernel, and keep it."""
        key = tuple(columns), values
        if key not in self._vectors:
            vector = KernelVector(*key, inf, self._rounding)
            self._vectors[key] = replace(vector, distance=self._distance(vector))
        return self._vectors[key]

    def share_of(self, witness: Witness) -> Number:
        """What a witness proves of the share that a kernel vector has on its support."""
        if not witness.in_kernel:
            return Fraction(0)
        return self.add(witness.columns, witness.values).share_on(witness.support)

    def best(self, s: int) -> KernelVector | None:
        """The vector whose s largest entries have the largest share. Ties go to the sparsest."""
        proved = [vector for vector in self._vectors.values() if vector.distance < inf]
        return max(proved, key=lambda vector: (vector.share(s), -len(vector.columns)), default=None)

    def by_failing_size(self) -> list[KernelVector]:
        """The vectors that show a failure, with the smallest and clearest failure first."""
        failing = [(size, v) for v in self._vectors.values() if (size := v.failing_size)]
        failing.sort(key=lambda item: (item[0], -item[1].share(item[0]), len(item[1].columns)))
        return [vector for _, vector in failing]

    @property
    def failing_size(self) -> int | None:
        """The fewest non-zeros of a signal that is proved to fail."""
        return min(filter(None, (v.failing_size for v in self._vectors.values())), default=None)

    def _distance(self, vector: KernelVector) -> float:
        whole = tuple(value for value in vector.values if isinstance(value, int))
        if len(whole) == len(vector.values):
            return 0 if annihilates(compact_columns(self.design, vector.columns), whole) else inf
        matrix = Block.of(self.design, vector.columns).matrix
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
