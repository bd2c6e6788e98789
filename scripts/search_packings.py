"""Search for packings, and append those that save rows to expanders/constructions/packings.jsonl.

A packing that a group leaves unchanged is a union of orbits of blocks. Each orbit of blocks uses up
some orbits of (overlap + 1)-sets, and a tabu search picks orbits of blocks that use none twice.
Groups are drawn from the affine maps of a ring. From an empty file, the defaults give the table.
"""

import json
from bisect import bisect_left
from functools import cache
from itertools import combinations
from math import comb, gcd
from pathlib import Path

import click
import galois
import numpy as np
from numba import njit
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from expanders._support.arguments import MAX_INDEX
from expanders._support.primes import prime_power
from expanders.constructions import packing, shortened
from expanders.constructions.blueprint import Demand

# (degree, overlap): the numbers of rows to try, and the groups to draw for each.
SHAPES = {
    (3, 1): (range(7, 100, 2), 16),
    (4, 1): (range(13, 101), 16),
    (5, 1): (range(21, 126), 24),
    (6, 1): (range(31, 127), 24),
    (7, 1): (range(49, 127), 20),
    (8, 1): (range(57, 127), 12),
    (5, 2): (range(11, 66), 70),
    (7, 3): (range(14, 49), 70),
}
INVERSIVE_ORDERS = (4, 8, 9, 16)
MAX_GROUP, MAX_BASE_BLOCKS, SAMPLES, POOL, STEPS = 6000, 24, 30_000, 2500, 400
# An entry must save this much over the algebraic family, and this much over the other entries.
SAVING, NOVELTY = 0.05, 0.025


@cache
def ring(size, is_field):
    """Tables of sums and products, and an automorphism, of GF(size) or the integers mod size."""
    x = np.arange(size)
    if not is_field:
        return (x[:, None] + x) % size, x[:, None] * x % size, x
    galois.GF(prime_power(size)[0], compile="python-calculate")
    field = galois.GF(size, compile="python-calculate")
    x = field(x)
    return [np.array(t, int) for t in (x[:, None] + x, x[:, None] * x, x**field.characteristic)]


def draw_generators(n, rng):
    """Affine maps that act on each of a few copies of a ring, and fix any rows left over."""
    fixed, copies = rng.choice([0, 0, 0, 1, 1, 2]), rng.choice([1, 1, 1, 2, 2, 3, 4, 5])
    size, rest = divmod(int(n - fixed), int(copies))
    if rest or size < 3:
        return None
    prime, exponent = prime_power(size) or (size, 1)
    is_field = exponent > 1 and rng.random() < 0.8
    sums, products, automorphism = ring(size, is_field)
    units = [a for a in range(1, size) if is_field or gcd(a, size) == 1]

    def lift(mapping, turn=0):
        moved = np.roll(np.arange(copies), turn)[:, None] * size + mapping
        return np.concatenate([moved.ravel(), np.arange(n - fixed, n)])

    generators = [lift(sums[prime**i]) for i in range(exponent if is_field else 1)]
    for _ in range(rng.integers(3)):
        mapping = products[rng.choice(units)]
        mapping = mapping[automorphism] if rng.random() < 0.3 else mapping
        generators.append(lift(mapping, rng.integers(copies)))
    return np.array(generators)


def group_elements(generators):
    elements = [np.arange(generators.shape[1])]
    seen = {elements[0].tobytes()}
    for element in elements:
        for product in generators[:, element]:
            if product.tobytes() not in seen:
                seen.add(product.tobytes())
                elements.append(product)
        if len(elements) > MAX_GROUP:
            return None
    return np.array(elements)


@cache
def subsets_of(n, size):
    """All subsets, with each at the place Σ C(row, position + 1), and those binomials."""
    binomials = np.array([[comb(row, i + 1) for row in range(n)] for i in range(size)])
    sets = np.array(list(combinations(range(n), size)), np.int16)
    return sets[np.lexsort(sets.T)], binomials


