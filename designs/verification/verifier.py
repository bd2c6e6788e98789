"""Share a budget among a design's constants, and collect the results."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import floor
from os import PathLike
from typing import Any

from designs.constants.definitions.expansion import Expansion
from designs.constants.definitions.nullspace import Nullspace
from designs.constants.definitions.udp import Udp
from designs.constants.study.base import Study
from designs.constants.study.constant import Constant
from designs.constants.study.graph_study import GraphStudy
from designs.constants.study.measuring import begin_study, have_kernel_vectors
from designs.constants.table import CONSTANTS, NOT_COVERING_LOST_ROWS, applicable, constant_kind
from designs.constants.threshold import Threshold
from designs.design import DesignLike, with_exact_entries
from designs.guarantees.kappa import ORACLE_KAPPA, RECOVERY_KAPPA
from designs.verification import certificate
from designs.verification.claims import Claim
from designs.verification.conclusions import Conclusions, draw_conclusions
from designs.verification.requirements import Requirement
from designs.verification.wording import irregularity
from expanders._support.arguments import integer, rational
from expanders._support.budget import DEFAULT_WORK, Budget
from expanders._support.threads import one_blas_thread
from expanders.bound import Bound, Number, Verdict

_TIMED_PASSES = 3
_THRESHOLD_WORK = DEFAULT_WORK / 4
# The conclusions enumerate only where that has a chance within a few seconds.
_FEW_PATTERNS = 100_000


@dataclass(frozen=True)
class Verification:
    """What `verify` has proved of a design.

    Attributes
    ----------
    s : int
        The sparsity that was asked about.
    normalization : str
        How the design is scaled, which Δ and φ depend on.
    constants : dict of str to Bound
        Each constant by its name. These bounds also have ``name``, ``order`` and ``parameters``.
    threshold : Bound of int
        The largest sparsity at which basis pursuit never fails, as in `recovery_threshold`.
    conclusions : Conclusions
        The verdicts on exact recovery and on de Castro's hypothesis, and the oracle constants.
    requirements : dict of str to Verdict
        The verdict on each requirement, by its text.
    obstacles : dict of str to str
        For each undecided requirement, and for ``"recovery"`` if that is undecided, why a longer
        time limit would not decide it. The text is empty if one might.
    notes : tuple of str
        What was left out and why, and which columns break a pattern that is otherwise regular.

    Examples
    --------
    >>> result = designs.verify(expanders.reed_solomon(5, 2), 2, constants=["nullspace"])
    >>> result.constants["nullspace"].upper, result.threshold.upper
    (Fraction(1, 5), 4)
    >>> result.certificate()["conclusions"]["failing_s"]
    5
    """

    s: int
    normalization: str
    constants: dict[str, Claim]
    threshold: Bound[int]
    conclusions: Conclusions
    requirements: dict[str, Verdict]
    obstacles: dict[str, str]
    notes: tuple[str, ...]
    _study: Study = field(repr=False)
    _proofs: Sequence[Constant] = field(repr=False)

    def certificate(self) -> dict[str, Any]:
        """Every claim with its evidence, in JSON's types, for `check`."""
        return certificate.assemble(self._study, self._proofs, self.conclusions)

    def save_certificate(self, path: str | PathLike[str]) -> None:
        """Write `certificate` to a JSON file, which is replaced whole or not at all."""
        certificate.write(self.certificate(), path)


