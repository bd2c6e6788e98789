"""A design that is chosen and not yet built."""

from dataclasses import dataclass, field
from fractions import Fraction
from math import floor
from typing import TYPE_CHECKING, Any, Self

from designs.guarantees.kappa import (
    epsilon_after_loss,
    epsilon_by_overlap,
    kappa_after_loss,
    kappa_by_expansion,
    set_size,
)
from designs.guarantees.table import PROVED_GUARANTEES, RECOVERY, TYPICAL
from expanders.constructions.blueprint import Blueprint
from expanders.graph import Recipe, index_dtype

if TYPE_CHECKING:
    from designs.design import Design
    from designs.simulation.assessment import Assessment

SEEDED_FAMILIES = ("reed-solomon", "shortened", "guv")
"""Their rows come in blocks, the seeds, and every column has one row in each block."""


@dataclass(frozen=True)
class Plan:
    """An n × p design for s non-zeros that is chosen and not yet built, as `plan` returns it.

    Attributes
    ----------
    p, s, n : int
        The columns, the non-zeros of a signal, and the rows.
    guarantee, family : str
        Their names.
    degree : int
        The non-zeros of each column.
    overlap : int
        No two columns share more rows.
    kappa : Fraction
        The universal distortion property holds at s with this κ, in every normalisation, and
        whichever `lost_rows` rows are lost.
    epsilon : Fraction
        An upper bound on the expansion constant ε(2s), with no row lost.
    max_row_weight : int
        No row has more non-zeros.
    nbytes : int
        The memory of the built design's table, which is 0 if it is algebraic.
    recipe : dict
        What `from_recipe` needs to build the design.
    normalize : str
        The normalisation that `build` uses by default.
    entry_size : float or None
        If `plan` was given `sigma`: about how large an entry must be for `recover` to find it, in
        that normalisation. A low degree, or many other entries, raise it somewhat.
    lost_rows : int
        The guarantee holds whichever rows, up to this many, are left out of the decoding.
    statement : str
        What is guaranteed, in words.
    success : float or None
        Only in a ``typical`` plan: the lower confidence limit of the measured success rate, which
        holds for each spread. It is None if the plan is only estimated.
    measured : Assessment or None
        Only in a ``typical`` plan: the trials that confirmed it, at the spread that did worst.
    by_spread : dict of float to Assessment
        Only in a ``typical`` plan: the confirming trials at each spread.
    conditions : str
        Only in a ``typical`` plan: the signals and the noise that it is for, in words.
    proved_s : int
        Only in a ``typical`` plan: the s up to which exact recovery is proved, which may be 0.

    Examples
    --------
    >>> plan = designs.plan(10_000, 10, "recovery")
    >>> plan.n, plan.degree, plan.overlap, plan.kappa
    (479, 21, 2, Fraction(10, 21))
    """

    p: int
    s: int
    guarantee: str
    family: str
    n: int
    degree: int
    overlap: int
    kappa: Fraction
    epsilon: Fraction
    max_row_weight: int
    nbytes: int
    recipe: Recipe = field(hash=False)
    normalize: str = "l1"
    entry_size: float | None = None
    lost_rows: int = 0

    @classmethod
    def of(
        cls, blueprint: Blueprint, p: int, s: int, guarantee: str, lost_rows: int = 0, **more: Any
    ) -> Self:
        n, degree = blueprint.n, blueprint.degree
        return cls(
            p=p,
            s=s,
            guarantee=guarantee,
            family=blueprint.recipe["family"],
            n=n,
            degree=degree,
            overlap=blueprint.overlap,
            kappa=_proved_kappa(blueprint, p, s, lost_rows),
            epsilon=_proved_epsilon(blueprint, p, s),
            max_row_weight=blueprint.max_row_weight,
            nbytes=p * degree * index_dtype(n).itemsize if blueprint.stored else 0,
            recipe=blueprint.recipe,
            lost_rows=lost_rows,
            **more,
        )

    @property
    def compresses(self) -> bool:
        """Whether there are fewer rows than columns."""
        return self.n < self.p

    @property
    def mean_row_weight(self) -> float:
        """The mean number of non-zeros in a row."""
        return self.p * self.degree / self.n

    @property
    def sparse_nbytes(self) -> int:
        """The memory of the whole matrix in compressed sparse columns."""
        edges = self.p * self.degree
        index = index_dtype(max(edges, self.n)).itemsize
        return edges * (8 + index) + (self.p + 1) * index

    @property
    def statement(self) -> str:
        """What is proved, in words."""
        guarantee = PROVED_GUARANTEES[self.guarantee]
        text = guarantee.statement(self.p, self.s, self.kappa, self.epsilon)
        if not self.lost_rows:
            return text
        rows = "row is" if self.lost_rows == 1 else f"{self.lost_rows:,} rows are"
        return f"{text} This holds whichever {rows} lost."

    def build(self, normalize: str | None = None) -> "Design":
        """Build the design.

        Parameters
        ----------
        normalize : {"l1", "l2", "binary"}, optional
            By default the plan's own. A measured success rate holds only for that one.

        Returns
        -------
        Design

        Examples
        --------
        >>> designs.plan(10_000, 10, "recovery").build("binary")
        <Design 479 × 10000, binary>
        """
        from designs.recipes import from_recipe

        chosen = self.normalize if normalize is None else normalize
        return from_recipe({**self.recipe, "normalize": chosen})


