"""Files of each format version. Every later release must open them, so none is rewritten."""

from pathlib import Path

import pytest

import designs

NEIGHBORS = [[0, 9], [4, 13], [7, 16], [1, 12], [5, 15], [8, 11], [1, 15], [5, 11], [8, 12]]


@pytest.mark.parametrize("extension", ["json", "npz", "mtx"])
def test_version_1_opens_to_the_same_matrix(extension):
    design = designs.load(Path(__file__).with_name(f"design-v1.{extension}"))
    assert (design.shape, design.scale, design.notes) == ((18, 9), 0.5, ())
    assert design.graph.neighbors().tolist() == NEIGHBORS
    assert design.sha256 == "55715705f2054006d26751babf413e8c6a58e52bdd8897ddfafca44e73a73fc6"
    assert design.recipe["modulus"] == [2, 1, 1]
    assert design.column_labels[-2:] == ("sample 7", "échantillon")


def test_a_shuffled_recipe_opens_to_the_same_matrix():
    design = designs.load(Path(__file__).with_name("recipe-2-shuffled.json"))
    expected = [[0, 3], [2, 5], [2, 4], [1, 3], [1, 5], [0, 5], [0, 4], [2, 3], [1, 4]]
    assert (design.recipe["version"], design.graph.neighbors().tolist()) == (2, expected)


def test_a_signed_recipe_opens_to_the_same_matrix():
    design = designs.load(Path(__file__).with_name("recipe-3-signed.json"))
    rows = ["".join("0+-"[int(entry)] for entry in row) for row in design.toarray()]
    assert design.recipe["version"] == 3
    assert rows == [
        "-0000+-0-0000+00-0",
        "0+-0+0000++0000-00",
        "000-000+000+-0-00-",
        "--00000+00+00000++",
        "00-000+0000-0+-+00",
        "000+-+00++00-00000",
    ]
