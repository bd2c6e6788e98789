"""The designs of a comparison: which take part, at what size, and in which file each is saved."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import expanders
from designs.design import Design, from_graph
from designs.experiments.comparison.names import (
    BASELINES,
    DETERMINISTIC,
    FAMILIES,
    GAUSSIAN,
    GREEDY,
    RANDOM,
    SIGNED,
)
from designs.experiments.fixed_rows import ChosenGraph, best_within
from designs.planning import plan
from designs.recipes import from_recipe, gaussian
from designs.simulation.portable import PortableDesign, portable
from expanders._support.arguments import choice, integer
from expanders._support.memory import format_bytes
from expanders.graph import index_dtype

# Each worker holds two draws at once. The limit is fixed, so that all machines agree on it.
_LARGEST_DEFAULT_BASELINE = 10**9
_LARGEST_SAVED_MATRIX = 10**7
_MOST_ROWS = 10**6


@dataclass(frozen=True)
class Lineup:
    designs: dict[str, Design]
    """The deterministic designs, then the baselines, then the user's. All have unit ℓ₂ columns."""
    files: dict[str, str]
    families: tuple[str, ...]
    """The names of the deterministic designs, without the signed one."""
    baselines: tuple[str, ...]
    rivals: dict[str, tuple[str, ...]]
    """For each deterministic design, the random graph of its degree and the Gaussian matrix."""
    left_out: tuple[str, ...]
    """A phrase for each baseline that is too large."""

    @property
    def baseline_bytes(self) -> int:
        return max((self.designs[name].nbytes for name in self.baselines), default=0)

    def portable(self, name: str) -> PortableDesign:
        design = self.designs[name]
        # A stored design, such as a greedy graph, takes far longer to build again than to send.
        return design if design.nbytes and name not in self.baselines else portable(design)


def column_count(p: int | None, given: Mapping[str, Design]) -> int:
    for name, design in given.items():
        p = design.shape[1] if p is None else p
        if design.shape[1] != p:
            raise ValueError(
                f"all designs must have the same columns: {name} has {design.shape[1]}, not {p}"
            )
    if p is None:
        raise ValueError("give p, the number of columns, or a design of your own")
    return integer("p", p)


def line_up(
    p: int,
    s: int,
    rows: int | None,
    family: str | None,
    families: Iterable[str] | None,
    baselines: Iterable[str] | None,
    given: Mapping[str, Design],
    seed: int,
    signed: bool = False,
) -> Lineup:
    """Build the designs that these arguments of `compare` ask for."""
    rows = None if rows is None else integer("rows", rows, 1, _MOST_ROWS)
    wanted = _families_by_name(family, families)
    kinds = list(BASELINES) if baselines is None else _names("a baseline", baselines, BASELINES)
    shapes = {name: _shape(p, s, rows, kind) for name, kind in wanted.items()}
    # Whatever can have any height gets all of `rows`, even if a family cannot use them all.
    models = {name: shape._replace(n=rows or shape.n) for name, shape in shapes.items()}
    if signed:
        first = next(iter(models.values()))
        greedy = _greedy(first.n, p, first.degree)
        shapes[SIGNED] = models[SIGNED] = greedy._replace(recipe={**greedy.recipe, "signed": True})
    drawn = _baseline_shapes(kinds, list(models.values()))
    reserved = list(dict.fromkeys([*shapes, *BASELINES, *drawn]))
    for name in given:
        if not isinstance(name, str) or name in reserved:
            raise ValueError(f"a name must be text other than {', '.join(reserved)}, got {name!r}")

    left_out = dict(_too_large(drawn, p)) if baselines is None else {}
    drawn = {name: shape for name, shape in drawn.items() if name not in left_out}
    if left_out and len(shapes) + len(drawn) + len(given) == 1:
        raise ValueError(
            f"nothing is left to compare with, without {' and '.join(left_out.values())}; lower p, "
            "or name the baselines to have them at any size, or none"
        )

    designs = {name: from_recipe({**shapes[name].recipe, "normalize": "l2"}) for name in shapes}
    designs |= {name: _baseline(name, shape, p, seed) for name, shape in drawn.items()}
    files = {name: f"{name}.{_extension(design)}" for name, design in designs.items()}
    for number, (name, design) in enumerate(given.items(), 1):
        designs[name] = design.normalized("l2")
        files[name] = f"given-{number}.{_extension(designs[name])}"
    rivals = {
        name: tuple(rival for rival in drawn if rival == GAUSSIAN or drawn[rival].degree == degree)
        for name, (_, degree, _) in shapes.items()
    }
    return Lineup(designs, files, tuple(wanted), tuple(drawn), rivals, tuple(left_out.values()))


