"""Establish a certificate's claims again from the matrix.

Witnesses and dual vectors are put into the definitions, with no optimiser. Exhaustive searches
have no short proof, so they are run again.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import inf
from os import PathLike
from typing import Any

import numpy as np

from designs.constants.column_duals import ColumnDuals
from designs.constants.constant import Constant
from designs.constants.rounding import CHECKING
from designs.constants.study import Study
from designs.constants.table import constant_kind
from designs.design import Design, DesignLike, as_design, from_matrix
from designs.recipes import from_recipe
from designs.verification.certificate import digest, read
from designs.verification.conclusions import draw_conclusions, proved_pairs
from expanders._support.arguments import integer, rational
from expanders._support.budget import Budget
from expanders._support.threads import one_blas_thread
from expanders.bound import Bound, Verdict

Content = Mapping[str, Any]


@dataclass(frozen=True)
class CheckResult:
    """Truthy only if the certificate is accepted."""

    problems: tuple[str, ...]
    confirmed: tuple[str, ...] = ()
    repeated: tuple[str, ...] = ()
    """The exhaustive searches that were run again."""

    @property
    def accepted(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.accepted


def check(X: DesignLike, certificate: Content | str | PathLike[str]) -> CheckResult:
    """Check a certificate, given as a path or as `Verification.certificate()`, against X."""
    design, content = as_design(X), read(certificate)
    try:
        if content["digest"] != digest(content):
            return CheckResult(("the certificate was edited: its digest does not match",))
        with one_blas_thread():
            return _check(_certified_design(design, content["design"]), content)
    except ValueError as error:
        return CheckResult((str(error),))
    except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
        return CheckResult((f"the certificate is malformed: {type(error).__name__}: {error}",))


def _certified_design(design: Design, stated: Content) -> Design:
    """The design as the certificate saw it: with its recipe's theorems, or with none."""
    if (stated["n"], stated["p"]) != design.shape or stated["sha256"] != design.sha256:
        raise ValueError("the certificate is for another matrix: the shape or the hash differs")
    units = {"l1": design.max_column_sum, "l2": design.max_column_norm, "binary": design.scale}
    if abs(units.get(stated["normalization"], 1) - 1) > 1e-9:
        raise ValueError(f"the matrix does not have the normalisation {stated['normalization']}")
    if stated["recipe"] == design.recipe:
        return design
    if stated["recipe"] is None:
        return from_matrix(design.tocsc())
    built = from_recipe(stated["recipe"])
    if (built.shape, built.nnz) != (design.shape, design.nnz) or built.sha256 != design.sha256:
        raise ValueError("the certificate's recipe does not give this matrix")
    return built


def _check(design: Design, content: Content) -> CheckResult:
    claims, facts = content["claims"], content["facts"]
    study = _restore_study(design, content)
    constants = [_restore_constant(study, claim) for claim in claims]
    problems, confirmed = [], []
    for claim, constant in zip(claims, constants, strict=True):
        stated, shown = (
            Bound(_number(claim["lower"]), _number(claim["upper"]), ""),
            constant.bound(),
        )
        text = f"{constant.name} of order {claim['order']} in [{stated.lower}, {stated.upper}]"
        as_labelled = [constant.order, stated.exact, stated.tight]
        if as_labelled != [claim[key] for key in ("order", "exact", "tight")]:
            problems.append(f"{text}: its order, `exact` or `tight` is wrong")
        elif stated.lower <= shown.lower and shown.upper <= stated.upper:
            confirmed.append(text)
        else:
            problems.append(f"{text}: the evidence shows only [{shown.lower}, {shown.upper}]")
    problems += _conclusion_problems(study, constants, content["conclusions"])

    repeated = ["all pairs of columns"] if facts["all_pairs"] else []
    repeated += [f"all sets of {size} columns" for size, _ in facts["searches"]]
    if any(claim["evidence"].get("enumerated_columns") for claim in claims):
        repeated.append("the eigenvalues of the supports")
    return CheckResult(tuple(problems), tuple(confirmed), tuple(repeated))


def _restore_study(design: Design, content: Content) -> Study:
    facts = content["facts"]
    sizes = [claim["order"] for claim in content["claims"]] + [
        size for size, _ in facts["searches"]
    ]
    budget = Budget(work=inf if facts["all_pairs"] else 0)
    study = Study.begin(design, content["s"], budget, max(sizes, default=1), CHECKING)
    study.adopt_pair(facts["closest_pair"])
    for size, limit in facts["searches"]:
        if not study.collisions or not study.collisions.repeat_search(size, limit):
            raise ValueError(f"a new search of the sets of {size} columns contradicts the old one")
    for vectors in facts["column_duals"]:
        if not study.whole:
            raise ValueError("the matrix is too large to have a dual vector for each column")
        study.duals.append(
            ColumnDuals(study.whole.matrix, np.array(vectors, float), study.s, CHECKING)
        )
    return study


def _restore_constant(study: Study, claim: Content) -> Constant:
    kind = constant_kind(claim["name"], study.design)
    value = claim["parameters"][kind.parameter] if kind.parameter else 0
    constant = kind(study, rational(f"the parameter of {kind.name}", value))
    constant.restore(claim["witness"], claim["evidence"])
    return constant


def _conclusion_problems(
    study: Study, constants: Sequence[Constant], stated: Content
) -> Iterator[str]:
    shown = draw_conclusions(study, constants)
    if stated["s"] != study.s:
        yield "the conclusions are for another s than the claims"
    if integer("recovery_s", stated["recovery_s"], 0) > shown.recovery_s:
        yield f"exact recovery is shown up to s = {shown.recovery_s}, not {stated['recovery_s']}"
    for key in ("recovery", "expander"):
        if stated[key] not in (getattr(shown, key), Verdict.UNDECIDED, None):
            yield f"the evidence does not show that `{key}` is {stated[key]}"
    if pair := stated["oracle_pair"]:
        kappa, delta = Fraction(_number(pair["kappa"])), _number(pair["delta"])
        proofs = proved_pairs(study, constants, integer("the pair's s", pair["s"], 1, study.s))
        if not any(
            kappa < 0.5 and proof.delta_at(kappa, CHECKING) <= delta < inf for proof in proofs
        ):
            yield f"the evidence does not show UDP with κ = {pair['kappa']} and Δ = {delta}"


def _number(value: Any) -> Any:
    if isinstance(value, str):
        return inf if value == "inf" else rational("a bound", value)
    if not isinstance(value, int | float):
        raise ValueError(f"a bound must be a number, got {value!r}")
    return value
