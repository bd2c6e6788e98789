"""A keyed permutation that is computed for one index at a time, and so needs no table."""

import numpy as np
from numpy.typing import NDArray

from expanders._support.jit import inlined, kernel


@inlined
def _mixed(word: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64, in which every input bit affects every output bit."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def permute(
    keys: NDArray[np.uint64], bits: int, p: int, inverse: bool, indices: NDArray[np.int64]
) -> None:
    """Replace each index below p by its image, or by its preimage. Index 0 stays where it is.

    A Feistel network permutes all numbers of `bits` bits. It is applied again until the result
    lies between 1 and p − 1, which takes two passes or fewer on average.
    """
    one, low_bits = np.uint64(1), np.uint64(bits // 2)
    low_mask, high_mask = (one << low_bits) - one, (one << np.uint64(bits - bits // 2)) - one
    for place in range(indices.size):
        index = indices[place]
        while indices[place]:
            high, low = np.uint64(index) >> low_bits, np.uint64(index) & low_mask
            for step in range(keys.size):
                turn = keys.size - 1 - step if inverse else step
                if turn % 2:
                    low ^= _mixed(high ^ keys[turn]) & low_mask
                else:
                    high ^= _mixed(low ^ keys[turn]) & high_mask
            index = np.int64(high << low_bits | low)
            if 0 < index < p:
                break
        indices[place] = index