def _baseline_shapes(kinds: Sequence[str], models: Sequence[ChosenGraph]) -> dict[str, ChosenGraph]:
    """Each kind has the first model's shape. Every other degree gets a random graph of its own."""
    shapes = {}
    for kind in kinds:
        shapes[kind] = models[0]
        for model in models:
            if kind == RANDOM and model.degree != models[0].degree:
                shapes.setdefault(f"{RANDOM}-{model.degree}", model)
    return shapes


def _too_large(baselines: Mapping[str, ChosenGraph], p: int) -> Iterator[tuple[str, str]]:
    """Each baseline that is too large to be a default, with a phrase that says so."""
    for name, (n, degree, _) in baselines.items():
        title, size = f"{name} baseline", p * index_dtype(n).itemsize * degree
        if name == GAUSSIAN:
            title, size = "Gaussian baseline", 8 * n * p
        if size > _LARGEST_DEFAULT_BASELINE:
            draw = f"each draw of {n:,} × {p:,} would take {format_bytes(size)}"
            yield name, f"the {title}, of which {draw}"


def _families_by_name(family: str | None, families: Iterable[str] | None) -> dict[str, str | None]:
    """Each deterministic design's name, and its family, where None leaves that to the planner."""
    if families is None:
        return {DETERMINISTIC: None if family is None else choice("family", family, FAMILIES)}
    if family is not None:
        raise ValueError("give family or families, not both")
    if names := _names("a family", families, FAMILIES):
        return {name: name for name in names}
    raise ValueError("families must not be empty")


def _names(what: str, asked: Iterable[str], known: tuple[str, ...]) -> list[str]:
    names = [asked] if isinstance(asked, str) else asked
    return list(dict.fromkeys(choice(what, name, known) for name in names))


def _shape(p: int, s: int, rows: int | None, family: str | None) -> ChosenGraph:
    if family == GREEDY:
        # A greedy graph can have any shape, and takes the degree of the best algebraic one.
        best = _shape(p, s, rows, None)
        return _greedy(rows or best.n, p, best.degree)
    if rows is None:
        planned = plan(p, s, "oracle", family=family)
        return ChosenGraph(planned.n, planned.degree, planned.recipe)
    if found := best_within(rows, p, family):
        return found
    raise ValueError(
        f"no {family or 'deterministic'} design has {p:,} distinct columns within {rows:,} rows: "
        f"raise rows{', or leave that family out' if family else ''}"
    )


def _greedy(n: int, p: int, degree: int) -> ChosenGraph:
    return ChosenGraph(n, degree, {"family": GREEDY, "n": n, "p": p, "degree": degree})


def _baseline(name: str, shape: ChosenGraph, p: int, seed: int) -> Design:
    if name == GAUSSIAN:
        return gaussian(shape.n, p, seed, "l2")
    return from_graph(expanders.random_left_regular(shape.n, p, shape.degree, seed), "l2")


def _extension(design: Design) -> str:
    """A large design is saved as its recipe, if it has one, which gives the same matrix."""
    return "json" if design.recipe and 8 * design.nnz > _LARGEST_SAVED_MATRIX else "npz"
