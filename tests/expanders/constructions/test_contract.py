"""What every family must keep. A new family needs a strategy in RECIPES and a line in PINNED."""

import json
import pickle
from hashlib import sha256
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import expanders
from designs.planning import FAMILIES as PLANNED
from expanders.constructions import FAMILIES, packing
from expanders.constructions.blueprint import Demand

FIELDS = st.sampled_from([2, 3, 4, 5, 7, 8, 9, 11, 16, 25, 27])


@st.composite
def codes(draw, family, extra_seeds):
    q = draw(FIELDS)
    degree = draw(st.integers(1, q + extra_seeds) | st.just(q + extra_seeds))
    k = draw(st.integers(1, min(degree, 5) if family == "shortened" else 5))
    p = draw(st.integers(1, 300) | st.sampled_from([q, q**2, q**3, 2 * q, 3 * q]))
    powers = {"m": draw(st.integers(1, 2)), "h": draw(st.integers(2, 5))} if family == "guv" else {}
    return {"q": q, "k": k, "degree": degree, "p": min(p, q**k, 512), **powers}


@st.composite
def shapes(draw):
    n = draw(st.integers(1, 70))
    return {"n": n, "p": draw(st.integers(1, 120)), "degree": draw(st.integers(1, min(n, 9)))}


@st.composite
def packings(draw):
    entry = draw(st.integers(0, len(packing.entries()) - 1))
    return {
        "entry": entry,
        "p": draw(st.integers(1, min(300, packing.entries()[entry].counts[-1]))),
    }


RECIPES = {
    "reed-solomon": codes("reed-solomon", 1),
    "shortened": codes("shortened", 1),
    "guv": codes("guv", 0),
    "subsets": st.fixed_dictionaries({"p": st.integers(1, 300), "degree": st.integers(1, 9)}),
    "packing": packings(),
    "greedy": shapes(),
    "random": shapes(),
}
every_family = pytest.mark.parametrize("family", FAMILIES)


def draw_graph(data, family):
    return expanders.from_recipe({"family": family, **data.draw(RECIPES[family])})


def adjacency(graph):
    matrix = np.zeros((graph.p, graph.n))
    np.put_along_axis(matrix, graph.neighbors(), 1, axis=1)
    return matrix


def overlaps(graph):
    matrix = adjacency(graph)
    return matrix @ matrix.T - graph.degree * np.eye(graph.p)


@every_family
@given(data=st.data())
def test_columns_have_distinct_ascending_rows_however_they_are_asked_for(family, data):
    graph = draw_graph(data, family)
    table = graph.neighbors()
    assert table.shape == (graph.p, graph.degree)
    assert 0 <= table.min() <= table.max() < graph.n
    assert (np.diff(table) > 0).all()
    columns = data.draw(st.lists(st.integers(0, graph.p - 1), max_size=20))
    assert np.array_equal(graph.neighbors(columns), table[columns])


@every_family
@given(data=st.data())
def test_the_product_is_that_of_the_matrix(family, data):
    graph = draw_graph(data, family)
    start = data.draw(st.integers(0, graph.p))
    stop = data.draw(st.integers(start, graph.p))
    r = np.random.default_rng(0).integers(-999, 999, graph.n)
    expected = adjacency(graph) @ r
    assert np.array_equal(graph.correlate(r), expected)
    assert np.array_equal(graph.correlate(r, start, stop), expected[start:stop])


@every_family
@given(data=st.data())
def test_recipe_pickle_and_networkx_give_the_same_graph(family, data):
    graph = draw_graph(data, family)
    assert graph.recipe["family"] == family
    for twin in (
        expanders.from_recipe(json.loads(json.dumps(graph.recipe))),
        pickle.loads(pickle.dumps(graph)),
        expanders.from_networkx(graph.to_networkx()),
    ):
        assert twin.n == graph.n
        assert np.array_equal(twin.neighbors(), graph.neighbors())


@every_family
@given(data=st.data())
def test_the_overlap_bound_holds(family, data):
    graph = draw_graph(data, family)
    assert overlaps(graph).max() <= graph.overlap_bound <= graph.degree


@every_family
@given(data=st.data())
def test_the_expansion_theorem_holds(family, data):
    graph = draw_graph(data, family)
    largest, each = graph.expansion_theorem
    columns = [set(rows) for rows in graph.neighbors()[:18].tolist()]
    for size in range(1, min(largest, len(columns), 4) + 1):
        assert min(len(set.union(*some)) for some in combinations(columns, size)) >= size * each


@every_family
@given(data=st.data())
def test_all_columns_of_a_transitive_graph_look_alike(family, data):
    graph = draw_graph(data, family)
    profiles = np.sort(overlaps(graph), axis=1)
    assert not graph.is_transitive or (profiles == profiles[0]).all()


@pytest.mark.parametrize("family", PLANNED)
@given(p=st.integers(1, 600), overlap=st.integers(0, 4), more=st.integers(0, 5), data=st.data())
def test_a_blueprint_describes_its_graph(family, p, overlap, more, data):
    degree = overlap + 1 + (family != "subsets") * more
    found = PLANNED[family](Demand(p, degree, overlap, 10**5, 99, data.draw(st.integers(20, 400))))
    if found:
        graph = expanders.from_recipe(found.recipe)
        assert (graph.n, graph.p, graph.degree) == (found.n, p, found.degree)
        assert found.degree >= degree
        assert overlaps(graph).max() <= found.overlap <= overlap
        assert np.bincount(graph.neighbors().ravel()).max() <= found.max_row_weight
        assert found.expansion_theorem in ((0, 0), graph.expansion_theorem)
        assert found.stored == (graph.nbytes > 0)


