"""How a design travels to a worker."""

import json
from functools import lru_cache
from typing import TypeAlias

from designs.design import Design
from designs.recipes import from_recipe
from designs.strict_json import dumps
from expanders.graph import Recipe

PortableDesign: TypeAlias = Recipe | Design
"""A recipe, or the design itself where there is none."""


def portable(design: Design) -> PortableDesign:
    return design.recipe or design


def build(source: PortableDesign, seed: int | None = None) -> Design:
    """The design, or with `seed`, another draw from its random recipe."""
    if isinstance(source, Design):
        return source
    return _built(dumps(source if seed is None else {**source, "seed": seed}))


# Consecutive tasks mostly share a design, and a second dense one would double a worker's memory.
@lru_cache(maxsize=1)
def _built(recipe: str) -> Design:
    return from_recipe(json.loads(recipe))