def verify(
    X: DesignLike,
    s: int,
    constants: Iterable[str] | None = None,
    *,
    set_size: int | None = None,
    kappa: Number | str = ORACLE_KAPPA,
    c0: Number | str = 1,
    time_limit: float | None = None,
    require: Iterable[str] = (),
    lost_rows: int = 0,
) -> Verification:
    """Bound a design's constants and its recovery threshold, and draw the conclusions.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design, scaled as it will be used. A bare graph is normalised ``l1``.
    s : int
        The most non-zeros of a signal, from 1 to min(p, 10000).
    constants : iterable of str, optional
        Some of ``overlap``, ``expansion``, ``rip1``, ``nullspace``, ``udp``, ``compatibility``,
        ``restricted-eigenvalue``, ``hs1``, ``coherence`` and ``rip2``. By default all that apply.
    set_size : int, default 2s
        The largest set of columns for ``expansion``.
    kappa : int, float, Fraction or str, default 1/5
        κ for ``udp`` and ``hs1``. A float such as 0.3 stands for 3/10.
    c0 : int, float, Fraction or str, default 1
        The width of the cone for ``compatibility`` and ``restricted-eigenvalue``.
    time_limit : float, optional
        Seconds for the whole call. By default the work is fixed, at about ten seconds' worth.
    require : iterable of str, optional
        Claims such as ``"nullspace<1/2"``, whose constants get most of the budget.
    lost_rows : int, default 0
        Bound the worst case over all sets of up to this many rows that are lost and left out of the
        decoding. That does not cover ``expansion``, ``rip1``, ``coherence``, ``rip2`` and de
        Castro's hypothesis, which are then left out.

    Returns
    -------
    Verification

    Raises
    ------
    ValueError
        If an argument is out of range, a requirement cannot be read, or a constant does not apply.

    Examples
    --------
    >>> X = expanders.reed_solomon(5, 2)
    >>> result = designs.verify(X, 2, constants=[], require=["overlap<=1", "nullspace<0.1"])
    >>> {text: str(verdict) for text, verdict in result.requirements.items()}
    {'overlap<=1': 'proved', 'nullspace<0.1': 'refuted'}
    """
    budget, design = Budget(time_limit, 2 * DEFAULT_WORK), with_exact_entries(X)
    lost_rows = integer("lost_rows", lost_rows, 0)
    requirements = {text: Requirement.parse(text) for text in _texts(require)}
    if constants is None:
        constants = applicable(design, lost_rows)
    required = {requirement.name for requirement in requirements.values()}
    wanted = {constant_kind(name, design, lost_rows) for name in [*_texts(constants), *required]}
    size = 2 * integer("s", s) if set_size is None else integer("set_size", set_size)
    size = min(size, design.shape[1])
    kappa, c0 = rational("kappa", kappa), rational("c0", c0)

    with one_blas_thread():
        study = begin_study(design, s, budget.share(0.75), size, lost_rows=lost_rows)
        asked = _constants(study, wanted, size, kappa, c0)
        kernel_budget = study.kernel_search.budget_from(budget, 0.3)
        _search_for_kernel_vectors(study, list(asked.values()), kernel_budget)
        _search([asked[name] for name in asked if name in required], budget.share(0.8))
        supporting = _search_for_conclusions(study, asked, budget.share(0.55 if asked else 0.8))
        threshold = Threshold(study, [*asked.values(), *supporting])
        threshold.raise_the_lower_end(
            budget.share(0.2) if budget.timed else Budget(work=_THRESHOLD_WORK)
        )
        _search(list(asked.values()), budget)
        proofs = [*asked.values(), *supporting, *filter(None, [threshold.enumeration])]
        have_kernel_vectors(list(asked.values()))

    claims = {name: Claim.of(constant) for name, constant in asked.items()}
    verdicts = {text: need.judge(claims[need.name]) for text, need in requirements.items()}
    conclusions = draw_conclusions(study, proofs)
    obstacles = {
        text: asked[need.name].obstacle(need.value)
        for text, need in requirements.items()
        if verdicts[text] is Verdict.UNDECIDED
    }
    if conclusions.recovery is Verdict.UNDECIDED:
        obstacles["recovery"] = threshold.obstacle(s)
    return Verification(
        s=s,
        normalization=design.normalization,
        constants=claims,
        threshold=threshold.bound(),
        conclusions=conclusions,
        requirements=verdicts,
        obstacles=obstacles,
        notes=tuple(_notes(study, threshold.bound(), claims.values())),
        _study=study,
        _proofs=proofs,
    )


def conclude(X: DesignLike, s: int) -> Conclusions:
    """What can be proved at s within the default work, with no search for a failing signal."""
    budget = Budget()
    with one_blas_thread():
        study = begin_study(X, s, budget.share(0.75))
        return draw_conclusions(study, _search_for_conclusions(study, {}, budget))


