"""Which decoders propose columns, and in what order."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from designs.design import Design
from designs.recovery import scans
from designs.recovery.decoders import DECODERS
from designs.recovery.model import BACKGROUND_PENALTY, Settings
from designs.recovery.readings import Readings
from designs.recovery.refit import Refit
from designs.recovery.row_facts import row_facts
from expanders.graph import Ints

# Scans that take longer than this are not made for an answer that already has its s entries.
_PATIENCE_SECONDS = 1.5


@dataclass(frozen=True)
class Search:
    refit: Refit
    method: str
    scanned: bool
    suspects: Ints
    """The ascending columns, the listed ones among them, on which the answer is checked."""


def search(design: Design, data: Readings, settings: Settings, method: str | None) -> Search:
    """The best model, with a background that is constant or follows the sums of the rows."""
    found = _search(Refit(design, data, settings), method)
    refit = found.refit
    looks_right = refit.explained or settings.sigma is None
    if settings.background is False or (looks_right and not refit.model.has_background):
        return found
    if (sums := row_facts(design).uneven_sums) is None:
        return found
    # Where the sums are nearly equal, the two backgrounds fit alike, and the constant is simpler.
    needed = refit.model.score - BACKGROUND_PENALTY
    other = Refit(design, data, settings, baseline=sums)
    if refit.explained:
        other.offer(found.suspects, together=refit.support)
        if other.model.score >= needed:
            return found
    retried = _search(other, method)
    return retried if other.model.score < needed else found


def _search(refit: Refit, method: str | None) -> Search:
    """Let decoders propose in turn until the readings are explained, then look for weak entries."""
    used = ""
    for name in [method] if method else _default_decoders(refit):
        if used and refit.explained:
            break
        DECODERS[used := name].propose(refit)
        if not DECODERS[name].scans and (method or not _is_worth_scanning(refit)):
            return Search(refit, name, False, np.union1d(refit.offered, refit.support))
    return Search(refit, used, True, scans.complete(refit))


def _default_decoders(refit: Refit) -> Iterator[str]:
    """One that is cheaper than a scan, those that suit the readings, and then an estimator."""
    design, settings = refit.design, refit.settings
    others = {name: d for name, d in DECODERS.items() if not (d.is_estimator or settings.lam)}
    for name, decoder in sorted(others.items(), key=lambda item: item[1].scans):
        if not decoder.serves(design):
            continue
        if decoder.scans:
            is_worth_trying = decoder.is_promising(refit)
        else:
            seconds = decoder.estimated_seconds(design, settings.s)
            is_worth_trying = not design.can_scan or seconds < scans.estimated_seconds(design)
        if is_worth_trying:
            yield name
    yield "basis-pursuit" if settings.sigma == 0 and settings.lam is None else "lasso"


def _is_worth_scanning(refit: Refit) -> bool:
    if not refit.design.can_scan or (refit.is_exact and refit.explained):
        return False
    has_all = refit.explained and refit.support.size == refit.settings.s
    return not (has_all and scans.estimated_seconds(refit.design) > _PATIENCE_SECONDS)
