"""Share a budget among a design's constants, and collect the results."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import floor
from os import PathLike
from typing import Any

from designs.constants.constant import Constant
from designs.constants.expansion import Expansion
from designs.constants.nullspace import Nullspace
from designs.constants.sign_patterns import pattern_count
from designs.constants.study import Study
from designs.constants.table import CONSTANTS, constant_kind
from designs.constants.udp import Udp
from designs.design import DesignLike, as_design
from designs.verification import certificate
from designs.verification.claims import Claim
from designs.verification.conclusions import Conclusions, draw_conclusions
from designs.verification.requirements import Requirement
from expanders._support.arguments import integer, rational
from expanders._support.budget import DEFAULT_WORK, Budget
from expanders._support.threads import one_blas_thread
from expanders.bound import Number, Verdict

_TIMED_PASSES = 3
# The conclusions enumerate only where that has a chance within a few seconds.
_FEW_PATTERNS = 100_000


@dataclass(frozen=True)
class Verification:
    """`constants` maps names to claims, and `requirements` maps each one's text to its verdict."""

    s: int
    normalization: str
    constants: dict[str, Claim]
    conclusions: Conclusions
    requirements: dict[str, Verdict]
    _study: Study = field(repr=False)
    _proofs: Sequence[Constant] = field(repr=False)

    def certificate(self) -> dict[str, Any]:
        """Every claim with its evidence, in JSON's types, for `check`."""
        return certificate.assemble(self._study, self._proofs, self.conclusions)

    def save_certificate(self, path: str | PathLike[str]) -> None:
        certificate.write(self.certificate(), path)


def verify(
    X: DesignLike,
    s: int,
    constants: Iterable[str] | None = None,
    *,
    set_size: int | None = None,
    kappa: Number | str = "1/5",
    c0: Number | str = 1,
    time_limit: float | None = None,
    require: Iterable[str] = (),
) -> Verification:
    """Bound the named constants, by default all that apply, and draw the conclusions.

    Expansion is over sets of up to `set_size` columns, by default 2s. `kappa` is for `udp` and
    `hs1`, and `c0` for `compatibility` and `restricted-eigenvalue`. `time_limit` covers the call.
    """
    budget = Budget(time_limit, DEFAULT_WORK * (1 if constants == () else 2))
    design = as_design(X)
    requirements = {text: Requirement.parse(text) for text in _texts(require)}
    if constants is None:
        constants = [name for name, kind in CONSTANTS.items() if kind.applies(design)]
    required = {requirement.name for requirement in requirements.values()}
    wanted = {constant_kind(name, design) for name in [*_texts(constants), *required]}
    size = 2 * integer("s", s) if set_size is None else integer("set_size", set_size)
    size = min(size, design.shape[1])
    values = {
        "set_size": Fraction(size),
        "kappa": rational("kappa", kappa),
        "c0": rational("c0", c0),
    }

    with one_blas_thread():
        study = Study.begin(design, s, budget.share(0.75), size)
        asked = {
            name: kind(study, values.get(kind.parameter or "", Fraction(0)))
            for name, kind in CONSTANTS.items()
            if kind in wanted
        }
        _search([asked[name] for name in asked if name in required], budget.share(0.8))
        supporting = _search_for_conclusions(study, asked, budget.share(0.55 if asked else 1.0))
        _search(list(asked.values()), budget)
        proofs = [*asked.values(), *supporting]
        _drop_unused_duals(study, proofs)

    claims = {name: Claim.of(constant) for name, constant in asked.items()}
    verdicts = {text: need.judge(claims[need.name]) for text, need in requirements.items()}
    conclusions = draw_conclusions(study, proofs)
    return Verification(s, design.normalization, claims, conclusions, verdicts, study, proofs)


def conclude(X: DesignLike, s: int) -> Conclusions:
    """The conclusions alone, from the default work budget."""
    return verify(X, s, constants=()).conclusions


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


def _search_for_conclusions(
    study: Study, asked: dict[str, Constant], budget: Budget
) -> list[Constant]:
    """Return the constants that were not asked for, but that the conclusions rest on."""
    used: list[Constant] = []
    if study.collisions:
        used.append(Expansion(study, Fraction(study.double_size)))
        if draw_conclusions(study, []).expander is Verdict.UNDECIDED:
            used[0].search(budget.share(0.4))
    p, graph = study.design.shape[1], study.design.graph
    count = pattern_count(p, range(1, study.s + 1), bool(graph and graph.is_transitive))
    enumerable = study.is_small and count <= _FEW_PATTERNS
    study.improve_pairs(budget.share(0.5 if enumerable else 1.0))

    if enumerable and budget.seconds:
        pair = draw_conclusions(study, []).udp
        kappa = Fraction(pair.kappa if pair else 1)
        if pair is None:
            used.append(asked.get(Nullspace.name) or Nullspace(study))
            used[-1].search(budget.share(0.5))
            # Δ is large just above α, and the oracle bounds blow up at ½.
            kappa = (2 * Fraction(used[-1].bound().upper) + Fraction(1, 2)) / 3
        kappa = Fraction(floor(1000 * kappa) + 1, 1000)  # At κ = α the QPs have no interior.
        if kappa < Fraction(1, 2):
            same = asked.get(Udp.name)
            used.append(same if same and same.value == kappa else Udp(study, kappa))
            used[-1].search(budget)
    known = {(constant.name, constant.value) for constant in asked.values()}
    return [constant for constant in used if (constant.name, constant.value) not in known]


def _drop_unused_duals(study: Study, constants: Sequence[Constant]) -> None:
    """Each set of dual vectors is as large as the matrix, so certificates keep only what counts."""

    def results() -> object:
        ends = [(bound.lower, bound.upper) for bound in (c.bound() for c in constants)]
        return ends, draw_conclusions(study, constants)

    expected = results() if study.duals else None
    for duals in list(study.duals):
        if not any(constant.rests_on(duals) for constant in constants):
            before = study.duals
            study.duals = [other for other in before if other is not duals]
            if results() != expected:
                study.duals = before
