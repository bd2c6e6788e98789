"""`neighbors()` beside vectorised galois, and beside filling fresh memory of the same size."""

from functools import partial

import galois
import numpy as np
from timing import best_time

import expanders

PEER_COLUMNS = 2**16


def with_galois(recipe):
    q, k, m, h = recipe["q"], recipe["k"], recipe.get("m", 1), recipe.get("h", 2)
    field = galois.GF(q)
    f = field(np.arange(PEER_COLUMNS)[:, None] // q ** np.arange(k) % q)
    powers = field.elements ** np.arange(k)[:, None]
    rows = np.arange(q)
    for fold in range(m):
        if fold:
            base = f
            for _ in range(h - 1):
                wide = field.Zeros((PEER_COLUMNS, 2 * k - 1))
                for i in range(k):
                    wide[:, i : i + k] += base[:, i : i + 1] * f
                for i in reversed(range(k - 1)):
                    wide[:, i : i + k] -= wide[:, i + k, None] * field(recipe["modulus"][:k])
                f = wide[:, :k]
        values = sum((f[:, i, None] * powers[i] for i in range(1, k)), f[:, :1])
        rows = rows * q + np.asarray(values, np.int64)
    return rows


print("| graph | million edges a second | ÷ galois | ÷ filling memory |\n" + "|---" * 4 + "|")
for name, graph in {
    "GUV(32,4,2,2)": expanders.guv(32, 4, 2, 2),
    "GUV(31,4,2,2)": expanders.guv(31, 4, 2, 2),
    "Reed–Solomon(125,3)": expanders.reed_solomon(125, 3),
    "Reed–Solomon(101,3)": expanders.reed_solomon(101, 3),
}.items():
    peer, expected = best_time(partial(with_galois, graph.recipe))
    seconds, table = best_time(graph.neighbors, repeats=7)
    if not np.array_equal(table[:PEER_COLUMNS], expected):
        raise SystemExit(f"{name} differs from galois")
    fill = best_time(partial(np.full, table.shape, 1, np.int32), repeats=7)[0]
    speedup = peer * graph.p / PEER_COLUMNS / seconds
    print(f"| {name} | {table.size / seconds / 1e6:,.0f} | {speedup:.0f} | {fill / seconds:.2f} |")
