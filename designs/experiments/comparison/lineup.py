"""The designs of a comparison: which take part, at what size, and in which file each is saved."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import expanders
from designs.design import Design, from_graph
from designs.experiments.comparison.names import BASELINES, DETERMINISTIC, FAMILIES, GREEDY
from designs.experiments.fixed_rows import Shape, best_within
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
_BASELINE_TITLES = {"random": "random baseline", "gaussian": "Gaussian baseline"}


@dataclass(frozen=True)
class Lineup:
    designs: dict[str, Design]
    """The deterministic designs, then the baselines, then the user's. All have unit ℓ₂ columns."""
    files: dict[str, str]
    families: tuple[str, ...]
    """The names of the deterministic designs."""
    baselines: tuple[str, ...]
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
) -> Lineup:
    """Build the designs that these arguments of `compare` ask for."""
    rows = None if rows is None else integer("rows", rows, 1, _MOST_ROWS)
    wanted = _families_by_name(family, families)
    drawn = list(BASELINES) if baselines is None else _names("a baseline", baselines, BASELINES)
    reserved = [*wanted, *BASELINES]
    for name in given:
        if not isinstance(name, str) or name in reserved:
            raise ValueError(f"a name must be text other than {', '.join(reserved)}, got {name!r}")
    shapes = {name: _shape(p, s, rows, kind) for name, kind in wanted.items()}

    # The baselines get all of `rows`, as a greedy graph does, even if a family cannot use them all.
    model = next(iter(shapes.values())) if rows is None else _shape(p, s, rows, GREEDY)
    left_out = []
    if baselines is None:
        sizes = {"random": index_dtype(model.n).itemsize * model.degree, "gaussian": 8 * model.n}
        for name in BASELINES:
            if p * sizes[name] > _LARGEST_DEFAULT_BASELINE:
                drawn.remove(name)
                left_out.append(
                    f"the {_BASELINE_TITLES[name]}, of which each draw of {model.n:,} × {p:,} "
                    f"would take {format_bytes(p * sizes[name])}"
                )
        if len(shapes) + len(drawn) + len(given) == 1:
            raise ValueError(
                f"nothing is left to compare with, without {' and '.join(left_out)}; lower p, or "
                "name the baselines to have them at any size, or none"
            )

    designs = {name: from_recipe({**shapes[name].recipe, "normalize": "l2"}) for name in shapes}
    designs |= {name: _baseline(name, model, p, seed) for name in drawn}
    files = {name: f"{name}.{_extension(design)}" for name, design in designs.items()}
    for number, (name, design) in enumerate(given.items(), 1):
        designs[name] = design.normalized("l2")
        files[name] = f"given-{number}.{_extension(designs[name])}"
    return Lineup(designs, files, tuple(shapes), tuple(drawn), tuple(left_out))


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


def _shape(p: int, s: int, rows: int | None, family: str | None) -> Shape:
    if family == GREEDY:
        # A greedy graph can have any shape, and takes the degree of the best algebraic one.
        best = _shape(p, s, rows, None)
        n = rows or best.n
        return Shape(n, best.degree, {"family": GREEDY, "n": n, "p": p, "degree": best.degree})
    if rows is None:
        planned = plan(p, s, "oracle", family=family)
        return Shape(planned.n, planned.degree, planned.recipe)
    if found := best_within(rows, p, family):
        return found
    raise ValueError(
        f"no {family or 'deterministic'} design has {p:,} distinct columns within {rows:,} rows: "
        f"raise rows{', or leave that family out' if family else ''}"
    )


def _baseline(name: str, shape: Shape, p: int, seed: int) -> Design:
    if name == "gaussian":
        return gaussian(shape.n, p, seed, "l2")
    return from_graph(expanders.random_left_regular(shape.n, p, shape.degree, seed), "l2")


def _extension(design: Design) -> str:
    """A large design is saved as its recipe, if it has one, which gives the same matrix."""
    return "json" if design.recipe and 8 * design.nnz > _LARGEST_SAVED_MATRIX else "npz"