# Users keep recipes in place of matrices, so no release may change one of these.
PINNED = [
    ("reed-solomon", {"q": 9, "k": 3, "degree": 10}, "471c4323e5a83680"),
    ("reed-solomon", {"q": 31, "k": 3, "p": 5000}, "20a46c5fbfe62038"),
    ("guv", {"q": 16, "k": 3, "m": 2, "h": 2}, "23db12ddf33a3748"),
    ("guv", {"q": 7, "k": 4, "m": 3, "h": 3, "degree": 5}, "1c5484762061ab61"),
    ("shortened", {"q": 8, "k": 3, "degree": 5, "p": 384}, "84bfb458629e968a"),
    ("shortened", {"q": 49, "k": 3, "degree": 50, "p": 10_000}, "7700aa853cce06de"),
    ("subsets", {"p": 1000, "degree": 5}, "64ac8e4abde3d2bb"),
    ("packing", {"entry": 20}, "50261debdbacedad"),
    ("greedy", {"n": 252, "p": 504, "degree": 3}, "28ff6572c9585a61"),
    ("greedy", {"n": 48, "p": 384, "degree": 6}, "e2b6030e4f68bc00"),
    ("greedy", {"n": 169, "p": 2197, "degree": 13}, "01c6b8abfe14fc0c"),
    ("greedy", {"n": 384, "p": 2048, "degree": 6}, "ea671fae849af7fe"),
    ("random", {"n": 256, "p": 1024, "degree": 8}, "435f961c8172854f"),
    ("random", {"n": 2**40, "p": 300_000, "degree": 8, "seed": 2**100}, "9b6cd2c34e617f80"),
]


@pytest.mark.parametrize(("family", "parameters", "digest"), PINNED)
def test_pinned_graphs(family, parameters, digest):
    table = expanders.from_recipe({"family": family, **parameters}).neighbors()
    assert sha256(table.astype("<i8").tobytes()).hexdigest()[:16] == digest


def test_every_family_is_pinned():
    assert {family for family, _, _ in PINNED} == set(FAMILIES)


GUV = {"family": "guv", "q": 5, "k": 2, "m": 2, "h": 2}


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"family": "margulis"}, "family must be one of reed-solomon"),
        ({"family": "guv", "q": 5}, "family guv needs k, m, h"),
        ({"family": "subsets", "p": 5, "degree": 2, "n": 4}, "takes p, degree, got n"),
        ({"family": "reed-solomon", "q": 12, "k": 2}, r"\(nearest: 11, 13\)"),
        ({"family": "reed-solomon", "q": 5, "k": 0}, "k must be at least 1"),
        ({"family": "reed-solomon", "q": 5, "k": 2, "degree": 7}, "at most 6, got 7"),
        ({"family": "reed-solomon", "q": 5, "k": 2, "p": 26}, "at most 25, got 26"),
        ({"family": "reed-solomon", "q": 256, "k": 8}, "give p, or k ≤ 7"),
        ({"family": "reed-solomon", "q": 2**32, "k": 1}, "number of rows n must be at most"),
        (GUV | {"degree": 6}, "at most 5, got 6"),
        (GUV | {"h": 1}, "h must be at least 2"),
        (GUV | {"m": 27}, "at most 26, got 27"),
        (GUV | {"modulus": [1, 0, 1]}, r"irreducible over GF\(5\).*valid"),
        (GUV | {"modulus": [2, 0, 2]}, "1 last"),
        (GUV | {"modulus": [2, 1]}, "3 coefficients"),
        (GUV | {"modulus": [5, 0, 1]}, "at most 4, got 5"),
        ({"family": "shortened", "q": 5, "k": 3, "degree": 2, "p": 9}, "at least 3, got 2"),
        ({"family": "shortened", "q": 5, "k": 3, "degree": 7, "p": 9}, "at most 6, got 7"),
        ({"family": "shortened", "q": 5, "k": 2, "degree": 3, "p": 26}, "at most 25, got 26"),
        ({"family": "subsets", "p": 5, "degree": 65}, "at most 64, got 65"),
        ({"family": "packing", "entry": -1}, "at least 0, got -1"),
        ({"family": "packing", "entry": 0, "p": 10**6}, "with entry = 0, must be at most"),
        ({"family": "greedy", "n": 4, "p": 9, "degree": 5}, "at most 4, got 5"),
        ({"family": "greedy", "n": 10**6, "p": 9, "degree": 5}, "at most 65536"),
        ({"family": "greedy", "n": 100, "p": 10**9, "degree": 5}, "would take too long"),
        ({"family": "random", "n": 4, "p": 9, "degree": 5}, "at most 4, got 5"),
        ({"family": "random", "n": 4, "p": 9, "degree": 2, "seed": -1}, "seed must be at least 0"),
        ({"family": "random", "n": 99, "p": 10**15, "degree": 5}, "of memory"),
    ],
)
def test_bad_parameters(recipe, message):
    with pytest.raises(ValueError, match=message):
        expanders.from_recipe(recipe)
