"""The vectors v that are ±1 on a support and 0 elsewhere, in a fixed order."""

from collections.abc import Iterable
from itertools import chain, combinations, product
from math import comb

import numpy as np

from expanders.graph import Floats, Ints

MAX_PATTERNS = 2**22


def supports(p: int, size: int, hold_first: bool) -> Ints:
    """All sets of `size` columns in lexicographic order, or only those that hold column 0."""
    count = comb(p - 1, size - 1) if hold_first else comb(p, size)
    flat = chain.from_iterable(combinations(range(p), size))
    return np.fromiter(flat, np.int16, count * size).reshape(count, size)


def pattern_count(p: int, sizes: Iterable[int], hold_first: bool) -> int:
    """How many patterns there are, or some number above MAX_PATTERNS."""
    total = 0
    for size in sizes:
        if size > MAX_PATTERNS.bit_length() or total > MAX_PATTERNS:
            return MAX_PATTERNS + 1
        total += (comb(p - 1, size - 1) if hold_first else comb(p, size)) * 2 ** (size - 1)
    return total


class SignPatterns:
    """By size, then support, then signs with + first. The first sign is +, as v and −v agree."""

    def __init__(self, p: int, sizes: Iterable[int], hold_first: bool) -> None:
        self._p = p
        self._groups = [
            (supports(p, size, hold_first), np.array(list(product([1], *[[1, -1]] * (size - 1)))))
            for size in sizes
        ]
        self.count = sum(len(sets) * len(signs) for sets, signs in self._groups)

    def vectors(self, indices: Ints) -> Floats:
        vectors = np.zeros((indices.size, self._p))
        for sets, signs in self._groups:
            rows = np.flatnonzero((indices >= 0) & (indices < len(sets) * len(signs)))
            which_set, which_signs = np.divmod(indices[rows], len(signs))
            vectors[rows[:, None], sets[which_set]] = signs[which_signs]
            indices = indices - len(sets) * len(signs)
        return vectors
