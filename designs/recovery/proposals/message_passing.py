"""Columns from belief propagation, which needs about a quarter fewer rows than the ℓ₁ norm."""

from math import log

import numpy as np

from designs.design import Design
from designs.guarantees.transition import gaussian_transition
from designs.recovery.beliefs import Beliefs
from designs.recovery.refit import Refit
from designs.recovery.scans import is_small
from designs.solvers.problem import Problem
from expanders.graph import Floats

_ROUNDS = 12
_UPDATES_A_ROUND = 4
_FOLLOWED_AN_ENTRY = 40
# Up to this many times the rows at which the ℓ₁ norm starts to succeed, it is slow or unsure.
_CROWDED = 1.3


def serves(design: Design) -> bool:
    return design.graph is not None and design.can_scan


def is_promising(refit: Refit) -> bool:
    """Whether the entries crowd the rows, and yet leave some of them without signal."""
    design, settings = refit.design, refit.settings
    if design.graph is None or is_small(design) or (settings.s is None and settings.sigma is None):
        return False
    count, (n, p) = _entry_count(refit, _centred(refit)), design.shape
    return _CROWDED * gaussian_transition(p, count) > n > count * design.graph.degree / 3


def propose(refit: Refit) -> None:
    design, settings, y = refit.design, refit.settings, _centred(refit)
    assert design.graph is not None
    loud = abs(y[abs(y) > 3 * (settings.sigma or 0) + refit.data.floor])
    if not loud.size:
        return
    # Most loud readings hold a single entry.
    largest = np.quantile(loud, 0.8) * np.sign(design.scale)
    count, noise = _entry_count(refit, y), (settings.sigma or 0) / abs(largest)
    beliefs = Beliefs(design.graph, y / largest, noise, refit.usable, count, settings.nonnegative)
    scanner = Problem(design, refit.readings, nonnegative=True)
    for _ in range(_ROUNDS):
        votes = [np.sign(design.scale) * (v - v.min()) for v in beliefs.votes()]
        beliefs.follow(
            np.concatenate([scanner.scan(v, _FOLLOWED_AN_ENTRY * count).columns for v in votes])
        )
        for _ in range(_UPDATES_A_ROUND):
            chances = beliefs.update()
        ranked = beliefs.pool[np.argsort(-chances)]
        if chances[chances > 0.5].sum() > count / 2:
            refit.offer(ranked[: 10 * count], together=ranked[: 3 * count // 2])
            if refit.explained:
                return


def _centred(refit: Refit) -> Floats:
    """The readings less their commonest value, which is the background."""
    ordered = np.sort(refit.readings[refit.usable])
    if refit.settings.background is False or ordered.size < 8:
        return refit.readings
    span = ordered.size // 6
    first = (ordered[span:] - ordered[:-span]).argmin()
    centre = ordered[first : first + span + 1].mean()
    is_noise = abs(centre) < (refit.settings.sigma or ordered.std() / 8)
    return np.asarray((refit.readings - (0 if is_noise else centre)) * refit.usable)


def _entry_count(refit: Refit, y: Floats) -> int:
    """The number of entries that would leave so many rows without signal, or s if that is near."""
    graph, s, sigma = refit.design.graph, refit.settings.s, refit.settings.sigma
    assert graph is not None
    if s and sigma is None:
        return s
    quiet = (abs(y[refit.usable]) <= 2.5 * (sigma or 0) + refit.data.floor).mean()
    # Entries of opposite signs cancel in some rows, which makes the count a little low.
    count = round(-1.2 * log(max(quiet, 0.01)) * graph.n / graph.degree)
    return max(1, min(graph.p // 2, s if s and s < 1.5 * count else count))