def subset_orbits(generators, size):
    sets, binomials = subsets_of(generators.shape[1], size)
    images = binomials[np.arange(size), np.sort(generators[:, sets])].sum(axis=2)
    sources = np.tile(np.arange(len(sets)), len(generators))
    return connected_components(coo_array((np.ones(images.size), (sources, images.ravel()))))[1]


@njit
def draw_block(group, block, member):
    """Try to fill `block` with whole cycles of one element, since short orbits pack best."""
    element = group[np.random.randint(len(group)) if np.random.random() < 0.6 else 0]
    member[:] = False
    filled = 0
    for _ in range(4 * block.size):
        row, before = np.random.randint(member.size), filled
        while not member[row] and filled < block.size:
            member[row], block[filled] = True, row
            row, filled = element[row], filled + 1
        if not member[row]:
            for i in range(before, filled):
                member[block[i]] = False
            filled = before
        if filled == block.size:
            block.sort()
            return True
    return False


@njit
def orbit_length(group, block, member):
    fixing = 0
    for element in group:
        inside = 0
        while inside < block.size and member[element[block[inside]]]:
            inside += 1
        fixing += inside == block.size
    return len(group) // fixing


@njit
def good_orbits(group, degree, places, binomials, orbit_of, seed):
    """Random blocks whose orbit covers no set twice, with its length and the orbits it uses."""
    np.random.seed(seed)
    sizes = np.bincount(orbit_of)
    blocks, lengths = np.empty((POOL, degree), np.int64), np.empty(POOL, np.int64)
    uses, hits = np.empty((POOL, len(places)), np.int32), np.zeros(sizes.size, np.int64)
    member, seen, found = np.empty(group.shape[1], np.bool_), {0}, 0
    for _ in range(SAMPLES):
        block, used = blocks[found], uses[found]
        if not draw_block(group, block, member):
            continue
        for i in range(len(places)):
            rank = 0
            for j in range(places.shape[1]):
                rank += binomials[j, block[places[i, j]]]
            used[i] = orbit_of[rank]
            hits[used[i]] += 1
        length, key = sizes[used[0]] // hits[used[0]], 0
        for orbit in used:
            key += (orbit + 1) ** 5
            length *= length * hits[orbit] == sizes[orbit]
        for orbit in used:
            hits[orbit] = 0
        if length and key not in seen and length == orbit_length(group, block, member):
            seen.add(key)
            lengths[found], found = length, found + 1
            if found == POOL:
                break
    return blocks[:found], lengths[:found], uses[:found]


@njit
def heaviest_disjoint(lengths, uses):
    """Tabu search: add the orbit that gains most after those in its way are dropped."""
    count = lengths.size
    chosen, best = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    in_the_way, banned_until = np.zeros(count, np.int64), np.zeros(count, np.int64)
    clashes, known = np.empty((count, count), np.bool_), np.zeros(count, np.bool_)
    total = most = 0
    for step in range(STEPS):
        gains = lengths - in_the_way + np.random.random(count)
        gains[chosen | (banned_until > step)] = -np.inf
        new = gains.argmax()
        if gains[new] == -np.inf:
            continue
        if not known[new]:
            taken = np.zeros(uses.max() + 1, np.bool_)
            taken[uses[new]], known[new] = True, True
            for other in range(count):
                clash = False
                for orbit in uses[other]:
                    clash |= taken[orbit]
                clashes[new, other] = clash
        for old in np.flatnonzero(chosen & clashes[new]):
            chosen[old], banned_until[old] = False, step + 3 + np.random.randint(10)
            in_the_way -= lengths[old] * clashes[old]
            total -= lengths[old]
        chosen[new] = True
        in_the_way += lengths[new] * clashes[new]
        total += lengths[new]
        if total > most:
            most, best = total, chosen.copy()
    return best


