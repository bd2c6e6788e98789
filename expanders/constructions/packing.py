"""Steiner systems and constant-weight codes, which beat the algebraic families at small sizes.

Each entry of packings.jsonl is a permutation group and a few blocks, whose images are the columns.
scripts/search_packings.py finds them. Recipes name an entry by its line, so lines are only added.
"""

import json
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from expanders._support.arguments import integer
from expanders.constructions.blueprint import Blueprint, Demand
from expanders.graph import Graph, Ints, Recipe, StoredGraph


class Entry(NamedTuple):
    degree: int
    overlap: int
    counts: list[int]
    """counts[n] columns lie within the first n rows."""
    weights: list[int]
    """No row belongs to more than weights[n] of those columns."""
    generators: list[list[int]]
    blocks: list[list[int]]


@cache
def entries() -> list[Entry]:
    lines = files(__package__).joinpath("packings.jsonl").read_text("ascii").splitlines()
    return [Entry(**json.loads(line)) for line in lines]


def packing(entry: int, p: int | None = None) -> Graph:
    """The first p columns of a packing from the table, on as few rows as they need.

    `designs.plan` chooses the entry. The graph is stored, and its overlap is measured.

    Parameters
    ----------
    entry : int
        The packing's place in the table, from 0, as a plan's recipe gives it.
    p : int, optional
        The columns to keep. The default is all that the packing has.

    Returns
    -------
    Graph

    Raises
    ------
    ValueError
        If the table has no such entry, or the packing has fewer than p columns.

    Examples
    --------
    >>> graph = expanders.from_recipe({"family": "packing", "entry": 57, "p": 200})
    >>> graph.n, graph.p, graph.degree
    (65, 200, 5)
    """
    entry = integer("entry", entry, 0, len(entries()) - 1)
    _, _, counts, _, generators, blocks = entries()[entry]
    p = counts[-1] if p is None else integer(f"p, with entry = {entry},", p, 1, counts[-1])
    return StoredGraph(develop(generators, blocks)[:p], bisect_left(counts, p), _recipe(entry, p))


def smallest(demand: Demand) -> Blueprint | None:
    """The packing in the table that meets the demand on the fewest rows, if any does."""
    p, fitting = demand.p, []
    for index, (degree, overlap, counts, weights, _, _) in _of_overlap(demand.overlap):
        if degree >= demand.degree and p <= counts[-1]:
            n = bisect_left(counts, p)
            recipe, heaviest = _recipe(index, p), min(p, weights[n])
            fitting.append(Blueprint(recipe, n, degree, overlap, heaviest, stored=True))
    return min(filter(demand.admits, fitting), key=lambda b: (b.n, b.degree), default=None)


@cache
def _of_overlap(overlap: int) -> list[tuple[int, Entry]]:
    return [(index, entry) for index, entry in enumerate(entries()) if entry.overlap == overlap]


def develop(generators: Sequence[Sequence[int]], blocks: Sequence[Sequence[int]]) -> Ints:
    """All images of `blocks`, ordered by their last row, then the one before, and so on."""
    images = [tuple(sorted(block, reverse=True)) for block in blocks]
    seen = set(images)
    for block in images:
        for generator in generators:
            image = tuple(sorted((generator[row] for row in block), reverse=True))
            if image not in seen:
                seen.add(image)
                images.append(image)
    return np.array(sorted(seen))[:, ::-1]


def _recipe(entry: int, p: int) -> Recipe:
    return {"family": "packing", "entry": entry, "p": p}
