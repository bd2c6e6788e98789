"""All that the `plan` command reports: a plan for each guarantee, and their context."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from designs.guarantees.table import PROVED_GUARANTEES
from designs.guarantees.transition import gaussian_transition
from designs.planning import context
from designs.planning.context import GuvSize, RandomSize
from designs.planning.plans import Plan
from designs.planning.search import NoPlanError, plan


@dataclass(frozen=True)
class Option:
    """The best design for one guarantee."""

    plan: Plan
    packing_bound: int
    """No graph of the plan's degree and overlap has fewer rows."""
    overlap_floor: int
    """No graph whose overlap proves the guarantee has fewer rows."""
    largest_compressing_s: int | None
    """If the plan does not compress, the largest s that does, which may be 0."""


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
    """Call `plan` for each guarantee. With `rows`, the context is for the largest s found."""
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
    return Option(
        best,
        context.packing_bound(best.p, best.degree, best.overlap),
        context.overlap_floor(best.p, best.s, PROVED_GUARANTEES[best.guarantee]),
        None if best.compresses else _largest_compressing_s(best.p, best.guarantee, limits),
    )


def _largest_compressing_s(p: int, guarantee: str, limits: dict[str, Any]) -> int:
    try:
        return plan(p, guarantee=guarantee, rows=p - 1, **limits).s if p > 1 else 0
    except NoPlanError:
        return 0
