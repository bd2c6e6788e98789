"""A design that is chosen and not yet built."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING

from designs.guarantees.kappa import (
    epsilon_by_overlap,
    kappa_by_expansion,
    kappa_by_overlap,
    set_size,
)
from designs.guarantees.table import PROVED_GUARANTEES
from expanders.constructions.blueprint import Blueprint
from expanders.graph import Recipe, index_dtype

if TYPE_CHECKING:
    from designs.design import Design


@dataclass(frozen=True)
class Plan:
    """An n × p design with `guarantee` for s non-zeros. No figure depends on the normalisation."""

    p: int
    s: int
    guarantee: str
    family: str
    n: int
    degree: int
    overlap: int
    """No two columns share more rows."""
    kappa: Fraction
    """UDP holds at s with this κ."""
    epsilon: Fraction
    """An upper bound on the expansion constant ε(2s)."""
    max_row_weight: int
    """No row has more non-zeros."""
    nbytes: int
    """The memory of the built design's table, which is 0 if it is algebraic."""
    recipe: Recipe = field(hash=False)

    @classmethod
    def of(cls, blueprint: Blueprint, p: int, s: int, guarantee: str) -> "Plan":
        n, degree = blueprint.n, blueprint.degree
        return cls(
            p=p,
            s=s,
            guarantee=guarantee,
            family=blueprint.recipe["family"],
            n=n,
            degree=degree,
            overlap=blueprint.overlap,
            kappa=_proved_kappa(blueprint, p, s),
            epsilon=_proved_epsilon(blueprint, p, s),
            max_row_weight=blueprint.max_row_weight,
            nbytes=p * degree * index_dtype(n).itemsize if blueprint.stored else 0,
            recipe=blueprint.recipe,
        )

    @property
    def compresses(self) -> bool:
        return self.n < self.p

    @property
    def mean_row_weight(self) -> float:
        return self.p * self.degree / self.n

    @property
    def sparse_nbytes(self) -> int:
        """The memory of the whole matrix in compressed sparse columns."""
        edges = self.p * self.degree
        index = index_dtype(max(edges, self.n)).itemsize
        return edges * (8 + index) + (self.p + 1) * index

    @property
    def statement(self) -> str:
        """One sentence on what is proved."""
        guarantee = PROVED_GUARANTEES[self.guarantee]
        return guarantee.statement(self.p, self.s, self.kappa, self.epsilon)

    def build(self, normalize: str = "l1") -> "Design":
        from designs.recipes import from_recipe

        return from_recipe({**self.recipe, "normalize": normalize})


def _proved_epsilon(blueprint: Blueprint, p: int, s: int) -> Fraction:
    """An upper bound on ε(2s)."""
    size, degree = set_size(p, s), blueprint.degree
    covered, kept = blueprint.expansion_theorem
    by_theorem = 1 - Fraction(kept if size <= covered else 0, degree)
    return min(epsilon_by_overlap(size, blueprint.overlap, degree), by_theorem)


def _proved_kappa(blueprint: Blueprint, p: int, s: int) -> Fraction:
    """A κ for which UDP holds at s: the better of the routes by overlap and by expansion."""
    by_overlap = kappa_by_overlap(s, blueprint.overlap, blueprint.degree)
    epsilon = _proved_epsilon(blueprint, p, s)
    return min(by_overlap, kappa_by_expansion(epsilon)) if 2 * epsilon < 1 else by_overlap
