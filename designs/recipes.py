"""Designs that a few parameters determine: the Gaussian baseline, and any design's recipe."""

from collections.abc import Mapping
from functools import reduce
from math import sqrt
from typing import Any

import numpy as np

from designs.design import RECIPE_VERSION, Design, MatrixDesign, from_graph
from designs.normal_draws import fill_with_normals
from expanders import constructions
from expanders._support.arguments import choice, integer
from expanders._support.memory import require_memory
from expanders.graph import BLOCK_EDGES


def gaussian(n: int, p: int, seed: int = 0, normalize: str | None = None) -> Design:
    """The dense Gaussian design, which is the baseline of compressed sensing.

    A seed gives the same matrix, bit for bit, on every platform. Nothing is proved of a draw.

    Parameters
    ----------
    n, p : int
        The rows (measurements) and the columns (unknowns).
    seed : int, default 0
        From 0 to 2**128 − 1.
    normalize : {None, "l1", "l2"}, default None
        None gives independent N(0, 1/n) entries. Otherwise each column has unit norm.

    Returns
    -------
    Design
        It holds 8·n·p bytes, and has a recipe.

    Raises
    ------
    ValueError
        If an argument is out of its range, or the matrix would not fit in memory.

    Examples
    --------
    >>> X = designs.gaussian(20, 50, seed=1, normalize="l2")
    >>> X.shape, np.allclose(np.linalg.norm(X.toarray(), axis=0), 1)
    ((20, 50), True)
    """
    n, p, seed = integer("n", n), integer("p", p), integer("seed", seed, 0, 2**128 - 1)
    if normalize is not None:
        choice("normalize, for a Gaussian design,", normalize, ("l1", "l2"))
    require_memory(8 * n * p, f"a Gaussian matrix of {n:,} × {p:,}")
    columns = np.empty((p, n))
    fill_with_normals(columns.ravel(), seed)
    width = max(1, BLOCK_EDGES // n)
    for start in range(0, p, width):
        block = columns[start : start + width]
        # A recipe must give the same bits everywhere, and unlike sum, cumsum has a fixed order.
        if normalize == "l1":
            block /= np.cumsum(abs(block), axis=1)[:, -1:]
        elif normalize == "l2":
            block /= np.sqrt(np.cumsum(block * block, axis=1)[:, -1:])
        else:
            block /= sqrt(n)
    recipe = {"family": "gaussian", "n": n, "p": p, "seed": seed, "normalize": normalize}
    return MatrixDesign(columns.T, normalize or "variance 1/n", recipe)


def from_recipe(recipe: Mapping[str, Any]) -> Design:
    """Build the design that a `Design.recipe` describes.

    A recipe gives the same matrix on every platform and in every later release.

    Parameters
    ----------
    recipe : mapping
        "family" and that family's parameters. It may also hold "normalize" ("l1" by default for a
        graph), "shuffle" (a list of seeds), "signed" (true or false) and "version".

    Returns
    -------
    Design

    Raises
    ------
    ValueError
        If the family is unknown, a parameter is missing, foreign or out of its range, or the
        recipe comes from a newer release.

    Examples
    --------
    >>> X = designs.from_recipe({"family": "reed-solomon", "q": 5, "k": 3, "normalize": "binary"})
    >>> X.shape, designs.from_recipe(X.recipe).sha256 == X.sha256
    ((25, 125), True)
    """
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
    if not isinstance(is_signed := parameters.pop("signed", False), bool):
        raise ValueError(f"signed must be true or false, got {is_signed!r}")
    design = from_graph(constructions.from_recipe(parameters), normalize)
    return design.signed() if is_signed else design
