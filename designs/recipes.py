"""Designs that a few parameters determine: the Gaussian baseline, and any design's recipe."""

from collections.abc import Mapping
from functools import reduce
from math import sqrt
from typing import Any

import numpy as np

from designs.design import RECIPE_VERSION, Design, MatrixDesign, from_graph
from expanders import constructions
from expanders._support.arguments import choice, integer
from expanders._support.memory import require_memory
from expanders.graph import BLOCK_EDGES


def gaussian(n: int, p: int, seed: int = 0, normalize: str | None = None) -> Design:
    """Independent N(0, 1/n) entries, or with `normalize`, columns of unit `l1` or `l2` norm."""
    n, p, seed = integer("n", n), integer("p", p), integer("seed", seed, 0, 2**128 - 1)
    if normalize is not None:
        choice("normalize, for a Gaussian design,", normalize, ("l1", "l2"))
    require_memory(8 * n * p, f"a Gaussian matrix of {n:,} × {p:,}")
    # A recipe must give the same bits everywhere. RandomState's algorithm is frozen, rounding to
    # single precision hides the platform's logarithm, and cumsum adds in a fixed order.
    stream = np.random.RandomState(np.random.PCG64(seed))
    columns = np.empty((p, n))
    width = max(1, BLOCK_EDGES // n)
    for start in range(0, p, width):
        block = columns[start : start + width]
        block[:] = stream.standard_normal(block.shape).astype(np.float32)
        if normalize == "l1":
            block /= np.cumsum(abs(block), axis=1)[:, -1:]
        elif normalize == "l2":
            block /= np.sqrt(np.cumsum(block * block, axis=1)[:, -1:])
        else:
            block /= sqrt(n)
    recipe = {"family": "gaussian", "n": n, "p": p, "seed": seed, "normalize": normalize}
    return MatrixDesign(columns.T, normalize or "variance 1/n", recipe)


def from_recipe(recipe: Mapping[str, Any]) -> Design:
    """Build the design that a `Design.recipe` describes."""
    if not isinstance(recipe, Mapping):
        raise ValueError(f"a recipe must map names to values, got {type(recipe).__name__}")
    parameters = dict(recipe)
    version = integer("the recipe's version", parameters.pop("version", RECIPE_VERSION))
    if version > RECIPE_VERSION:
        raise ValueError(f"recipe version {version} needs a newer expander-designs")
    family = choice("family", parameters.get("family"), [*constructions.FAMILIES, "gaussian"])
    if family == "gaussian":
        drawn = constructions.call_family(gaussian, parameters)
        return reduce(Design.shuffled, constructions.shuffle_seeds(parameters), drawn)
    normalize = parameters.pop("normalize", "l1")
    return from_graph(constructions.from_recipe(parameters), normalize)
