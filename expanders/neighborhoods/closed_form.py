"""Upper bounds on the collisions c_j = d·j − N_j that need no search."""

from collections.abc import Mapping

from expanders.graph import Graph

SEARCH = "exhaustive search"


def collision_limits(
    graph: Graph, overlap: int, size: int, searched: Mapping[int, int]
) -> list[tuple[int, str]]:
    """For j = 0 … size, the least limit on c_j and its source, given that ω ≤ `overlap`.

    `searched` holds the limits that exhaustive searches have proved, by size.
    """
    d = graph.degree
    theorem_size, theorem_neighbors = graph.expansion_theorem
    limits, pairwise = [(0, "one column"), (0, "one column")], 0
    for j in range(2, size + 1):
        # Column j shares at most (j − 1)·ω rows with those before it.
        pairwise += min(d, (j - 1) * overlap)
        cauchy_schwarz = d * j + -j * d * d // (d + (j - 1) * overlap)
        options = [(min(pairwise, cauchy_schwarz), "the overlap")]
        if j <= theorem_size:
            options.append((j * (d - theorem_neighbors), "the GUV theorem"))
        if j > 2:
            # Some column shares at most 2c/j rows with the others, and none more than d.
            smaller, source = limits[-1]
            options.append((min(smaller * j // (j - 2), smaller + d), source))
        if j in searched:
            options.append((searched[j], SEARCH))
        limits.append(min(options, key=lambda option: option[0]))
    return limits[: size + 1]
