"""Turn a vector that is roughly in the kernel into a proved one on few columns.

A circuit is a dependent set of columns whose proper subsets are independent. It has one kernel
vector up to scale, which can be computed exactly, and the largest share is attained on a circuit.
"""

from collections.abc import Callable
from functools import partial
from math import inf

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr, solve_triangular

from designs.constants.kernel.exact import integer_dependency, with_rows_separated
from designs.constants.kernel.vectors import KernelVector, KernelVectors
from designs.constants.study.block import Block
from designs.constants.study.cosines import unit_columns
from expanders._support.budget import Budget
from expanders.graph import Floats, Ints

_NEGLIGIBLE = 1e-11
_REWEIGHTINGS = 24
# A share this close to ½ may be exactly ½, which floats could never prove.
_TIE = 1e-7
# Exact weights have about as many bits as the circuit has columns, which bloats a certificate.
_MAX_COLUMNS_WITH_SHORT_WEIGHTS = 256
# A vector that has been found is always proved if that takes no more work than this.
_ALWAYS_AFFORDED = 2e7


def largest_entries(gamma: Floats, count: int) -> Ints:
    # Sizes are compared in single precision, so that rounding errors do not decide a tie.
    sizes = (abs(gamma) / (abs(gamma).max() or 1.0)).astype(np.float32)
    return largest_first(sizes, count)


def largest_first(sizes: NDArray[np.floating], count: int) -> Ints:
    """The places of the `count` largest sizes, in falling order. A tie goes to the earlier one."""
    keys = -sizes
    last = np.sort(keys)[:count].max(initial=-np.inf)  # Far quicker than ordering all the places.
    places = np.flatnonzero(~(keys > last))
    return places[np.argsort(keys[places], kind="stable")[:count]]


def estimated_failing_size(gamma: Floats) -> int:
    """How many of the largest entries hold about half of the ℓ₁ norm."""
    sums = np.sort(abs(gamma))[::-1].cumsum(dtype=float)
    return int(np.searchsorted(sums, (0.5 - _TIE) * sums[-1])) + 1


def refining_work(n: int, count: int) -> float:
    """The work of refining and proving a vector on `count` columns with n rows."""
    return 3e6 + n * count * (100 + 0.7 * min(n, count))


class LocalKernel:
    """An orthonormal basis of the kernel of a few columns, as far as floats can tell."""

    def __init__(self, matrix: Floats) -> None:
        matrix = with_rows_separated(matrix)
        unit, lengths = unit_columns(matrix / np.maximum(abs(matrix).max(1, keepdims=True), 1e-300))
        triangle, order = qr(unit, mode="r", pivoting=True, check_finite=False)
        rank, count = int((abs(triangle.diagonal()) > _NEGLIGIBLE).sum()), len(order)
        basis = np.eye(count, count - rank, -rank)
        basis[:rank] = -solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:])
        basis = basis[np.argsort(order)] / np.where(lengths > 1e-150, lengths, 1e-150)[:, None]
        self._basis: Floats = qr(basis, mode="economic")[0] if rank < count else basis

    @property
    def dimension(self) -> int:
        return int(self._basis.shape[1])

    def concentrate(self, gamma: Floats, size: int) -> Floats:
        """A kernel vector near γ that has less weight outside its `size` largest entries.

        This is reweighted least squares for the ℓ₁ norm of the other entries.
        """
        for smoothing in np.geomspace(1e-2, 1e-7, _REWEIGHTINGS if self.dimension > 1 else 1):
            head = largest_entries(gamma, size)
            spread = abs(gamma) / abs(gamma).sum() + smoothing / gamma.size
            spread[head] = 1
            weighted = self._basis / np.sqrt(spread)[:, None]
            pull = np.sign(gamma[head]) @ self._basis[head]
            if not pull.any():
                break
            gamma = self._basis @ np.linalg.solve(weighted.T @ weighted, pull / abs(pull).max())
        return gamma

    def sparsest_failure(self, gamma: Floats) -> Floats:
        """Concentrate γ on ever fewer entries, for as long as those hold half of its norm."""
        gamma = self.concentrate(gamma, estimated_failing_size(gamma))
        while (size := estimated_failing_size(gamma)) > 1:
            trial = self.concentrate(gamma, size - 1)
            # The reweighting only approaches a share of exactly ½, but a circuit attains it.
            if 0.498 < abs(trial[largest_entries(trial, size - 1)]).sum() / abs(trial).sum() < 0.5:
                trial = self.circuit(trial, size - 1)
            if estimated_failing_size(trial) >= size:
                break
            gamma = trial
        return gamma

    def circuit(self, gamma: Floats, size: int) -> Floats:
        """The vector of a circuit whose `size` largest entries have at least the share of γ's.

        Each step keeps the signs and the ℓ₁ norm, does not lower the share, and goes on until an
        entry vanishes. That entry is then removed from the basis.
        """
        basis, head = self._basis, largest_entries(gamma, size)
        gamma = basis @ (gamma @ basis)
        signs = np.where(gamma < 0, -1.0, 1.0)
        while basis.shape[1] > 1 and gamma.any():
            direction = basis[:, abs(gamma @ basis).argmin()]
            direction = direction - gamma * (signs @ direction) / (signs @ gamma)
            if signs[head] @ direction[head] < 0:
                direction = -direction
            shrinking = np.flatnonzero(signs * direction < -_NEGLIGIBLE)
            if not shrinking.size:
                break
            steps = abs(gamma[shrinking] / direction[shrinking])
            gamma = gamma + steps.min() * direction
            basis = _without_entry(basis, shrinking[steps.argmin()])
            gamma = basis @ (gamma @ basis)
        return gamma


