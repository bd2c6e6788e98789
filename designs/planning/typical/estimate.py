"""Typical plans by the formula alone, without a trial."""

from dataclasses import dataclass, replace
from typing import Any

from designs.guarantees.table import TYPICAL
from designs.planning.limits import Limits, NoPlanError
from designs.planning.plans import TypicalPlan
from designs.planning.typical.formula import MARGIN, TypicalRequest
from designs.planning.typical.ladder import estimated_rung
from designs.planning.typical.planner import ladder_for, typical_request

# Where the user states no sizes, entries are taken to be this many times the noise.
_USUAL_SIGNAL_TO_NOISE = 5.0


def estimated_plan(request: TypicalRequest, rows: int | None, shuffle: int) -> TypicalPlan:
    """The plan for the request's s or, with `rows`, for about the largest s that they serve."""
    rung = estimated_rung(replace(request, margin=MARGIN), rows)
    graph, s = request.finished(rung.blueprint, shuffle), rung.scenario.s
    return TypicalPlan.with_evidence(graph, request.p, s, request.with_s(s).conditions, {})


@dataclass(frozen=True)
class TypicalEstimate:
    """The size of an estimated plan, to set beside the proved plans."""

    s: int | None
    rows: int | None
    """Both are None if nothing would serve."""
    sigma: float
    amplitude: float
    obstacle: str | None
    """Why `plan` would refuse to measure it, if it would."""


def estimate(
    p: int,
    s: int | None,
    rows: int | None,
    limits: Limits,
    normalize: str | None = None,
    sigma: float | None = None,
    amplitude: float | None = None,
    **scenario: Any,
) -> TypicalEstimate:
    if sigma is None:
        sigma = 1.0 if amplitude is None else amplitude / _USUAL_SIGNAL_TO_NOISE
    if amplitude is None:
        amplitude = _USUAL_SIGNAL_TO_NOISE * sigma or 1.0
    request = typical_request(
        p, s or 1, limits, normalize or TYPICAL.normalize, sigma, amplitude, **scenario
    )
    size: tuple[int | None, int | None] = None, None
    try:
        plan = estimated_plan(request, rows, 0)
        size = plan.s, plan.n
        ladder_for(request, rows)
    except NoPlanError as error:
        return TypicalEstimate(*size, sigma, amplitude, str(error))
    return TypicalEstimate(*size, sigma, amplitude, None)
