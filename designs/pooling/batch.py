"""A design and its readings, checked and put in the one form that the model takes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designs.design import Design, DesignLike, as_design, real_array
from designs.pooling.settings import MOST_SAMPLES, MOST_TRANSFERS, READINGS
from expanders._support.arguments import choice, real
from expanders.graph import Floats, Ints, Mask

_HIGHEST_CT = 70
_MOST_REPLICATES = 500
# No run is shorter than this, so a lower Ct is never an instrument's code for no amplification.
_FEWEST_CYCLES = 35


@dataclass(frozen=True)
class Pools:
    """The distinct pools of a design.

    Rows with the same samples may be one tube that was read twice, so they count as replicates.
    """

    members: sparse.csc_array
    """A 0/1 matrix with a row for each distinct pool."""
    of_row: Ints
    """The pool that each row of the design reads."""


@dataclass(frozen=True)
class Batch:
    """What the pools read. Counts are by distinct pool, and leave failed replicates out."""

    pools: Pools
    values: Floats
    """A row of replicates for each row of the design: 0 if negative, and NaN if failed."""
    are_cts: bool
    notes: tuple[str, ...]

    @cached_property
    def positives(self) -> Ints:
        return self._count(self.values > 0)

    @cached_property
    def negatives(self) -> Ints:
        return self._count(self.values == 0)

    @property
    def replicates(self) -> Ints:
        return self.positives + self.negatives

    @property
    def failed_rows(self) -> Ints:
        return np.flatnonzero(np.isnan(self.values).all(axis=1))

    @property
    def cts(self) -> Floats:
        """The Ct value of every replicate that amplified. It is empty for yes/no readings."""
        return self.values[(self.values > 0) & self.are_cts]

    @property
    def ct_pools(self) -> Ints:
        """The pool of each of `cts`."""
        return self._pools_of((self.values > 0) & self.are_cts)

    def shifted(self, step: int) -> "Batch":
        """The same readings, each moved a row on (1) or back (−1). The row left over has failed."""
        values = np.roll(self.values, step, axis=0)
        values[0 if step > 0 else -1] = np.nan
        return replace(self, values=values)

    def _pools_of(self, chosen: Mask) -> Ints:
        return self.pools.of_row[chosen.nonzero()[0]]

    def _count(self, chosen: Mask) -> Ints:
        return np.bincount(self._pools_of(chosen), minlength=self.pools.members.shape[0])


def require_pooling_size(design: Design) -> None:
    n, p = design.shape
    if max(n, p) > MOST_SAMPLES or design.nnz > MOST_TRANSFERS:
        raise ValueError(
            f"a pooling design may have {MOST_SAMPLES:,} samples, as many pools and "
            f"{MOST_TRANSFERS:,} transfers, got {p:,} samples and {n:,} pools"
        )


def distinct_pools(design: DesignLike) -> Pools:
    held = as_design(design)
    require_pooling_size(held)
    matrix = held.tocsc()
    firsts = np.repeat(matrix.indptr[:-1], np.diff(matrix.indptr))
    if (matrix.data < 0).any() or not np.allclose(matrix.data, matrix.data[firsts], 1e-6, 0):
        raise ValueError(
            "a pooling design must hold only 0 and 1, or for each sample 0 and one positive amount"
        )
    rows = sparse.csr_array(matrix != 0, dtype=np.int64)
    rows.sort_indices()
    first_rows: dict[bytes | int, int] = {}
    # Rows with no sample are separate controls, and no replicates of each other.
    same_as = [
        first_rows.setdefault(samples.tobytes() or row, row)
        for row, samples in enumerate(np.split(rows.indices, rows.indptr[1:-1]))
    ]
    kept, of_row = np.unique(same_as, return_inverse=True)
    return Pools(rows[kept].tocsc(), of_row)


def checked_batch(pools: Pools, y: ArrayLike, readings: str, cutoff: float | None = None) -> Batch:
    values = _replicates(y, pools.of_row.size)
    notes: list[str] = []
    if choice("readings", readings, READINGS) == "ct":
        positive = _amplified(values, cutoff, notes)
    elif cutoff is not None:
        raise ValueError("a cutoff is for Ct values, and these readings are yes/no")
    else:
        _require(np.isin(values, (0, 1)), values, "a yes/no reading must be 0 or 1")
        positive = values == 1
    values = np.where(positive | np.isnan(values), values, 0)
    batch = Batch(pools, values, readings == "ct", tuple(notes))
    if (most := batch.replicates.max()) > _MOST_REPLICATES:
        raise ValueError(f"a pool may have {_MOST_REPLICATES} replicates, got one with {most:,}")
    return batch


def _replicates(y: ArrayLike, n: int) -> Floats:
    """The readings with a row for each pool, and NaN where one failed."""
    masked: np.ma.MaskedArray = np.ma.asarray(y)
    values = np.where(np.ma.getmaskarray(masked), np.nan, real_array("y", masked.data))
    if values.ndim not in (1, 2) or len(values) != n or not values.size:
        raise ValueError(
            f"y must have a reading, or a row of replicates, for each of the {n:,} pools, "
            f"got shape {values.shape}"
        )
    return values.reshape(n, -1)


def _amplified(values: Floats, cutoff: float | None, notes: list[str]) -> Mask:
    _require(values >= 0, values, "a Ct value must be positive, or 0 for no amplification")
    read = values[~np.isnan(values)]
    if (read == 1).any() and np.isin(read, (0, 1)).all():
        raise ValueError("every Ct value is 0 or 1: these look like yes-no readings")
    if cutoff is not None:
        limit = real("cutoff", cutoff, positive=True)
    elif np.isfinite(limit := _code_for_no_amplification(values)):
        notes.append(
            f"{(read == limit).sum():,} readings are exactly {limit:g} and none is higher, "
            "so that value was taken to mean no amplification"
        )
    amplified = (values > 0) & (values < limit)
    rule = f"a Ct value must be at most {_HIGHEST_CT}, unless the cutoff makes it no amplification"
    _require(~amplified | (values <= _HIGHEST_CT), values, rule)
    return amplified


def _code_for_no_amplification(values: Floats) -> float:
    """The value, such as 40 or 999, that stands where nothing amplified; or else infinity.

    Negative pools may be marked in another way, or left off the sheet, and a 40 is then a true late
    amplification. So a code must be the commonest value, and in more pools than have no reading.
    """
    read, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if not read.size or not read.all():
        return np.inf
    highest, absent = float(read[-1]), np.isnan(values).all(axis=1).sum()
    is_commonest = counts[-1] > counts[:-1].max(initial=2)
    is_widespread = (values == highest).any(axis=1).sum() > absent
    is_last_cycle = highest >= _FEWEST_CYCLES and highest.is_integer()
    return highest if is_commonest and is_widespread and is_last_cycle else np.inf


def _require(valid: Mask, values: Floats, rule: str) -> None:
    faults = np.argwhere(~valid & ~np.isnan(values))
    if faults.size:
        row, replicate = faults[0]
        raise ValueError(
            f"{rule}, got {values[row, replicate]:g} for pool {row + 1} (counted from 1)"
        )
