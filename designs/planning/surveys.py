"""All that the `plan` command reports: a plan for each guarantee, and their context."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from designs.guarantees.table import PROVED_GUARANTEES
from designs.guarantees.transition import gaussian_transition
from designs.planning import context
from designs.planning.context import GuvSize, RandomSize
from designs.planning.limits import NoPlanError
from designs.planning.planner import plan
from designs.planning.plans import Plan


@dataclass(frozen=True)
class Option:
    """The best design for one guarantee."""

    plan: Plan
    packing_bound: int
    """No graph of the plan's degree and overlap has fewer rows."""
    overlap_floor: int | None
    """No graph whose overlap proves the guarantee has fewer rows. None if it is measured."""
    largest_compressing_s: int | None
    """If a proved plan does not compress, the largest s that does, which may be 0."""


@dataclass(frozen=True)
class Context:
    s: int
    guv_theorem: GuvSize | None
    de_castro: GuvSize | None
    random: RandomSize | None
    gaussian_rows: int


@dataclass(frozen=True)
class Survey:
    options: dict[str, Option]
    refusals: dict[str, str]
    """Why a guarantee has no design."""
    context: Context


def survey(
    p: int,
    s: int | None = None,
    guarantees: Sequence[str] = tuple(PROVED_GUARANTEES),
    *,
    rows: int | None = None,
    **limits: Any,
) -> Survey:
    """Call `plan` for each guarantee, with its other arguments as `limits`.

    With `rows`, the context is for the largest s found.
    """
    options, refusals = {}, {}
    for guarantee in guarantees:
        try:
            options[guarantee] = _option(plan(p, s, guarantee, rows=rows, **limits), limits)
        except NoPlanError as error:
            refusals[guarantee] = str(error)
    if not options:
        raise NoPlanError(next(iter(refusals.values()), "guarantees must not be empty"))
    p, s = max((option.plan.p, option.plan.s) for option in options.values())
    others = Context(
        s,
        context.guv_by_theorem(p, s),
        context.de_castro_recipe(p, s),
        context.random_by_union_bound(p, s),
        ceil(gaussian_transition(p, s)),
    )
    return Survey(options, refusals, others)


def _option(best: Plan, limits: dict[str, Any]) -> Option:
    # A measured graph may have equal columns, and then any p of them fit in its degree's rows.
    distinct = best.overlap < best.degree
    bound = context.packing_bound(best.p, best.degree, best.overlap) if distinct else best.degree
    if best.guarantee not in PROVED_GUARANTEES:
        return Option(best, bound, None, None)
    return Option(
        best,
        bound,
        context.overlap_floor(best.p, best.s, PROVED_GUARANTEES[best.guarantee]),
        None if best.compresses else _largest_compressing_s(best.p, best.guarantee, limits),
    )


def _largest_compressing_s(p: int, guarantee: str, limits: dict[str, Any]) -> int:
    try:
        return plan(p, guarantee=guarantee, rows=p - 1, **limits).s if p > 1 else 0
    except NoPlanError:
        return 0
