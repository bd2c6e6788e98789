"""The shortcuts for large arrays give what the plain formulas give."""

import numpy as np
import pytest

from designs.constants.kernel.circuits import largest_first
from designs.constants.study.column_duals import ColumnDuals, tiles
from designs.constants.study.rounding import CHECKING


@pytest.mark.parametrize("count", [0, 1, 7, 200, 300])
def test_the_largest_places_are_those_of_a_stable_sort(count):
    sizes = np.random.default_rng(0).integers(0, 20, 200).astype(np.float32)
    assert (
        largest_first(sizes, count).tolist() == np.argsort(-sizes, kind="stable")[:count].tolist()
    )


@pytest.mark.parametrize("lost_rows", [0, 2])
@pytest.mark.parametrize("longest", [0, 400, 799])
def test_column_duals_see_every_tile(longest, lost_rows):
    n, p, s = 20, 800, 3
    assert len(tiles(np.arange(p), p)) == 3
    matrix = np.random.default_rng(0).normal(size=(n, p))
    matrix[:, longest] *= 3
    vectors = matrix.T / n
    duals = ColumnDuals(matrix, vectors, s, lost_rows, CHECKING)
    largest = np.sort(abs(matrix.T))[:, n - lost_rows :]
    misses = abs(matrix.T @ vectors.T - np.eye(p)) + largest @ largest.T / n
    kappas = (-np.sort(-misses)).cumsum(axis=1).max(axis=0)
    delta = np.sqrt(np.sort(abs(vectors @ vectors.T))[:, -s:].sum(axis=1).max())
    for found, expected in (duals.kappas, kappas), (duals.pair.delta, delta):
        assert np.all((expected <= found) & (found <= expected * (1 + 1e-9)))