def search(n, degree, overlap, groups, seed):
    rng = np.random.default_rng([seed, n, degree, overlap])
    places, binomials = subsets_of(degree, overlap + 1)[0], subsets_of(n, overlap + 1)[1]
    ceiling = comb(n, overlap + 1) // len(places)
    best, most = None, 0
    for _ in range(20 * groups):
        generators = draw_generators(n, rng)
        group = None if generators is None else group_elements(generators)
        if group is None or not ceiling / MAX_BASE_BLOCKS <= len(group) <= 8 * ceiling:
            continue
        orbit_of = subset_orbits(generators, overlap + 1)
        draw = rng.integers(2**32)
        blocks, lengths, uses = good_orbits(group, degree, places, binomials, orbit_of, draw)
        chosen = heaviest_disjoint(lengths, uses) if lengths.size else []
        if lengths[chosen].sum() > most:
            most, best = lengths[chosen].sum(), (generators, blocks[chosen])
        groups -= 1
        if not groups or most == ceiling:
            break
    return best and make_entry(overlap, *best)


def inversive_plane(q):
    """S(3, q + 1, q² + 1): the images of GF(q) ∪ {∞} under the Möbius maps of GF(q²)."""
    sums, products, _ = ring(q * q, True)
    field, infinity = galois.GF(q * q), q * q
    x = field.elements
    inverse = [infinity, *np.array(x[1:] ** -1, int), 0]
    scaling = [*products[int(field.primitive_element)], infinity]
    line = [*np.flatnonzero(x**q == x), infinity]
    return make_entry(2, np.array([[*sums[1], infinity], scaling, inverse]), np.array([line]))


def make_entry(overlap, generators, blocks):
    """Number the rows so that dropping the last ones loses few columns."""
    n, table = generators.shape[1], packing.develop(generators.tolist(), blocks.tolist())
    label, counts, weights = np.full(n, -1), [0] * (n + 1), [0] * (n + 1)
    for rows in range(n, 0, -1):
        loads = np.bincount(table.ravel(), minlength=n)
        counts[rows], weights[rows] = len(table), int(loads.max())
        lightest = np.where(label < 0, loads, MAX_INDEX).argmin()
        label[lightest], table = rows - 1, table[(table != lightest).all(axis=1)]
    used = counts.index(counts[-1]) + 1
    generators, blocks = label[generators[:, label.argsort()]], np.sort(label[blocks])
    generators = np.unique(generators[(generators != np.arange(n)).any(axis=1)], axis=0)
    shape = blocks.shape[1], overlap, counts[:used], weights[:used]
    return packing.Entry(*shape, generators.tolist(), blocks.tolist())


@cache
def algebraic_rows(p, degree, overlap):
    return shortened.smallest(Demand(p, degree, overlap)).n


def earns_its_place(entry, others):
    """Whether at some p it compresses, and beats the algebraic family and the others enough."""
    rivals = [other.counts for other in others if other is not entry and other[:2] == entry[:2]]
    for p in range(2, entry.counts[-1] + 1):
        n = bisect_left(entry.counts, p)
        limits = [(1 - NOVELTY) * bisect_left(counts, p) for counts in rivals if p <= counts[-1]]
        if n <= min(p / 1.25, (1 - SAVING) * algebraic_rows(p, *entry[:2]), *limits):
            return True
    return False


@click.command(help=__doc__)
@click.option("--seed", default=0, show_default=True)
def main(seed):
    tasks = [(n, *shape, groups) for shape, (sizes, groups) in SHAPES.items() for n in sizes]
    with click.progressbar(tasks) as bar:
        found = [entry for task in bar if (entry := search(*task, seed))]
    found += map(inversive_plane, INVERSIVE_ORDERS)
    # The sparsest go first, so that of two near equals the denser one stays.
    for entry in sorted(found, key=lambda e: e.counts[-1] / comb(len(e.counts) - 1, e.overlap + 1)):
        if not earns_its_place(entry, [*packing.entries(), *found]):
            found = [other for other in found if other is not entry]
    with Path(packing.__file__).with_name("packings.jsonl").open("a") as table:
        for entry in sorted(found, key=lambda e: (e.overlap, e.degree, e.counts[-1])):
            print(json.dumps(entry._asdict(), separators=(",", ":")), file=table)
            print(f"{len(entry.counts) - 1} × {entry.counts[-1]}, degree {entry.degree}")


if __name__ == "__main__":
    main()
