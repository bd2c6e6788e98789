"""Standard normal numbers that have the same bits on every platform."""

from collections.abc import Iterator
from decimal import Context, Decimal

import numpy as np
from numpy.typing import NDArray

from expanders.graph import Floats

# The arrays of one batch fit in the second-level cache.
_PAIRS_IN_A_BATCH = 2**13
# A double has this many more bits than a single.
_DROPPED_BITS = 29
# Far more units in the last place than any platform's logarithm is wrong by.
_DOUBTFUL_UNITS = 64


def fill_with_normals(out: Floats, seed: int) -> None:
    """Fill the vector `out` by Marsaglia's polar method, rounding to single precision.

    These are the draws of `RandomState(PCG64(seed)).standard_normal` on x86-64. That function is
    of no use here, because on arm64 its compiler fuses a product and a sum into one rounding.
    """
    filled = 0
    for batch in _batches(seed):
        taken = batch[: out.size - filled]
        out[filled : filled + taken.size] = taken
        filled += taken.size
        if filled == out.size:
            return


def _batches(seed: int) -> Iterator[NDArray[np.float32]]:
    stream = np.random.PCG64(seed)
    while True:
        # Each operation is a NumPy call of its own, so no compiler can fuse two of them.
        words = stream.random_raw((_PAIRS_IN_A_BATCH, 2)) >> np.uint64(11)
        points = words.view(np.int64) * 2.0**-52 - 1.0
        squares = points * points
        radii_squared = squares[:, 0] + squares[:, 1]
        inside = np.flatnonzero((radii_squared > 0) & (radii_squared < 1))
        points, radii_squared = points.take(inside, axis=0), radii_squared[inside]
        logarithms = np.log(radii_squared)
        draws = _draws(points, radii_squared, logarithms)
        # Platforms' logarithms differ in the last bits, which shows only in a draw that lies
        # almost halfway between two singles. Such a draw gets the correctly rounded logarithm.
        if (doubtful := _almost_halfway(draws) // 2).size:
            for pair in doubtful:
                logarithms[pair] = float(Context(prec=50).ln(Decimal(radii_squared[pair])))
            draws = _draws(points, radii_squared, logarithms)
        yield draws.astype(np.float32)


def _draws(points: Floats, radii_squared: Floats, logarithms: Floats) -> Floats:
    factors = np.sqrt(-2.0 * logarithms / radii_squared)
    return np.stack([factors * points[:, 1], factors * points[:, 0]], axis=1).ravel()


def _almost_halfway(draws: Floats) -> NDArray[np.intp]:
    halfway = 2 ** (_DROPPED_BITS - 1)
    offsets = (draws.view(np.int64) - (halfway - _DOUBTFUL_UNITS)) & (2**_DROPPED_BITS - 1)
    return np.flatnonzero(offsets <= 2 * _DOUBTFUL_UNITS)
