"""What a comparison found."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from designs.experiments.inequalities.results import OracleResult
from designs.experiments.trials import LOSSES
from designs.simulation.folder import Record
from designs.simulation.intervals import Estimate
from designs.verification.claims import Claim
from expanders.bound import Verdict
from expanders.graph import Recipe

# A smaller difference is the solvers' rounding, however steady it is.
SAME = 1e-6
ERRORS = tuple(f"{loss}_error" for loss in LOSSES)
RATES = ("exact_support", "ranked_support")
MEASURE_NAMES = {
    "l1_error": "ℓ₁ error",
    "l2_error": "ℓ₂ error",
    "prediction_error": "prediction error",
    "exact_support": "exact support",
    "ranked_support": "support ranked first",
}
BOUNDED_LOSSES = ("prediction", "l1")
_MUCH_LARGER_ERROR, _MUCH_LOWER_RATE = 1.5, 0.25

Item = TypeVar("Item", "Cell", "Contrast", "OrderEffect")


@dataclass(frozen=True)
class Entrant:
    """One design of a comparison. Its proofs and oracle checks are about the saved matrix alone.

    Attributes
    ----------
    name, file : str
        What the report calls it, and its file in the folder.
    n : int
        The rows.
    degree : int or None
        The non-zeros in each column, if it is a graph, with or without signs.
    rank : int or None
        The numerical rank, or None where the matrix is too large to compute it.
    nbytes : int
        The memory that holds its entries.
    recipe : dict or None
        What `from_recipe` needs to build it.
    redrawn : bool
        Whether each trial took a new draw from the recipe.
    recovery_s : int
        Without noise, basis pursuit is proved to recover every signal up to this s.
    recovery_route : str
        How that was proved.
    expander : Verdict or None
        On the claim that it is a (2s, 1/12)-expander. None if it is no graph.
    oracle : OracleResult
        The test of its oracle inequalities for every signal.
    constants : dict of str to Bound
        Proved intervals for ``"expansion"``, if it is a graph, ``"rip1"``, ``"nullspace"``,
        ``"udp"`` and ``"compatibility"``, with the default parameters of `verify`.
    """

    name: str
    file: str
    n: int
    degree: int | None
    rank: int | None
    nbytes: int
    recipe: Recipe | None
    redrawn: bool
    recovery_s: int
    recovery_route: str
    expander: Verdict | None
    oracle: OracleResult
    constants: dict[str, Claim]


@dataclass(frozen=True)
class BoundTally:
    """How the errors of some trials stand to the bounds that were proved for each one's signal.

    Attributes
    ----------
    trials, proved : int
        The trials in which a bound was sought, and those in which one was found.
    judged, violations : int
        Of the latter, the converged fits on the noise's event, and those that exceeded a bound.
    errors, bounds, zero_errors, ratios : dict of str to Estimate
        For ``"prediction"`` and ``"l1"``, medians over the trials with a bound: of the error, of
        the bound, of the error of answering zero, and of the error over the bound.
    """

    trials: int
    proved: int
    judged: int
    violations: int
    errors: dict[str, Estimate]
    bounds: dict[str, Estimate]
    zero_errors: dict[str, Estimate]
    ratios: dict[str, Estimate]


@dataclass(frozen=True)
class Cell:
    """The trials of one design and estimator at one s and σ.

    Attributes
    ----------
    design, estimator : str
    s : int
    sigma : float
    measures : dict of str to Estimate
        The mean of each error and rate of trials.csv, and the median of ``"seconds"``, each with
        its 95% interval from `low` to `high`.
    unconverged : int
        The fits that did not converge. The means include them.
    bounds : BoundTally or None
        The bounds for the signal at hand. None where none were sought.
    """

    design: str
    estimator: str
    s: int
    sigma: float
    measures: dict[str, Estimate]
    unconverged: int
    bounds: BoundTally | None


@dataclass(frozen=True)
class Contrast:
    """One design against a rival, in the same trials.

    Attributes
    ----------
    rival, estimator : str
    s : int
    sigma : float
    measure : str
        A column of trials.csv.
    estimate : Estimate
        The design's error over the rival's, or its rate minus the rival's. The intervals of one
        measure hold all at once, over rivals, estimators and points.
    design : str
    """

    rival: str
    estimator: str
    s: int
    sigma: float
    measure: str
    estimate: Estimate
    design: str

    @property
    def outcome(self) -> str:
        """Whether the design is "better" or "worse", or that is "unresolved"."""
        level, sides = (
            (1, ("worse", "better")) if self.measure in ERRORS else (0, ("better", "worse"))
        )
        above, below = self.estimate.low > level + SAME, self.estimate.high < level - SAME
        return sides[0] if above else sides[1] if below else "unresolved"


@dataclass(frozen=True)
class OrderEffect:
    """One design as built and shuffled, on the same signals of positive entries.

    Attributes
    ----------
    design, estimator : str
    signal : {"runs", "strided"}
    s : int
    sigma : float
    as_built, shuffled : dict of str to Estimate
        The ``"l1_error"`` and the rate ``"ranked_support"``, as in `Cell.measures`.
    error_ratio : Estimate
        The ℓ₁ error as built over that when shuffled. These intervals hold all at once.
    unconverged : int
    """

    design: str
    estimator: str
    signal: str
    s: int
    sigma: float
    as_built: dict[str, Estimate]
    shuffled: dict[str, Estimate]
    error_ratio: Estimate
    unconverged: int

    @property
    def much_worse(self) -> bool:
        """Whether, as built, the error is 1.5 times as large and the rate is lower by 0.25."""
        lost = self.shuffled["ranked_support"].value - self.as_built["ranked_support"].value
        return self.error_ratio.value >= _MUCH_LARGER_ERROR and lost >= _MUCH_LOWER_RATE


@dataclass(frozen=True)
class Ranking:
    """One line of the table of who wins at what.

    Attributes
    ----------
    question : str
    values : dict of str to str
        Each design's result, as the table shows it.
    winners : tuple of str
        The designs that no other beats, with the leader first.
    measured : bool
        Whether trials decide it. Then to be beaten is to be behind by more than the paired 95%
        interval, and several winners mean that the trials cannot tell which of them is best.
    """

    question: str
    values: dict[str, str]
    winners: tuple[str, ...]
    measured: bool


@dataclass(frozen=True)
class Comparison:
    """What `compare` found.

    Attributes
    ----------
    p, s, trials, seed : int
    sigma : float
        As they were asked for.
    lam : float
        The λ of the Lasso and the Dantzig selector at that σ. Unless it was asked for, it is that
        of Gaussian noise.
    designs : tuple of Entrant
        The deterministic designs, then the baselines, then the user's.
    cells : tuple of Cell
        The results at each point.
    contrasts, overall : tuple of Contrast
        The first design against each other one: at each point, and in the ℓ₁ error over all
        sparsities at once. The `s` of the latter is the largest at which its estimator ran.
    against_baselines : tuple of Contrast
        As `overall`, for each further deterministic design against the random graph of its degree
        and the Gaussian matrix.
    rows : tuple of dict
        The lines of trials.csv.
    estimators : dict of str to str
        The name of each estimator, and its title in the report.
    signal, noise : str
        Their kinds, or the names of the user's functions.
    amplitude : float
    nonnegative : bool
        As they were asked for.
    functions : dict of str to str
        A digest of each function that the user brought.
    winners : tuple of Ranking
        Who wins at what.
    order_effects : tuple of OrderEffect
        Each design that is not redrawn, on runs and strides.
    left_out : tuple of str
        What did not fit in the budget.
    lam_given : bool
        Whether `lam` was asked for.
    answer : tuple of str
        The findings, in paragraphs.
    normalization : str
        Always ``"l2"``.

    Examples
    --------
    >>> result = designs.compare(60, 1, baselines=["random"], sweep=False, trials=3, jobs=1)
    >>> [design.name for design in result.designs], result.sparsities
    (['deterministic', 'random'], [1])
    >>> result.cell("deterministic", "lasso").measures["ranked_support"].value
    1.0
    """

    p: int
    s: int
    sigma: float
    lam: float
    trials: int
    seed: int
    designs: tuple[Entrant, ...]
    cells: tuple[Cell, ...]
    contrasts: tuple[Contrast, ...]
    overall: tuple[Contrast, ...]
    against_baselines: tuple[Contrast, ...]
    rows: tuple[Record, ...] = field(repr=False)
    estimators: dict[str, str]
    signal: str
    noise: str
    amplitude: float
    nonnegative: bool
    functions: dict[str, str]
    winners: tuple[Ranking, ...]
    order_effects: tuple[OrderEffect, ...]
    left_out: tuple[str, ...]
    lam_given: bool
    answer: tuple[str, ...] = ()
    normalization: str = "l2"

    @property
    def sparsities(self) -> list[int]:
        """The values of s at which trials ran."""
        return sorted({cell.s for cell in self.cells})

    @property
    def tabulated_s(self) -> int:
        """The s of the table of errors: `s` itself, or else the nearest of the `sparsities`."""
        return min(self.sparsities, key=lambda s: abs(s - self.s))

    @property
    def violations(self) -> int:
        """How often a proved oracle inequality of either kind failed. Any is a bug."""
        for_one_signal = sum(cell.bounds.violations for cell in self.cells if cell.bounds)
        return for_one_signal + sum(design.oracle.violations for design in self.designs)

    @property
    def unconverged(self) -> int:
        """How many fits did not converge."""
        checks = (c for design in self.designs for c in design.oracle.checks if c.loss == "l1")
        counts = [c.unconverged for c in checks] + [cell.unconverged for cell in self.cells]
        return sum(counts) + sum(effect.unconverged for effect in self.order_effects)

    def records(self) -> list[Record]:
        """One new dict for each line of trials.csv, as ``pandas.DataFrame`` takes them."""
        return [dict(row) for row in self.rows]

    def summary(self) -> dict[str, Any]:
        """The contents of summary.json: everything but the rows."""
        names = ["answer", *(field.name for field in fields(self) if field.name != "rows")]
        return {name: getattr(self, name) for name in names}

    def select(self, items: Iterable[Item], **wanted: object) -> list[Item]:
        """The cells, contrasts or order effects with these attributes, by rising s and σ."""
        found = (i for i in items if all(getattr(i, key) == want for key, want in wanted.items()))
        return sorted(found, key=lambda item: (item.s, item.sigma))

    def cell(self, design: str, estimator: str, s: int | None = None) -> Cell:
        """The results of one design and estimator, at the σ that was asked for.

        Parameters
        ----------
        design, estimator : str
            Their names.
        s : int, default `tabulated_s`
            One of the `sparsities`.

        Returns
        -------
        Cell

        Raises
        ------
        ValueError
            If no such trials ran.
        """
        s = self.tabulated_s if s is None else s
        wanted = {"design": design, "estimator": estimator, "s": s, "sigma": self.sigma}
        if found := self.select(self.cells, **wanted):
            return found[0]
        raise ValueError(f"no trials ran for the design {design!r} with {estimator!r} at s = {s}")
