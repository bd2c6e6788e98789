"""A design that is chosen and not yet built."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING

from designs.planning.guarantees import proved_epsilon, proved_kappa, set_size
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
            kappa=proved_kappa(blueprint, p, s),
            epsilon=proved_epsilon(blueprint, p, s),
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
        signal = f"every signal with at most {self.s:,} non-zero{'s' * (self.s > 1)}"
        return {
            "recovery": f"Without noise, basis pursuit recovers {signal} exactly "
            f"(κ = {self.kappa}).",
            "oracle": f"The Lasso and the Dantzig selector meet the oracle inequalities for "
            f"{signal} (κ = {self.kappa}).",
            "expander": f"The graph is a ({set_size(self.p, self.s)}, 1/12)-expander, which is "
            f"de Castro's hypothesis for {signal} (ε ≤ {self.epsilon}).",
        }[self.guarantee]

    def build(self, normalize: str = "l1") -> "Design":
        from designs.recipes import from_recipe

        return from_recipe({**self.recipe, "normalize": normalize})