def survey(
    X: DesignLike, s: int, constants: Iterable[str], work: float
) -> tuple[Conclusions, dict[str, Claim]]:
    """`conclude`, and then those of the named constants that apply, within `work` for them all."""
    budget = Budget()
    with one_blas_thread():
        study = begin_study(X, s, budget.share(0.75))
        supporting = _search_for_conclusions(study, {}, budget)
        kinds = [CONSTANTS[name] for name in constants if CONSTANTS[name].applies(study.design)]
        asked = _constants(study, kinds, study.double_size, ORACLE_KAPPA, Fraction(1))
        searched, budget = list(asked.values()), Budget(work=work)
        _search_for_kernel_vectors(study, searched, budget.share(0.6))
        _search(searched, budget.capped(0.4 * work))
        have_kernel_vectors(searched)
    claims = {name: Claim.of(constant) for name, constant in asked.items()}
    return draw_conclusions(study, [*searched, *supporting]), claims


def _constants(
    study: Study, kinds: Collection[type[Constant]], set_size: int, kappa: Fraction, c0: Fraction
) -> dict[str, Constant]:
    values = {"set_size": Fraction(set_size), "kappa": kappa, "c0": c0, None: Fraction(0)}
    return {
        name: kind(study, values[kind.parameter])
        for name, kind in CONSTANTS.items()
        if kind in kinds
    }


def _notes(study: Study, threshold: Bound[int], claims: Iterable[Claim]) -> Iterator[str]:
    if columns := study.irregular_columns:
        yield irregularity(study.design, columns)
    if study.lost_rows:
        names = ", ".join(NOT_COVERING_LOST_ROWS) + " and de Castro's hypothesis"
        yield f"Lost rows are not covered for {names}, so these are left out."
    if threshold.witness is None and threshold.lower < study.design.shape[1]:
        advice = "; a longer time limit may find one" * study.kernel_search.needs_more_time
        yield f"No signal that fails was found{advice}."
    if study.note_on_pairs and not all(claim.tight for claim in claims):
        cause = "over the budget" if study.is_small else "beyond its limits at this size"
        yield f"The bound from an LP for each column was left out, as it is {cause}."


def _texts(texts: Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _search(constants: Sequence[Constant], budget: Budget) -> None:
    """Equal shares, and under a time limit, further passes on the time that others left."""
    for _ in range(_TIMED_PASSES if budget.timed else 1):
        unfinished = [constant for constant in constants if not constant.bound().tight]
        for done, constant in enumerate(unfinished):
            if not budget.seconds:
                return
            constant.search(budget.share(1 / (len(unfinished) - done)))


def _search_for_kernel_vectors(study: Study, constants: Sequence[Constant], budget: Budget) -> None:
    """Look for a failing signal, and for witnesses of the constants that cannot find their own."""
    search, threshold = study.kernel_search, Threshold(study)
    needy = [constant for constant in constants if not constant.closes_quickly]
    search.seek_failure(budget, lambda: threshold.is_settled() and have_kernel_vectors(needy))
    search.seek_shares(study.s, budget, lambda: have_kernel_vectors(needy))


def _search_for_conclusions(
    study: Study, asked: dict[str, Constant], budget: Budget
) -> list[Constant]:
    """Return the constants that were not asked for, but that the conclusions rest on."""
    used: list[Constant] = []
    if isinstance(study, GraphStudy) and not study.lost_rows:
        used.append(Expansion(study, Fraction(study.double_size)))
        if study.is_expander() is Verdict.UNDECIDED:
            used[0].search(budget.share(0.4))
    enumerable = Udp(study).pattern_count <= _FEW_PATTERNS
    study.improve_pairs(budget.share(0.5 if enumerable else 1.0))

    if enumerable and budget.seconds:
        pair = draw_conclusions(study, []).udp
        kappa = Fraction(pair.kappa if pair else 1)
        if pair is None:
            used.append(asked.get(Nullspace.name) or Nullspace(study))
            used[-1].search(budget.share(0.5))
            # Δ is large for κ just above α, and the oracle bounds diverge at ½, so κ lies between.
            kappa = (2 * Fraction(used[-1].bound().upper) + RECOVERY_KAPPA) / 3
        # κ is rounded strictly up, because at κ = α the QPs have no interior.
        kappa = Fraction(floor(1000 * kappa) + 1, 1000)
        if kappa < RECOVERY_KAPPA:
            same = asked.get(Udp.name)
            used.append(same if same and same.value == kappa else Udp(study, kappa))
            used[-1].search(budget)
    known = {(constant.name, constant.value) for constant in asked.values()}
    return [constant for constant in used if (constant.name, constant.value) not in known]