def _without_entry(basis: Floats, entry: int) -> Floats:
    """An orthonormal basis of the vectors that are zero at `entry`, by Householder's reflection."""
    normal = basis[entry] / np.linalg.norm(basis[entry])
    normal[0] += 1 if normal[0] >= 0 else -1
    return np.asarray(basis[:, 1:] - np.outer(basis @ normal / abs(normal[0]), normal[1:]))


def prove(
    known: KernelVectors, block: Block, gamma: Floats, size: int, budget: Budget
) -> KernelVector | None:
    """Add to `known` a proof of γ, which should be a circuit's vector up to rounding errors."""
    if budget.remaining < _ALWAYS_AFFORDED:
        budget = Budget(work=_ALWAYS_AFFORDED)
    used = largest_entries(gamma, int((abs(gamma) > _NEGLIGIBLE * abs(gamma).max()).sum()))
    if not used.size:
        return None
    matrix, sizes = block.matrix[:, used], abs(gamma[used]) / abs(gamma[used]).sum()

    def in_integers() -> KernelVector | None:
        weights = integer_dependency(matrix, budget)
        if weights is None:
            return None
        entries = sorted(
            filter(lambda e: e[1], zip(block.columns[used].tolist(), weights, strict=True))
        )
        columns, values = zip(*entries, strict=True)
        return known.add(columns, values, block.lost_rows)

    def in_floats(places: Ints) -> KernelVector | None:
        places = places[np.argsort(block.columns[places])]
        values = gamma[places] / abs(gamma).max()
        return known.add(block.columns[places].tolist(), tuple(values.tolist()), block.lost_rows)

    attempts: list[Callable[[], KernelVector | None]]
    attempts = [partial(in_floats, used), in_integers, partial(in_floats, np.arange(gamma.size))]
    may_tie = abs(sizes.cumsum() - 0.5).min() < _TIE
    has_few_values = np.unique(abs(matrix)).size <= 16
    if may_tie or (has_few_values and used.size <= _MAX_COLUMNS_WITH_SHORT_WEIGHTS):
        attempts[:2] = attempts[1], attempts[0]
    best = None
    for attempt in attempts:
        vector = attempt()
        if vector and vector.distance < inf and (not best or vector.share(size) > best.share(size)):
            best = vector
            if best.share(size) > sizes[:size].sum() - 1e-4:
                break
    return best