@dataclass(frozen=True, kw_only=True)
class TypicalPlan(Plan):
    """A plan whose success rate is measured or estimated. `Plan` describes its attributes."""

    success: float | None
    measured: "Assessment | None"
    by_spread: dict[float, "Assessment"] = field(hash=False)
    conditions: str
    proved_s: int

    @classmethod
    def with_evidence(
        cls,
        blueprint: Blueprint,
        p: int,
        s: int,
        conditions: str,
        by_spread: dict[float, "Assessment"],
    ) -> Self:
        # The least of the lower limits can be too high only if that of the hardest spread is. So it
        # holds for every spread at once, with no further division of the risk.
        worst = min(by_spread.values(), key=lambda measured: measured.lower, default=None)
        return cls.of(
            blueprint,
            p,
            s,
            TYPICAL.name,
            success=worst and worst.lower,
            measured=worst,
            by_spread=by_spread,
            conditions=conditions,
            proved_s=RECOVERY.largest_s(p, blueprint.overlap, blueprint.degree),
        )

    @property
    def statement(self) -> str:
        """What was measured or estimated, and the little that is proved."""
        proof = "No recovery is proved for this design."
        if self.proved_s:
            proof = f"Without noise, exact recovery is proved up to s = {self.proved_s:,}."
        if (measured := self.measured) is None:
            return (
                "Estimated by a formula, neither measured nor proved: in the "
                f"{self.normalize} normalisation, these rows should let recover find "
                f"{self.conditions}. `assess` measures how often it does. {proof}"
            )
        worst = " at the hardest spread" * (len(self.by_spread) > 1)
        return (
            f"Measured, not proved: in the {self.normalize} normalisation, {measured.decoder} is "
            f"right and reliable at least {floor(1000 * measured.lower) / 10:g}% of the time (95% "
            f"confidence; {measured.successes:,} of {measured.trials:,} fresh trials{worst}), for "
            f"{self.conditions}. {proof}"
        )


def _proved_epsilon(blueprint: Blueprint, p: int, s: int) -> Fraction:
    """An upper bound on ε(2s)."""
    size, degree = set_size(p, s), blueprint.degree
    covered, kept = blueprint.expansion_theorem
    by_theorem = 1 - Fraction(kept if size <= covered else 0, degree)
    return min(epsilon_by_overlap(size, blueprint.overlap, degree), by_theorem)


def _proved_kappa(blueprint: Blueprint, p: int, s: int, lost_rows: int) -> Fraction:
    """A κ for which UDP holds at s: the better of the routes by overlap and by expansion."""
    degree, in_seeds = blueprint.degree, blueprint.recipe["family"] in SEEDED_FAMILIES
    by_overlap = kappa_after_loss(s, blueprint.overlap, degree, lost_rows, in_seeds)
    epsilon = epsilon_after_loss(_proved_epsilon(blueprint, p, s), degree, lost_rows)
    return min(by_overlap, kappa_by_expansion(epsilon)) if 2 * epsilon < 1 else by_overlap
