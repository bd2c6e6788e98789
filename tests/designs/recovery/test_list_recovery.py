"""The whole of `recover` without a scan."""

import csv
import json

import numpy as np
import pytest
from scipy import sparse

import designs
import expanders
from designs.design import Design
from designs.recovery.fit.contest import Contest
from designs.recovery.proposals import list_recovery

LAST = 2**63 - 1


@pytest.fixture(scope="module")
def sketch():
    """A design with no degree to spare: d = s·ω + 1 for s = 10."""
    return designs.from_graph(expanders.shortened(97, 10, 91, LAST), "binary")


@pytest.fixture(autouse=True)
def no_scan(monkeypatch):
    monkeypatch.setattr(Design, "scan", lambda *_: pytest.fail("the columns were scanned"))


def some_columns(design, count, seed=0):
    return np.sort(np.random.default_rng(seed).choice(design.shape[1], count, replace=False))


def recovered(design, y, *arguments, **options):
    return designs.recover(design, y, *arguments, method="list-recovery", **options)


def assert_right(result, support):
    assert result.support.tolist() == list(support)
    assert result.reliable, result.doubts


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(
    ("graph", "s"),
    [
        (expanders.reed_solomon(9, 3, 10), 4),
        (expanders.reed_solomon(13, 2, 14), 6),
        (expanders.reed_solomon(7, 1, 5), 2),
        (expanders.shortened(8, 5, 9, 10_000), 2),
        (expanders.shortened(23, 3, 21, 10_000), 10),
        (expanders.guv(8, 3, 2, 2), 3),
        (expanders.subsets(LAST, 30), 1),
        (expanders.subsets(40, 1), 7),
    ],
    ids=lambda value: repr(value).replace(" ", ""),
)
def test_exact_readings_within_the_guarantee_are_decoded(graph, s, shuffle):
    design, rng = designs.from_graph(graph), np.random.default_rng(1)
    design = design.shuffled(3) if shuffle else design
    for support in (some_columns(design, s), graph.p - s + np.arange(s)):
        for values in (np.ones(s), rng.choice([-1, 1], s), 10 ** rng.uniform(0, 5, s)):
            result = recovered(design, design.columns(support) @ values, s, 0)
            assert_right(result, support)
            assert result.values == pytest.approx(values)


def test_every_column_is_offered_however_far_apart_the_values_are(sketch, monkeypatch):
    offers, offer = [], Contest.offer

    def recorded(contest, columns, **options):
        offers.append(columns.tolist())
        return offer(contest, columns, **options)

    monkeypatch.setattr(Contest, "offer", recorded)
    support = some_columns(sketch, 10)
    recovered(sketch, sketch.columns(support) @ np.logspace(-90, 0, 10), 10, 0)
    assert offers[0] == support.tolist()


@pytest.mark.parametrize(("s", "sigma"), [(10, 1), (10, None), (None, 1), (None, None)])
@pytest.mark.parametrize("fault", ["none", "background", "raised", "missing"])
def test_equal_entries_of_five_sigma_are_found(sketch, fault, s, sigma):
    rng, support = np.random.default_rng(2), some_columns(sketch, 10, seed=2)
    y = sketch.columns(support) @ np.full(10, 5.0) + rng.standard_normal(sketch.shape[0])
    if fault == "background":
        y += 30
    elif fault == "raised":
        y[[5, 3000, 8000]] += [9, 20, 50]
    elif fault == "missing":
        y[::37] = np.nan
    result = recovered(sketch, y, s, sigma)
    assert_right(result, support)
    assert np.abs(result.values - 5).max() < 0.5


def test_distinct_values_are_found_beyond_the_guarantee(sketch):
    support = some_columns(sketch, 25)
    result = recovered(sketch, sketch.columns(support) @ np.linspace(1, 1.9, 25), sigma=0)
    assert result.support.tolist() == support.tolist()


@pytest.mark.parametrize("sigma", [0, None])
@pytest.mark.parametrize("count", [11, 40, 1000])
def test_too_many_equal_entries_are_unreliable(sketch, count, sigma):
    y = sketch.columns(some_columns(sketch, count)) @ np.ones(count)
    assert not recovered(sketch, y, sigma=sigma).reliable


def test_an_entry_too_weak_to_decode_is_below_the_detection_limit(sketch):
    support, values = some_columns(sketch, 4), np.array([8, 8, 8, 0.3])
    noise = np.random.default_rng(3).standard_normal(sketch.shape[0])
    result = recovered(sketch, sketch.columns(support) @ values + noise, sigma=1)
    assert_right(result, support[:3])
    assert result.detection_limit > 0.3


def test_a_design_without_a_decoder_is_refused():
    design = designs.from_graph(expanders.random_left_regular(n=30, p=60, degree=4))
    assert not list_recovery.serves(design)
    with pytest.raises(ValueError, match="reed-solomon"):
        recovered(design, np.ones(30))


def test_the_difference_of_two_large_sketches_is_decoded(sketch):
    rng = np.random.default_rng(4)
    keys, values = some_columns(sketch, 3000), rng.uniform(1, 100, 3000)

    def sketched(order):
        return sketch @ sparse.coo_array((values[order], (keys[order],)), shape=(LAST,))

    theirs = sum(map(sketched, np.array_split(rng.permutation(np.arange(3, 3000)), 5)))
    difference = sketched(np.arange(2996)) - theirs
    for sigma in (0, None):
        result = designs.recover(sketch, difference, 10, sigma)
        assert_right(result, [*keys[:3], *keys[2996:]])
        assert result.values == pytest.approx([*values[:3], *-values[2996:]])


def test_indices_above_two_to_the_53_survive_json_and_csv(sketch, cli, cli_json, tmp_path):
    support = [2**53 + 1, 2**62 + 3, LAST - 1]
    designs.save(sketch, "sketch.json")
    np.savetxt("y.csv", sketch.columns(support) @ [1.5, -2, 3])
    command = "recover", "sketch.json", "y.csv", "-s", 10, "--sigma", 0
    assert cli_json(*command, "-o", "found.json")["support"] == support
    assert json.loads((tmp_path / "found.json").read_text("utf-8"))["support"] == support
    printed = cli(*command, "-o", "found.csv").stdout
    assert all(str(column) in printed for column in support)
    rows = list(csv.DictReader((tmp_path / "found.csv").read_text("utf-8-sig").splitlines()))
    assert [row["index_from_0"] for row in rows] == [str(column) for column in support]
    assert [row["index_from_1"] for row in rows] == [str(column + 1) for column in support]
