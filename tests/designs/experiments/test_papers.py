from collections import Counter

import numpy as np
import pytest
from scipy.optimize import linprog

import designs
import expanders
from designs.experiments.papers.dossal import FigureSetting, SinglePrecision, count_outcomes, points
from designs.experiments.papers.phase_transition import critical_sparsity
from designs.guarantees.support_recovery import C2, c2_probability, conditions
from designs.simulation.signals import sparse_signal


def outcomes_one_by_one(matrix, grid, trials):
    whole = matrix.columns(np.arange(matrix.entries.shape[1]))
    design, found = designs.from_matrix(whole), [Counter() for _ in grid]
    for point, outcome in zip(grid, found, strict=True):
        for support, signs, w in trials:
            x0 = np.zeros(whole.shape[1])
            x0[support[: point.k]] = point.T * signs[: point.k]
            met = conditions(design, x0, w, point.gamma)
            outcome.update(c1=met.c1, c2=bool(met.c2), both=met.recovers, ties=met.c2 is C2.TIE)
    return found


@pytest.mark.parametrize(
    "matrix",
    [SinglePrecision.gaussian(49, 343, 0), SinglePrecision.of_graph(expanders.reed_solomon(7, 3))],
)
def test_batches_agree_with_the_conditions_one_by_one(matrix):
    rng, trials = np.random.default_rng(0), []
    for noise in (0, 0.1) * 10:
        signal = sparse_signal(rng, 343, 5)
        trials.append((signal.support, np.sign(signal.values), rng.normal(0, noise, 49)))
    grid = [FigureSetting(1, k, gamma, 0.9) for k in (1, 3, 5) for gamma in (0.3, 0.8)]
    found = count_outcomes(matrix, grid, trials)
    assert found == outcomes_one_by_one(matrix, grid, trials)
    assert len({outcome["both"] for outcome in found}) > 3


@pytest.mark.parametrize(("excess", "wanted"), [(-2e-8, "c2"), (0, "ties"), (2e-8, None)])
def test_what_single_precision_cannot_see_is_settled_in_double(excess, wanted):
    matrix = SinglePrecision.of_graph(expanders.from_neighbors([[0], [1]]))
    trial = np.array([0]), np.array([1.0]), np.array([0, 0.3 * (1 + excess)])
    [found] = count_outcomes(matrix, [FigureSetting(2, 1, 0.3, np.inf)], [trial])
    assert [name for name in ("c2", "ties") if found[name]] == [wanted] * bool(wanted)


@pytest.mark.parametrize("size", [(8000, 32000), (3000, 36000)])
def test_the_full_grid_spans_the_transition(size):
    for figure in (1, 2):
        laws = [
            c2_probability(*size, at.k, at.gamma) for at in points(*size) if at.figure == figure
        ]
        assert min(laws) < 0.01
        assert max(laws) > 0.98


def test_bisection_finds_where_the_whole_lp_starts_to_fail():
    design, rng = designs.gaussian(20, 50), np.random.default_rng(0)
    matrix = design.toarray()
    for _ in range(3):
        signal, recovered = sparse_signal(rng, 50, 20), []
        for part in map(signal.first, range(1, 21)):
            best = linprog(np.ones(100), A_eq=np.hstack([matrix, -matrix]), b_eq=part.image(design))
            recovered.append(best.fun > abs(part.values).sum() - 1e-7)
        s, unconverged = critical_sparsity(design, signal)
        assert (recovered, unconverged) == ([True] * s + [False] * (20 - s), 0)
