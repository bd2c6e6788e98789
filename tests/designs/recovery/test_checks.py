"""For each check, readings that it alone keeps from a reliable answer."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import designs
import expanders
from designs.recovery.checks import judgement
from designs.solvers.lasso import LassoPath

TABLE = runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "recover_reliability.py"))
POOLS, SMALL, NINE, BLUR = map(TABLE["design"], ["81 pools", "48 pools", "9 pools", "blur"])
FIVE = designs.from_graph(expanders.reed_solomon(5, 2, 3), "binary")
CHECKS = {check.__name__: check for check in judgement.FIRST_CHECKS + judgement.LATER_CHECKS}


def readings(design, support, values, noise=1.0, seed=0):
    errors = noise * np.random.default_rng(seed).normal(size=design.shape[0])
    return design.columns(support) @ np.broadcast_to(values, len(support)) + errors


def overfull_sketch():
    sketch = designs.from_graph(expanders.reed_solomon(16, 3, 9), "binary")
    return sketch, readings(sketch, np.arange(318, 353), 1, noise=0), 4, 0


def strided(seed):
    rng = np.random.default_rng(seed)
    count, stride = rng.integers(3, 17), rng.choice([2, 4, 7, 8, 9, 16])
    support = rng.integers(384 - count * stride) + stride * np.arange(count)
    return SMALL, SMALL.columns(support) @ np.full(count, 8) + rng.normal(size=48), None, 1


def without_a_column():
    y = readings(POOLS, [5], 50)
    y[POOLS.graph.neighbors([11])[0]] = np.nan
    return POOLS, y, 1, 1


TWO = readings(POOLS, [5, 200], [50, 80])
# (the check, words of its doubt, the arguments of `recover`)
CASES = [
    ("background_is_certain", "exact readings need a background", overfull_sketch),
    ("background_is_certain", "without the background", lambda: (POOLS, 7 + TWO, 11, 1)),
    ("background_is_certain", "without the background", lambda: strided(5)),
    (
        "background_is_certain",
        "without the background",
        lambda: (POOLS, 30 + readings(POOLS, [5, 200], [-30, 200]), 2, 1),
    ),
    (
        "has_no_distant_rival",
        "without column 5",
        lambda: (FIVE, 20 + readings(FIVE, range(4), 100), 4, 1),
    ),
    (
        "has_no_distant_rival",
        "without column 5",
        lambda: (FIVE, 20 + readings(FIVE, range(4), 100), None, 1),
    ),
    (
        "has_no_distant_rival",
        "without column 6",
        lambda: (POOLS, 90 + readings(POOLS, [5], -30), 1, 1),
    ),
    ("are_sums", "yes or no", lambda: (POOLS, readings(POOLS, [5, 200], 1, 0) > 0, 2, 0.2)),
    ("are_sums", "saturated", lambda: (POOLS, np.minimum(TWO, 40), 2, 1)),
    ("few_entries", "more than s = 1", lambda: (POOLS, TWO, 1, 1)),
    (
        "few_wrong_readings",
        "do not fit",
        lambda: (POOLS, TWO + 30 * (np.arange(81) % 17 == 0), 2, 1),
    ),
    ("keeps_to_sigma", "scatter", lambda: (POOLS, readings(POOLS, [5], 50, noise=1.4), 1, 1)),
    (
        "replicates_agree",
        "disagree",
        lambda: (np.tile(np.eye(8), (3, 1)), 90.0 * (np.arange(24) == 2), 1, 1),
    ),
    ("every_column_shows", "column 12 (counted from 1) would not show", without_a_column),
    (
        "every_column_shows",
        "hide each other",
        lambda: (POOLS[:, [*range(384), 7]], TWO, None, 1),
    ),
    ("something_stands_out", "nothing stands out", lambda: (POOLS, readings(POOLS, [], 0))),
    (
        "beats_chance",
        "by chance",
        lambda: (SMALL, TABLE["scattered"](SMALL, np.random.default_rng(59), 12).y, None, 1),
    ),
    ("has_no_near_rival", "without column 42", lambda: (BLUR, readings(BLUR, [40, 42], 10), 2, 1)),
    (
        "has_no_near_rival",
        "without column 3",
        lambda: (NINE, readings(NINE, [2], 100), 2, 1),
    ),
    ("has_no_distant_rival", "as well", lambda: (SMALL, readings(SMALL, range(48, 52), 8), 4, 1)),
    (
        "sigma_hides_nothing",
        "much quieter",
        lambda: (POOLS, readings(POOLS, [5, 200], [50, 0.5], noise=0.01), None, 1),
    ),
]


def leave_out(monkeypatch, name):
    for table in ("FIRST_CHECKS", "LATER_CHECKS"):
        others = [check for check in getattr(judgement, table) if check is not CHECKS[name]]
        monkeypatch.setattr(judgement, table, others)


@pytest.mark.parametrize(("name", "words", "case"), CASES, ids=[case[0] for case in CASES])
def test_only_this_check_doubts_these_readings(monkeypatch, name, words, case):
    arguments = case()
    assert words in designs.recover(*arguments).doubts[0]
    leave_out(monkeypatch, name)
    assert designs.recover(*arguments).doubts == ()


def test_an_unfinished_search_for_a_rival_rules_none_out(monkeypatch):
    design = designs.gaussian(40, 80)
    y = design.columns([3, 50]) @ [100.0, 100.0]
    solve = LassoPath.solve
    monkeypatch.setattr(
        LassoPath, "solve", lambda *a, **k: replace(solve(*a, **k), converged=False)
    )
    assert "did not converge" in designs.recover(design, y, 2, 1.0).doubts[0]
    leave_out(monkeypatch, "converged")
    assert designs.recover(design, y, 2, 1.0).reliable


def test_every_check_has_a_case():
    assert {name for name, *_ in CASES} | {"converged"} == set(CHECKS)


def test_a_rival_keeps_within_s_and_may_have_a_background():
    # One hit reads exactly like two losses from a baseline.
    y = readings(NINE, [2], 100)
    assert designs.recover(NINE, y, 1, 1).reliable
    assert not designs.recover(NINE, y, 2, 1).reliable
    assert designs.recover(NINE, y, 2, 1, background=False).reliable


@pytest.mark.parametrize("s", [None, 40])
def test_a_loose_s_leaves_clear_answers_reliable(s):
    design = TABLE["design"]("greedy")
    for seed in range(10):
        t = TABLE["scattered"](design, np.random.default_rng(seed), 8, 4, 8)
        result = designs.recover(design, t.y, s, 1)
        assert (result.reliable, set(result.support)) == (True, set(t.support))


def test_the_limit_covers_a_pair_only_where_s_allows_one():
    design = designs.from_graph(expanders.random_left_regular(100, 3000, 8, 0), "binary")
    overlaps = np.tril((design.tocsc().T @ design.tocsc()).toarray(), -1)
    pair = np.unravel_index(overlaps.argmax(), overlaps.shape)
    covered = 0
    for seed in range(8):
        y = readings(design, pair, [3.2, -3.2], seed=seed)
        alone, paired = (designs.recover(design, y, s, 1) for s in (1, 2))
        assert not paired.reliable or paired.support.size == 2 or paired.detection_limit > 3.2
        covered += paired.reliable and alone.detection_limit < 3.2 < paired.detection_limit < 6
    assert covered >= 4


@pytest.mark.parametrize("seed", [64, 76, 84, 88, 127, 147])
def test_a_missed_pair_is_not_listed_as_faint_entries_and_wrong_readings(seed):
    # The two columns share 4 of their 6 rows. These draws make others fit the remaining rows.
    design = designs.from_graph(expanders.random_left_regular(60, 500, 6, 3), "binary")
    result = designs.recover(design, readings(design, [1, 499], [4, -4], seed=seed), 2, 1)
    assert (result.reliable, result.support.size) == (True, 0)
    assert result.detection_limit > 4
