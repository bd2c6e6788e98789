"""Which decoders propose columns, and in what order."""

from dataclasses import dataclass

import numpy as np

from designs.design import Design
from designs.recovery import scans
from designs.recovery.decoders import DECODERS
from designs.recovery.model import Settings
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
    is_plain = refit.explained and not refit.model.has_background
    if settings.sigma is None:
        is_plain = not refit.model.has_background
    if is_plain or settings.background is False:
        return found
    if (sums := row_facts(design).uneven_sums) is None:
        return found
    other = _search(Refit(design, data, settings, baseline=sums), method)
    return other if other.refit.model.score < refit.model.score - 0.01 else found


def _search(refit: Refit, method: str | None) -> Search:
    design, settings = refit.design, refit.settings
    first = method or _cheapest(design, settings)
    DECODERS[first].propose(refit)
    if not DECODERS[first].scans:
        if method or not _is_worth_scanning(refit):
            return Search(refit, first, False, np.union1d(refit.offered, refit.support))
        if not refit.explained:
            first = _scanning_default(settings)
            DECODERS[first].propose(refit)
    return Search(refit, first, True, scans.complete(refit))


def _scanning_default(settings: Settings) -> str:
    return "basis-pursuit" if settings.sigma == 0 and settings.lam is None else "lasso"


def _cheapest(design: Design, settings: Settings) -> str:
    seconds = {_scanning_default(settings): scans.estimated_seconds(design)}
    for name, decoder in DECODERS.items():
        if not decoder.scans and settings.lam is None and decoder.serves(design):
            seconds[name] = decoder.estimated_seconds(design, settings.s) * design.can_scan
    return min(seconds, key=seconds.__getitem__)


def _is_worth_scanning(refit: Refit) -> bool:
    if not refit.design.can_scan or (refit.is_exact and refit.explained):
        return False
    has_all = refit.explained and refit.support.size == refit.settings.s
    return not (has_all and scans.estimated_seconds(refit.design) > _PATIENCE_SECONDS)
