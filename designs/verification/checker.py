"""Establish a certificate's claims again from the matrix.

Witnesses and dual vectors are put into the definitions, with no optimiser. Exhaustive searches
have no short proof, so they are run again.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from math import inf
from os import PathLike
from typing import Any

import numpy as np

from designs.constants.definitions.nullspace import Nullspace
from designs.constants.study.base import COMPARISONS, Study
from designs.constants.study.constant import Constant
from designs.constants.study.measuring import begin_study
from designs.constants.study.rounding import CHECKING
from designs.constants.study.witness import Witness
from designs.constants.table import constant_kind
from designs.design import Design, DesignLike, from_matrix, with_exact_entries
from designs.design.differences import first_differences
from designs.guarantees.kappa import RECOVERY_KAPPA
from designs.recipes import from_recipe
from designs.verification.certificate import digest, read
from designs.verification.checksums import changed_lines
from designs.verification.conclusions import draw_conclusions, proved_pairs
from designs.verification.wording import in_worst_case, without_rows
from expanders._support.arguments import integer, rational
from expanders._support.threads import one_blas_thread
from expanders.bound import Bound, Verdict, interval_text
from expanders.neighborhoods.collisions import MAX_SET_SIZE

Content = Mapping[str, Any]


@dataclass(frozen=True)
class CheckResult:
    """The result of `check`, which is truthy only if the certificate is accepted.

    Attributes
    ----------
    accepted : bool
        Whether there are no problems.
    problems, confirmed : tuple of str
        The statements that the evidence does not bear out, and the constants that it does.
    repeated : tuple of str
        The exhaustive searches that were run again.
    recovery : tuple of str
        What is confirmed about exact recovery: up to which s it holds, and where it fails.

    Examples
    --------
    >>> certificate = designs.verify(np.eye(3), 1, constants=[]).certificate()
    >>> designs.check(np.diag([1, 1, 0]), certificate).problems
    ('the certificate is for another matrix: they differ in column 2, and in row 2',)
    """

    problems: tuple[str, ...]
    confirmed: tuple[str, ...] = ()
    repeated: tuple[str, ...] = ()
    recovery: tuple[str, ...] = ()

    @property
    def accepted(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.accepted


def check(X: DesignLike, certificate: Content | str | PathLike[str]) -> CheckResult:
    """Prove a certificate's claims again from the matrix, without any optimiser.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design, scaled as it was for `verify`.
    certificate : mapping or path
        The result of `Verification.certificate`, or a file from `Verification.save_certificate`.

    Returns
    -------
    CheckResult
        Truthy only if every claim is confirmed. A certificate that was edited, or that is for
        another matrix, gives a result with problems and no exception.

    Raises
    ------
    ValueError
        If `certificate` is no certificate, or is of a later version than this release reads.
    OSError
        If its file cannot be read.

    Examples
    --------
    >>> X = expanders.reed_solomon(5, 2)
    >>> designs.verify(X, 2, constants=["overlap"]).save_certificate("plane.json")
    >>> result = designs.check(X, "plane.json")
    >>> result.accepted, result.recovery[-1]
    (True, 'basis pursuit fails at s = 5, on the stated signal')
    """
    design, content = with_exact_entries(X), read(certificate)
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
        raise ValueError(f"the certificate is for another matrix: {_mismatch(design, stated)}")
    units = {"l1": design.max_column_sum, "l2": design.max_column_norm, "binary": design.scale}
    if abs(units.get(stated["normalization"], 1) - 1) > 1e-9:
        raise ValueError(f"the matrix does not have the normalisation {stated['normalization']}")
    if stated["recipe"] == design.recipe:
        return design
    if stated["recipe"] is None:
        return from_matrix(design.tocsc())
    built = from_recipe(stated["recipe"])
    if (built.shape, built.nnz) != (design.shape, design.nnz) or built.sha256 != design.sha256:
        found = first_differences(built, design, ("the recipe", "this matrix"))
        found = found or "the shapes differ"
        raise ValueError(f"the certificate's recipe does not give this matrix: {found}")
    return built


def _mismatch(design: Design, stated: Content) -> str:
    """The first differences from the certified matrix, as far as the certificate shows them."""
    (n, p), shape = design.shape, (integer("n", stated["n"]), integer("p", stated["p"]))
    # A recipe for a far larger matrix could take long to build, and the shapes say enough.
    if stated["recipe"] and shape[0] * shape[1] <= 4 * n * p:
        names = "the certified matrix", "this one"
        with suppress(ValueError):
            if found := first_differences(from_recipe(stated["recipe"]), design, names):
                return found
    if shape != (n, p):
        return f"that is {shape[0]:,} × {shape[1]:,}, and this one {n:,} × {p:,}"
    if stated.get("checksums") and (lines := list(changed_lines(design, stated["checksums"]))):
        return f"they differ in {', and in '.join(lines)}"
    return "the hash differs"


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
        setting = f" at {constant.parameter} = {constant.value}" if constant.parameter else ""
        text = f"{constant.name} of order {claim['order']}{setting} in {interval_text(stated)}"
        text += in_worst_case(study.lost_rows)
        as_labelled = [constant.order, stated.exact, stated.tight]
        if as_labelled != [claim[key] for key in ("order", "exact", "tight")]:
            problems.append(f"{text}: its order, `exact` or `tight` is wrong")
        elif stated.lower <= shown.lower and shown.upper <= stated.upper:
            confirmed.append(text)
        else:
            problems.append(f"{text}: the evidence shows only {interval_text(shown, 15)}")
    conclusions = content["conclusions"]
    # The failing signal is evaluated first, because the verdict on recovery may rest on it.
    wrong = [
        *_witness_problems(study, conclusions),
        *_conclusion_problems(study, constants, conclusions),
    ]
    problems += wrong
    recovery = () if wrong else tuple(_recovery_statements(study, conclusions))

    repeated = ["all pairs of columns"] if _comparisons(content) else []
    repeated += [f"all sets of {size} columns" for size, _ in facts["searches"]]
    if any(claim["evidence"].get("enumerated_columns") for claim in claims):
        repeated.append("the eigenvalues of the supports")
    return CheckResult(tuple(problems), tuple(confirmed), tuple(repeated), recovery)


def _restore_study(design: Design, content: Content) -> Study:
    facts = content["facts"]
    sizes = [claim["order"] for claim in content["claims"]]
    sizes += [size for size, _ in facts["searches"]]
    # The limit from a search also bounds larger sets, and the proved sparsity may rest on those.
    proved = integer("recovery_s", content["conclusions"]["recovery_s"], 0)
    sizes += [min(2 * proved, MAX_SET_SIZE)] if facts["searches"] else []
    size, lost_rows = max(sizes, default=1), content["conclusions"].get("lost_rows", 0)
    study = begin_study(design, content["s"], _comparisons(content), size, CHECKING, lost_rows)
    study.adopt_pair(facts["closest_pair"])
    for size, limit in facts["searches"]:
        if not study.repeat_search(size, limit):
            raise ValueError(f"a new search of the sets of {size} columns contradicts the old one")
    for vectors in facts["column_duals"]:
        study.adopt_duals(np.array(vectors, float))
    return study


def _comparisons(content: Content) -> list[str]:
    """The comparisons of all pairs of columns that the claims rest on."""
    facts = content["facts"]
    # Before version 3, the overlap was the comparison of a graph, or its claim's own evidence.
    overlaps = facts["all_pairs"] or any("all_pairs" in c["evidence"] for c in content["claims"])
    made = {"all_overlaps": overlaps, "all_products": False, **facts}
    return [name for name in COMPARISONS if made[f"all_{name}"]]


def _restore_constant(study: Study, claim: Content) -> Constant:
    kind = constant_kind(claim["name"], study.design, study.lost_rows)
    value = claim["parameters"][kind.parameter] if kind.parameter else 0
    if kind is Nullspace:
        constant: Constant = Nullspace(study, s=claim["order"])
    else:
        constant = kind(study, rational(f"the parameter of {kind.name}", value))
    constant.restore(claim["witness"], claim["evidence"])
    return constant


def _witness_problems(study: Study, stated: Content) -> Iterator[str]:
    if stated.get("failing_witness") is None:
        return
    witness, size = Witness.from_json(stated["failing_witness"]), stated["failing_s"]
    witness.check_form(study.design.shape[1], integer("failing_s", size))
    if study.kernel.share_of(witness) < RECOVERY_KAPPA:
        yield "the failing signal is not shown to hold half of a kernel vector's ℓ₁ norm"


def _recovery_statements(study: Study, stated: Content) -> Iterator[str]:
    loss = in_worst_case(study.lost_rows)
    if stated["recovery_s"]:
        yield f"basis pursuit recovers every signal up to s = {stated['recovery_s']:,}{loss}"
    if size := stated.get("failing_s"):
        signal = f"some signal{loss}"
        if witness := stated.get("failing_witness"):
            signal = "the stated signal"
            if rows := witness.get("lost_rows"):
                signal += f", {without_rows(study.design, rows)}"
        yield f"basis pursuit fails at s = {size:,}, on {signal}"


def _conclusion_problems(
    study: Study, constants: Sequence[Constant], stated: Content
) -> Iterator[str]:
    shown = draw_conclusions(study, constants)
    if stated["s"] != study.s:
        yield "the conclusions are for another s than the claims"
    if integer("recovery_s", stated["recovery_s"], 0) > shown.recovery_s:
        yield f"exact recovery is shown up to s = {shown.recovery_s}, not {stated['recovery_s']}"
    size = stated.get("failing_s")
    if size is not None and integer("failing_s", size) < (shown.failing_s or inf):
        yield f"the evidence does not show a failure at s = {size}"
    for key in ("recovery", "expander"):
        if stated[key] not in (getattr(shown, key), Verdict.UNDECIDED, None):
            yield f"the evidence does not show that `{key}` is {stated[key]}"
    if pair := stated["oracle_pair"]:
        kappa, delta = Fraction(_number(pair["kappa"])), _number(pair["delta"])
        proofs = proved_pairs(study, constants, integer("the pair's s", pair["s"], 1, study.s))
        if not any(
            kappa < RECOVERY_KAPPA and proof.delta_at(kappa, CHECKING) <= delta < inf
            for proof, _ in proofs
        ):
            yield f"the evidence does not show UDP with κ = {pair['kappa']} and Δ = {delta}"


def _number(value: Any) -> Any:
    if isinstance(value, str):
        return inf if value == "inf" else rational("a bound", value)
    if not isinstance(value, int | float):
        raise ValueError(f"a bound must be a number, got {value!r}")
    return value
