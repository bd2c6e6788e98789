"""The designs that a search may try, in order from the hardest task to the easiest."""

from dataclasses import dataclass, replace
from math import ceil

from designs.offers import offer
from designs.planning.limits import NoPlanError
from designs.planning.typical.families import Shaper, choose_family, identity
from designs.planning.typical.formula import STEP, TypicalRequest, sizes, trial_seconds
from designs.planning.typical.search import confirmation_trials
from designs.simulation.scenario import Scenario
from expanders.constructions.blueprint import Blueprint

# The ladder reaches this many times below and above the formula's guess.
_REACH_DOWN, _REACH_UP = 3, 16
# The search takes about this many times the trials that confirm one spread.
_SEARCH_IN_CONFIRMATIONS = 1.5


@dataclass(frozen=True)
class Rung:
    blueprint: Blueprint
    scenario: Scenario


@dataclass(frozen=True)
class Ladder:
    rungs: list[Rung]
    start: int
    """The rung at which the formula expects success to begin."""


def expected_trials(request: TypicalRequest) -> int:
    """About how many trials the search and the confirmation take together."""
    confirmations = len(request.spreads) + _SEARCH_IN_CONFIRMATIONS
    return ceil(confirmations * confirmation_trials(request.success, request.scenario.s))


def rising_rows(request: TypicalRequest, most_seconds: float) -> Ladder:
    """Designs with more and more rows, for the request's s."""
    guess, degree = request.first_guess()
    _require_time(request, guess, degree, most_seconds)
    shaper = choose_family(guess, request.p, degree, request.limits)
    least = min(request.p, max(request.scenario.s + 1, guess // _REACH_DOWN))
    found = (_rung(request, shaper, n) for n in sizes(least, _REACH_UP * guess, request.p))
    rungs = _usable(list(found), request, most_seconds)
    return Ladder(rungs, sum(rung.blueprint.n < guess for rung in rungs))


def falling_sparsity(request: TypicalRequest, rows: int, most_seconds: float) -> Ladder:
    """Designs within `rows`, for fewer and fewer non-zeros."""
    guess = max(1, request.guess_s(rows))
    degree = request.with_s(guess).degree_at(rows)
    if degree is None:
        raise _too_few(request, rows)
    _require_time(request.with_s(guess), rows, degree, most_seconds)
    shaper = choose_family(rows, request.p, degree, request.limits)
    # Equal steps in the logarithm repeat each small s, so that a few steps never skip one.
    sparsities, level = [], float(min(request.p, rows, _REACH_DOWN * (guess + 1)))
    while level >= max(1, guess / _REACH_UP):
        sparsities.append(round(level))
        level /= STEP
    by_s = {s: _rung(request.with_s(s), shaper, rows) for s in set(sparsities)}
    rungs = _usable([by_s[s] for s in sparsities], request, most_seconds)
    return Ladder(rungs, sum(rung.scenario.s > guess for rung in rungs))


def estimated_rung(request: TypicalRequest, rows: int | None) -> Rung:
    """The design that the formula alone chooses, for the request's s or within `rows`."""
    request = request if rows is None else _at_largest_s(request, rows)
    least, degree = request.first_guess()
    shaper = choose_family(least, request.p, degree, request.limits)
    # A family may fall short of the rows that it is offered.
    if rows is None:
        for n in sizes(least, _REACH_UP * least, request.p):
            if (rung := _rung(request, shaper, n)) and rung.blueprint.n >= min(least, request.p):
                return rung
    elif rung := _rung(request, shaper, rows):
        return Rung(rung.blueprint, _at_largest_s(request, rung.blueprint.n).scenario)
    raise _no_shape(request)


def _at_largest_s(request: TypicalRequest, rows: int) -> TypicalRequest:
    if not (s := request.guess_s(rows)):
        raise _too_few(request, rows)
    return request.with_s(s)


def _too_few(request: TypicalRequest, rows: int) -> NoPlanError:
    needed = request.with_s(1).first_guess()[0]
    return NoPlanError(f"even s = 1 needs about {needed:,} rows, got {rows:,}")


def _rung(request: TypicalRequest, shaper: Shaper, n: int) -> Rung | None:
    p, degree = request.p, request.degree_at(n)
    if degree is None:
        return None
    if degree == 1:
        blueprint = None if request.limits.family else identity(p)
    else:
        blueprint = shaper(n, p, degree, request.limits)
    # A family may have changed the degree, and with it the strength of an entry.
    if blueprint is None or request.norm(blueprint.degree) < request.least_norm:
        return None
    return Rung(blueprint, request.scenario)


def _usable(rungs: list[Rung | None], request: TypicalRequest, most_seconds: float) -> list[Rung]:
    def is_quick(rung: Rung) -> bool:
        graph = rung.blueprint
        seconds = trial_seconds(graph.n, request.p, rung.scenario.s, graph.degree)
        return seconds * confirmation_trials(request.success, rung.scenario.s) <= most_seconds

    if usable := [rung for rung in rungs if rung and is_quick(rung)]:
        return usable
    raise _no_shape(request)


def _no_shape(request: TypicalRequest) -> NoPlanError:
    return NoPlanError(
        f"no {request.limits.family or 'available'} design has a suitable shape within the "
        "limits: relax them, or allow every family"
    )


def _require_time(request: TypicalRequest, n: int, degree: int, most_seconds: float) -> None:
    each = trial_seconds(n, request.p, request.scenario.s, degree)
    trials = expected_trials(request)
    if each * trials <= most_seconds:
        return
    way_out = f"Give {offer(measure=False)} for an estimated design"
    if each * expected_trials(replace(request, success=0.95)) <= most_seconds:
        way_out += ", or ask for a lower success"
    elif degree > 100 and request.least_norm > 1:
        way_out = (
            f"Such weak entries need a degree of {degree:,}: raise the amplitude or lower the noise"
        )
    raise NoPlanError(
        f"measuring this is too slow: about {trials:,} trials of {each:.2g} s each, on about {n:,} "
        f"rows. {way_out}"
    )
