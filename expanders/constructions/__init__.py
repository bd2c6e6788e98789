"""The families of graphs, one module each."""

from collections.abc import Callable, Mapping
from functools import reduce
from inspect import signature
from typing import Any, TypeVar

from expanders._support.arguments import choice
from expanders.constructions import (
    greedy,
    guv,
    packing,
    random_left_regular,
    reed_solomon,
    shortened,
    subsets,
)
from expanders.constructions.shuffled import ShuffledGraph
from expanders.graph import Graph

Built = TypeVar("Built")
_MAX_SHUFFLES = 64

FAMILIES: dict[str, Callable[..., Graph]] = {
    "reed-solomon": reed_solomon.reed_solomon,
    "shortened": shortened.shortened,
    "subsets": subsets.subsets,
    "packing": packing.packing,
    "greedy": greedy.greedy,
    "guv": guv.guv,
    "random": random_left_regular.random_left_regular,
}


def from_recipe(recipe: Mapping[str, Any]) -> Graph:
    """Build the graph that a `Graph.recipe` describes.

    A recipe gives the same graph on every platform and in every later release.

    Parameters
    ----------
    recipe : mapping
        "family" and that family's parameters. It may also hold "shuffle", a list of seeds.

    Returns
    -------
    Graph

    Raises
    ------
    ValueError
        If the family is unknown, or a parameter is missing, foreign or out of its range.

    Examples
    --------
    >>> graph = expanders.from_recipe({"family": "reed-solomon", "q": 5, "k": 3})
    >>> graph.n, graph.p, graph.degree
    (25, 125, 5)
    """
    graph = call_family(FAMILIES[choice("family", recipe.get("family"), FAMILIES)], recipe)
    return reduce(ShuffledGraph, shuffle_seeds(recipe), graph)


def shuffle_seeds(recipe: Mapping[str, Any]) -> list[int]:
    """The seeds of the shuffles that a recipe applies, in turn."""
    seeds = recipe.get("shuffle", [])
    if not isinstance(seeds, list) or len(seeds) > _MAX_SHUFFLES:
        raise ValueError(f"shuffle must be a list of at most {_MAX_SHUFFLES} seeds, got {seeds!r}")
    return seeds


def call_family(build: Callable[..., Built], recipe: Mapping[str, Any]) -> Built:
    """Call `build` with a recipe's parameters, naming any that is missing or foreign."""
    given = {name: value for name, value in recipe.items() if name not in ("family", "shuffle")}
    known = signature(build).parameters
    needed = [name for name, parameter in known.items() if parameter.default is parameter.empty]
    if missing := [name for name in needed if name not in given]:
        raise ValueError(f"family {recipe['family']} needs {', '.join(missing)}")
    if foreign := [str(name) for name in given if name not in known]:
        raise ValueError(
            f"family {recipe['family']} takes {', '.join(known)}, got {', '.join(foreign)}"
        )
    return build(**given)
