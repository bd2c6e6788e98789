"""How a design travels to a worker, and the deterministic graph for a given number of rows."""

import json
from functools import lru_cache
from typing import TypeAlias

import expanders
from designs.design import Design
from designs.recipes import from_recipe
from designs.strict_json import dumps
from expanders.graph import Graph, Recipe
from expanders.primes import digit_count, prime_powers

Source: TypeAlias = Recipe | Design
"""A recipe, or the design itself where there is none."""


def source_of(design: Design) -> Source:
    return design.recipe or design


def build(source: Source, seed: int | None = None) -> Design:
    """The design, or with `seed`, another draw from its random recipe."""
    if isinstance(source, Design):
        return source
    return _built(dumps(source if seed is None else {**source, "seed": seed}))


# Consecutive tasks mostly share a design, and a second dense one would double a worker's memory.
@lru_cache(maxsize=1)
def _built(recipe: str) -> Design:
    return from_recipe(json.loads(recipe))


def algebraic_graph(rows: int, p: int, m: int = 1) -> Graph:
    """Reed–Solomon, or for m ≥ 2 GUV, over the least field that nearly fills `rows` rows."""
    q = next(q for q in prime_powers(2) if q ** (m + 1) >= rows)
    k, degree = digit_count(p, q), rows // q**m
    if m == 1:
        return expanders.reed_solomon(q, k, degree, p)
    return expanders.guv(q, k, m, 2, degree, p)
