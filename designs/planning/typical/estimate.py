"""What a typical plan would come to, by the formula alone, to set beside the proved plans."""

from dataclasses import dataclass
from typing import Any

from designs.guarantees.table import TYPICAL
from designs.planning.limits import Limits, NoPlanError
from designs.planning.typical.planner import ladder_for, typical_request

# Where the user states no sizes, entries are taken to be this many times the noise.
_USUAL_SIGNAL_TO_NOISE = 5.0


@dataclass(frozen=True)
class TypicalEstimate:
    """Neither proved nor measured."""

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
        if rows is None:
            size = s, request.first_guess()[0]
        elif largest := request.guess_s(rows):
            size = largest, rows
        ladder_for(request, rows)
    except NoPlanError as error:
        return TypicalEstimate(*size, sigma, amplitude, str(error))
    return TypicalEstimate(*size, sigma, amplitude, None)
