"""The families of graphs, one module each."""

from collections.abc import Callable, Mapping
from inspect import signature
from typing import Any, TypeVar

from expanders.arguments import choice
from expanders.constructions import (
    greedy,
    guv,
    packing,
    random_left_regular,
    reed_solomon,
    shortened,
    subsets,
)
from expanders.graph import Graph

Built = TypeVar("Built")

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
    """Build the graph that a `Graph.recipe` describes."""
    return call_family(FAMILIES[choice("family", recipe.get("family"), FAMILIES)], recipe)


def call_family(build: Callable[..., Built], recipe: Mapping[str, Any]) -> Built:
    """Call `build` with a recipe's parameters, naming any that is missing or foreign."""
    given = {name: value for name, value in recipe.items() if name != "family"}
    known = signature(build).parameters
    needed = [name for name, parameter in known.items() if parameter.default is parameter.empty]
    if missing := [name for name in needed if name not in given]:
        raise ValueError(f"family {recipe['family']} needs {', '.join(missing)}")
    if foreign := [str(name) for name in given if name not in known]:
        raise ValueError(
            f"family {recipe['family']} takes {', '.join(known)}, got {', '.join(foreign)}"
        )
    return build(**given)
