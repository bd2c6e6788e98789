"""A design and its readings, checked and put in the one form that the model takes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designs.design import Design, DesignLike, as_design, real_array
from designs.pooling.settings import MOST_SAMPLES, MOST_TRANSFERS, READINGS
from expanders._support.arguments import choice, real
from expanders.graph import Floats, Ints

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
    """For each distinct pool, what its replicates read. Failed replicates are left out."""

    pools: Pools
    positives: Ints
    negatives: Ints
    cts: Floats
    """The Ct value of every replicate that amplified. It is empty for yes/no readings."""
    ct_pools: Ints
    """The pool of each of `cts`."""
    failed_rows: Ints
    notes: tuple[str, ...]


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
    failed = np.isnan(values)
    pool = np.broadcast_to(pools.of_row[:, None], values.shape)
    count = pools.members.shape[0]
    if (most := np.bincount(pool[~failed]).max(initial=0)) > _MOST_REPLICATES:
        raise ValueError(f"a pool may have {_MOST_REPLICATES} replicates, got one with {most:,}")
    has_ct = positive & (readings == "ct")
    return Batch(
        pools,
        positives=np.bincount(pool[positive], minlength=count),
        negatives=np.bincount(pool[~positive & ~failed], minlength=count),
        cts=values[has_ct],
        ct_pools=pool[has_ct],
        failed_rows=np.flatnonzero(failed.all(axis=1)),
        notes=tuple(notes),
    )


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


def _amplified(values: Floats, cutoff: float | None, notes: list[str]) -> Ints:
    _require(values >= 0, values, "a Ct value must be positive, or 0 for no amplification")
    read = values[~np.isnan(values)]
    if (read == 1).any() and np.isin(read, (0, 1)).all():
        raise ValueError("every Ct value is 0 or 1: these look like yes-no readings")
    if cutoff is not None:
        limit = real("cutoff", cutoff, positive=True)
    elif np.isfinite(limit := _code_for_no_amplification(read)):
        notes.append(
            f"{(read == limit).sum():,} readings are exactly {limit:g} and none is higher, "
            "so that value was taken to mean no amplification"
        )
    amplified = (values > 0) & (values < limit)
    rule = f"a Ct value must be at most {_HIGHEST_CT}, unless the cutoff makes it no amplification"
    _require(~amplified | (values <= _HIGHEST_CT), values, rule)
    return amplified


def _code_for_no_amplification(read: Floats) -> float:
    """The value, such as 40 or 999, that stands where nothing amplified; or else infinity.

    Where some pool is marked in another way, a 40 may be a true late amplification, and is kept.
    """
    highest = float(read.max(initial=0))
    is_code = highest >= _FEWEST_CYCLES and highest.is_integer() and (read == highest).sum() > 2
    return highest if is_code and read.all() else np.inf


def _require(valid: Ints, values: Floats, rule: str) -> None:
    faults = np.argwhere(~valid & ~np.isnan(values))
    if faults.size:
        row, replicate = faults[0]
        raise ValueError(
            f"{rule}, got {values[row, replicate]:g} for pool {row + 1} (counted from 1)"
        )
